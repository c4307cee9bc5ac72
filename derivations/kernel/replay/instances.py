"""Whether two terms say the same, but for the names of bound variables and the order of a list."""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import dataclass

from derivations.kernel.replay.records import Syntax, Term

NAMED = ("symbol", "element", "function")


@dataclass(frozen=True)
class Comparison:
    syntax: Syntax
    # A density may also be given these names, since its formula already holds them fixed.
    conditioned: Set[str]

    def same(self, ours: Term, theirs: Term, bound: Mapping[str, str] | None = None) -> bool:
        bound = bound or {}
        if (radicand := _under_root(ours)) and self.same(radicand, theirs, bound):
            return True
        is_bound = ours.kind in NAMED and (ours.text in bound or theirs.text in bound.values())
        text = bound.get(ours.text) if is_bound else ours.text
        if (ours.kind, text) != (theirs.kind, theirs.text):
            return False
        if ours.kind == "density":
            return self._same_density(ours, theirs, bound)
        if len(ours.children) != len(theirs.children):
            return False
        pairs = list(zip(ours.children, theirs.children, strict=True))
        if ours.kind not in self.syntax.binders:
            return all(self.same(*pair, bound) for pair in pairs)
        mine, other = pairs[1]
        if not (mine.kind == other.kind == "symbol" or self.same(mine, other, bound)):
            return False
        inner = {name: image for name, image in bound.items() if image != other.text}
        inner[mine.text] = other.text
        return self.same(*pairs[0], inner) and all(self.same(*pair, bound) for pair in pairs[2:])

    def _same_density(self, ours: Term, theirs: Term, bound: Mapping[str, str]) -> bool:
        for at, (mine, other) in enumerate(zip(ours.children, theirs.children, strict=True)):
            left = list(other.children)
            for variable in mine.children:
                fits = (found for found in left if self._same_variable(variable, found, bound))
                if (partner := next(fits, None)) is None:
                    return False
                left.remove(partner)
            extra = [variable.children[0] for variable in left]
            if not all(
                at and own.kind == "symbol" and own.text in self.conditioned for own in extra
            ):
                return False
        return True

    def _same_variable(self, ours: Term, theirs: Term, bound: Mapping[str, str]) -> bool:
        """An element names its variable by its value; any other by its label."""
        value = ours.children[0]
        is_named_alike = ours.text == theirs.text or (
            value.kind == "element"
            and all(own.text.startswith(value.text) for own in (ours, theirs))
        )
        return is_named_alike and self.same(value, theirs.children[0], bound)


def _under_root(term: Term) -> Term | None:
    """The t of (t^(1/n))ⁿ and of (t⁻¹)⁻¹."""
    if term.kind != "power" or term.children[0].kind != "power":
        return None
    (radicand, inner), outer = term.children[0].children, term.children[1]
    if inner.kind == "quotient":
        above, below = inner.children
        return radicand if (above.kind, above.text) == ("number", "1") and below == outer else None
    is_minus_one = inner.kind == "sum" and [
        (part.text, part.children[0].text) for part in inner.children
    ] == [("-", "1")]
    return radicand if is_minus_one and inner == outer else None
