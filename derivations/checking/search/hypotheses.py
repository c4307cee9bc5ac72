"""The domains that a document states for a claim's leaves, and the signs that it leaves open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import sympy

from derivations.checking.facts.domains import Domain
from derivations.checking.facts.items import Item
from derivations.checking.facts.scope import Scope
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import RELATIONS, Lowering, scalar
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import names
from derivations.kernel import matrices, nodes
from derivations.kernel.claim import Claim, Unsupported
from derivations.kernel.facts import Equation, Every, IsInteger
from derivations.kernel.trees import contains, head, leaves, parts_like, parts_of

_SIGN_MATTERS = (
    *(sympy.log, sympy.Abs, sympy.sign, sympy.Integral, nodes.Limit),
    *(sympy.gamma, sympy.loggamma, sympy.polygamma, sympy.factorial, sympy.beta, sympy.binomial),
)
# Spreads, precisions and counts, which are positive by convention.
_POSITIVE_LETTERS = (r"\sigma", r"\tau", r"\lambda", r"\nu", "s", "n", "N")
_LOCATIONS = (r"\mu", r"\theta", r"\xi", r"\rho")
_SUBSCRIPTED = (sympy.Indexed, matrices.Member, matrices.Entry)


def name_of_leaf(leaf: Any) -> str:
    return str(getattr(leaf, "name", leaf))


def leaves_by_name(whole: sympy.Basic) -> dict[str, list[Any]]:
    """One name may stand for a number, a sequence and a vector."""
    found: dict[str, list[Any]] = {}
    for leaf in sorted(leaves(whole), key=lambda leaf: (name_of_leaf(leaf), type(leaf).__name__)):
        found.setdefault(name_of_leaf(leaf), []).append(leaf)
    return found


def meant_by(found: Sequence[Any]) -> list[sympy.Basic]:
    """Of the leaves of one name, those that the bare name means: beside a number μ, not μ₀."""
    numbers = [leaf for leaf in found if isinstance(leaf, sympy.Symbol)]
    return numbers or [leaf for leaf in found if isinstance(leaf, sympy.Basic)]


class Hypotheses:
    """What is stated in reach of one formula."""

    def __init__(self, scope: Scope, item: Item) -> None:
        self.declarations, self.vocabulary, self.item = scope.declarations, scope.vocabulary, item
        self._known: dict[str, tuple[Domain | None, bool, bool]] = {}

    def _stated(self, name: str) -> tuple[Domain | None, bool, bool]:
        """A name's domain, whether it is ±1, and whether it is 0 or 1."""
        if name not in self._known:
            declared, item = self.declarations, self.item
            is_sign, is_binary = (
                declared.is_sign(name, item),
                declared.has(name, "zero-or-one", item),
            )
            self._known[name] = declared.domain(name, item), is_sign, is_binary
        return self._known[name]

    def is_open(self, condition: sympy.Basic) -> bool:
        """Whether a condition speaks of some name that has no stated domain.

        It may not narrow one that the formula is said to hold throughout.
        """
        subjects = list(map(name_of_leaf, leaves(condition) - _indices(condition)))
        stated = [name for name in subjects if self.declarations.domain(name, self.item)]
        is_narrowed = any(self.declarations.is_universal(name, self.item) for name in stated)
        return not subjects or (stated != subjects and not is_narrowed)

    def for_every_index(self, statement: Any) -> Any:
        counts = self.vocabulary.counts - set("ijk") - self.vocabulary.ranges.keys()
        counts |= set(map(name_of_leaf, counts_in(statement)))
        free = [leaf for leaf in leaves(statement) & _indices(statement) if leaf.name not in counts]
        return Every(tuple(sorted(free, key=name_of_leaf)), statement) if free else statement

    def domains(
        self, whole: sympy.Tuple, by_name: dict[str, list[Any]], lower: Lowering
    ) -> Iterator[sympy.Basic]:
        counts, labels = counts_in(whole), _labels(whole)
        for name, found in by_name.items():
            domain, is_sign, is_binary = self._stated(name)
            for bound in (*(domain.relations if domain else ()), *self._bounds(name, by_name)):
                yield from self._bound(bound, found, whole, lower)
            for leaf in found:
                is_whole = (
                    leaf in counts
                    or (domain.is_integer if domain else leaf in labels)
                    or leaf in _indices(whole)
                )
                if is_whole and isinstance(leaf, sympy.Symbol | sympy.IndexedBase):
                    yield IsInteger(leaf)
                if is_sign or is_binary:
                    for element, indices in _generic_elements(leaf, whole):
                        equation = Equation(element**2, sympy.S.One if is_sign else element)
                        yield Every(indices, equation) if indices else equation
                if leaf in counts and not (domain and domain.relations):
                    yield from _positive(leaf, whole)

    def _bounds(self, name: str, by_name: dict[str, list[Any]]) -> list[Node]:
        """The latest inequality between this name and each set of the claim's other names."""
        recent = self.declarations.domains.bounds(name, self.item)
        usable = [own for own in recent if _compared(own) <= by_name.keys()]
        return list({names(own): own for own in reversed(usable)}.values())

    def _bound(
        self, bound: Node, subjects: list[Any], whole: sympy.Tuple, lower: Lowering
    ) -> Iterator[sympy.Basic]:
        try:
            left, right = map(lower.number, bound.children)
        except Unsupported:
            return
        kind, subject = RELATIONS[bound.text], right if left.is_number else left
        if not (
            (left.is_number or right.is_number)
            and isinstance(subject, sympy.Symbol | sympy.Indexed)
        ):
            yield self.for_every_index(kind(left, right, evaluate=False))
            return
        for leaf in subjects:
            for element, indices in _generic_elements(leaf, whole):
                sides = (left, element) if left.is_number else (element, right)
                relation = kind(*sides, evaluate=False)
                yield Every(indices, relation) if indices else relation

    def open_signs(self, whole: sympy.Tuple) -> Iterator[sympy.Basic]:
        """Positivity for each name with no stated domain whose sign matters."""
        sensitive: set[Any] = set()
        for part in parts_like(whole, sympy.Pow, *_SIGN_MATTERS):
            if isinstance(part, sympy.Integral | nodes.Limit):
                sensitive |= leaves(part)
            elif not part.is_Pow:
                sensitive.update(*map(_signed, part.args))
            elif not part.exp.is_Integer:
                sensitive |= _signed(part.base)
        for leaf in sorted((sensitive & leaves(whole)) - counts_in(whole), key=name_of_leaf):
            if self.declarations.domain(name_of_leaf(leaf), self.item) is None:
                yield from _positive(leaf, whole)
        for leaf, (low, high) in _labels(whole).items():
            if self.declarations.domain(name_of_leaf(leaf), self.item) is None:
                for element, indices in _generic_elements(leaf, whole):
                    for kind, end in ((sympy.Ge, low), (sympy.Le, high)):
                        relation = kind(element, end, evaluate=False)
                        yield Every(indices, relation) if indices else relation

    def hidden_by_squares(
        self, claim: Claim, signs: tuple[sympy.Basic, ...]
    ) -> tuple[sympy.Basic, ...]:
        """|x| and √(x²) have a value for either sign of x, so nothing suggests that x > 0."""
        doubted: set[Any] = set()
        for part in (part for side in (claim.left, claim.right) for part in parts_of(side)):
            if isinstance(part, sympy.Abs):
                doubted.update(leaf for leaf in leaves(part) if name_of_leaf(leaf)[0].islower())
            elif part.is_Pow and part.exp.is_Rational and part.exp.q == 2:
                squares = (own for own in parts_of(part.base) if own.is_Pow and own.exp.is_even)
                squared = (leaf for square in squares for leaf in leaves(square))
                doubted.update(leaf for leaf in squared if not self._is_scale(name_of_leaf(leaf)))
        return tuple(sign for sign in signs if not doubted.isdisjoint(leaves(sign)))

    def _is_scale(self, name: str) -> bool:
        """A spread, a count, or a Greek parameter of a law that is not its location."""
        if letter(name) in _POSITIVE_LETTERS or name.startswith(r"\mathrm"):
            return True
        is_greek = name.startswith("\\") and letter(name) not in _LOCATIONS
        return is_greek and self.declarations.has(name, "parameter", self.item)


def _compared(bound: Node) -> set[str]:
    """The names in a bound, less those that only serve as subscripts."""
    if bound.kind == "element" or not bound.children:
        return set(names(bound.become(bound.kind, bound.text)))
    own = {bound.text} if bound.kind == "function" else set()
    return own.union(*map(_compared, bound.children))


def surely_needs(claim: Claim, signs: tuple[sympy.Basic, ...]) -> bool:
    """Whether a name with an open sign is by itself the argument of a logarithm or a root."""
    parts = (own for side in (claim.left, claim.right) for own in parts_of(side))
    needing = (
        own
        for own in parts
        if isinstance(own, sympy.log) or (own.is_Pow and own.exp.is_Rational and own.exp.q > 1)
    )
    return not {own.args[0] for own in needing}.isdisjoint(sign.args[0] for sign in signs)


@lru_cache(maxsize=4096)
def _signed(expr: sympy.Basic) -> frozenset[Any]:
    """The leaves that bear on an expression's sign. Those of (x − μ)² and of eˣ do not."""
    if isinstance(expr, sympy.exp) or (
        expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and expr.exp.is_even
    ):
        return frozenset()
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return frozenset().union(*map(_signed, expr.args))
    return _signed(expr.function) if isinstance(expr, sympy.Sum | sympy.Product) else leaves(expr)


@lru_cache(maxsize=256)
def _indices(whole: sympy.Basic) -> frozenset[sympy.Symbol]:
    subscripts = (at for part in parts_like(whole, *_SUBSCRIPTED) for at in part.args[1:])
    return frozenset(
        own for at in subscripts for own in (at.args if at.is_Add else [at]) if own.is_Symbol
    )


@lru_cache(maxsize=256)
def counts_in(whole: sympy.Basic) -> frozenset[Any]:
    """The leaves that end a sum or a product, or give a size."""
    ends: list[sympy.Basic] = []
    for part in parts_like(whole, sympy.Sum, sympy.Product):
        ends += [end for limit in part.limits for end in limit.args[1:]]
    for part in parts_like(whole, matrices.MatrixSymbol, matrices.Identity, matrices.Ones):
        ends += matrices.shape(part)
    return frozenset().union(*map(leaves, ends)) & leaves(whole)


@lru_cache(maxsize=256)
def _labels(whole: sympy.Basic) -> dict[Any, tuple[sympy.Expr, sympy.Expr]]:
    """The y of Σₖ 1(y = k), which names one of the classes that k runs over, and their range."""
    if not contains(whole, nodes.Indicator, sympy.KroneckerDelta) or contains(
        whole, nodes.Expectation
    ):
        return {}
    return {
        head(label): (low, high)
        for operator in parts_like(whole, sympy.Sum, sympy.Product)
        for index, low, high in operator.limits
        if low in (0, 1) and high.is_finite is not False and leaves(high) <= leaves(whole)
        for test in parts_like(operator, sympy.Eq, sympy.KroneckerDelta)
        if index in test.args
        for label in test.args
        if isinstance(label, sympy.Symbol | sympy.Indexed) and index not in leaves(label)
        if head(label) in leaves(whole) - counts_in(whole)
    }


def _generic_elements(
    leaf: Any, whole: sympy.Basic
) -> Iterator[tuple[sympy.Expr, tuple[sympy.Symbol, ...]]]:
    if isinstance(leaf, sympy.Symbol):
        yield leaf, ()
    elif isinstance(leaf, sympy.IndexedBase):
        elements = parts_like(whole, sympy.Indexed)
        for arity in sorted({len(part.indices) for part in elements if head(part) == leaf}):
            indices = tuple(scalar("ijkl"[at % 4] + "'" * (at // 4)) for at in range(arity))
            yield leaf[indices], indices


def _positive(leaf: Any, whole: sympy.Basic) -> Iterator[sympy.Basic]:
    for element, indices in _generic_elements(leaf, whole):
        yield _above_zero(element, indices)


@lru_cache(maxsize=1024)
def _above_zero(element: sympy.Expr, indices: tuple[sympy.Symbol, ...]) -> sympy.Basic:
    relation = sympy.Gt(element, 0, evaluate=False)
    return Every(indices, relation) if indices else relation
