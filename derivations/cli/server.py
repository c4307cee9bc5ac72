"""`derivations server`."""

from typing import Annotated

import typer


def command(
    # Many clients add this flag to whatever server they start.
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
) -> None:
    """Check as you type: a language server for editors, on standard input and output."""
    from derivations.checking.server.protocol import serve

    raise typer.Exit(serve())
