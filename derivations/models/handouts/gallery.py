"""The catalogue as one Markdown page, printed when this module is run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from derivations.models.bayes import Derivation, derive
from derivations.models.bayes.derivation import Result
from derivations.models.catalogue import CATALOGUE, ENTRIES, SCHEME_CATALOGUE

_PAGE = """\
# Gallery

The models of the catalogue. `derivations derive NAME --sections model,summary` gives one's ranges
and formulas. This page is written by `python -m derivations.models.handouts.gallery`.

## Conjugate models with one plate

| Name | Statements | Posterior | Predictive |
|---|---|---|---|
{conjugate}

## Latent variables, hierarchies and known matrices

The first method is the default.

| Name | Statements | Methods |
|---|---|---|
{others}
"""


def gallery(derivations: Mapping[str, Derivation]) -> str:
    conjugate = (
        _row(name, _families(found.posterior), _families(found.predictives))
        for name, found in derivations.items()
    )
    others = (_row(name, ", ".join(entry.methods)) for name, entry in SCHEME_CATALOGUE.items())
    return _PAGE.format(conjugate="\n".join(conjugate), others="\n".join(others))


def _row(name: str, *cells: str) -> str:
    lines = (" ".join(line.split()) for line in ENTRIES[name].source.splitlines())
    statements = "<br>".join(f"`{s}`" for s in lines if "~" in s or s.startswith("observed "))
    return f"| {' | '.join([f'`{name}`', statements, *cells])} |"


def _families(results: Iterable[Result]) -> str:
    return " × ".join(
        r.distribution.family.name if r.distribution else "a formula" for r in results
    )


if __name__ == "__main__":
    print(gallery({name: derive(entry.model) for name, entry in CATALOGUE.items()}), end="")
