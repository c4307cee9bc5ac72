"""Macro expansion. An argument's tokens keep their places; a body's have the place of the call.

A name means what the document has defined; failing that, what its project lends; failing that,
what `packages/formulas.tex` or `packages/programming.tex` says.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from derivations.checking.latex import commands as table
from derivations.checking.latex.conditionals import CHOICES, CONDITIONALS, skip_branch
from derivations.checking.latex.definitions import (
    COPIERS,
    DEFINERS,
    Definitions,
    Macro,
    environment_macros,
)
from derivations.checking.latex.lexer import LatexError, Token, joined, tokenize, written
from derivations.checking.latex.markup import MARKUP
from derivations.checking.latex.stream import Stream

MAX_EXPANDED_TOKENS = 50_000
# How deep `\csname`, `\edef` and the tests of conditionals may stand within one another.
MAX_MACRO_DEPTH = 50
# The definitions in this command's argument yield to the document's own.
LENT = r"\lent@definitions"

_ALWAYS_ALLOWED = 100
_FILES = {path.stem: path for path in Path(__file__).with_name("packages").glob("*.tex")}
# The packages that change what a command means.
PACKAGES = frozenset(_FILES) - {"formulas", "programming"}
# However an author restyles these, they mean the same.
_FIXED = re.compile(
    r"\\(?:begin|end)(?:@(?:equation|align|eqnarray|gather|multline|split|array|cases|.?matrix)"
    r"(?:ed|@q)?)?|\\(?:label|tag|eqref|ref|left|right|frac|sqrt|sum|prod|int|\\|\[|\])"
)
# A definition that draws its sign says nothing about what the sign means.
_DRAWING = re.compile(r"\\(?:s(?:et)?box|ooalign|vcenter|mathaccent|vbox|mathchar|tikz)\b")
# To TeX these are macros, so a macro that follows one is a whole argument.
_ARITY = dict.fromkeys(table.commands("frac dfrac tfrac binom"), 2) | dict.fromkeys(
    table.commands("sqrt hat widehat bar overline tilde widetilde vec mathbf boldsymbol bm"), 1
)


@dataclass
class Purse:
    """How many tokens all of a document's calls may expand to, where no time limit holds.

    Once it is empty, each call may still expand to a few.
    """

    tokens: int = 10 * MAX_EXPANDED_TOKENS


class Macros:
    """The macros defined so far."""

    def __init__(self, defaults: Definitions | None = None, purse: Purse | None = None) -> None:
        self._purse = purse
        self.own: Definitions = {}
        if defaults is None:
            defaults = package("programming") | package("formulas")
        self._defaults = dict(defaults)
        # For each open group, the meanings that its definitions have replaced.
        self._groups: list[dict[str, Macro | None]] = []
        self._budget = self._depth = 0
        # Grows whenever a name changes its meaning.
        self.definitions = 0

    def expand(self, tokens: list[Token]) -> list[Token]:
        """Record the definitions among these tokens, and expand the rest."""
        self._refill()
        return self.expanded(tokens)

    def read(self, text: str) -> None:
        """Record the definitions in `text`, as far as it can be read."""
        if (plain := _plain_definition(text)) is not None:
            self._refill()
            self._record(*plain)
            return
        with suppress(LatexError):
            self.expand(tokenize(text))

    def trial(self) -> Macros:
        """A copy, in which a call can be tried."""
        copy = Macros(self._defaults, self._purse)
        copy.own = dict(self.own)
        return copy

    def decide(self, stream: Stream) -> bool:
        """Take a conditional's test, or one that chooses an argument, from `stream`."""
        if not self._depth:
            self._refill()
        name = stream.token().text
        if switch := self.meaning(name):
            name = switch.body.strip()
        if not (test := CONDITIONALS.get(name) or CHOICES.get(name)):
            raise LatexError(f"`{name}` is not known", stream.last.start)
        with self._deeper(stream):
            return test(stream, self)

    def meaning(self, name: str) -> Macro | None:
        return self.own.get(name) or self._defaults.get(name)

    def is_defined(self, name: str) -> bool:
        return name in self.own or name in table.KNOWN

    def expanded(self, tokens: list[Token]) -> list[Token]:
        stream = Stream(tokens)
        pending, printed = stream.pending, list[Token]()
        with self._deeper(stream):
            while pending:
                token = pending.pop()
                if token.text[0] != "\\":
                    printed.append(token)
                elif token.text in (r"\textcolor", r"\mathcolor") and _ends_in_script(printed):
                    stream.optional(), stream.argument()
                else:
                    printed += self._step(token, stream)
        return printed

    def next_printed(self, stream: Stream) -> Token:
        with self._deeper(stream):
            while not (printed := self._step(stream.token(), stream)):
                pass
        stream.push(printed[1:])
        return printed[0]

    @contextmanager
    def _deeper(self, stream: Stream) -> Iterator[None]:
        if self._depth >= MAX_MACRO_DEPTH:
            raise _past_limit(stream.last)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _step(self, token: Token, stream: Stream) -> list[Token]:
        """Carry out one command. What it stands for goes back to `stream`, or is returned."""
        name, stream.last = token.text, token
        if macro := self.meaning(name):
            self._push(macro.call(token, stream), token, stream)
        elif name in DEFINERS:
            self._record(name, DEFINERS[name](stream))
        elif name in CONDITIONALS:
            if not CONDITIONALS[name](stream, self):
                skip_branch(stream, to_else=True)
        elif name in CHOICES:
            holds = CHOICES[name](stream, self)
            branches = stream.argument(), stream.argument()
            stream.push(branches[not holds])
        elif name in MARKUP:
            return MARKUP[name](token, stream)
        elif name in _PRIMITIVES:
            return _PRIMITIVES[name](self, token, stream) or []
        else:
            if name in _ARITY:
                self._brace_macros(_ARITY[name], stream)
            return [token]
        return []

    def _refill(self) -> None:
        left = self._purse.tokens if self._purse else MAX_EXPANDED_TOKENS
        self._budget = min(max(left, _ALWAYS_ALLOWED), MAX_EXPANDED_TOKENS)

    def _push(self, tokens: list[Token], call: Token, stream: Stream) -> None:
        self._budget -= len(tokens) + 1
        if self._purse:
            self._purse.tokens -= len(tokens) + 1
        if self._budget < 0:
            raise _past_limit(call)
        stream.push(tokens)

    def _brace_macros(self, count: int, stream: Stream) -> None:
        """Put braces around each of the next arguments that is a macro."""
        pending, at = stream.pending, len(stream.pending) - 1
        depth = 0
        while count and at >= 0:
            token = pending[at]
            depth += (token.text == "{") - (token.text == "}")
            if not depth and token.text != " ":
                count -= 1
                if (macro := self.meaning(token.text)) and not macro.signature:
                    pending[at : at + 1] = token._replace(text="}"), token, token._replace(text="{")
            at -= 1

    # Definitions

    def _record(self, definer: str, definitions: Definitions) -> None:
        for name, macro in definitions.items():
            if "rovide" in definer and name in self.own:
                continue
            if definer in (r"\edef", r"\xdef"):
                with suppress(LatexError):
                    macro = Macro(macro.signature, written(self.expanded(tokenize(macro.body))))
            is_standard = name in table.KNOWN or name in self._defaults
            if _FIXED.fullmatch(name) or (is_standard and _DRAWING.search(macro.body)):
                continue
            if definer in (r"\gdef", r"\xdef"):
                for group in self._groups:
                    group.pop(name, None)
            elif self._groups and (name in self.own or is_standard):
                self._groups[-1].setdefault(name, self.own.get(name))
            self.own[name] = macro
            self.definitions += 1

    def _let(self, token: Token, stream: Stream) -> None:
        name = stream.word()
        stream.accept("=")
        model = stream.word() if token.text != r"\let" else stream.token().text
        is_active = any(model in known for known in (DEFINERS, CONDITIONALS, _PRIMITIVES, MARKUP))
        copy = self.meaning(model) or Macro("", model if is_active else rf"\noexpand{model}")
        if model in (r"\relax", r"\undefined", r"\@undefined"):
            self.definitions += bool(self.own.pop(name, None))
        else:
            self._record(token.text, {name: copy})

    def _global(self, token: Token, stream: Stream) -> None:
        stream.accept(r"\long")
        if stream.accept(r"\def"):
            stream.push([token._replace(text=r"\gdef")])

    def _open_group(self, token: Token, stream: Stream) -> None:
        self._groups.append({})

    def _close_group(self, token: Token, stream: Stream) -> None:
        for name, macro in (self._groups.pop() if self._groups else {}).items():
            self.definitions += 1
            if macro:
                self.own[name] = macro
            else:
                self.own.pop(name, None)

    def _use_packages(self, token: Token, stream: Stream) -> None:
        stream.optional()
        for name in stream.word().replace(" ", "").split(","):
            if name in PACKAGES:
                self.own = package(name) | self.own
                self.definitions += 1

    def _borrow(self, token: Token, stream: Stream) -> None:
        lent = Macros({})
        lent._depth = self._depth
        lent.expanded(stream.argument())  # with no budget, since it holds only definitions
        self._defaults |= lent.own
        self.definitions += 1

    # TeX's other primitives

    def _environment(self, token: Token, stream: Stream) -> list[Token]:
        name = re.match(r" ?\{([\w*]+)\}", stream.ahead(30))
        macro = name and self.meaning(environment_macros(name[1])[token.text == r"\end"])
        if not macro:
            return [token]
        stream.argument()
        self._push(macro.call(token._replace(end=stream.last.end), stream), token, stream)
        return []

    def _csname(self, token: Token, stream: Stream) -> None:
        name = joined(self.expanded(stream.until(r"\endcsname"))).replace(" ", "")
        self._push([token._replace(text="\\" + name)], token, stream)

    def _expand_after(self, token: Token, stream: Stream) -> None:
        held = stream.token()
        with self._deeper(stream):
            printed = self._step(stream.token(), stream)
        self._push([held, *printed], token, stream)

    def _if_next(self, token: Token, stream: Stream) -> None:
        mark = "*" if token.text == r"\@ifstar" else stream.word()
        branches = stream.argument(), stream.argument()
        holds = stream.accept(mark) if token.text == r"\@ifstar" else stream.peek() == mark
        stream.push(branches[not holds])

    def _for_each(self, token: Token, stream: Stream) -> None:
        """TikZ's loop, with which authors define a macro for every letter."""
        name = stream.token().text
        stream.until("n")
        values = re.sub(r"(\w),\.\.\.,(\w)", _letters_between, stream.word().replace(" ", ""))
        body = written(stream.argument())
        text = "".join(rf"\def{name}{{{value}}}{body}" for value in values.split(",")[:100])
        text = rf"\begingroup{text}\endgroup" + ("" if name in self.own else rf"\let{name}\relax")
        self._push([token._replace(text=word.text) for word in tokenize(text)], token, stream)


_PRIMITIVES: dict[str, Callable[[Macros, Token, Stream], list[Token] | None]] = {
    **dict.fromkeys(COPIERS, Macros._let),
    **dict.fromkeys(table.commands("begin end"), Macros._environment),
    **dict.fromkeys(table.commands("usepackage RequirePackage require"), Macros._use_packages),
    **dict.fromkeys(table.commands("@ifstar @ifnextchar"), Macros._if_next),
    LENT: Macros._borrow,
    r"\global": Macros._global,
    r"\begingroup": Macros._open_group,
    r"\endgroup": Macros._close_group,
    r"\csname": Macros._csname,
    r"\expandafter": Macros._expand_after,
    r"\foreach": Macros._for_each,
    r"\noexpand": lambda macros, token, stream: [stream.token()],
    r"\else": lambda macros, token, stream: skip_branch(stream, to_else=False),
    r"\fi": lambda macros, token, stream: None,
}


def is_standard(name: str) -> bool:
    """Whether a command has a meaning that no author needs to give it."""
    return any(name in known for known in (table.KNOWN, _PRIMITIVES, DEFINERS))


def _past_limit(token: Token) -> LatexError:
    limit = f"{MAX_MACRO_DEPTH} levels or {MAX_EXPANDED_TOKENS} tokens"
    return LatexError(f"past the limit on macro expansion ({limit})", token.start)


def _ends_in_script(printed: list[Token]) -> bool:
    return joined(printed[-2:]).rstrip().endswith(("^", "_"))


def _letters_between(ends: re.Match[str]) -> str:
    return ",".join(map(chr, range(ord(ends[1]), min(ord(ends[2]), 127) + 1)))


@lru_cache(maxsize=8192)
def _plain_definition(text: str) -> tuple[str, Definitions] | None:
    """The chapters of a book read the same definitions again and again."""
    stream = Stream(tokenize(text))
    with suppress(LatexError):
        if (definer := stream.token().text) in DEFINERS:
            definitions = DEFINERS[definer](stream)
            return None if stream.peek() else (definer, definitions)
    return None


@cache
def package(name: str) -> Definitions:
    macros = Macros({})
    macros.expand(tokenize(_FILES[name].read_text(encoding="utf-8")))
    return macros.own
