"""Moments as sums against a joint density.

Once every average is written so, the tower rule, total expectation and total variance are the
kernel's marginalisation, and need no rules of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.events import event
from derivations.checking.facts.library.linear import transposed
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import (
    Moment,
    as_member,
    base_name,
    density,
    is_greek,
    is_law_letter,
    summed_over,
    variable,
    variable_name,
)
from derivations.checking.latex.commands import GREEK
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import read_formula
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.ranges import AVERAGE
from derivations.checking.notation.resolver import Resolver
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import has_hat, letter, plain
from derivations.checking.terms.trees import (
    NAMED,
    added,
    call,
    factors_of,
    kinds,
    letters_in,
    multiplied,
    names,
    outside_moments,
    rebuilt,
    substituted,
    symbol,
)

_ORIGIN = "an expectation is a sum against the density"
_DENSITIES = ("f", "g")


@dataclass(frozen=True)
class Subscript:
    """What the subscript of an average names: a law, variables, or both."""

    law: str = ""
    variables: tuple[str, ...] = ()
    given: tuple[Node, ...] = ()


@lru_cache(maxsize=256)
def subscript_of(label: str) -> Subscript | None:
    """`q`, `x`, `xy`, `y | x`, `x ~ q` or `p(x, y)`."""
    if not label:
        return Subscript()
    statements = read_formula(f"({label})", Macros()).statements
    tree = statements[0].sides[0].tree if len(statements) == 1 else None
    if tree is None or tree.kind != "group":
        return None
    parts: dict[str, list[Node]] = {",": [], "|": [], r"\sim": []}
    current = parts[","]
    for at, node in enumerate(tree[0].children if tree[0].kind == "list" else tree.children):
        if at % 2:
            if (mark := "|" if node.text == ";" else node.text) not in parts:
                return None
            current = current if mark == "," else parts[mark]
            continue
        try:
            current += factors_of(Resolver(Vocabulary()).term(node))
        except LatexError:
            return None
    named, given, laws = parts.values()
    is_law = len(named) == 1 and (is_law_letter(named[0].text) or named[0].text in _DENSITIES)
    if not laws and len(named) == 1 and (named[0].kind != "symbol" or is_law):
        named, laws = [], named
    if len(laws) > 1 or any(own.kind != "symbol" for own in named):
        return None
    variables, conditions = tuple(own.text for own in named), tuple(map(variable, given))
    if laws and laws[0].kind == "density":
        of, conditions = laws[0][0].children, laws[0][1].children
        if any(own[0].kind != "symbol" for own in of):
            return None
        variables = tuple(own[0].text for own in of)
    elif laws and laws[0].kind != "symbol":
        return None
    law = base_name(laws[0]) if laws else ""
    return Subscript("p" if law == "P" else law, variables, conditions)


def laws_named(draft: Draft) -> set[str]:
    """The distributions that the subscripts of a step's averages name."""
    subscripts = (subscript_of(node.text) for node in draft.nodes("label"))
    return {own.law for own in subscripts if own and own.law}


def without_parameter(draft: Draft, setting: Setting) -> Draft:
    """In E_θ[θ̂ − θ] the subscript says only which law is meant, and all the averages share it.

    If θ is random, they are given it.
    """
    labels = {Moment.of(term).label for term in draft.moments()}
    name = labels.pop() if len(labels) == 1 else ""
    if letter(name) not in GREEK and name != "p":
        return draft
    bodies = (Moment.of(term).arguments[0] for term in draft.moments())
    if name not in setting.unaveraged or draft.has("derivative", "total"):
        return draft
    if not all(set(setting.moving_in(body)) - {name} for body in bodies):
        return draft
    # E with the subscript μ₀ is under that value, and not under the μ of a stated law.
    laws = (setting.stated("law", own) for term in draft.moments() for own in names(term))
    stated = {own for law in laws if law and law.law for own in law.law.names}
    if name not in stated and letter(name) in stated:
        return draft
    held = [spanning("given", "", variable(symbol(name)))] * setting.is_random(name)

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if not is_moment(term) or term[-1].kind != "label" or (held and Moment.of(term).given):
            return None
        return Use(call(term.text, *term.children[:-1], *held), f"${name}$ is a fixed parameter")

    return draft.rewritten(rule)


def with_one_name(draft: Draft, setting: Setting) -> Draft:
    """p(X), E[Y | X] and Pr(X = x) speak of one variable, if X is random."""
    lists = draft.nodes("density", "given")
    averaged = {name for term in draft.moments() for name in names(term)}
    valued = {own.text for own in draft.nodes("variable")}
    together = [{own.text for own in node.walk() if own.kind == "variable"} for node in lists]
    summed = {node[1].text for node in draft.nodes("total") if node.text.startswith(AVERAGE)}

    def rule(term: Node, bound: frozenset[str]) -> Use | None:
        name = variable_name(term[0]) if term.kind == "variable" else term.text
        if name == term.text or term[0] != Node("symbol", term.text):
            return None
        if any({name, term.text} <= found for found in together):
            return None
        origin = f"${name}$ is a value of ${term.text}$"
        if name in bound and name in summed and term.text not in bound:
            return Use(variable(Node("symbol", name)), origin)
        is_random = term.text in averaged or term.text in bound or setting.is_random(term.text)
        return (
            Use(variable(term[0]), origin) if is_random and (averaged or name in valued) else None
        )

    return draft.rewritten(rule)


def as_sums(draft: Draft, setting: Setting) -> Draft:
    """All the moments of a step, or none of them."""
    if not draft.moments():
        return draft
    found = draft.rewritten(partial(_as_sum, _Averages(draft, setting)))
    return draft if found.moments() else found


def as_separate_averages(draft: Draft, setting: Setting) -> Draft:
    """Each subscript is a law of its own, under which all that is only averaged may vary."""
    moments = [Moment.of(term) for term in draft.moments()]
    if len({own.label for own in moments}) < 2 or any(own.given for own in moments):
        return draft
    outside = _unaveraged(draft, setting)

    def varied(term: Node, outcome: Node, free: frozenset[str]) -> Node:
        children = [varied(own, outcome, free) for own in term.children]
        if term.kind in NAMED and term.text in free:
            return term.become("function", f"{term.text}'", *children, outcome)
        return rebuilt(term, children)

    def rule(term: Node, bound: frozenset[str]) -> Use | None:
        if not is_moment(term) or not kinds(term).isdisjoint(
            ["relation", "transpose", "derivative"]
        ):
            return None
        moment = Moment.of(term)
        fixed = {name for name in outside if name not in moment.label}
        outcome = variable(symbol(rf"\omega_{{{moment.label}}}"))

        def mean(body: Node) -> Node:
            body = varied(
                body, outcome[0], names(body) - fixed - bound - setting.scope.vocabulary.counts
            )
            return summed_over(
                multiplied([density(f"p_{{{moment.label}}}", [outcome]), body]), [outcome]
            )

        if any(outcome[0] == own for own in term.walk()):
            return None
        value = _by_means(term.text, moment.arguments, mean)
        return Use(value, "each subscript is a law of its own", is_firm=False) if value else None

    found = draft.rewritten(rule)
    return draft if found.moments() else found


def _unaveraged(draft: Draft, setting: Setting) -> frozenset[str]:
    """The names that are fixed since they stand outside every mean. An estimate never is."""
    found = setting.unaveraged.union(*map(outside_moments, draft.sides))
    return frozenset(name for name in found if r"\hat" not in name)


def _as_sum(averages: _Averages, term: Node, bound: frozenset[str]) -> Use | None:
    if not is_moment(term):
        return None
    moment = Moment.of(term)
    value = _by_means(term.text, moment.arguments, partial(averages.mean, moment, bound))
    return Use(value, _ORIGIN, is_firm=averages.is_firm) if value else None


def _by_means(
    operator: str, arguments: Sequence[Node], mean: Callable[[Node], Node | None]
) -> Node | None:
    if operator == "E":
        return mean(arguments[0])
    first, second = arguments[0], arguments[-1]
    joint, left, right = map(mean, (multiplied([first, transposed(second)]), first, second))
    if not (joint and left and right):
        return None
    return added(("+", joint), ("-", multiplied([left, transposed(right)])))


def _same(name: str) -> str:
    """x, X and a bold x are one variable in a subscript."""
    return variable_name(Node("symbol", plain(name)))


class _Averages:
    def __init__(self, draft: Draft, setting: Setting) -> None:
        self.draft, self.setting = draft, setting
        self.outside = _unaveraged(draft, setting)
        moments = [Moment.of(term) for term in draft.moments()]
        subscripts = filter(None, (subscript_of(own.label) for own in moments))
        # A name that is conditioned on, or averaged over by name, is random wherever it stands.
        self.named = {_same(name) for own in subscripts for name in own.variables}
        self.conditions = {
            own[0].text
            for moment in moments
            for own in moment.given
            if own.kind == "variable" and own[0].kind == "symbol" and variable(own[0]) == own
        }
        self.valued = {own.text for node in draft.nodes("density") for own in node[0].children}
        self.valued |= {name.lower() for node in draft.nodes("relation") for name in names(node)}
        # Authors differ on what a subscript holds fixed.
        self.is_firm = not any(moment.label for moment in moments)

    def mean(self, moment: Moment, bound: frozenset[str], body: Node) -> Node | None:
        subscript = subscript_of(moment.label)
        # An indicator confines the sum to its event.
        indicators = [own for own in factors_of(body) if own.kind == "indicator"]
        events = list(dict.fromkeys(event(own[0]) for own in indicators))
        body = multiplied(own for own in factors_of(body) if own not in indicators)
        if subscript is None:
            return None
        if "relation" in kinds(body) or events:
            chance = None if events or moment.given else _given_in(body)
            if chance is not None:
                return summed_over(multiplied([density("p", [chance[0]]), chance[1]]), [chance[0]])
            if "relation" in kinds(body) or any(
                own.text in map(variable_name, body.walk()) for own in events
            ):
                return None
        letters = [node for node in dict.fromkeys(body.walk()) if _is_free_letter(node, body)]
        # A subscript may name a condition in another font.
        fonts = {_same(node.text): variable(node) for node in letters if node.kind == "symbol"}
        written = {as_member(own[0]) or own[0]: own for own in self.draft.nodes("variable")}
        below = (
            fonts.get(_same(own[0].text)) or written.get(as_member(own[0]) or own[0], own)
            for own in subscript.given
        )
        given = list({own.text: own for own in (*below, *moment.given)}.values())
        if any(own.kind != "variable" or not own.text for own in given):
            return None
        law, named = self._as_applied(subscript.law) or self._usual_law(), subscript.variables
        if form := self._form_of(law):
            subjects, conditions = tuple(own[0].text for own in form[0].children), form[1].children
            # A mean is under the fixed parameters that its law is written with.
            are_fixed = not given and all(map(self._is_parameter, conditions))
            if are_fixed and named and set(named) <= {own.text for own in conditions}:
                named = ()
            if subscript.law and named in ((), subjects):
                named, given = subjects, given or list(conditions)
            elif are_fixed and conditions and form in self._weights():
                given, self.is_firm = list(conditions), False
        held = {own.text: own[0] for own in given}
        others = [node for node in letters if variable_name(node) not in held]
        random = self._by_name(named, others, body) if named else self._by_use(others, bound)
        if random is None or not self._is_settled(body, random, bound):
            return None
        values = {
            node.text: held[variable_name(node)]
            for node in letters
            if node not in others and node.kind == "symbol" and letter(node.text).isupper()
        }
        body = substituted(body, values)
        if not random:
            return body if (given or subscript.law) and not events else None
        variables = [variable(node) for node in random]
        return summed_over(
            multiplied([density(law, [*variables, *events], given), body]), variables
        )

    def _weights(self) -> list[Node]:
        """The densities against which the step or its chain sums."""
        binders = (*self.draft.nodes("total", "ranged"), *self.setting.nodes("total", "ranged"))
        factors = (factor for node in binders for factor in factors_of(node[0]))
        return [factor for factor in factors if factor.kind == "density"]

    def _usual_law(self) -> str:
        laws = {weight.text for weight in self._weights()}
        if laws - {"p"}:
            self.is_firm = False
        return laws.pop() if len(laws) == 1 else "p"

    def _as_applied(self, law: str) -> str:
        """q_φ is applied as a density that is given φ."""
        stem, _, script = law.partition("_")
        applied = (own for own in self.draft.nodes("density") if own.text == rf"{stem}_{{\circ}}")
        found = (
            own.text for own in applied if any(f"{{{name}}}" == script for name in names(own[1]))
        )
        return next(found, law)

    def _is_parameter(self, drawn: Node) -> bool:
        densities = (*self.draft.nodes("density"), *self.setting.nodes("density"))
        has_law = any(own.text == drawn.text for node in densities for own in node[0].children)
        return is_greek(drawn) and not (has_law or self.setting.is_random(drawn.text))

    def _form_of(self, law: str) -> Node | None:
        """The one way in which the step applies a law, as in q(z | x)."""
        for found in (self._weights(), self.draft.nodes("density"), self.setting.nodes("density")):
            forms = {
                tuple(tuple(own.text for own in part.children) for part in node.children): node
                for node in found
                if node.text == law and all(own[0].kind == "symbol" for own in node[0].children)
            }
            if forms:
                return next(iter(forms.values())) if len(forms) == 1 else None
        return None

    def _by_name(self, named: Sequence[str], letters: list[Node], body: Node) -> list[Node] | None:
        found = []
        for name in named:
            matching = [node for node in letters if _same(node.text) == _same(name)]
            if len(matching) > 1 or any(node.kind != "symbol" for node in matching):
                return None
            found += matching
        # Any other letter may move with the variable, unless the text treats it as fixed.
        valued = (node for node in body.walk() if node.kind == "density")
        fixed = self.outside.union(*map(letters_in, valued))
        rest = (node.text for node in letters if node not in found)
        if not all(
            name in fixed or self._is_fixed(name) or _same(name) in self.named for name in rest
        ):
            return None
        return found

    def _is_fixed(self, name: str) -> bool:
        return self.setting.has(name, "constant") or name in self.setting.scope.vocabulary.indices

    def _by_use(self, letters: list[Node], bound: frozenset[str]) -> list[Node] | None:
        """Every letter that is not seen to be fixed is averaged over."""
        random = [
            node
            for node in letters
            if node.text in self.conditions
            or _same(node.text) in self.named
            or self.setting.is_random(node.text)
            or (letter(node.text).isupper() and variable_name(node) in self.valued)
            or not (node.text in self.outside or self._is_fixed(node.text))
        ]
        random = [node for node in random if node.text not in bound] or random
        return random if len(set(map(variable_name, random))) == len(random) else None

    def _is_settled(self, body: Node, random: list[Node], bound: frozenset[str]) -> bool:
        """Whether nothing else in the body could be random: no function, and no other element."""
        if any(node.kind != "symbol" for node in random):
            return False
        averaged = {node.text for node in random} | self.conditions | bound
        functions = (node for node in body.walk() if node.kind == "function")
        return all(
            node.text in self.outside or (averaged & names(node) and not has_hat(node.text))
            for node in functions
        )


def _given_in(body: Node) -> tuple[Node, Node] | None:
    """Pr(A | Y) is a function of Y alone: that variable, and the function at its value y."""
    if body.kind != "density" or len(body[1].children) != 1:
        return None
    subject = body[1][0][0]
    if subject.kind != "symbol" or len(subject.text) != 1 or not subject.text.isupper():
        return None
    drawn = variable(symbol(subject.text.lower()))
    return (
        None
        if drawn.text in names(body)
        else (drawn, density(body.text, body[0].children, [drawn]))
    )


def _is_free_letter(node: Node, body: Node) -> bool:
    return node.kind in ("symbol", "element") and node.text in names(body)
