"""A proposal in the making: the sides of a step, rewritten by one kind of result after another."""

from __future__ import annotations

from collections.abc import Callable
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
        uses: list[Use] = []
        found = [_fact_about(side, rule, uses) for side in self.sides]
        if not (facts := [fact for fact in found if fact]):
            return self
        left, right = self.sides
        for fact in facts:
            left, right = fact(left), fact(right)
        facts[-1] = replace(facts[-1], rule=rule, seen=frozenset([*self.sides, left, right]))
        is_firm = self.proposal.is_firm and all(use.is_firm for use in uses)
        proposal = replace(self.proposal, facts=(*self.proposal.facts, *facts), is_firm=is_firm)
        return Draft((left, right), proposal)

    def assuming(self, pattern: Node, use: Use, indices: frozenset[str] = frozenset()) -> Draft:
        """With the hypothesis that `pattern` has this value, for all values of the indices."""
        fact = Fact(pattern, use.value, use.chain, indices, origin=use.origin)
        equations, is_firm = (*self.proposal.equations, fact), self.proposal.is_firm and use.is_firm
        return replace(self, proposal=replace(self.proposal, equations=equations, is_firm=is_firm))


@dataclass(frozen=True, eq=False)
class _OfSide(Fact):
    """With a `rule`, it is applied anew to a side that it has not seen: one with a trial fix."""

    # What its parameters, which stand only in its conditions, are put to.
    ends: dict[str, Node] = field(default_factory=dict)
    rule: Rule | None = None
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
        return _fact_about(side, self.rule, []) if self.rule and side not in self.seen else None


def _fact_about(side: Node, rule: Rule, all_uses: list[Use]) -> _OfSide | None:
    uses: list[Use] = []
    if (value := _throughout(side, rule, frozenset(), uses)) == side:
        return None
    all_uses += uses
    origin = "; ".join(dict.fromkeys(own for use in uses for own in use.origin.split("; ")))
    chain = next((use.chain for use in uses if use.chain), None)
    # A bare letter is understood to be in range. Any other end is a value put in, and is checked.
    conditions, ends = [], dict[str, Node]()
    for condition in dict.fromkeys(own for use in uses for own in use.conditions):
        end = condition[0]
        if end.children:
            ends[(end := symbol(rf"\mathrm{{end}}_{{{len(ends) + 1}}}")).text] = condition[0]
        conditions.append(rebuilt(condition, [end, condition[1]]))
    fact = _OfSide(side, value, chain, frozenset(ends), origin=origin, role=Role.ASSERTED)
    return replace(fact, conditions=tuple(conditions), ends=ends)


def is_moment(term: Node) -> bool:
    return term.kind == "call" and term.text in MOMENTS


def _throughout(
    term: Node,
    rule: Rule,
    bound: frozenset[str],
    uses: list[Use],
    moved: frozenset[str] = frozenset(),
) -> Node:
    """`moved` holds the variables of the derivatives around the term."""
    children = list(term.children)
    if term.kind in BINDERS:
        children[0] = _throughout(term[0], rule, bound | {term[1].text}, uses, moved)
        children[2:] = (_throughout(end, rule, bound, uses, moved) for end in children[2:])
    elif term.kind == "derivative":
        children[0] = _throughout(term[0], rule, bound, uses, moved | names(term[1]))
    else:
        children = [_throughout(child, rule, bound, uses, moved) for child in children]
    term = rebuilt(term, children)
    try:
        use = rule(term, bound)
    except LatexError:
        return term
    # A condition on a bound letter would have to hold over its whole range.
    if use is None or any(names(condition) & bound for condition in use.conditions):
        return term
    # To spell z₁:ₜ or σ_X another way would hide it from the operator that runs over it.
    if any("_" in name for name in (names(term) - names(use.value)) & (bound | moved)):
        return term
    uses.append(use)
    return use.value
