"""What `derivations:` comments and the settings tell the reader."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.checking.document import Kind, Passage, Source
from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import Formula, read_formula
from derivations.checking.options import Options

USAGE = "write `assume FORMULA`, `define NAME = VALUE`, `ignore REASON`, `claim` or `reset`"


class DirectiveError(Exception):
    """A comment cannot be used, for the reason in the message."""


def of_settings(options: Options) -> Iterator[Passage]:
    for verb, texts in (("assume", options.assume), ("define", options.define)):
        for text in texts:
            yield Passage(Kind.DIRECTIVE, Source("", f"{verb} {text}"), 0, f"{verb} {text}")


def verb_of(passage: Passage) -> str:
    verb, *rest = passage.text.split() or [""]
    if verb in ("assume", "define") or verb in (("ignore",) if rest else ("claim", "reset")):
        return verb
    raise DirectiveError(f"this comment was not understood: {USAGE}")


def formula_of(passage: Passage, verb: str, macros: Macros) -> Formula:
    formula = read_formula(passage.text.replace(verb, " " * len(verb), 1).replace("$", " "), macros)
    relations = {token.text for statement in formula.statements for token in statement.relations}
    has_words = any(
        statement.lead.strip(", ") or statement.sides[-1].remark for statement in formula.statements
    )
    error = error_in(formula)
    if not error and verb == "define" and relations.isdisjoint(["=", ":="]):
        error = "it holds no `=`"
    elif not (error or relations or has_words):
        error = "it holds no relation such as `=` or `>`"
    if error:
        raise DirectiveError(f"this `{verb}` cannot be read: {error}")
    return formula


def error_in(formula: Formula) -> str:
    errors = (side.error for statement in formula.statements for side in statement.sides)
    return str(next(filter(None, errors), ""))
