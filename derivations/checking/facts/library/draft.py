"""A proposal in the making: the sides of a step, rewritten by one kind of result after another."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact, Role
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import BINDERS, MOMENTS, kinds, names, rebuilt, symbol
from derivations.kernel.replay.records import Rewriting


@dataclass(frozen=True)
class Use:
    """What one result makes of one term."""

    value: Node
    origin: str
    # The chain that states its hypothesis, and whether the text states all that it needs.
    chain: Chain | None = None
    is_firm: bool = True
    conditions: tuple[Node, ...] = ()


# A rule is given a term, and the letters that are bound where it stands.
Rule = Callable[[Node, frozenset[str]], Use | None]


@dataclass(frozen=True)
class Proposal:
    """Results to be tried together: rewritings in order, then hypotheses for the kernel."""

    facts: tuple[Fact, ...] = ()
    equations: tuple[Fact, ...] = ()
    premises: tuple[Node, ...] = ()
    random: frozenset[str] = frozenset()
    independent: tuple[frozenset[str], ...] = ()
    # Whether it rests on no convention, so that its failure is evidence of a slip.
    is_firm: bool = True


@dataclass(frozen=True)
class Draft:
    sides: tuple[Node, Node]
    proposal: Proposal = Proposal()

    def nodes(self, *wanted: str) -> list[Node]:
        return [node for node in self._all if node.kind in wanted]

    @cached_property
    def _all(self) -> list[Node]:
        return [node for side in self.sides for node in side.walk()]

    def has(self, *wanted: str) -> bool:
        return any(not kinds(side).isdisjoint(wanted) for side in self.sides)

    def moments(self) -> list[Node]:
        return [node for node in self.nodes("call") if node.text in MOMENTS]

    def rewritten(self, rule: Rule) -> Draft:
        """Apply a rule everywhere, from the inside out.

        Each fact is about a whole side, so it says nothing of any term that the rule has not seen.
        """
        sweep = _Sweep(rule)
        if not (facts := [fact for side in self.sides if (fact := sweep.fact_about(side))]):
            return self
        left, right = self.sides
        for fact in facts:
            left, right = fact(left), fact(right)
        facts[-1] = replace(facts[-1], sweep=sweep, seen=frozenset([*self.sides, left, right]))
        uses = (use for side in self.sides for use in sweep.over(side)[1])
        is_firm = self.proposal.is_firm and all(use.is_firm for use in uses)
        proposal = replace(self.proposal, facts=(*self.proposal.facts, *facts), is_firm=is_firm)
        return Draft((left, right), proposal)

    def supposing(self, premises: Iterable[Node]) -> Draft:
        """With these inequalities as hypotheses."""
        found = (*self.proposal.premises, *premises)
        return replace(self, proposal=replace(self.proposal, premises=found))

    def assuming(self, pattern: Node, use: Use, indices: frozenset[str] = frozenset()) -> Draft:
        """With the hypothesis that `pattern` has this value, for all values of the indices."""
        fact = Fact(pattern, use.value, use.chain, indices, origin=use.origin)
        equations, is_firm = (*self.proposal.equations, fact), self.proposal.is_firm and use.is_firm
        return replace(self, proposal=replace(self.proposal, equations=equations, is_firm=is_firm))


@dataclass(frozen=True, eq=False)
class _OfSide(Fact):
    """Its `sweep` is applied anew to a side that it has not seen: one with a trial fix."""

    # What its parameters, which stand only in its conditions, are put to.
    ends: dict[str, Node] = field(default_factory=dict)
    sweep: _Sweep | None = None
    seen: frozenset[Node] = frozenset()

    def __call__(self, term: Node) -> Node:
        fact = self._about(term)
        return fact.value if fact else term

    def rewritings(self, term: Node, side: int) -> list[Rewriting]:
        fact = self._about(term)
        return [Rewriting(fact.premise, side, (), fact.ends, ())] if fact else []

    def _about(self, side: Node) -> _OfSide | None:
        if side == self.pattern:
            return self
        return self.sweep.fact_about(side) if self.sweep and side not in self.seen else None


class _Sweep:
    """A rule, and what it made of each part. Trial fixes of a side share most of their parts."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._done: dict[object, tuple[Node, tuple[Use, ...]]] = {}

    def fact_about(self, side: Node) -> _OfSide | None:
        value, uses = self.over(side)
        if value == side:
            return None
        origin = "; ".join(dict.fromkeys(own for use in uses for own in use.origin.split("; ")))
        chain = next((use.chain for use in uses if use.chain), None)
        # A bare letter is understood to be in range. Any other end is a value, and is checked.
        conditions, ends = [], dict[str, Node]()
        for condition in dict.fromkeys(own for use in uses for own in use.conditions):
            end = condition[0]
            if end.children:
                ends[(end := symbol(rf"\mathrm{{end}}_{{{len(ends) + 1}}}")).text] = condition[0]
            conditions.append(rebuilt(condition, [end, condition[1]]))
        fact = _OfSide(side, value, chain, frozenset(ends), origin=origin, role=Role.ASSERTED)
        return replace(fact, conditions=tuple(conditions), ends=ends)

    def over(
        self, term: Node, bound: frozenset[str] = frozenset(), moved: frozenset[str] = frozenset()
    ) -> tuple[Node, tuple[Use, ...]]:
        """`moved` holds the variables of the derivatives around the term."""
        if (found := self._done.get((term.key, bound, moved))) is None:
            found = self._done[term.key, bound, moved] = self._afresh(term, bound, moved)
        return found if found[1] else (term, ())

    def _afresh(
        self, term: Node, bound: frozenset[str], moved: frozenset[str]
    ) -> tuple[Node, tuple[Use, ...]]:
        if term.kind in BINDERS:
            parts = [self.over(term[0], bound | {term[1].text}, moved), (term[1], ())]
            parts += (self.over(end, bound, moved) for end in term.children[2:])
        elif term.kind == "derivative":
            parts = [self.over(term[0], bound, moved | names(term[1])), (term[1], ())]
        else:
            parts = [self.over(child, bound, moved) for child in term.children]
        if uses := tuple(use for _, own in parts for use in own):
            term = rebuilt(term, (part for part, _ in parts))
        try:
            use = self._rule(term, bound)
        except LatexError:
            use = None
        # A condition on a bound letter would have to hold over its whole range.
        if use is None or any(names(condition) & bound for condition in use.conditions):
            return term, uses
        # To spell z₁:ₜ or σ_X another way would hide it from the operator that runs over it.
        if any("_" in name for name in (names(term) - names(use.value)) & (bound | moved)):
            return term, uses
        return use.value, (*uses, use)


def is_moment(term: Node) -> bool:
    return term.kind == "call" and term.text in MOMENTS
