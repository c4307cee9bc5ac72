"""Carrying out rewritings, each under its side conditions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from derivations.kernel.claim import Relation
from derivations.kernel.replay.instances import NAMED, Comparison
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
            self._check_averaged(rewriting)
            self._check_factor(rewriting, part, way)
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
        comparison = Comparison(syntax, self._held_fixed(premise))
        if pattern is None or value is None or not comparison.same(pattern, found):
            raise Rejected("a fact where its left side does not stand")
        return syntax.spliced(part, members, value) if members else value

    def _held_fixed(self, premise: Premise) -> frozenset[str]:
        """The names that a density's formula is given. Those that it is a density of are not."""
        names = self.syntax.names
        subjects = (part.children[0] for part in _parts(premise.value) if part.kind == "density")
        return names(premise.value).difference(premise.parameters, *map(names, subjects))

    def _check_scope(self, premise: Premise, way: _Way) -> None:
        names, pattern = self.syntax.names, premise.pattern
        # In `x + 1 = y` it is y that abbreviates, so a bound y would capture it.
        is_abbreviation = premise.is_abbreviation and (
            pattern.kind in NAMED or premise.value.kind != "symbol"
        )
        fixed = names(pattern) - premise.parameters
        if premise.is_abbreviation and pattern.kind == "density":
            fixed = frozenset()  # A density's formula holds for all values of its variables.
        elif not is_abbreviation:
            fixed |= names(premise.value) - premise.parameters
        for parent, at in way:
            binds = parent.kind in self.syntax.binders or parent.kind == "derivative"
            if binds and at == 1:
                raise Rejected("a fact in place of a bound variable")
            if binds and at == 0 and (moved := self._moved(parent) & fixed):
                name = min(moved)
                raise Rejected(f"a fact about one value of `{name}` where `{name}` varies")
            is_event = parent.kind == "variable" and parent.children[0].kind not in NAMED
            is_average = is_event or self._is_average(parent)
            if is_average and premise.is_case and not fixed.isdisjoint(self.random):
                raise Rejected("a fact about one outcome under an average over all")

    def _moved(self, operator: Term) -> frozenset[str]:
        """A derivative in σ² moves σ, but one in xᵢ does not move i."""
        variable = operator.children[1]
        return frozenset([variable.text]) if variable.kind in NAMED else self.syntax.names(variable)

    def _is_average(self, term: Term) -> bool:
        return term.kind == "call" and term.text in self.syntax.averages

    def _check_averaged(self, rewriting: Rewriting) -> None:
        """With g(a) = E[aY], g(X) is X·E[Y]: the average does not reach what is put in for a."""
        names, premise = self.syntax.names, rewriting.premise
        random = {
            name
            for name, value in rewriting.bindings.items()
            if name not in self.random and not names(value).isdisjoint(self.random)
        }.difference(*map(names, filter(self._is_average, _parts(premise.pattern))))
        for average in filter(self._is_average, _parts(premise.value)) if random else ():
            if names(average) & random and (names(average) - premise.parameters) & self.random:
                raise Rejected("a random value put into a mean, which would then average it")

    def _check_factor(self, rewriting: Rewriting, part: Term, way: _Way) -> None:
        """Follow the unknown factor upwards. A logarithm makes it an unknown term."""
        if (free_of := rewriting.premise.factor_free_of) is None:
            return
        names, is_term = self.syntax.names, False
        # What the unknown is seen to rest on: the density's conditions, and what joins it later.
        rests_on = frozenset().union(
            *(names(value) for name, value in rewriting.bindings.items() if name not in free_of),
            *map(names, part.children[1:] if part.kind == "density" else ()),
        )
        is_kept = bool(self.varying) and self.varying <= free_of
        for parent, at in reversed(way):
            others = [child for number, child in enumerate(parent.children) if number != at]
            if (parent.kind, parent.text) == ("call", "log") and not is_term:
                is_term = True
            elif parent.kind in ("sum", "term"):
                is_kept &= is_term or not others
            elif parent.kind in ("product", "quotient"):
                is_kept &= not is_term or parent.kind == "product" or at == 0
                rests_on = rests_on.union(*map(names, others if is_term else ()))
            elif parent.kind == "power":
                is_kept &= not is_term and at == 0
                rests_on = rests_on.union(*map(names, others))
            elif parent.kind in ("ranged", "total"):
                variable, is_product = parent.children[1].text, parent.text == "prod"
                if is_term or is_product:  # The unknowns of all the terms are gathered into one.
                    is_kept &= at == 0 and not (is_term and is_product)
                    rests_on = (rests_on - {variable}).union(*map(names, parent.children[2:]))
                else:
                    is_kept &= at == 0 and variable in free_of - rests_on
            elif parent.kind == "call" and parent.text == "exp" and is_term:
                is_term = False
            else:
                is_kept &= is_term and (parent.kind, parent.text) == ("call", "E")
        is_kept &= rests_on.isdisjoint(self.varying)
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


def _parts(term: Term) -> Iterator[Term]:
    yield term
    for child in term.children:
        yield from _parts(child)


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
