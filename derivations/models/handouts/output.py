"""From a derivation or chains to the text of a document, or to a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from derivations.errors import InputError
from derivations.files import replace_file
from derivations.models.bayes.derivation import Derivation
from derivations.models.chains import Chain
from derivations.models.handouts.chains import chain_document
from derivations.models.handouts.document import Document, punctuated
from derivations.models.handouts.handout import model_document
from derivations.models.handouts.outline import Form
from derivations.models.handouts.pdf import compile_pdf, require_engine
from derivations.models.handouts.schemes import scheme_document
from derivations.models.handouts.to_latex import to_latex
from derivations.models.handouts.to_markdown import to_markdown
from derivations.models.handouts.to_terminal import to_terminal
from derivations.models.handouts.wording import Wording, wording
from derivations.models.schemes import Scheme

Source = Derivation | Scheme | Chain | Sequence[Chain]

_TEXT_FORMATS = ("tex", "md", "html", "txt")


def document_text(
    source: Source,
    format: str = "txt",
    *,
    lang: str = "en",
    title: str | None = None,
    fragment: bool = False,
    short: bool = False,
    sections: Sequence[str] = (),
) -> str:
    """The document of a derivation, a chain or a list of chains, as `tex`, `md`, `html` or `txt`.

    A fragment has no title and no preamble. The `short` form leaves out routine rows, and
    `sections` keeps only the sections named. A step that is refuted or undecided raises
    `StepError`; one that is only tested is marked as not proved.
    """
    if format not in _TEXT_FORMATS:
        raise InputError(f"no format `{format}`; the formats are {', '.join(_TEXT_FORMATS)}")
    document = compose(source, lang, "" if fragment else title, Form(short, tuple(sections)))
    if format == "html":
        from derivations.models.handouts.to_html import to_html  # loads a font

        return to_html(document, fragment)
    if format == "tex":
        return to_latex(document, fragment)
    return to_markdown(document) if format == "md" else to_terminal(document)


def write_document(
    source: Source,
    path: str | os.PathLike[str],
    *,
    lang: str = "en",
    title: str | None = None,
    fragment: bool = False,
    short: bool = False,
    sections: Sequence[str] = (),
) -> None:
    """Write `document_text` to a file whose suffix names the format; `.pdf` runs TeX.

    If anything fails, the file is left as it was.
    """
    path = Path(path)
    format = output_format(path, lang, fragment)
    text = document_text(
        source,
        "tex" if format == "pdf" else format,
        lang=lang,
        title=title,
        fragment=fragment,
        short=short,
        sections=sections,
    )
    replace_file(path, compile_pdf(text, lang)[0] if format == "pdf" else text)


def output_format(path: Path, lang: str, fragment: bool) -> str:
    """The format that `path` asks for, checked before any work is spent on the document."""
    format = path.suffix.lower().removeprefix(".")
    if format not in (*_TEXT_FORMATS, "pdf"):
        raise InputError(f"{path}: the file's name must end in .tex, .md, .html, .pdf or .txt")
    if format == "pdf":
        if fragment:
            raise InputError("a PDF cannot be a fragment; write .tex to include it elsewhere")
        require_engine(wording(lang).language)
    return format


def compose(
    source: Source, lang: str, title: str | None = None, form: Form | None = None
) -> Document:
    words = wording(lang)
    return punctuated(_document(source, words, title, form or Form()), words["list.stop"])


def _document(source: Source, words: Wording, title: str | None, form: Form) -> Document:
    if isinstance(source, Scheme):
        if not any(update.distribution for update in source.updates):
            causes = (update.obstacle.message for update in source.updates if update.obstacle)
            raise InputError(f"there is nothing to derive: {next(causes)}")
        return scheme_document(source.require_proved(), words, title, form)
    if isinstance(source, Derivation):
        if source.obstacle and not source.sections:
            raise InputError(f"there is nothing to derive: {source.obstacle.message}")
        return model_document(source.require_proved(), words, title, form)
    if form != Form():
        raise InputError("only a model's document has sections and a short form")
    chains = source if isinstance(source, Sequence) else [source]
    if not chains or not all(isinstance(chain, Chain) for chain in chains):
        raise InputError("a document is made from a derivation, a chain or a list of chains")
    for chain in chains:
        if not chain.steps:
            raise InputError("a chain with no steps has nothing to show")
        if not all(step.outcome.accepted for step in chain.steps):
            chain.require_proved()
    return chain_document(chains, words, title)
