"""The text of a model file, as lines of syntax trees. Nothing here is evaluated."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

from derivations.errors import InputError
from derivations.models.bayes.statements.hints import habit

MAX_LINES = 60
MAX_TOKENS = 300
MAX_DEPTH = 30
MAX_NAME_LENGTH = 40
MAX_INDICES = 3
OBSERVED = "observed"

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d_]\w*)|(?P<sign>\*\*|\.T\b|\S)"
)
# What word processors and other keyboards put for the ASCII signs.
_LOOKALIKES = str.maketrans("−–×·⋅÷∼〜˜’′", "--***/~~~''", "\u200b\ufeff")


@dataclass(frozen=True)
class Tree:
    """`kind` is `number`, `name`, `element` (`x[n]`), `call`, `neg`, `'` or a binary operator."""

    kind: str
    text: str = ""
    parts: tuple[Tree, ...] = ()

    def walk(self) -> Iterator[Tree]:
        yield self
        if self.kind != "element":
            for part in self.parts:
                yield from part.walk()

    def names(self) -> list[Tree]:
        """The names in it, with those that stand as an index, such as the z of `mu[z[n]]`."""
        found = [tree for tree in self.walk() if tree.kind in ("name", "element")]
        inner = (index for tree in found for index in tree.parts if index.kind == "element")
        return found + [name for index in inner for name in index.names()]

    @property
    def shown(self) -> str:
        """A name or an element, as it is typed."""
        indices = ", ".join(part.shown for part in self.parts)
        return f"{self.text}[{indices}]" if indices else self.text


@dataclass(frozen=True)
class Line:
    """`target ~ family(arguments)`, `target = value`, or `observed` and the `listed` names."""

    place: str
    source: str
    target: Tree
    family: str = ""
    arguments: tuple[tuple[str, Tree], ...] = ()
    value: Tree | None = None
    listed: tuple[str, ...] = ()

    @property
    def mentions(self) -> list[Tree]:
        """The names on the right."""
        trees = [self.value] if self.value else [tree for _, tree in self.arguments]
        return [name for tree in trees for name in tree.names()]

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.place}: {cause}" + (f"\n    {self.source}" if self.source else ""))


def parse_lines(text: str, origin: str) -> list[Line]:
    lines: list[Line] = []
    for number, source in _logical_lines(text):
        for statement in filter(None, map(str.strip, source.split(";"))):
            if len(lines) == MAX_LINES:
                raise InputError(f"{origin}:{number}: a model has at most {MAX_LINES} statements")
            lines.append(_Parser(statement, f"{origin}:{number}").line())
    return lines


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Statements without their comments. One with an open bracket goes on over the next lines."""
    start, pending = 0, ""
    for number, raw in enumerate(text.split("\n"), 1):
        # NFKC alone would turn `s²` into the name `s2`.
        code = raw.partition("#")[0].replace("²", "^2").replace("³", "^3").translate(_LOOKALIKES)
        code = " ".join(unicodedata.normalize("NFKC", code).split())
        if pending and "~" in code:
            yield start, pending
            pending = ""
        start, pending = (start, f"{pending} {code}") if pending else (number, code)
        if pending and (pending.count("(") <= pending.count(")") or len(pending) > 10_000):
            yield start, pending
            pending = ""
    if pending:
        yield start, pending.rstrip()


class _Parser:
    def __init__(self, source: str, place: str) -> None:
        self.source, self.place = source, place
        self.tokens = list(_TOKEN.finditer(source))
        self.at = self.depth = 0
        if len(self.tokens) > MAX_TOKENS:
            raise InputError(f"{place}: a statement has at most {MAX_TOKENS} names and signs")

    def line(self) -> Line:
        # Before any other sign, the word is a name like any other.
        if self.peek() == OBSERVED and (self.peek(1) in ("", ":") or self.peek(1)[0].isalpha()):
            return self.observed()
        target = self.reference("a statement such as `x[n] ~ Normal(mean=mu, variance=v)`")
        if self.peek(1) == "2" and self.take("^", "**"):
            target = Tree("^", parts=(target, Tree("number", self.take("2"))))
        if self.take("="):
            line = Line(self.place, self.source, target, value=self.sum())
        else:
            self.expect("~", "`~` and a distribution, or `=` and a value")
            family = self.word("name", "the name of a family, such as `Normal`")
            self.expect("(", f"`(` and the parameters of {family}")
            line = Line(self.place, self.source, target, family, tuple(self.arguments()))
        if self.peek():
            self.fail("the end of the statement")
        return line

    def observed(self) -> Line:
        self.take(OBSERVED)
        self.take(":")
        names = [self.reference("the names that are observed, as in `observed x, y`").text]
        while self.take(",") or self.peek():
            names.append(self.reference("a name").text)
        return Line(self.place, self.source, Tree("name", OBSERVED), listed=tuple(names))

    def arguments(self) -> Iterator[tuple[str, Tree]]:
        while not self.take(")"):
            name = ""
            if self.peek(1) == "=":
                name = self.word("name", "the name of a parameter")
                self.at += 1
            yield name, self.sum()
            if self.peek() != ")":
                self.expect(",", "`,` or `)`")

    def sum(self) -> Tree:
        tree = self.product()
        while sign := self.take("+", "-"):
            tree = Tree(sign, parts=(tree, self.product()))
        return tree

    def product(self) -> Tree:
        tree = self.signed()
        while sign := self.take("*", "/", "@"):
            tree = Tree(sign.replace("@", "*"), parts=(tree, self.signed()))
        if self.peek_kind() in ("name", "number") and self.peek(1) != "=":
            self.fail("an operator (a product is written with `*`)")
        return tree

    def signed(self) -> Tree:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"{self.place}: brackets and signs nest at most {MAX_DEPTH} deep")
        if sign := self.take("-", "+"):
            tree = Tree("neg", parts=(self.signed(),)) if sign == "-" else self.signed()
        else:
            tree = self.atom()
            if self.take("'", ".T"):
                tree = Tree("'", parts=(tree,))
            if self.take("^", "**"):
                tree = Tree("^", parts=(tree, self.signed()))
        self.depth -= 1
        return tree

    def atom(self) -> Tree:
        if self.peek_kind() == "number":
            return Tree("number", self.word("number", ""))
        if self.take("("):
            tree = self.sum()
            self.expect(")", "`)`")
            return tree
        tree = self.reference("a number, a name or `(`")
        if tree.kind == "name" and self.take("("):
            parts = [self.sum()]
            while self.take(","):
                parts.append(self.sum())
            self.expect(")", "`)`")
            return Tree("call", tree.text, tuple(parts))
        return tree

    def reference(self, wanted: str, depth: int = 0) -> Tree:
        name = self.word("name", wanted)
        if not self.take("["):
            return Tree("name", name)
        indices: list[Tree] = []
        while not indices or self.take(",") or self.next_bracket():
            if max(depth, len(indices)) == MAX_INDICES:
                raise InputError(
                    f"{self.place}: a name has at most {MAX_INDICES} indices, "
                    f"which nest at most {MAX_INDICES} deep"
                )
            indices.append(self.reference(f"an index letter, as in `{name}[n]`", depth + 1))
        self.expect("]", "`]`")
        return Tree("element", name, tuple(indices))

    def next_bracket(self) -> bool:
        """`x[n][d]` is `x[n, d]`."""
        return (self.peek(), self.peek(1)) == ("]", "[") and bool(self.take("]") + self.take("["))

    def peek(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self.tokens[at][0] if at < len(self.tokens) else ""

    def peek_kind(self) -> str | None:
        return self.tokens[self.at].lastgroup if self.peek() else None

    def take(self, *signs: str) -> str:
        if self.peek() not in signs:
            return ""
        self.at += 1
        return self.peek(-1)

    def expect(self, sign: str, wanted: str) -> None:
        if not self.take(sign):
            self.fail(wanted)

    def word(self, kind: str, wanted: str) -> str:
        if self.peek_kind() != kind:
            self.fail(wanted)
        if len(self.peek()) > MAX_NAME_LENGTH:
            raise InputError(f"{self.place}: a {kind} has at most {MAX_NAME_LENGTH} characters")
        return self.take(self.peek())

    def fail(self, wanted: str) -> NoReturn:
        found = self.peek()[:MAX_NAME_LENGTH]
        column = self.tokens[self.at].start() if found else len(self.source)
        shown = "".join(c if c.isprintable() else "?" for c in self.source[: column + 100])
        named = f"`{shown[column : column + len(found)]}`" if found else "the end of the line"
        cause = f"expected {wanted}, but found {named}{habit(shown)}"
        raise InputError(f"{self.place}: {cause}\n    {shown}\n    {' ' * column}^")
