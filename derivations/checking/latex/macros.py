"""Macro definitions and their expansion. Expanded tokens keep the place of the call."""

from __future__ import annotations

from dataclasses import dataclass

from derivations.checking.latex.commands import commands
from derivations.checking.latex.lexer import (
    LatexError,
    Token,
    argument,
    joined,
    peek,
    skip_spaces,
    tokenize,
)

MAX_EXPANDED_TOKENS = 50_000
MAX_MACRO_DEPTH = 50

_NEWCOMMAND = commands("newcommand renewcommand providecommand DeclareRobustCommand")
_DOCUMENT_COMMAND = commands("NewDocumentCommand RenewDocumentCommand")
_DEF = commands("def gdef edef")
_DEFINERS = _NEWCOMMAND | _DOCUMENT_COMMAND | _DEF
_DEFINERS |= commands("let DeclareMathOperator DeclarePairedDelimiter")
# Commands of well-known packages, which documents use without defining them.
_PACKAGES = r"""
\def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}} \def\dd{\mathrm{d}}
\def\abs#1{\left|#1\right|} \def\norm#1{\left\|#1\right\|}
"""


@dataclass(frozen=True)
class Macro:
    body: tuple[Token, ...]
    arity: int = 0
    default: tuple[Token, ...] | None = None
    starred: bool = False
    # `\let` copies a meaning, so its body is not looked up again.
    final: bool = False


class Macros:
    """The macros defined so far."""

    def __init__(self) -> None:
        self._table: dict[str, Macro] = {}
        self._budget = 0
        # How many definitions have been read.
        self.definitions = 0
        self.expand(tokenize(_PACKAGES))

    def expand(self, tokens: list[Token]) -> list[Token]:
        """Record the definitions among these tokens, and expand the rest."""
        self._budget = MAX_EXPANDED_TOKENS
        return self._expand(tokens, 0)

    def _expand(self, tokens: list[Token], depth: int) -> list[Token]:
        result: list[Token] = []
        pending, at = list(tokens), 0
        while at < len(pending):
            token, at = pending[at], at + 1
            if token.text in _DEFINERS:
                at = self._define(token.text, pending, at)
            elif macro := self._table.get(token.text):
                body, at = _call(macro, token, pending, at)
                self._budget -= len(body) + 1
                if depth >= MAX_MACRO_DEPTH or self._budget < 0:
                    limit = f"{MAX_MACRO_DEPTH} levels or {MAX_EXPANDED_TOKENS} tokens"
                    raise LatexError(f"past the limit on macro expansion ({limit})", token.start)
                if len(body) == 1 and body[0].text in self._table and not macro.final:
                    # An alias takes its arguments from what follows the call.
                    pending[at - 1], at = body[0], at - 1
                else:
                    result += body if macro.final else self._expand(body, depth + 1)
            else:
                result.append(token)
        return result

    def _define(self, definer: str, tokens: list[Token], at: int) -> int:
        self.definitions += 1
        at = _past("*", tokens, at)
        named, at = argument(tokens, at)
        name, arity, default = joined(named).strip(), 0, None
        if definer == r"\let":
            body, at = argument(tokens, _past("=", tokens, at))
            self._table[name] = self._table.get(joined(body)) or Macro(tuple(body), final=True)
            return at
        if definer in _DEF:
            while peek(tokens, at).startswith("#"):
                arity, at = arity + 1, skip_spaces(tokens, at) + 1
            if peek(tokens, at) != "{":
                raise LatexError("a macro with delimited parameters", named[0].start)
        elif definer in _DOCUMENT_COMMAND:
            signature, at = argument(tokens, at)
            if joined(signature).strip("m "):
                return argument(tokens, at)[1]
            arity = joined(signature).count("m")
        elif peek(tokens, at) == "[":
            count, at = argument(tokens, at, "[]")
            arity = int(digit) if (digit := joined(count).strip()) in set("123456789") else 0
            if peek(tokens, at) == "[":
                optional, at = argument(tokens, at, "[]")
                default = tuple(optional)
        body, at = argument(tokens, at)
        if paired := definer == r"\DeclarePairedDelimiter":
            closer, at = argument(tokens, at)
            body, arity = [*tokenize(r"\left"), *body, *tokenize(r"#1\right"), *closer], 1
        elif definer == r"\DeclareMathOperator":
            body = [*tokenize(r"\operatorname{"), *body, *tokenize("}")]
        if definer != r"\providecommand" or name not in self._table:
            self._table[name] = Macro(tuple(body), arity, default, starred=paired)
        return at


def _past(text: str, tokens: list[Token], at: int) -> int:
    return skip_spaces(tokens, at) + 1 if peek(tokens, at) == text else at


def _call(macro: Macro, call: Token, tokens: list[Token], at: int) -> tuple[list[Token], int]:
    arguments: list[list[Token]] = []
    if macro.starred:
        at = _past("*", tokens, at)
    if macro.default is not None and peek(tokens, at) == "[":
        given, at = argument(tokens, at, "[]")
        arguments.append(given)
    elif macro.default is not None:
        arguments.append([Token(token.text, call.start, call.end) for token in macro.default])
    while len(arguments) < macro.arity:
        given, at = argument(tokens, at)
        arguments.append(given)
    parameters = {f"#{number}": given for number, given in enumerate(arguments, 1)}
    body: list[Token] = []
    for token in macro.body:
        body += parameters.get(token.text, [Token(token.text, call.start, tokens[at - 1].end)])
    return body, at
