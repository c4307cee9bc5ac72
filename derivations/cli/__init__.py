"""The `derivations` command. Each subcommand is the `command` function of one module here."""

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from derivations.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,  # Rich's help panels would double the start-up time.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in pkgutil.iter_modules(__path__):
    if not module.name.startswith("_"):
        app.command(module.name)(import_module(f"{__name__}.{module.name}").command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"derivations {version('derivations')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """A spell-checker for mathematics: check, write and test derivations.

    Exit status: 0 when nothing is wrong, 1 when a step is refuted or a cross-check fails, and 2
    for bad usage or input.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and leave by `SystemExit`."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, prog_name="derivations")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
