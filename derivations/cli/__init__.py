"""The `derivations` command. Each subcommand is the `command` function of one module here."""

import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from derivations.errors import InputError
from derivations.files import cause_of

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
    for bad usage or input, or output that cannot be written.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and leave by `SystemExit`. Status 1 is kept for what is wrong."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run(arguments)
    except InputError as error:
        _fail(f"error: {error}")
    except BrokenPipeError:
        _fail("")  # the reader has seen enough, as `head` does
    except OSError as error:
        _fail(f"error: {error.filename or 'cannot write the output'}: {cause_of(error)}")
    except Exception:
        _fail(f"{traceback.format_exc()}error: this is an internal error, please report it")


def _run(arguments: Sequence[str] | None) -> None:
    if sys.stdout is None:
        raise OSError("standard output is closed")
    try:
        app(arguments, prog_name="derivations")
    except SystemExit as exit:
        if isinstance(exit.__context__, BrokenPipeError):  # Typer would exit with 1
            raise exit.__context__ from None
        sys.stdout.flush()
        raise


def _fail(message: str) -> NoReturn:
    for stream, text in (sys.stdout, ""), (sys.stderr, message and f"{message}\n"):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            # Python would try the write again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise SystemExit(2)
