"""`derivations derive`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from derivations.errors import InputError


class Language(StrEnum):
    en = "en"
    ja = "ja"


class Method(StrEnum):
    exact = "exact"
    gibbs = "gibbs"
    variational = "variational"
    em = "em"


def command(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="A name from `derivations list`, or a model file."),
    ],
    method: Annotated[
        Method | None,
        typer.Option(help="What to derive. By default exact if it can be, and else gibbs."),
    ] = None,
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
    short: Annotated[bool, typer.Option("--short", help="Leave out the routine rows.")] = False,
    sections: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Keep only these sections, as in model,summary."),
    ] = None,
    letters: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Rename updated parameters, as in a_hat=a_N."),
    ] = None,
    latent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="The unknowns that em averages over."),
    ] = None,
) -> None:
    """Write a model's derivation, with every step proved.

    The document has the exact posterior, a Gibbs sampler, variational Bayes or EM. Nothing is
    written if a step cannot be proved.
    """
    import shutil
    import sys

    from derivations.models.catalogue import derive
    from derivations.models.chains import StepError
    from derivations.models.handouts.outline import Form
    from derivations.models.handouts.output import compose, output_format, write_document
    from derivations.models.handouts.to_terminal import to_terminal
    from derivations.models.schemes import Scheme

    if output is not None:
        output_format(output, lang, fragment)
        if output.is_file() and Path(model).is_file() and output.samefile(model):
            raise InputError(f"{output} is the model file; write the document to another name")
    derivation = derive(model, method, latent=_listed(latent) or None, letters=_renamed(letters))
    if isinstance(derivation, Scheme):
        obstacles = [update.obstacle for update in derivation.updates]
    else:
        obstacles = [derivation.obstacle] if derivation.sections else []
    for obstacle in filter(None, obstacles):
        print(f"note: {obstacle.message}", file=sys.stderr)
    form = Form(short, tuple(_listed(sections)))
    try:
        if output is None:
            columns = max(60, min(shutil.get_terminal_size((100, 0)).columns, 120))
            print(
                to_terminal(compose(derivation, lang, "" if fragment else title, form), columns),
                end="",
            )
        else:
            write_document(
                derivation,
                output,
                lang=lang,
                title=title,
                fragment=fragment,
                short=short,
                sections=form.sections,
            )
            print(f"wrote {output}", file=sys.stderr)
    except StepError as error:
        print(f"{error}\nno document was written, since a step is not proved", file=sys.stderr)
        raise typer.Exit(1) from None


def _listed(options: list[str] | None) -> list[str]:
    """An option may be repeated, or hold several items with commas between."""
    return [item.strip() for option in options or () for item in option.split(",") if item.strip()]


def _renamed(options: list[str] | None) -> dict[str, str]:
    pairs = [item.partition("=") for item in _listed(options)]
    for old, sign, _ in pairs:
        if not sign:
            raise InputError(f"--letters takes OLD=NEW, as in a_hat=a_N, unlike `{old}`")
    return {old.strip(): new.strip() for old, _, new in pairs}
