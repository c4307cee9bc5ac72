"""Carrying out rewritings, each under its side conditions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from derivations.kernel.claim import Relation
from derivations.kernel.replay.instances import Comparison
from derivations.kernel.replay.records import (
    Premise,
    RangeCondition,
    Rejected,
    Replayed,
    Rewriting,
    Syntax,
    Term,
)

# A term, and the number of the child that the way goes down to.
_Way = Sequence[tuple[Term, int]]


@dataclass(frozen=True)
class Replay:
    syntax: Syntax
    relation: Relation = Relation.EQUAL
    # What the relation's constant is free of, and the names that are random.
    varying: Set[str] = frozenset()
    random: Set[str] = frozenset()

    def run(self, left: Term, right: Term, rewritings: Iterable[Rewriting]) -> Replayed:
        """Raises `Rejected`."""
        sides, conditions = [left, right], list[RangeCondition]()
        for rewriting in rewritings:
            way, part = _descend(sides[rewriting.side], rewriting.position)
            self._check_scope(rewriting.premise, way)
            self._check_factor(rewriting.premise, way)
            conditions += self._conditions(rewriting, way)
            term = self._rewritten(part, rewriting)
            for parent, at in reversed(way):
                children = [*parent.children[:at], term, *parent.children[at + 1 :]]
                term = self.syntax.rebuilt(parent, children)
            sides[rewriting.side] = term
        return Replayed((sides[0], sides[1]), tuple(conditions))

    def _rewritten(self, part: Term, rewriting: Rewriting) -> Term:
        premise, syntax, members = rewriting.premise, self.syntax, rewriting.members
        if not rewriting.bindings.keys() <= premise.parameters:
            raise Rejected("a fact at other values than those that it is stated for")
        pattern = syntax.instance(premise.pattern, rewriting.bindings)
        value = syntax.instance(premise.value, rewriting.bindings)
        found = _selected(part, members, syntax) if members else part
        comparison = Comparison(syntax, syntax.names(premise.value) - premise.parameters)
        if pattern is None or value is None or not comparison.same(pattern, found):
            raise Rejected("a fact where its left side does not stand")
        return syntax.spliced(part, members, value) if members else value

    def _check_scope(self, premise: Premise, way: _Way) -> None:
        names = self.syntax.names
        fixed = names(premise.pattern) - premise.parameters
        if premise.is_abbreviation and premise.pattern.kind == "density":
            fixed = frozenset()  # A density's formula holds for all values of its variables.
        elif not premise.is_abbreviation:
            fixed |= names(premise.value) - premise.parameters
        for parent, at in way:
            binds = parent.kind in self.syntax.binders or parent.kind == "derivative"
            if binds and at == 1:
                raise Rejected("a fact in place of a bound variable")
            if binds and at == 0 and parent.children[1].text in fixed:
                name = parent.children[1].text
                raise Rejected(f"a fact about one value of `{name}` where `{name}` varies")
            is_average = parent.kind == "call" and parent.text in self.syntax.averages
            if is_average and premise.is_case and not fixed.isdisjoint(self.random):
                raise Rejected("a fact about one outcome under an average over all")

    def _check_factor(self, premise: Premise, way: _Way) -> None:
        """Follow the unknown factor upwards. A logarithm makes it an unknown term."""
        if premise.factor_free_of is None:
            return
        names, is_term = self.syntax.names, False
        is_kept = bool(self.varying) and self.varying <= premise.factor_free_of
        for parent, at in reversed(way):
            others = [child for number, child in enumerate(parent.children) if number != at]
            is_alone = all(names(other).isdisjoint(self.varying) for other in others)
            if (parent.kind, parent.text) == ("call", "log") and not is_term:
                is_term = True
            elif parent.kind in ("sum", "term"):
                is_kept &= is_term or not others
            elif parent.kind in ("product", "quotient"):
                is_kept &= not is_term or (is_alone and (parent.kind == "product" or at == 0))
            elif parent.kind == "power":
                is_kept &= not is_term and at == 0 and is_alone
            elif parent.kind in ("ranged", "total"):
                is_free = parent.children[1].text in premise.factor_free_of
                is_kept &= at == 0 and (is_free or is_term or parent.text == "prod")
            elif parent.kind == "call" and parent.text == "exp" and is_term:
                is_term = False
            else:
                is_kept &= is_term and (parent.kind, parent.text) == ("call", "E")
        wanted = Relation.UP_TO_CONSTANT if is_term else Relation.PROPORTIONAL
        if not (is_kept and self.relation is wanted):
            raise Rejected("a fact that holds only up to a factor, where that factor matters")

    def _conditions(self, rewriting: Rewriting, way: _Way) -> Iterator[RangeCondition]:
        around = tuple(
            parent for parent, at in way if parent.kind in self.syntax.binders and not at
        )
        for stated in rewriting.premise.conditions:
            here = self.syntax.instance(stated, rewriting.bindings)
            if here is None:
                raise Rejected("a fact whose range cannot be checked")
            yield RangeCondition(rewriting.premise, stated, here, around)


def _descend(term: Term, position: Sequence[int]) -> tuple[_Way, Term]:
    way = []
    for at in position:
        if not 0 <= at < len(term.children):
            raise Rejected("a fact at a position that the side does not have")
        way.append((term, at))
        term = term.children[at]
    return way, term


def _selected(part: Term, members: Sequence[int], syntax: Syntax) -> Term:
    """Any terms of a sum, but only neighbours in a product, since factors may not commute."""
    is_in_row = list(members) == list(range(members[0], members[0] + len(members)))
    is_allowed = part.kind == "sum" or (part.kind == "product" and is_in_row)
    if not is_allowed or len(set(members) & set(range(len(part.children)))) < len(members):
        raise Rejected("a fact about parts that do not stand together")
    whole = syntax.spliced(
        part, [at for at in range(len(part.children)) if at not in members], None
    )
    order = sorted(members)
    return syntax.rebuilt(whole, [whole.children[order.index(at)] for at in members])
