"""The probability of an interval, by the distribution function or the law of its variable."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from derivations.checking.facts.domains import MINUS_INFINITY, relation
from derivations.checking.facts.library.catalogue import sides_of
from derivations.checking.facts.library.distributions import law_given
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.draws import STANDARD_NORMAL
from derivations.checking.facts.library.events import MIRRORED, UPPER, as_density, event
from derivations.checking.facts.library.indices import linear
from derivations.checking.facts.library.laws import Law, law_of
from derivations.checking.facts.library.linear import (
    coefficients,
    difference,
    negated,
    over,
    power,
    sign_of,
    times,
    total,
)
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.tables import exact
from derivations.checking.facts.library.variables import density, variable_name
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.trees import (
    INFINITY,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    call,
    kinds,
    names,
    symbol,
)

_RUNNING = symbol("t'")
_CUMULATIVE = r"\mathrm{cdf}"
_BY_DENSITY = "a probability is an integral of the density"
_MAX_TERMS = 12
_DURATIONS = ("t", "h")
_CRITICAL = re.compile(r"z_\{(?:\+1-)?(\\alpha/2)\}")


def by_distribution_function(draft: Draft, setting: Setting) -> Draft:
    integrals = [node for node in draft.nodes("ranged") if _is_integrated(node)]
    if not (integrals or draft.has("event")):
        return draft
    sloped = draft.nodes("density") if draft.has("derivative") else []
    smooth = {node[0][0].text for node in (*(own[0] for own in integrals), *sloped)}
    draft = draft.rewritten(partial(_interval, _Variables(draft, setting, smooth)))
    for point in dict.fromkeys(draft.nodes("symbol")):
        if (tail := _CRITICAL.fullmatch(point.text)) and not setting.definitions(point.text):
            use = Use(difference(ONE, sides_of(tail[1])[0]), "a critical value", is_firm=False)
            draft = draft.assuming(call("Phi", point), use)
    has_functions = any(node.text.startswith(_CUMULATIVE) for node in draft.nodes("function"))
    return draft.rewritten(_as_slope) if sloped and has_functions else draft


@dataclass(frozen=True)
class _End:
    """The event that the variable is below this value or, unless it is strict, at it."""

    value: Node
    is_strict: bool


def _is_bound(drawn: Node) -> bool:
    return drawn[0].kind == "relation" and drawn[0].text in MIRRORED and drawn[0].text != "="


def _interval(variables: _Variables, term: Node, _: frozenset[str]) -> Use | None:
    if _is_integrated(term):
        low, high = (_cumulative(term[0], term[0][0][0].text, end) for end in term.children[2:])
        return Use(difference(high, low), _BY_DENSITY)
    term = as_density(term)
    if term.kind != "density" or not (bounds := list(filter(_is_bound, term[0].children))):
        return None
    subject = bounds[0][0][0]
    of, given = (part.children for part in term.children)
    held = [own for own in given if _is_bound(own) and own[0][0] == subject]
    given = tuple(own for own in given if own not in held)
    above = variables.probability(subject, density(term.text, [*of, *held], given))
    if not (held and above):
        return None if above and above.value == term else above
    below = variables.probability(subject, density(term.text, held, given))
    conditions = (*above.conditions, *(below.conditions if below else ()))
    return below and replace(above, value=over(above.value, below.value), conditions=conditions)


@dataclass(frozen=True)
class _Variables:
    draft: Draft
    setting: Setting
    # Those whose density the step integrates or differentiates.
    smooth: set[str]

    def probability(self, subject: Node, term: Node) -> Use | None:
        tests = [own[0] for own in term[0].children if _is_bound(own) and own[0][0] == subject]
        rest = density(
            term.text, (own for own in term[0].children if own[0] not in tests), term[1].children
        )
        conditions: list[Node] = []
        lows = [_End(own[1], own.text == r"\ge") for own in tests if own.text not in UPPER]
        highs = [_End(own[1], own.text == "<") for own in tests if own.text in UPPER]
        ends = [_tightest(lows, 1, self.setting), _tightest(highs, -1, self.setting)]
        low, high = ends
        if bool(lows) != bool(low) or bool(highs) != bool(high):
            return None
        if low and high:
            conditions.append(relation(r"\le", low.value, high.value))
        if use := self._counted(subject, rest, low, high):
            return replace(use, conditions=tuple(conditions))
        first = self._below(subject, rest, low) if low else Use(ZERO, "")
        whole = replace(first, value=rest if rest[0].children else ONE)
        last = self._below(subject, rest, high) if high else whole
        conditions += (*first.conditions, *last.conditions)
        value = difference(last.value, first.value)
        origin = last.origin + "; the interval's ends are in order" * bool(low and high)
        return replace(last, value=value, origin=origin, conditions=tuple(conditions))

    def _law(self, subject: Node, rest: Node) -> tuple[Law, Use] | None:
        """The subject's law under these conditions, and a use that names it."""
        if subject.kind not in NAMES_OF_VALUES or rest.text != "p" or rest[0].children:
            return None
        if (drawn := law_given(self.setting, subject, rest[1].children)) and drawn.law:
            return drawn.law, Use(ONE, drawn.law.name, drawn.chain, drawn.law.is_firm)
        if subject == symbol("Z") and not rest[1].children and self._is_z_standard():
            law = law_of(STANDARD_NORMAL, None)
            return (law, Use(ONE, "$Z$ is standard normal", is_firm=False)) if law else None
        return None

    def _is_z_standard(self) -> bool:
        setting = self.setting
        if setting.definitions("Z") or any(setting.stated(own, "Z") for own in _OF_ITS_OWN):
            return False
        laws = (setting.stated("law", own.text) for own in self.draft.nodes(*NAMES_OF_VALUES))
        is_beside = any(own and own.law and own.law.family.name == "normal" for own in laws)
        return setting.statements.has_phi or is_beside or setting.says("standard-normal")

    def _counted(
        self, subject: Node, rest: Node, low: _End | None, high: _End | None
    ) -> Use | None:
        """As a sum of the probabilities of whole numbers."""
        name = variable_name(subject)
        if (found := self._counts(subject, rest)) is None:
            return None
        (least, most), use = found
        ends = [end.value for end in (low, high) if end]
        if any(self.setting.moving_in(end) or not self._is_whole(end) for end in ends):
            return None
        first = least if low is None else total(low.value, ZERO if low.is_strict else ONE)
        last = most if high is None else difference(high.value, ONE if high.is_strict else ZERO)

        def summed(start: Node, end: Node) -> Node:
            numbers = [exact(own) for own in (start, end)]
            if numbers[0] is not None and numbers[1] is not None and numbers[1] <= _MAX_TERMS:
                values = range(max(int(numbers[0]), 0), int(numbers[1]) + 1)
                return total(*(mass(Node("number", str(own))) for own in values))
            index = symbol("k'")
            return spanning("ranged", "sum", mass(index), index, start, end)

        def mass(value: Node) -> Node:
            return density("p", [spanning("variable", name, value)], rest[1].children)

        has_tail = any(
            node.text == "sum" and node[3] == most for node in self.draft.nodes("ranged")
        )
        if least == MINUS_INFINITY and not (high is None and has_tail):
            # Nothing is known of the values below: each end is moved to the least one in the step.
            return self._from_anchor(
                subject,
                rest,
                [difference(first, ONE) if low else None, last if high else None],
                use,
            )
        if high is None and not has_tail:
            return replace(use, value=difference(ONE, summed(least, difference(first, ONE))))
        return replace(use, value=summed(first, last))

    def _counts(self, subject: Node, rest: Node) -> tuple[tuple[Node, ...], Use] | None:
        """The least and the greatest value of a variable that takes only whole numbers."""
        if found := self._law(subject, rest):
            return (found[0].support, found[1]) if found[0].family.is_discrete else None
        setting = self.setting
        if subject.kind not in NAMES_OF_VALUES or rest.text != "p" or rest[0].children:
            return None
        if any(setting.stated_of(kind, subject) for kind in ("law", "continuous", "values")):
            return None
        if setting.is_said_of(subject.text, "no-count"):
            return None
        use = Use(ONE, f"${subject.text}$ takes whole values")
        if stated := setting.stated_of("counting", subject):
            return (ZERO, INFINITY), replace(use, chain=stated.chain)
        masses = self._masses(subject)
        if setting.has(subject.text, "integer"):
            is_count = setting.has(subject.text, "non-negative")
            return (ZERO if is_count else MINUS_INFINITY, INFINITY), use
        # The step itself treats it so, by giving it a mass at an index or at 0, 1, ….
        if all(map(self._is_whole, masses)) and (ZERO in masses or any(map(names, masses))):
            is_count = ZERO in masses and not any(map(names, masses))
            return (ZERO if is_count else MINUS_INFINITY, INFINITY), replace(use, is_firm=False)
        return None

    def _masses(self, subject: Node) -> list[Node]:
        return [
            own[0] for own in self.draft.nodes("variable") if own.text == variable_name(subject)
        ]

    def _from_anchor(
        self, subject: Node, rest: Node, ends: Sequence[Node | None], use: Use
    ) -> Use | None:
        """Pr(X ≤ k + 1) is Pr(X ≤ k − 1) + Pr(X = k) + Pr(X = k + 1), beside those masses."""
        masses = {tuple(sorted(linear(own).items())) for own in self._masses(subject)}

        def below(end: Node) -> Node:
            terms: list[Node] = []
            while tuple(sorted(linear(end).items())) in masses and len(terms) < _MAX_TERMS:
                terms.append(density("p", [event(relation("=", subject, end))], rest[1].children))
                end = difference(end, ONE)
            return total(
                density("p", [event(relation(r"\le", subject, end))], rest[1].children), *terms
            )

        low, high = ends
        return replace(
            use, value=difference(below(high) if high else ONE, below(low) if low else ZERO)
        )

    def _is_whole(self, end: Node) -> bool:
        """Whether an end is a whole number: a letter is one if a sum runs up to it or from it."""
        counts = (
            own
            for node in self.draft.nodes("ranged")
            if node.text == "sum"
            for own in node.children[2:]
        )
        letters = frozenset("ijkmn").union(
            *map(names, counts), self.setting.scope.vocabulary.indices
        )
        return all(
            node.kind in ("sum", "term") or node.text.isdecimal() or node.text in letters
            for node in end.walk()
        )

    def _below(self, subject: Node, rest: Node, end: _End) -> Use:
        name, setting = variable_name(subject), self.setting
        is_fixed = not setting.moving_in(end.value) and subject.kind in NAMES_OF_VALUES
        if use := self._normal(difference(subject, end.value), rest):
            return use
        if name in self.smooth and is_fixed and not rest[0].children:
            return Use(_cumulative(rest, name, end.value), _BY_DENSITY)
        law, use = self._law(subject, rest) or (None, None)
        if law and use and law.family.below and is_fixed:
            signs = zip((r"\ge", r"\le"), law.support, strict=True)
            ends = (
                relation(sign, end.value, own)
                for sign, own in signs
                if own not in (INFINITY, MINUS_INFINITY)
            )
            value = law.value(law.family.below, x=end.value)
            return replace(
                use,
                value=value,
                origin=f"the distribution function of {law.name}, within its range",
                conditions=tuple(ends),
            )

        def having(sign: str) -> Node:
            events = [event(relation(sign, subject, end.value)), *rest[0].children]
            return density(rest.text, events, rest[1].children)

        is_continuous = bool(law and not law.family.is_discrete) or (
            subject.kind in NAMES_OF_VALUES and bool(setting.stated_of("continuous", subject))
        )
        if not end.is_strict or (is_continuous and is_fixed):
            return Use(having(r"\le"), "the rules of probability")
        return Use(difference(having(r"\le"), having("=")), "the rules of probability")

    def _normal(self, gap: Node, rest: Node) -> Use | None:
        """Pr(gap ≤ 0), if the gap is linear in independent normal variables."""
        parts = coefficients(gap, set(self.setting.moving_in(gap)))
        means, variances, uses, sequences = [parts.pop(ONE, ZERO)], [], [], []
        for part, scale in parts.items():
            is_sum = (part.kind, part.text) == ("ranged", "sum") and part[0].children == (part[1],)
            law, use = self._law(part[0] if is_sum else part, rest) or (None, None)
            if not (law and use and law.family.name == "normal") or self.setting.moving_in(scale):
                return None
            mean, variance = law.parameters.values()
            if is_sum:
                mean, variance = (
                    spanning("ranged", "sum", own, *part.children[1:]) for own in (mean, variance)
                )
            means.append(times(scale, mean))
            variances.append(times(power(scale, 2), variance))
            uses.append(use)
            sequences += [part[0] if is_sum else part] * (1 + is_sum)
        if not uses or not self.setting.are_independent(sequences):
            return None
        value = call("Phi", over(negated(total(*means)), power(total(*variances), 1, 2)))
        return replace(uses[0], value=value, is_firm=all(own.is_firm for own in uses))


_OF_ITS_OWN = ("law", "mean", "variance", "values", "introduced")


def _tightest(ends: Sequence[_End], direction: int, setting: Setting) -> _End | None:
    """Of one end or two, the greater or the less, if their difference has a plain sign."""
    if len(ends) != 2:
        return ends[0] if len(ends) == 1 else None
    numbers = [exact(end.value) for end in ends]
    if numbers[0] is not None and numbers[1] is not None and numbers[0] != numbers[1]:
        return ends[(numbers[1] - numbers[0]) * direction > 0]
    for one, other in (ends, ends[::-1]):
        parts = one.value.children if one.value.kind == "sum" else ()
        more = [own for own in parts if (own.text, own[0]) != ("+", other.value)]
        is_longer = more and len(more) == len(parts) - 1
        is_positive = partial(setting.is_positive, usual=_DURATIONS)
        if is_longer and (sign := sign_of(spanning("sum", "", *more), is_positive)):
            return one if sign == direction else other
    return None


def _is_integrated(term: Node) -> bool:
    """Whether a term is the integral of a density and nothing else."""
    if (term.kind, term.text) != ("ranged", "int") or term[0].kind != "density":
        return False
    drawn, given = term[0].children
    return [own[0] for own in drawn.children] == [term[1]] and term[1].text not in names(given)


def _cumulative(term: Node, name: str, end: Node) -> Node:
    """The distribution function of a variable under the law and conditions of a density."""
    if end in (INFINITY, MINUS_INFINITY):
        return ONE if end == INFINITY else ZERO
    given = sorted(term[1].children, key=repr)
    label = ",".join([term.text, name, *(own.text for own in given)])
    return spanning("function", f"{_CUMULATIVE}_{{{label}}}", end, *(own[0] for own in given))


def _as_slope(term: Node, _: frozenset[str]) -> Use | None:
    if term.kind != "density" or len(term[0].children) != 1 or "event" in kinds(term):
        return None
    drawn = term[0][0]
    slope = spanning("derivative", "", _cumulative(term, drawn.text, _RUNNING), _RUNNING)
    return Use(spanning("at", "", slope, _RUNNING, drawn[0]), _BY_DENSITY)
