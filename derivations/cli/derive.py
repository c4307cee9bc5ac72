"""`derivations derive`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Language(StrEnum):
    en = "en"
    ja = "ja"


def command(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="A name from `derivations list`, or a model file."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a .tex, .md, .html, .pdf or .txt file, and not to the terminal.",
        ),
    ] = None,
    lang: Annotated[Language, typer.Option(help="The document's language.")] = Language.en,
    title: Annotated[str | None, typer.Option(help="The document's title.")] = None,
    fragment: Annotated[
        bool, typer.Option("--fragment", help="Leave out the title and preamble, for \\input.")
    ] = False,
) -> None:
    """Write a model's derivation, with every step proved.

    The document has the posterior, the predictive and the evidence or, if the model is not
    conjugate, its full conditionals. Nothing is written if a step cannot be proved.
    """
    import shutil
    import sys

    from derivations.errors import InputError
    from derivations.models.catalogue import derive
    from derivations.models.chains import StepError
    from derivations.models.handouts.output import compose, output_format, write_document
    from derivations.models.handouts.to_terminal import to_terminal

    if output is not None:
        output_format(output, lang, fragment)
        if output.is_file() and Path(model).is_file() and output.samefile(model):
            raise InputError(f"{output} is the model file; write the document to another name")
    derivation = derive(model)
    if derivation.obstacle and derivation.sections:
        print(f"note: {derivation.obstacle.message}", file=sys.stderr)
    try:
        if output is None:
            columns = max(60, min(shutil.get_terminal_size((100, 0)).columns, 120))
            print(
                to_terminal(compose(derivation, lang, "" if fragment else title), columns), end=""
            )
        else:
            write_document(derivation, output, lang=lang, title=title, fragment=fragment)
            print(f"wrote {output}", file=sys.stderr)
    except StepError as error:
        print(f"{error}\nno document was written, since a step is not proved", file=sys.stderr)
        raise typer.Exit(1) from None
