"""One way to read a step, and the claim that the kernel is asked about it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Claim, Outcome, Relation, Unsupported, Verdict
from derivations.kernel.decide import agrees, decide, difference
from derivations.kernel.trees import contains, head, leaves, parts_of, replaced
from derivations.latex.tree import Node
from derivations.reading.context.chains import Chain
from derivations.reading.context.rules import Rule
from derivations.reading.context.scope import Scope
from derivations.reading.notation.densities import SCALE_READING
from derivations.reading.notation.lowering import RELATIONS, Lowering, fitted, scalar
from derivations.reading.notation.ranges import in_one_space
from derivations.reading.notation.shapes import is_capital
from derivations.reading.notation.terms import MOMENTS, kinds, names, outside_moments
from derivations.reading.notation.vocabulary import letter

_MOMENT_NODES = (nodes.Expectation, nodes.Variance, nodes.Covariance)
_SIGN_MATTERS = (
    sympy.log,
    sympy.Abs,
    sympy.gamma,
    sympy.loggamma,
    sympy.factorial,
    sympy.beta,
    sympy.binomial,
    sympy.Integral,
    nodes.Limit,
    sympy.sign,
    sympy.polygamma,
)
_NOISE = ("e", r"\epsilon", r"\varepsilon")


@dataclass(frozen=True)
class Reading:
    """Two sides as written, and what is brought to bear on them."""

    left: Node
    right: Node
    relation: Relation = Relation.EQUAL
    varying: frozenset[str] = frozenset()
    # Rules that rewrite both sides, in order, and equations that are handed over as hypotheses.
    rules: tuple[Rule, ...] = ()
    equations: tuple[Rule, ...] = ()
    # Ambiguities that are read the less usual way, and names for sizes that were left open.
    others: frozenset[str] = frozenset()
    sizes: tuple[tuple[str, str], ...] = ()
    # The sides after rewriting, if they are at hand.
    known: tuple[Node, Node] | None = field(default=None, compare=False)

    @cached_property
    def sides(self) -> tuple[Node, Node]:
        left, right = self.known or (self.left, self.right)
        for rule in () if self.known else self.rules:
            left, right = rule(left), rule(right)
        return left, right

    @property
    def names(self) -> frozenset[str]:
        return names(self.sides[0]) | names(self.sides[1])

    @property
    def unmatched(self) -> frozenset[str]:
        return names(self.sides[0]) ^ names(self.sides[1])

    def using(self, rule: Rule) -> Reading | None:
        """This reading with one more rule, or None if that changes nothing."""
        left, right = sides = rule(self.sides[0]), rule(self.sides[1])
        return (
            None
            if sides == self.sides
            else replace(self, rules=(*self.rules, rule), known=(left, right))
        )

    def between(self, left: Node, right: Node) -> Reading:
        return replace(self, left=left, right=right, known=None)


@dataclass(frozen=True)
class Decision:
    reading: Reading
    claim: Claim
    outcome: Outcome
    # The hypotheses that the document does not state.
    assumed: tuple[sympy.Basic, ...] = ()


def name_of_leaf(leaf: Any) -> str:
    return str(getattr(leaf, "name", leaf))


class Claims:
    """Builds and decides the claims of one chain's steps."""

    def __init__(self, scope: Scope, chain: Chain) -> None:
        self.scope, self.chain = scope, chain
        self.order = chain.item.reach
        self.obstacle: Unsupported | None = None
        self._built: dict[Reading, tuple[Claim, tuple[sympy.Basic, ...]]] = {}
        self._screened: dict[Claim, bool | None] = {}

    def lowering(self, reading: Reading) -> Lowering:
        return self.scope.lowering(self.chain, SCALE_READING in reading.others)

    def screen(self, reading: Reading) -> bool | None:
        """Whether the sides agree at a few points, with every open sign taken as positive."""
        try:
            claim, open_signs = self.build(reading)
        except Unsupported as error:
            self.obstacle = self.obstacle or error
            return None
        claim = _assuming(claim, open_signs)
        if claim not in self._screened:
            self._screened[claim] = _agrees(claim)
        return self._screened[claim]

    def mended(self, reading: Reading, edited: Reading) -> Decision | None:
        """The decision on a slightly edited reading, if that is accepted."""
        try:
            claim = _assuming(*self.build(reading))
            left, right, *_ = self._sides(edited)
            if _agrees(replace(claim, left=left, right=right)):
                decision = self.decide(edited)
                return decision if decision.outcome.accepted else None
        except Unsupported:
            pass
        return None

    def can_build(self, reading: Reading) -> bool:
        try:
            return bool(self._sides(reading))
        except Unsupported:
            return False

    def decide(self, reading: Reading) -> Decision:
        """Assume an open sign only if the claim needs it. Raises `Unsupported`."""
        claim, open_signs = self.build(reading)
        if open_signs and is_costly(claim):
            claim, open_signs, assumed = _assuming(claim, open_signs), (), open_signs
        else:
            assumed = ()
        best = Decision(reading, claim, decide(claim), assumed)
        if best.outcome.verdict is Verdict.PROVED:
            return best
        if open_signs and not best.outcome.method.startswith("past a limit"):
            narrowed = _assuming(claim, open_signs)
            other = Decision(reading, narrowed, decide(narrowed), open_signs)
            if other.outcome.verdict is Verdict.PROVED or not best.outcome.accepted:
                best = other
        for _ in range(3):
            needs = best.outcome.needs
            if not needs or not all(map(self._is_open, needs)):
                break
            needs = tuple(map(self._for_every_index, needs))
            claim = _assuming(best.claim, needs)
            best = Decision(reading, claim, decide(claim), best.assumed + needs)
        return best

    def refute(self, reading: Reading) -> Decision | None:
        """A counterexample in which every open sign is positive."""
        claim, open_signs = self.build(reading)
        claim = _assuming(claim, open_signs)
        outcome = decide(claim)
        return (
            Decision(reading, claim, outcome, open_signs)
            if outcome.verdict is Verdict.REFUTED
            else None
        )

    def _is_open(self, condition: sympy.Basic) -> bool:
        found = leaves(condition)
        is_stated = [
            self.scope.declarations.domain(name_of_leaf(leaf), self.order)
            for leaf in found
            if not _is_index(leaf, condition)
        ]
        return not all(is_stated) or not is_stated

    def _sides(self, reading: Reading) -> sympy.Tuple:
        """The two sides, and then the equations."""
        lower = self.lowering(reading)
        left, right = fitted(*map(lower, in_one_space(reading.sides)))
        if (
            0 not in (left, right)
            and matrices.shape(left) != matrices.shape(right)
            and not reading.sizes
        ):
            raise matrices.ShapeError("sides of different shapes")
        stated = [self._equation(rule, lower) for rule in reading.equations]
        whole = sympy.Tuple(left, right, *stated)
        if reading.sizes:
            whole = replaced(whole, {scalar(size): scalar(name) for size, name in reading.sizes})
        return (
            _with_entries(whole)
            if lower.arrays and "element" in kinds(reading.sides[0]) | kinds(reading.sides[1])
            else whole
        )

    def build(self, reading: Reading) -> tuple[Claim, tuple[sympy.Basic, ...]]:
        """The claim with what the document states, and the open signs that could be assumed."""
        if reading not in self._built:
            self._built[reading] = self._build(reading)
        return self._built[reading]

    def _build(self, reading: Reading) -> tuple[Claim, tuple[sympy.Basic, ...]]:
        lower = self.lowering(reading)
        left, right, *stated = whole = self._sides(reading)
        by_name: dict[str, list[Any]] = {}
        for leaf in sorted(leaves(whole), key=name_of_leaf):
            by_name.setdefault(name_of_leaf(leaf), []).append(leaf)
        counts = _counts(whole)
        stated += self._domains(by_name, counts, whole, lower)
        if contains(whole, *_MOMENT_NODES):
            stated += self._randomness(reading, by_name, counts)
        varying = tuple(
            leaf
            for name in sorted(reading.varying)
            for leaf in by_name.get(name, ())
            if isinstance(leaf, sympy.Basic)
        )
        if reading.relation is not Relation.EQUAL and not varying:
            varying = tuple(map(scalar, sorted(reading.varying)))
        claim = Claim(left, right, reading.relation, varying, tuple(dict.fromkeys(stated)))
        return claim, tuple(self._open_signs(whole, counts))

    def _equation(self, rule: Rule, lower: Lowering) -> sympy.Basic:
        left, right = fitted(lower(rule.pattern), lower(rule.value))
        if 0 not in (left, right) and matrices.shape(left) != matrices.shape(right):
            raise matrices.ShapeError("an equation between different shapes")
        return self._for_every_index(facts.Equation(left, right))

    def _for_every_index(self, statement: Any) -> Any:
        counts = self.scope.vocabulary.counts - set("ijk")
        free = sorted(
            (
                leaf
                for leaf in leaves(statement)
                if _is_index(leaf, statement) and leaf.name not in counts
            ),
            key=str,
        )
        return facts.Every(tuple(free), statement) if free else statement

    def _domains(
        self, by_name: dict[str, list[Any]], counts: set[Any], whole: sympy.Tuple, lower: Lowering
    ) -> Iterator[sympy.Basic]:
        declarations, vocabulary = self.scope.declarations, self.scope.vocabulary
        for name, found in by_name.items():
            domain = declarations.domain(name, self.order)
            bounds = [
                own
                for own in declarations.bounds.until(name, self.order, 4)
                if names(own) - vocabulary.indices <= by_name.keys()
            ]
            latest = {names(own): own for own in reversed(bounds)}
            for bound in (*(domain.relations if domain else ()), *latest.values()):
                yield from self._bound(bound, found, whole, lower)
            for leaf in found:
                is_whole = (
                    leaf in counts or (domain and domain.is_integer) or _is_index(leaf, whole)
                )
                if is_whole and isinstance(leaf, sympy.Symbol | sympy.IndexedBase):
                    yield facts.IsInteger(leaf)
                if leaf in counts and not (domain and domain.relations):
                    yield from _positive(leaf, whole)

    def _bound(
        self, bound: Node, subjects: list[Any], whole: sympy.Tuple, lower: Lowering
    ) -> Iterator[sympy.Basic]:
        try:
            left, right = map(lower.number, bound.children)
        except Unsupported:
            return
        kind = RELATIONS[bound.text]
        if not (left.is_number or right.is_number) or not (
            isinstance(left, sympy.Symbol | sympy.Indexed)
            or isinstance(right, sympy.Symbol | sympy.Indexed)
        ):
            yield self._for_every_index(kind(left, right, evaluate=False))
            return
        for leaf in subjects:
            for element, indices in _generic_elements(leaf, whole):
                relation = (
                    kind(left, element, evaluate=False)
                    if left.is_number
                    else kind(element, right, evaluate=False)
                )
                yield facts.Every(indices, relation) if indices else relation

    def _open_signs(self, whole: sympy.Tuple, counts: set[Any]) -> Iterator[sympy.Basic]:
        sensitive: set[Any] = set()
        for part in parts_of(whole):
            if isinstance(part, _SIGN_MATTERS):
                sensitive |= leaves(part)
            elif part.is_Pow and not part.exp.is_Integer:
                sensitive |= leaves(part.base)
        for leaf in sorted((sensitive & leaves(whole)) - counts, key=name_of_leaf):
            if self.scope.declarations.domain(name_of_leaf(leaf), self.order) is None:
                yield from _positive(leaf, whole)

    def _randomness(
        self, reading: Reading, by_name: dict[str, list[Any]], counts: set[Any]
    ) -> Iterator[sympy.Basic]:
        """Declared random, or else by convention: a capital, an estimate or noise."""
        declarations = self.scope.declarations
        terms = [
            *reading.sides,
            *(own for rule in reading.equations for own in (rule.pattern, rule.value)),
        ]
        outside = frozenset().union(*map(outside_moments, terms))
        candidates = {
            name: [leaf for leaf in found if isinstance(leaf, sympy.Basic) and leaf not in counts]
            for name, found in by_name.items()
        }
        random, unclear = set(), set()
        for name, found in candidates.items():
            if declarations.has(name, "random", self.order) and (
                name not in outside or is_capital(name)
            ):
                random.add(name)
            elif (
                found
                and not declarations.has(name, "constant", self.order)
                and name not in self.scope.vocabulary.indices
            ):
                is_scalar = not isinstance(found[0], matrices.MatrixSymbol)
                if name in outside:
                    continue
                usual = (
                    (is_capital(name) and is_scalar)
                    or letter(name) in _NOISE
                    or name.startswith((r"\hat", r"\bar"))
                )
                (random if usual else unclear).add(name)
        for term in terms:
            for node in term.walk():
                if node.kind == "call" and node.text in MOMENTS and random.isdisjoint(names(node)):
                    latin = {name for name in names(node) & unclear if letter(name) in "xyz"}
                    random |= latin or names(node) & unclear
                    if random.isdisjoint(names(node)):
                        random |= {
                            name
                            for name in names(node)
                            if is_capital(name)
                            and not declarations.has(name, "constant", self.order)
                        }
        if chosen := [leaf for name in sorted(random) for leaf in candidates.get(name, ())]:
            yield facts.Random(*chosen)
        for name in sorted(random):
            for group in declarations.independent.until(name, self.order):
                members = [
                    leaf for own in sorted(group & random) for leaf in candidates.get(own, ())
                ]
                if len(members) > 1 or any(isinstance(leaf, sympy.IndexedBase) for leaf in members):
                    yield facts.Independent(*members)


def is_costly(claim: Claim) -> bool:
    """Whether a point takes numerical integration, or the sum of a series."""
    return contains(
        sympy.Tuple(claim.left, claim.right), sympy.Integral, nodes.Limit, type(sympy.oo)
    )


def _agrees(claim: Claim) -> bool | None:
    """Where points are costly, the normal form is the cheaper screen, though it misses more."""
    if not is_costly(claim):
        return agrees(claim)
    gap = difference(claim)
    return None if gap is None else gap == (1 if claim.relation is Relation.PROPORTIONAL else 0)


def _assuming(claim: Claim, hypotheses: tuple[sympy.Basic, ...]) -> Claim:
    return replace(claim, hypotheses=claim.hypotheses + hypotheses) if hypotheses else claim


def _is_index(leaf: Any, whole: sympy.Basic) -> bool:
    return isinstance(leaf, sympy.Symbol) and any(
        leaf in part.args[1:]
        for part in parts_of(whole)
        if isinstance(part, sympy.Indexed | matrices.Member | matrices.Entry)
    )


def _counts(whole: sympy.Basic) -> set[Any]:
    """The leaves that end a sum or a product, or give a size."""
    ends: list[sympy.Basic] = []
    for part in parts_of(whole):
        if isinstance(part, sympy.Sum | sympy.Product):
            ends += [end for limit in part.limits for end in limit[1:]]
        elif isinstance(part, matrices.MatrixSymbol | matrices.Identity | matrices.Ones):
            ends += matrices.shape(part)
    return set(leaves(sympy.Tuple(*ends)) & leaves(whole))


def _generic_elements(
    leaf: Any, whole: sympy.Basic
) -> Iterator[tuple[sympy.Expr, tuple[sympy.Symbol, ...]]]:
    if isinstance(leaf, sympy.Symbol):
        yield leaf, ()
    elif isinstance(leaf, sympy.IndexedBase):
        arities = {
            len(part.indices)
            for part in parts_of(whole)
            if isinstance(part, sympy.Indexed) and head(part) == leaf
        }
        for arity in sorted(arities):
            indices = tuple(scalar("ijkl"[at % 4] + "'" * (at // 4)) for at in range(arity))
            yield leaf[indices], indices


def _positive(leaf: Any, whole: sympy.Basic) -> Iterator[sympy.Basic]:
    for element, indices in _generic_elements(leaf, whole):
        relation = sympy.Gt(element, 0, evaluate=False)
        yield facts.Every(indices, relation) if indices else relation


def _with_entries(whole: sympy.Tuple) -> sympy.Tuple:
    """Beside the vector y, yᵢ is one of its entries."""
    arrays = {leaf.name: leaf for leaf in leaves(whole) if isinstance(leaf, matrices.MatrixSymbol)}
    entries = {
        part: matrices.Entry(array, *[*part.indices, 1][:2])
        for part in (parts_of(whole) if arrays else ())
        if isinstance(part, sympy.Indexed) and (array := arrays.get(part.base.name)) is not None
        if len(part.indices) == 2 - (matrices.shape(array)[1] == 1)
    }
    return replaced(whole, entries) if entries else whole
