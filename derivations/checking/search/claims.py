"""From readings of a step to the kernel's verdicts on them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import filterfalse

import sympy

from derivations.checking.facts.chains import Chain, Row
from derivations.checking.facts.fact import Fact, indices_of
from derivations.checking.facts.instances import SYNTAX
from derivations.checking.latex.tree import Node
from derivations.checking.notation.densities import SCALE_READING
from derivations.checking.notation.lowering import RELATIONS, Lowering, scalar
from derivations.checking.notation.ranges import in_one_space
from derivations.checking.notation.shapes import is_capital
from derivations.checking.search import randomness
from derivations.checking.search.dependence import check_averages, with_dependence
from derivations.checking.search.extents import Extents
from derivations.checking.search.hypotheses import (
    Hypotheses,
    leaves_by_name,
    meant_by,
    name_of_leaf,
    surely_needs,
)
from derivations.checking.search.ledger import Ledger
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import components_name
from derivations.checking.terms.trees import kinds, names
from derivations.kernel import effort, matrices, nodes
from derivations.kernel.claim import Claim, Outcome, Unsupported, Verdict
from derivations.kernel.decide import Probe, agrees, seems_provable
from derivations.kernel.decide import decide as decide_afresh
from derivations.kernel.facts import Equation
from derivations.kernel.replay.check import Replay
from derivations.kernel.replay.records import Rejected, Replayed, Rewriting
from derivations.kernel.trees import contains, leaves, parts_of, replaced

# Neighbouring steps come to the same claims, and so does a step that is checked after an edit.
decide = effort.remembered(decide_afresh)
_ONLY_IF_POSITIVE = "it does not hold for every sign"
_ONLY_REAL = (sympy.Abs, sympy.log, sympy.sign)


@dataclass(frozen=True)
class Justification:
    """A reading of a step, the claim that it comes to, and what the kernel made of that."""

    reading: Reading
    claim: Claim
    outcome: Outcome
    # The hypotheses that the document does not state.
    assumed: tuple[sympy.Basic, ...] = ()
    # What the kernel replayed to get from the sides as written to those of the claim.
    rewritings: tuple[Rewriting, ...] = ()


@dataclass(frozen=True)
class Built:
    """A claim with what the document states, and the open signs that could be assumed."""

    claim: Claim
    open_signs: tuple[sympy.Basic, ...]
    # What keeps each formula that was used within its range.
    in_range: tuple[sympy.Basic, ...]

    @property
    def narrowed(self) -> Claim:
        return _assuming(self.claim, self.open_signs)


class Claims:
    """Builds and decides the claims of one step, which stands between `rows`."""

    def __init__(self, ledger: Ledger, chain: Chain, rows: Sequence[Row]) -> None:
        scope = ledger.scope
        self.ledger, self.scope, self.chain = ledger, scope, chain
        self.item = chain.item
        self.obstacle: Unsupported | None = None
        # The searches for a fix that have found none.
        self.fruitless: set[Hashable] = set()
        self._terms = [row.term for row in rows if row.term]
        self._hypotheses = Hypotheses(scope, self.item)
        self._lowerings: dict[Hashable, Lowering] = {}
        self._built: dict[Reading, Built] = {}
        self._replayed: dict[Reading, tuple[tuple[Rewriting, ...], Replayed]] = {}
        self._decided: dict[Reading, Justification] = {}
        self._probes: dict[Claim, Probe | None] = {}

    @cached_property
    def _lowering(self) -> Lowering:
        """A definition needs none, and finding the shapes takes long."""
        return self.scope.lowering(self.chain, self._terms)

    @cached_property
    def extents(self) -> Extents:
        return Extents(self.scope, self.chain, self._lowering, self._hypotheses)

    def lowering(self, reading: Reading) -> Lowering:
        lower = self._lowering
        if lower.arrays and (reading.facts or reading.others):
            groups = (reading.left, reading.right), reading.sides
            if groups not in self._lowerings:
                fits = lower.fits(reading.sides)
                self._lowerings[groups] = (
                    lower if fits else self.scope.lowering(self.chain, *groups)
                )
            lower = self._lowerings[groups]
        return lower.with_scales if SCALE_READING in reading.others else lower

    def is_standard(self, term: Node) -> bool:
        return term.kind == "function" and self._lowering.is_standard(term)

    def is_costly(self, reading: Reading) -> bool:
        return _is_costly(self.build(reading).claim)

    def screen(self, reading: Reading) -> bool | None:
        """Whether the sides agree at a few points, with every open sign taken as positive."""
        try:
            claim = self.build(reading).narrowed
        except Unsupported as error:
            self.obstacle = self.obstacle or error
            return None
        return _agrees(claim)

    def probe(self, reading: Reading) -> Probe | None:
        """A point at which a reading fails, if there is one. Raises `Unsupported`."""
        claim = self.build(reading).narrowed
        if claim not in self._probes:
            self._probes[claim] = Probe.of(claim)
        return self._probes[claim]

    def mended(self, reading: Reading, edited: Reading) -> Justification | None:
        """The verdict on a slightly edited reading, if that is accepted."""
        try:
            # The point has values only for the shapes that the reading had before the edit.
            probe = self.probe(reading)
            if probe and not probe.fits(*self._sides(edited, self.lowering(reading))[:2]):
                return None
            if (probe and self.is_costly(edited)) or self.screen(edited):
                justification = self.decide(edited)
                return justification if justification.outcome.accepted else None
        except Unsupported:
            pass
        return None

    def holds(self, reading: Reading) -> bool:
        """Whether the kernel accepts a reading just as it is."""
        try:
            return self.screen(reading) is not False and self.decide(reading).outcome.accepted
        except Unsupported:
            return False

    def can_lower(self, reading: Reading) -> bool:
        try:
            return bool(self.lowering(reading).sides(reading.sides))
        except Unsupported:
            return False

    def can_build(self, reading: Reading) -> bool:
        try:
            return bool(self.build(reading))
        except Unsupported:
            return False

    def decide(self, reading: Reading) -> Justification:
        """Raises `Unsupported`."""
        if reading not in self._decided:
            rewritings, _ = self._replay(reading)
            found = self._with_needs(self._with_fewest_signs(reading))
            assumed = dict.fromkeys(found.assumed + self.build(reading).in_range)
            self._decided[reading] = replace(found, assumed=tuple(assumed), rewritings=rewritings)
        return self._decided[reading]

    def _replay(self, reading: Reading) -> tuple[tuple[Rewriting, ...], Replayed]:
        """No verdict rests on the search's own rewriting. Raises `Rejected`."""
        if reading not in self._replayed:
            rewritings = tuple(reading.rewritings())
            written = names(reading.left) | names(reading.right)
            random = {name for name in written if is_capital(name) or self._has("random", name)}
            replay = Replay(SYNTAX, reading.relation, reading.varying, random)
            replayed = replay.run(reading.left, reading.right, rewritings)
            if replayed.sides != reading.sides:
                raise Rejected("rewritings that do not lead to the sides that were found")
            self._replayed[reading] = rewritings, replayed
        return self._replayed[reading]

    def is_replayable(self, reading: Reading) -> bool:
        try:
            return bool(self._replay(reading))
        except Rejected as error:
            self.obstacle = self.obstacle or error
            return False

    def _with_fewest_signs(self, reading: Reading) -> Justification:
        """Assume the open signs only if the claim needs them."""
        built = self.build(reading)
        claim, signs = built.claim, built.open_signs
        if not signs:
            return Justification(reading, claim, decide(claim))
        is_cheap = not _is_costly(claim) and not surely_needs(claim, signs)
        # Where no point speaks for a claim, most proofs fail, and one failure is enough.
        narrowed = decide(built.narrowed) if is_cheap and not _agrees(claim) else None
        is_worth_trying = is_cheap and (narrowed is None or narrowed.accepted)
        if is_worth_trying and (outcome := decide(claim, may_test=False)).accepted:
            return Justification(reading, claim, outcome)
        narrowed = narrowed or decide(built.narrowed)
        if narrowed.accepted and (doubted := self._hypotheses.hidden_by_squares(claim, signs)):
            signs = tuple(sign for sign in signs if sign not in doubted)
            outcome = decide(claim := _assuming(claim, signs))
            if outcome.accepted or outcome.needs:
                return Justification(reading, claim, outcome, signs)
            unsure = Outcome(Verdict.UNKNOWN, _ONLY_IF_POSITIVE, needs=doubted)
            return Justification(reading, claim, unsure, signs)
        if is_cheap and narrowed.verdict is Verdict.TESTED and (outcome := decide(claim)).accepted:
            return Justification(reading, claim, outcome)
        return Justification(reading, built.narrowed, narrowed, signs)

    def _with_needs(self, justification: Justification) -> Justification:
        """Assume what the sides need in order to be defined, if no stated domain is narrowed."""
        for _ in range(3):
            needs = justification.outcome.needs
            if (
                not needs
                or justification.outcome.method == _ONLY_IF_POSITIVE
                or not all(map(self._hypotheses.is_open, needs))
            ):
                break
            needs = tuple(map(self._hypotheses.for_every_index, needs))
            claim = _assuming(justification.claim, needs)
            justification = Justification(
                justification.reading, claim, decide(claim), justification.assumed + needs
            )
        return justification

    def refute(self, reading: Reading) -> Justification | None:
        """A counterexample in which every open sign is positive."""
        try:
            built, (rewritings, _) = self.build(reading), self._replay(reading)
        except Unsupported:
            return None
        justification = Justification(
            reading, built.narrowed, decide(built.narrowed), built.open_signs
        )
        if any(
            nodes.NO_VALUE in (own.left, own.right) for own in justification.outcome.counterexample
        ):
            # With other signs, the side that had no value may have one.
            justification = Justification(reading, built.claim, decide(built.claim))
        is_refuted = justification.outcome.verdict is Verdict.REFUTED
        return replace(justification, rewritings=rewritings) if is_refuted else None

    def build(self, reading: Reading) -> Built:
        """Raises `Unsupported`."""
        if reading not in self._built:
            self._built[reading] = self._build(reading)
        return self._built[reading]

    def _build(self, reading: Reading) -> Built:
        left, right, *stated = whole = self._sides(reading, lower := self.lowering(reading))
        is_ranged = any(fact.conditions for fact in reading.facts)
        conditions = self._replay(reading)[1].conditions if is_ranged else ()
        in_range = tuple(self.extents.needs(reading, conditions))
        by_name = leaves_by_name(whole)
        stated += self._hypotheses.domains(whole, by_name, lower)
        if contains(whole, *randomness.MOMENT_NODES):
            stated += randomness.statements(self.scope, self.chain, reading, whole, by_name)
        moving = sorted(reading.varying | set(map(components_name, reading.varying)))
        varying = tuple(leaf for name in moving for leaf in meant_by(by_name.get(name, ())))
        if reading.varying and not varying:
            if (
                by_name
                and (left != right or not reading.facts)
                and not contains(whole, nodes.Density)
            ):
                raise Unsupported("a constant that is free of names which neither side holds")
            varying = tuple(map(scalar, sorted(reading.varying)))
        if contains(whole, *_ONLY_REAL) and any(self._has("complex", name) for name in by_name):
            raise Unsupported("this function of a complex number")
        claim = Claim(
            left, right, reading.relation, varying, tuple(dict.fromkeys([*stated, *in_range]))
        )
        if _is_costly(claim):
            # A name with a formula may have a pole, and is unfolded instead.
            definitions = partial(self.scope.equations.definitions, chain=self.chain)
            claim = replace(claim, regular=frozenset(filterfalse(definitions, reading.names)))
        if reading.towards:
            claim = replace(claim, towards=lower.number(reading.towards))
        return Built(claim, tuple(self._hypotheses.open_signs(whole)), in_range)

    def _sides(self, reading: Reading, lower: Lowering) -> sympy.Tuple:
        """The two sides, and then the equations."""
        check_averages(reading.sides)
        terms = with_dependence(in_one_space(reading.sides), self.scope.declarations, self.item)
        left, right = lower.sides(randomness.with_chance(terms))
        if not (reading.sizes or _are_alike(left, right)):
            raise matrices.ShapeError("sides of different shapes")
        equations = (self._equation(fact, lower) for fact in reading.equations)
        premises = (
            RELATIONS[premise.text](*map(lower.number, premise.children), evaluate=False)
            for premise in reading.premises
        )
        whole = sympy.Tuple(left, right, *equations, *premises)
        if reading.sizes:
            whole = replaced(whole, {scalar(own): scalar(name) for own, name in reading.sizes})
        has_elements = any("element" in kinds(side) for side in reading.sides)
        return _with_entries(whole) if lower.arrays and has_elements else whole

    def _has(self, trait: str, name: str) -> bool:
        return self.scope.declarations.has(name, trait, self.item)

    def _equation(self, fact: Fact, lower: Lowering) -> sympy.Basic:
        if fact.conditions:
            raise Unsupported("an equation that holds only in a range")
        left, right = lower.sides(randomness.with_chance([fact.pattern, fact.value]))
        if not _are_alike(left, right):
            raise matrices.ShapeError("an equation between different shapes")
        equation = Equation(left, right)
        is_general = (
            fact.chain is None or fact.origin or indices_of(fact.pattern) <= fact.parameters
        )
        return self._hypotheses.for_every_index(equation) if is_general else equation


def _are_alike(left: sympy.Expr, right: sympy.Expr) -> bool:
    return (
        left is sympy.S.Zero
        or right is sympy.S.Zero
        or matrices.shape(left) == matrices.shape(right)
    )


def _is_costly(claim: Claim) -> bool:
    """Whether a point takes numerical integration, or the sum of a series."""
    kinds = (sympy.Integral, nodes.Limit, type(sympy.oo))
    return contains(claim.left, *kinds) or contains(claim.right, *kinds)


@effort.remembered
def _agrees(claim: Claim) -> bool | None:
    """Where points are costly, the normal form is the cheaper screen, though it misses more."""
    if not _is_costly(claim):
        return agrees(claim)
    return seems_provable(claim)


def _assuming(claim: Claim, hypotheses: tuple[sympy.Basic, ...]) -> Claim:
    return replace(claim, hypotheses=claim.hypotheses + hypotheses) if hypotheses else claim


def _with_entries(whole: sympy.Tuple) -> sympy.Tuple:
    """Beside the vector y, yᵢ is one of its entries."""
    found = (leaf for leaf in leaves(whole) if isinstance(leaf, matrices.MatrixSymbol))
    arrays = {
        own: leaf
        for leaf in sorted(found, key=name_of_leaf)
        for own in (components_name(leaf.name), leaf.name)
    }
    sequences = {leaf.name for leaf in leaves(whole) if isinstance(leaf, sympy.IndexedBase)}
    if sequences.isdisjoint(arrays):
        return whole
    entries = {
        part: matrices.Entry(array, *[*part.indices, 1][:2])
        for part in parts_of(whole)
        if isinstance(part, sympy.Indexed) and (array := arrays.get(part.base.name)) is not None
        if len(part.indices) == 2 - (matrices.shape(array)[1] == 1)
        if 0 not in part.indices  # The β₀ beside β is an intercept.
    }
    return replaced(whole, entries)
