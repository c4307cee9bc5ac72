"""The catalogue as one Markdown page, printed when this module is run."""

from __future__ import annotations

from collections.abc import Mapping

from derivations.models.bayes import Derivation, derive
from derivations.models.catalogue import CATALOGUE
from derivations.models.handouts.document import Display, Document, Equation
from derivations.models.handouts.handout import results
from derivations.models.handouts.to_markdown import to_markdown
from derivations.models.handouts.wording import wording

_OPENING = """\
# Gallery

Each model of the catalogue, with the closed forms derived for it. `derivations derive NAME` gives
every step, and the ranges and densities that the formulas use. A hat marks an updated parameter,
and a star a new observation. This page is written by
`python -m derivations.models.handouts.gallery`.
"""


def gallery(derivations: Mapping[str, Derivation]) -> str:
    """The page for these catalogue names."""
    contents = [f"| [`{name}`](#{name}) | {CATALOGUE[name].title} |" for name in derivations]
    table = "\n".join(["| Name | Model |", "|---|---|", *contents]) + "\n"
    return "\n".join([_OPENING, table, *(_model(*item) for item in derivations.items())])


def _model(name: str, derivation: Derivation) -> str:
    entry = CATALOGUE[name]
    rows = tuple(
        Equation(line.symbol, line.value, reason=(line.label.lower(),) if line.label else ())
        for line in results(derivation, wording("en"))
    )
    formulas = to_markdown(Document("", "en", (Display(rows),)))
    return f"## {name}\n\n{entry.title}.\n\n```text\n{entry.source}```\n\n{formulas}"


if __name__ == "__main__":
    derived = {name: derive(entry.model).require_proved() for name, entry in CATALOGUE.items()}
    print(gallery(derived), end="")
