"""`derivations verify`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option


def command(
    models: Annotated[
        list[str] | None,
        Argument(metavar="[MODEL]...", help="Catalogue names or model files; by default, all."),
    ] = None,
    method: Annotated[
        Literal["exact", "gibbs", "variational", "em"] | None,
        Option(help="Only this method; by default, the exact one or else all that apply."),
    ] = None,
    format: Annotated[Literal["text", "json"], Option(help="How to show the results.")] = "text",
    seed: Annotated[int, Option(min=0, metavar="N", help="For the data and the sampler.")] = 0,
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", min=1, metavar="N", help="Models at once; by default, one a core."),
    ] = None,
) -> None:
    """Prove each model's derivation, and hold it against independent numerics."""
    from derivations.cli._progress import progress
    from derivations.models.catalogue import ENTRIES, SCHEME_CATALOGUE
    from derivations.models.crosscheck import table
    from derivations.models.crosscheck.verify import verify_all

    def takes_method(name: str) -> bool:
        entry = SCHEME_CATALOGUE.get(name)
        return not method or method in (entry.methods if entry else ["exact"])

    names = models or list(filter(takes_method, ENTRIES))
    results = []
    with progress() as stage:
        advance = stage("verifying", len(names))
        for result in verify_all(names, method=method, seed=seed, jobs=jobs):
            results.append(result)
            advance()
    print(table.as_json(results) if format == "json" else table.as_text(results))
    raise typer.Exit(int(any(result.failed for result in results)))
