"""Tokens that are still to be read. What a macro stands for is put back in front of them."""

from __future__ import annotations

from collections.abc import Sequence

from derivations.checking.latex.lexer import LatexError, Token


class Stream:
    def __init__(self, tokens: Sequence[Token]) -> None:
        # The next token is the last.
        self.pending = list(reversed(tokens))
        self.last = Token("", 0, 0)

    def push(self, tokens: Sequence[Token]) -> None:
        self.pending.extend(reversed(tokens))

    def peek(self) -> str:
        """The next token that is not a space."""
        return next((token.text for token in reversed(self.pending) if token.text != " "), "")

    def ahead(self, count: int) -> str:
        return "".join(token.text for token in self.pending[: -count - 1 : -1])

    def drop(self, length: int) -> None:
        """Pass over so many characters of `ahead`."""
        while length > 0:
            length -= len(self.pending.pop().text)

    def token(self) -> Token:
        """Take the next token that is not a space."""
        while self.pending:
            self.last = self.pending.pop()
            if self.last.text != " ":
                return self.last
        raise LatexError("an argument is missing", self.last.start)

    def accept(self, text: str) -> bool:
        return self.peek() == text and bool(self.token())

    def argument(self) -> list[Token]:
        """What a pair of braces holds, or a single token."""
        first = self.token()
        if first.text == "}":
            raise LatexError("an argument is missing", first.start)
        return self.until("}", nesting="{") if first.text == "{" else [first]

    def word(self) -> str:
        """An argument that is a name."""
        return "".join(token.text for token in self.argument()).strip()

    def optional(self, opener: str = "[", closer: str = "]") -> list[Token] | None:
        return self.until(closer, nesting=opener) if self.accept(opener) else None

    def until(self, closer: str, *, nesting: str = "") -> list[Token]:
        """The tokens before the next `closer` that no braces and no `nesting` mark enclose."""
        opener = self.last
        taken: list[Token] = []
        braces = depth = 0
        while self.pending and braces >= 0:
            self.last = self.pending.pop()
            text = self.last.text
            if text == closer and not braces and not depth:
                return taken
            if text in ("{", "}"):
                braces += 1 if text == "{" else -1
            elif not braces:
                depth += (text == nesting) - (text == closer)
            taken.append(self.last)
        fault = f"this `{nesting}` is never closed" if nesting else f"a `{closer}` is missing"
        raise LatexError(fault, opener.start)
