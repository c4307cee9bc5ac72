"""What a macro is, and the commands that define one. Each is translated into xparse's terms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from derivations.checking.latex.lexer import LatexError, Token, joined, tokenize, written
from derivations.checking.latex.stream import Stream

TRUE, FALSE, NO_VALUE = r"\BooleanTrue", r"\BooleanFalse", r"\NoValue"
# Stands for the opening of a theorem-like environment, with its printed name as the argument.
TITLED = r"\titled@block"

_DISPLAY = re.compile(r"(?:\\\[|\$\$)((?:(?!\$\$|\\\]).)*)(?:\\\]|\$\$)", re.DOTALL)
_INLINE = re.compile(r"\$([^$]*)\$")


class Parameter(NamedTuple):
    """`kind` is `m` (needed), `d` (optional), `t` (a mark), `u` (up to a mark), `e` (script)."""

    kind: str
    opener: str = ""
    closer: str = ""
    default: str = NO_VALUE


@dataclass(frozen=True)
class Macro:
    # In xparse's notation: `s O{2} m`.
    signature: str
    body: str

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return _parameters(self.signature)

    @cached_property
    def _words(self) -> tuple[str, ...]:
        body = self.body.strip()
        # Such a macro is called in prose, and the call is then read as a formula.
        if display := _DISPLAY.fullmatch(body):
            body = rf"\begin{{equation}}{display[1]}\end{{equation}}"
        elif inline := _INLINE.fullmatch(body):
            body = rf"\ensuremath{{{inline[1]}}}"
        return _words_of(body)

    def call(self, name: Token, stream: Stream) -> list[Token]:
        """Take the arguments from `stream`. They keep their places; the rest has the call's."""
        stream.last = name
        given = [_argument(parameter, stream) for parameter in self.parameters]
        start, end = name.start, max(name.end, stream.last.end)
        arguments: dict[str, list[Token]] = {}

        def filled(words: Sequence[str]) -> Iterator[Token]:
            for word in words:
                if word in arguments:
                    yield from arguments[word]
                else:
                    yield Token(word[1:] if word.startswith("##") else word, start, end)

        for number, value in enumerate(given, 1):
            tokens = list(filled(_words_of(value))) if isinstance(value, str) else value
            arguments[f"#{number}"] = tokens
        return list(filled(self._words))

    def definition(self, name: str) -> str:
        return rf"\DeclareDocumentCommand{{{name}}}{{{self.signature}}}{{{self.body}}}"

    @cached_property
    def gist(self) -> str:
        """What two spellings of one definition have in common."""
        body = Stream(tokenize(self.body))
        inner = body.argument() if body.peek() == "{" else []
        text = joined(inner) if inner and not body.peek() else self.body
        return re.sub(r"\s|\\ensuremath|\\xspace|[{}](?=\w[{}])|(?<=[{}]\w)[{}]", "", text) + (
            self.signature
        )


def environment_macros(name: str) -> tuple[str, str]:
    """The names under which an environment's two halves are kept."""
    letters = re.sub(r"[^A-Za-z]", lambda sign: "@" + chr(ord("a") + ord(sign[0]) % 26), name)
    return rf"\begin@{letters}", rf"\end@{letters}"


def with_arguments(count: int, body: str, default: str | None = None) -> Macro:
    """A macro as `\\newcommand` defines it."""
    kinds = ["m"] * count
    if kinds and default is not None:
        kinds[0] = f"O{{{default}}}"
    return Macro(" ".join(kinds), body)


@lru_cache(maxsize=4096)
def _words_of(text: str) -> tuple[str, ...]:
    """TeX drops the space that ends a command's name."""
    words = ["", *(token.text for token in tokenize(text))]
    return tuple(word for last, word in pairwise(words) if not (word == " " and last[1:].isalpha()))


@lru_cache(maxsize=256)
def _parameters(signature: str) -> tuple[Parameter, ...]:
    stream = Stream(tokenize(signature))
    found = []
    while stream.peek():
        kind = stream.token().text
        if kind in "mv":
            found.append(Parameter("m"))
        elif kind in "st":
            found.append(Parameter("t", "*" if kind == "s" else stream.word()))
        elif kind == "u":
            found.append(Parameter("u", closer=stream.word()))
        elif kind in "oOgGdDrR":
            pair = {"o": "[]", "g": "{}"}.get(kind.lower()) or (stream.word(), stream.word())
            default = written(stream.argument()) if kind.isupper() else NO_VALUE
            found.append(Parameter("d", pair[0], pair[1], default))
        elif kind in "eE":
            marks, defaults = stream.word(), Stream(stream.argument() if kind == "E" else [])
            for mark in marks.replace(" ", ""):
                default = written(defaults.argument()) if defaults.peek() else NO_VALUE
                found.append(Parameter("e", mark, default=default))
        elif kind not in "+!":
            raise LatexError(f"a macro with an argument of type `{kind}`", 0)
    return tuple(found)


def _argument(parameter: Parameter, stream: Stream) -> list[Token] | str:
    """What the call gives, or the text that stands in for it."""
    if parameter.kind == "m":
        return stream.argument()
    if parameter.kind == "t":
        return TRUE if stream.accept(parameter.opener) else FALSE
    if parameter.kind == "e":
        return stream.argument() if stream.accept(parameter.opener) else parameter.default
    if parameter.kind == "u":
        first, *others = _words_of(parameter.closer) or (" ",)
        taken = stream.until(first)
        if not all(stream.accept(word) for word in others if word != " "):
            raise LatexError(f"a `{parameter.closer}` is missing", stream.last.start)
        return _unbraced(taken)
    given = stream.optional(parameter.opener, parameter.closer)
    if given is None:
        return parameter.default
    return given if parameter.opener == "{" else _unbraced(given)


def _unbraced(tokens: list[Token]) -> list[Token]:
    """TeX takes the braces off a delimited argument that is one group."""
    stream = Stream(tokens)
    inner = stream.argument() if stream.ahead(1) == "{" else tokens
    return tokens if stream.pending else inner


# Reading definitions. Each function takes what follows the defining command.

Definitions = dict[str, Macro]


def _name(stream: Stream) -> str:
    stream.accept("*")
    return stream.word()


def _body(stream: Stream) -> str:
    return written(stream.argument())


def _counted(stream: Stream) -> Callable[[str], Macro]:
    count, default = joined(stream.optional() or []).strip(), stream.optional()
    arity = int(count) if count in set("123456789") else 0
    return lambda body: with_arguments(arity, body, None if default is None else written(default))


def _newcommand(stream: Stream) -> Definitions:
    name, make = _name(stream), _counted(stream)
    # MathJax lets the backslash be left out.
    return {f"\\{name}" if name.isalpha() else name: make(_body(stream))}


def _newcommandx(stream: Stream) -> Definitions:
    """xargs lets any argument be optional: `[2][1=a, 2={b,c}]`."""
    name, count = _name(stream), joined(stream.optional() or []).strip()
    kinds = ["m"] * (int(count) if count in set("123456789") else 0)
    options = Stream([*(stream.optional() or []), Token(",", 0, 0)])
    while options.peek():
        position, _, default = written(options.until(",")).partition("=")
        if position.strip() in [str(number + 1) for number in range(len(kinds))]:
            kinds[int(position) - 1] = f"O{{{written(_unbraced(tokenize(default.strip())))}}}"
    return {name: Macro(" ".join(kinds), _body(stream))}


def _document_command(stream: Stream) -> Definitions:
    return {_name(stream): Macro(_body(stream), _body(stream))}


def _def(stream: Stream) -> Definitions:
    name, head = stream.word(), written(stream.until("{"))
    prefix, *delimiters = (part.strip() for part in re.split(r"#+\d", head))
    kinds = [f"u{{{delimiter}}}" if delimiter else "m" for delimiter in delimiters]
    body = written(stream.until("}", nesting="{"))
    if prefix:
        kinds, body = [f"u{{{prefix}}}", *kinds], _shifted(body, 1)
    return {name: Macro(" ".join(kinds), body)}


def _shifted(body: str, by: int) -> str:
    return re.sub(r"(?<!#)#(\d)", lambda number: f"#{int(number[1]) + by}", body)


def _operator(stream: Stream) -> Definitions:
    name = _name(stream)
    # To TeX, `\chi2` is `\chi` and a 2 that must follow it.
    command = name.rstrip("0123456789")
    signature = "".join(f"t{digit}" for digit in name[len(command) :])
    return {command: Macro(signature, rf"\operatorname{{{_body(stream)}}}")}


def _paired(counted: bool = False, outer: bool = False) -> Callable[[Stream], Definitions]:
    """mathtools' delimiters, which may be called with a star or a size."""

    def read(stream: Stream) -> Definitions:
        name = _name(stream)
        arity = len(_counted(stream)("").parameters) if counted else 1
        before = _body(stream) if outer else ""
        opener, closer = _body(stream).strip() or ".", _body(stream).strip() or "."
        after = _body(stream) if outer else ""
        inside = _body(stream) if counted else "#1"
        body = rf"{before}\left{opener} {inside}\right{closer} {after}"
        return {name: Macro("s o" + " m" * arity, _shifted(body, 2))}

    return read


def _environment(stream: Stream) -> Definitions:
    (begin, end), make = environment_macros(_name(stream)), _counted(stream)
    return {begin: make(_body(stream)), end: Macro("", _body(stream))}


def _document_environment(stream: Stream) -> Definitions:
    (begin, end), signature = environment_macros(_name(stream)), _body(stream)
    opening, closing = _body(stream), _body(stream)
    if signature.rstrip().endswith("b"):
        signature = signature.rstrip()[:-1]
        content = f"#{len(_parameters(signature)) + 1}"
        return _around(content, begin, end, lambda body: Macro(signature, body), opening + closing)
    return {begin: Macro(signature, opening), end: Macro("", closing)}


def _environ(stream: Stream) -> Definitions:
    (begin, end), make = environment_macros(_name(stream)), _counted(stream)
    return _around(r"\BODY", begin, end, make, _body(stream))


def _around(
    content: str, begin: str, end: str, make: Callable[[str], Macro], body: str
) -> Definitions:
    """An environment that is given its content, and may leave it out."""
    before, found, after = body.partition(content)
    return {begin: make(before if found else r"\begin{comment}"), end: Macro("", after)}


def _printed_as(opening: str) -> Callable[[Stream], Definitions]:
    def read(stream: Stream) -> Definitions:
        stream.optional()
        begin, end = environment_macros(_name(stream))
        return {begin: Macro("", opening), end: Macro("", "")}

    return read


def _theorem(stream: Stream) -> Definitions:
    stream.accept("*")
    stream.optional()
    begin, end = environment_macros(_name(stream))
    stream.optional()
    return {begin: Macro("", rf"{TITLED}{{{_body(stream)}}}"), end: Macro("", "")}


def _newif(stream: Stream) -> Definitions:
    test = stream.word()
    return {test: Macro("", r"\iffalse")} | {
        rf"\{test[3:]}{value}": Macro("", rf"\def{test}{{\if{value}}}")
        for value in ("true", "false")
    }


def _each(
    names: str, read: Callable[[Stream], Definitions]
) -> dict[str, Callable[[Stream], Definitions]]:
    return {f"\\{name}": read for name in names.split()}


def _xparse(what: str) -> str:
    return " ".join(verb + what for verb in ("New", "Renew", "Provide", "Declare"))


DEFINERS = (
    _each("newcommand renewcommand providecommand DeclareRobustCommand", _newcommand)
    | _each("newrobustcmd renewrobustcmd providerobustcmd", _newcommand)
    | _each("newcommandx renewcommandx providecommandx", _newcommandx)
    | _each(_xparse("DocumentCommand"), _document_command)
    | _each(_xparse("ExpandableDocumentCommand"), _document_command)
    | _each("def gdef edef xdef", _def)
    | _each("DeclareMathOperator", _operator)
    | _each("DeclarePairedDelimiter DeclarePairedDelimiters", _paired())
    | _each("DeclarePairedDelimiterX", _paired(counted=True))
    | _each("DeclarePairedDelimiterXPP", _paired(counted=True, outer=True))
    | _each("newenvironment renewenvironment", _environment)
    | _each(_xparse("DocumentEnvironment"), _document_environment)
    | _each("NewEnviron RenewEnviron", _environ)
    | _each("excludecomment excludeversion", _printed_as(r"\begin{comment}"))
    | _each(
        "lstnewenvironment DefineVerbatimEnvironment newtcblisting", _printed_as(r"\begin{comment}")
    )
    | _each("includecomment includeversion", _printed_as(""))
    | _each("newtheorem newtcbtheorem newmdtheoremenv spnewtheorem", _theorem)
    | _each("newif", _newif)
)
# Commands that give a name the present meaning of another.
COPIERS = frozenset({r"\let", r"\NewCommandCopy", r"\RenewCommandCopy", r"\LetLtxMacro"})
