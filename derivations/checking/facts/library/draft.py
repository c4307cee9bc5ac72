"""A proposal in the making: the sides of a step, rewritten by one kind of result after another."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact, Role
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import BINDERS, MOMENTS, names, rebuilt

_ARITHMETIC = frozenset(["sum", "term", "product", "quotient", "power", "transpose", "call"])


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
        return [node for side in self.sides for node in side.walk() if node.kind in wanted]

    def moments(self) -> list[Node]:
        return [node for node in self.nodes("call") if node.text in MOMENTS]

    def rewritten(self, rule: Rule) -> Draft:
        """Apply a rule everywhere, from the inside out.

        Each fact is about a whole operand, in which no letter is bound from outside. So it has no
        parameters, and says nothing of any term that the rule has not seen.
        """
        operands = dict.fromkeys(node for side in self.sides for node in _operands(side))
        (left, right), proposal = self.sides, self.proposal
        for operand in sorted(operands, key=lambda node: -len(node.key)):
            uses: list[Use] = []
            if (value := _throughout(operand, rule, frozenset(), uses)) == operand:
                continue
            origin = "; ".join(dict.fromkeys(use.origin for use in uses))
            chain = next((use.chain for use in uses if use.chain), None)
            conditions = tuple(dict.fromkeys(own for use in uses for own in use.conditions))
            fact = Fact(
                operand, value, chain, origin=origin, role=Role.ASSERTED, conditions=conditions
            )
            left, right = fact(left), fact(right)
            is_firm = proposal.is_firm and all(use.is_firm for use in uses)
            proposal = replace(proposal, facts=(*proposal.facts, fact), is_firm=is_firm)
        return self if proposal is self.proposal else Draft((left, right), proposal)

    def assuming(self, pattern: Node, use: Use, indices: frozenset[str] = frozenset()) -> Draft:
        """With the hypothesis that `pattern` has this value, for all values of the indices."""
        fact = Fact(pattern, use.value, use.chain, indices, origin=use.origin)
        equations, is_firm = (*self.proposal.equations, fact), self.proposal.is_firm and use.is_firm
        return replace(self, proposal=replace(self.proposal, equations=equations, is_firm=is_firm))


def is_moment(term: Node) -> bool:
    return term.kind == "call" and term.text in MOMENTS


def _operands(term: Node) -> Iterator[Node]:
    if term.kind in _ARITHMETIC and not is_moment(term):
        for child in term.children:
            yield from _operands(child)
    elif term.kind != "number":
        yield term


def _throughout(term: Node, rule: Rule, bound: frozenset[str], uses: list[Use]) -> Node:
    if term.kind in BINDERS:
        body = _throughout(term[0], rule, bound | {term[1].text}, uses)
        ends = (_throughout(end, rule, bound, uses) for end in term.children[2:])
        term = rebuilt(term, [body, term[1], *ends])
    elif term.kind == "derivative":
        term = rebuilt(term, [_throughout(term[0], rule, bound, uses), term[1]])
    elif term.children:
        term = rebuilt(term, [_throughout(child, rule, bound, uses) for child in term.children])
    use = rule(term, bound)
    # A condition on a bound letter would have to hold over its whole range.
    if use is None or any(names(condition) & bound for condition in use.conditions):
        return term
    uses.append(use)
    return use.value
