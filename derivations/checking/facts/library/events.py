"""Events, each solved for a random quantity, so that equal ones look alike.

Both sides of a comparison may be shifted, scaled by what has a known sign, and put through an
increasing function. That holds whichever names are random, so the choice of them is only a guide.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from derivations.checking.facts.domains import relation
from derivations.checking.facts.fact import Role
from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.indices import linear
from derivations.checking.facts.library.linear import (
    HALF,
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
from derivations.checking.facts.library.variables import (
    INVERSE,
    Moment,
    base_name,
    density,
    letter_of,
    space_of,
    spelling_of,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.events import RELATIONS
from derivations.checking.terms.names import is_capital, plain
from derivations.checking.terms.trees import (
    MINUS_ONE,
    MOMENTS,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    call,
    factors_of,
    kinds,
    letters_in,
    names,
    rebuilt,
    replaced,
    symbol,
)

MIRRORED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le", "=": "="}
UPPER = ("<", r"\le")
_OPPOSITE = {"<": r"\ge", ">": r"\le", r"\le": ">", r"\ge": "<"}
_TWO = Node("number", "2")
_SPACE = symbol(r"\Omega")
_SOLVED = "the event is solved for its variable"
OF_INDICATOR = "the mean of an indicator is a probability"
_APPLIED = ("function", "call")
_MAX_EVENTS, _MAX_STEPS = 10, 24


def without_inverses(draft: Draft) -> Draft:
    has_inverse = any(INVERSE in node.text for node in draft.nodes("function"))
    return draft.rewritten(_undone) if has_inverse else draft


def solved(draft: Draft, setting: Setting) -> Draft:
    if draft.has("event"):
        draft = draft.rewritten(partial(_as_equation, setting, draft))
    if draft.has("indicator"):
        draft = draft.rewritten(_of_indicators)
    if draft.has("event") or any(own.text in RELATIONS for own in draft.nodes("function")):
        draft = without_inverses(draft.rewritten(partial(_solved, setting)))
    return draft.rewritten(partial(_of_sets, setting)) if draft.has("density") else draft


def _as_equation(setting: Setting, draft: Draft, term: Node, _: frozenset[str]) -> Use | None:
    """Beside Pr(X + Y = z), both Pr(X = z − Y) and Pr(S = z) with S = X + Y are equations."""
    if term.kind != "variable" or len(term.text) != 1 or "event" in kinds(term):
        return None
    subject, value = symbol(term.text.upper()), term[0]
    related = {name for own in draft.nodes("relation") for name in _capitals(own)}
    if subject.text in names(value) or not related:
        return None
    if related.intersection(_capitals(value)):
        return Use(event(relation("=", subject, value)), "an event is an equation")
    for fact in setting.definitions(subject.text)[:1]:
        is_plain = fact.pattern == subject and fact.role is Role.DEFINED and not fact.conditions
        if is_plain and related.intersection(_capitals(fact.value)):
            origin = f"the definition of ${subject.text}$"
            return Use(event(relation("=", fact.value, value)), origin, fact.chain)
    return None


def _of_sets(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """The whole space, events that exclude each other, and one that lies within another."""
    if term.kind != "density":
        return None
    of, given = (
        [own[0] for own in part.children if own[0].text == own.text] for part in term.children
    )
    if term == density("p", [spanning("variable", _SPACE.text, _SPACE)]) and setting.says(
        "sample-space"
    ):
        return Use(ONE, "the whole space has probability one")
    for one in of if len(of + given) > 1 else ():
        others = [own for own in of + given if own != one]
        stated = setting.stated("disjoint", one.text)
        if stated and one in stated.terms and any(own in stated.terms for own in others):
            return Use(ZERO, "the events are disjoint", stated.chain)
        for inner in others:
            stated = setting.stated("within", inner.text)
            if stated and (stated.subject, *stated.terms) == (inner, one):
                kept = [own for own in term[0].children if own[0] != one]
                value = density(term.text, kept, term[1].children) if kept else ONE
                return Use(value, "one event implies the other", stated.chain)
    return None


def conditioned(draft: Draft, setting: Setting) -> Draft:
    """Beside a sum over the values of Y, an event about Y is split into those cases."""
    sums = [own for own in draft.nodes("total", "ranged") if own.text != "prod"]
    for binder in sums if draft.has("event") else ():
        weights = (own for own in binder[0].walk() if own.kind == "density")
        for drawn in (own for node in weights for own in node[0].children if own[0] == binder[1]):
            found = draft.rewritten(partial(_in_cases, setting, binder, drawn))
            if found is not draft:
                return found.rewritten(partial(_solved, setting))
    return draft


def _in_cases(
    setting: Setting, binder: Node, drawn: Node, term: Node, bound: frozenset[str]
) -> Use | None:
    if (
        term.kind != "density"
        or "event" not in kinds(term[0])
        or binder[1].text in bound | names(term)
    ):
        return None
    subject = symbol(drawn.text.upper())
    if subject.text not in names(term[0]) or any(
        own.text == drawn.text for part in term.children for own in part.children
    ):
        return None
    if binder.text != space_of(drawn.text) and not _is_convolution(setting, binder, term):
        return None
    body = density(term.text, [*term[0].children, drawn], term[1].children)
    return Use(rebuilt(binder, [body, *binder.children[1:]]), "the law of total probability")


def _is_convolution(setting: Setting, binder: Node, term: Node) -> bool:
    """If two counts add up to n, then each lies between 0 and n."""
    test = term[0][0][0]
    if binder.text != "sum" or binder[2] != ZERO or test.text != "=" or len(term[0].children) > 1:
        return False
    counts = setting.moving_in(test)
    laws = [stated.law for name in counts if (stated := setting.stated("law", name)) and stated.law]
    are_counts = (
        len(counts) == 2 == sum(own.family.is_discrete and own.support[0] == ZERO for own in laws)
    )
    gap = linear(difference(total(*map(symbol, counts)), binder[3]))
    return are_counts and bool(gap) and gap == linear(difference(*test.children))


def event(test: Node) -> Node:
    """As one of a density's variables. `X = 2` is a value of the variable x."""
    if test.kind == "variable":
        return test
    if test.text == "=" and test[0].kind in NAMES_OF_VALUES and not _capitals(test[1]):
        return spanning("variable", variable_name(test[0]), test[1])
    return spanning("variable", "{" + " ".join([test.text, *_capitals(test)]) + "}", test)


def _capitals(term: Node) -> list[str]:
    """The random variables by convention: N may be a count."""
    return sorted(name for name in letters_in(term) if is_capital(name) and name not in ("N", "K"))


def as_density(term: Node) -> Node:
    """The probability of one inequality is read as a function of its sides."""
    if term.kind != "function" or term.text not in RELATIONS:
        return term
    return density("p", [event(relation(RELATIONS[term.text], *term.children))])


def _solved(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    written = as_density(term)
    if written.kind != "density" or "event" not in kinds(written):
        return None
    solver = _Solver(setting)
    of, given = (list(part.children) for part in written.children)
    given, known = solver.events(given, []), _known_values([*of, *given])
    # In Pr(X = k | X + Y = n) the value bears on the condition.
    is_joint = any(own in _known_values(of) for test in given for own in test.walk())
    below = _by_conjunctions(written.text, given, []) if is_joint else ONE
    of, given = (of + given, []) if is_joint else (of, given)
    # Once X = k is given, X ≤ c is no longer left to chance.
    settled = {own: test for own in of if (test := _settled(own[0], known, setting))}
    of = solver.events([own for own in of if own not in settled], given)
    if sum(node.kind in ("logic", "relation") for own in of for node in own.walk()) > _MAX_EVENTS:
        return None
    indicators = (spanning("indicator", "", test) for test in settled.values())
    value = over(times(*indicators, _by_conjunctions(written.text, of, given)), below)
    origin = "; ".join(solver.origins or ["the rules of probability"])
    return None if value == term else Use(value, origin, conditions=tuple(solver.conditions))


def _known_values(events: Sequence[Node]) -> dict[Node, Node]:
    return {
        subject: own[0]
        for own in events
        if "event" not in kinds(own) and not _capitals(own[0])
        for subject in letter_of(own)
        if is_capital(subject.text)
    }


def _settled(test: Node, known: dict[Node, Node], setting: Setting) -> Node | None:
    """An event in which nothing is random once the known values are put in."""
    if test.kind != "relation" or not kinds(test).isdisjoint(["density", *MOMENTS]):
        return None
    found = test
    for subject, value in known.items():
        found = replaced(found, subject, value)
    is_random = setting.moving_in(found) or setting.is_random(test[1].text)
    return None if found == test or is_random else found


def _by_conjunctions(law: str, of: Sequence[Node], given: Sequence[Node]) -> Node:
    """Complements and unions are worked out."""
    for at, drawn in enumerate(of):
        if drawn[0].kind == "logic":
            word, (first, *others) = drawn[0].text, map(event, drawn[0].children)

            def having(*more: Node, at: int = at) -> Node:
                return _by_conjunctions(law, [*of[:at], *more, *of[at + 1 :]], given)

            if word == "and":
                return having(first, *others)
            if word == "not":
                return difference(having(), having(first))
            other = others[0] if len(others) == 1 else joined("or", others)
            return difference(total(having(first), having(other)), having(first, other))
    kept = [own for own in dict.fromkeys(of) if own not in given]
    return density(law, kept, given) if kept else ONE


def joined(word: str, members: Sequence[Node]) -> Node:
    name = "{" + " ".join([word, *sorted(event(own).text for own in members)]) + "}"
    return spanning("variable", name, spanning("logic", word, *map(event, members)))


class _Solver:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._steps = setting, 0
        self.conditions: list[Node] = []
        self.origins: dict[str, None] = {}

    def events(self, events: Sequence[Node], given: Sequence[Node]) -> list[Node]:
        """A variable whose value another event gives is replaced by that value."""
        known = _known_values([*events, *given])
        return [found for own in events for found in _conjuncts(self._event(own, known))]

    def _event(self, drawn: Node, known: dict[Node, Node]) -> Node:
        test = drawn[0] if drawn.kind == "variable" else drawn
        if test.kind == "logic":
            return joined(test.text, [self._event(own, known) for own in test.children])
        if test.kind != "relation" or test.text not in MIRRORED:
            return drawn
        for subject, value in known.items():
            if _capitals(rest := replaced(test, subject, value)):
                test = rest
        return self._comparison(test.text, *test.children)

    def _comparison(self, sign: str, left: Node, right: Node) -> Node:
        gap, self._steps = difference(left, right), self._steps + 1
        if self._steps > _MAX_STEPS:
            return event(relation(sign, left, right))
        splits = [coefficients(gap, {name}) for name in self._setting.moving_in(gap)]
        # A name that stands bare is the best subject.
        for parts in sorted(splits, key=lambda own: any(key.kind == "quotient" for key in own)):
            subject = min(parts.keys() - {ONE}, key=repr)
            if not (direction := sign_of(scale := parts.pop(subject), self._setting.is_positive)):
                continue
            if subject != left or names(right) & names(subject):
                self.origins[_SOLVED] = None
                rest = total(*(times(value, key) for key, value in parts.items()))
                right = rest if scale == MINUS_ONE or rest == ZERO else over(negated(rest), scale)
                sign = sign if direction > 0 else MIRRORED[sign]
            if inverted := self._inverted(sign, subject, right):
                self.origins[_SOLVED] = None
            return inverted or event(relation(sign, subject, right))
        return event(relation(sign, left, right))

    def _inverted(self, sign: str, subject: Node, bound: Node) -> Node | None:
        """The same event, as one about what the subject is a function of."""
        is_upper, word = sign in UPPER, plain(subject.text)
        if subject.kind == "call" and word in ("exp", "log"):
            self.conditions += [relation(">", bound, ZERO)] * (word == "exp")
            return self._comparison(
                sign, subject[0], call("log" if word == "exp" else "exp", bound)
            )
        if subject.kind == "power" and subject[1] in (HALF, _TWO) and sign != "=":
            self.conditions.append(relation(r"\ge", bound, ZERO))
            if subject[1] == HALF:
                return self._comparison(sign, subject[0], power(bound, 2))
            return self._inverted(sign, spanning("bars", "", subject[0]), power(bound, 1, 2))
        is_power = subject.kind == "power" and {own.kind for own in subject.children} == {"symbol"}
        is_power = is_power and all(map(self._setting.is_positive, subject.children))
        if is_power and not self._setting.moving_in(subject[1]):
            self.conditions.append(relation(">", bound, ZERO))
            root = spanning("power", "", bound, over(ONE, subject[1]))
            return self._comparison(sign, subject[0], root)
        is_extreme = subject.kind in ("call", "function") and word in ("max", "min")
        if sign != "=" and (is_extreme or subject.kind == "bars"):
            members = subject.children if is_extreme else (subject[0], negated(subject[0]))
            is_all = is_upper == (word != "min")
            inner = sign if is_all else _OPPOSITE[sign]
            listed = (
                spanning("variable", own.text, own)
                if own.text == r"\dots"
                else self._comparison(inner, own, bound)
                for own in members
            )
            every = joined("and", list(listed))
            return every if is_all else joined("not", [every])
        if subject.kind == "function" and len(subject.children) == 1:
            return self._by_inverse(sign, subject, bound)
        return None

    def _by_inverse(self, sign: str, subject: Node, bound: Node) -> Node | None:
        """g(X) ≤ y is X ≤ g⁻¹(y) if g increases, and the chain speaks of its inverse."""
        setting, name = self._setting, base_name(subject)
        function = name.removesuffix(INVERSE)
        wanted = function if function != name else name + INVERSE
        inverse = next((own for own in setting.nodes("function") if base_name(own) == wanted), None)
        rises, falls = (setting.stated(kind, function) for kind in ("increasing", "decreasing"))
        is_distribution = spelling_of(symbol(function)).letter == "F"
        if inverse is None or (sign != "=" and bool(rises or is_distribution) == bool(falls)):
            return None
        self.origins[f"${function}$ is invertible"] = None
        value = spanning("function", inverse.text, bound)
        return self._comparison(MIRRORED[sign] if falls else sign, subject[0], value)


def _conjuncts(drawn: Node) -> Iterator[Node]:
    if (drawn[0].kind, drawn[0].text) == ("logic", "and"):
        for own in drawn[0].children:
            yield from _conjuncts(event(own))
    else:
        yield drawn


def _undone(term: Node, _: frozenset[str]) -> Use | None:
    if term.kind in _APPLIED and len(term.children) == 1 and term[0].kind in _APPLIED:
        outer, inner = (base_name(own).replace(r"\Phi", "Phi") for own in (term, term[0]))
        if len(term[0].children) == 1 and (outer == inner + INVERSE or inner == outer + INVERSE):
            return Use(term[0][0], "a function undoes its inverse", is_firm=False)
    return None


def _of_indicators(term: Node, _: frozenset[str]) -> Use | None:
    if not is_moment(term) or (moment := Moment.of(term)).label:
        return None
    factors = [factors_of(own) for own in moment.arguments]
    if any(own.kind != "indicator" for found in factors for own in found):
        return None

    def chance(indicators: Sequence[Node]) -> Node:
        return density("p", dict.fromkeys(event(own[0]) for own in indicators), moment.given)

    value = chance([*factors[0], *factors[-1]])
    if term.text != "E":
        value = difference(value, times(chance(factors[0]), chance(factors[-1])))
    return Use(value, OF_INDICATOR)
