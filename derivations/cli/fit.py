"""`derivations fit`: its arguments. The work is in `_fitting`, which `--help` need not load."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def command(
    model: Annotated[str, Argument(metavar="MODEL", help="A catalogue name or a model file.")],
    data: Annotated[Path, Argument(metavar="DATA.csv", help="One row for each observation.")],
    method: Annotated[
        Literal["exact", "gibbs", "variational", "em"] | None,
        Option(help="Run these derived updates; by default, the exact posterior or else Gibbs."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="The column to read, by heading or number. VARIABLE=NAME says which variable it "
            "holds; a vector takes NAME,NAME,...",
        ),
    ] = None,
    constant: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A constant: 2, 1/25, a list 0,1 or 2,0;0,2."),
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A covariate to predict at; by default, the last row's."),
    ] = None,
    hmc: Annotated[
        bool, Option("--hmc", help="Also sample by HMC; the model need not be conjugate.")
    ] = False,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Write the animation and the figures here.")
    ] = None,
    plot_format: Annotated[
        Literal["png", "pdf", "svg"], Option(help="The figures' kind of file.")
    ] = "png",
    true: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="An unknown's true value, to mark in the figures."),
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None,
        Option(help="The table's decimal mark, where its numbers do not show it."),
    ] = None,
    all_rows: Annotated[
        bool, Option("--all-rows", help="Take a row for data even if it looks like a summary.")
    ] = False,
    latent: Annotated[
        str | None, Option(metavar="NAME,...", help="The unknowns that EM averages over.")
    ] = None,
    draws: Annotated[
        int | None, Option(metavar="N", help="For each chain; by default 500, or more for Gibbs.")
    ] = None,
    restarts: Annotated[
        int | None, Option(metavar="N", help="Starts to try, of which the best goes on.")
    ] = None,
    iterations: Annotated[
        int | None, Option(metavar="N", help="The most that variational Bayes or EM may take.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the samplers and the starts.")] = 0,
    format: Annotated[Literal["text", "json"], Option(help="How to show the results.")] = "text",
) -> None:
    """Fit a model to a table: the posterior, the predictive and the evidence."""
    # Imports and a long table make millions of objects and no garbage: a third of the time.
    with nullcontext() if plots or method else _collector_paused():
        from derivations.cli._fitting import Invocation, carry_out

        carry_out(
            Invocation(
                model=model,
                path=data,
                columns=column or [],
                constants=constant or [],
                at=at or [],
                truth=true or [],
                hmc=hmc,
                plots=plots,
                decimal=decimal,
                all_rows=all_rows,
                method=method,
                latent=[name.strip() for name in latent.split(",")] if latent else None,
                plot_format=plot_format,
                restarts=restarts,
                iterations=iterations,
                draws=draws,
                seed=seed,
                as_json=format == "json",
            )
        )


@contextmanager
def _collector_paused() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
