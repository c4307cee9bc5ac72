"""The catalogue as one Markdown page, printed when this module is run."""

from __future__ import annotations

from collections.abc import Mapping

from derivations.models.bayes import Derivation
from derivations.models.catalogue import ENTRIES, SCHEME_CATALOGUE, derive
from derivations.models.handouts import schemes
from derivations.models.handouts.document import Display, Document, Equation
from derivations.models.handouts.handout import results
from derivations.models.handouts.to_markdown import to_markdown
from derivations.models.handouts.wording import wording
from derivations.models.schemes import Scheme

_OPENING = """\
# Gallery

Each model of the catalogue, with the closed forms derived for it. `derivations derive NAME` gives
every step, and the ranges and densities that the formulas use. A hat marks an updated parameter,
and a star a new observation or an estimate. This page is written by
`python -m derivations.models.handouts.gallery`.
"""


def gallery(derivations: Mapping[str, Derivation | Scheme]) -> str:
    """The page for these catalogue names."""
    contents = [f"| [`{name}`](#{name}) | {ENTRIES[name].title} |" for name in derivations]
    table = "\n".join(["| Name | Model |", "|---|---|", *contents]) + "\n"
    return "\n".join([_OPENING, table, *(_model(*item) for item in derivations.items())])


def _model(name: str, derivation: Derivation | Scheme) -> str:
    entry, words = ENTRIES[name], wording("en")
    if isinstance(derivation, Scheme):
        usual, *others = (f"`{method}`" for method in SCHEME_CATALOGUE[name].methods)
        also = f" It also takes {' and '.join(others)}." * bool(others)
        lines, note = schemes.results(derivation, words), f" The method is {usual}.{also}"
    else:
        lines, note = results(derivation, words), ""
    rows = tuple(
        Equation(line.symbol, line.value, reason=(_lower(line.label),) if line.label else ())
        for line in lines
    )
    formulas = to_markdown(Document("", "en", (Display(rows),)))
    return f"## {name}\n\n{entry.title}.{note}\n\n```text\n{entry.source}```\n\n{formulas}"


def _lower(label: str) -> str:
    return label if label[1] == " " else label.lower()


if __name__ == "__main__":
    derived = {name: derive(name).require_proved() for name in ENTRIES}
    print(gallery(derived), end="")
