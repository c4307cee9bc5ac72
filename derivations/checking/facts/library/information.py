"""Entropy, cross-entropy, divergence and mutual information, as sums against densities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from derivations.checking.facts.library import catalogue
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.laws import law_of
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import (
    base_name,
    density,
    is_law_letter,
    spelling_of,
    summed_over,
    variable,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import KL, components_name, is_capital
from derivations.checking.terms.trees import (
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    call,
    kinds,
    multiplied,
    names,
    rebuilt,
    substituted,
    symbol,
)

_TWO = Node("number", "2")


def measure_of(term: Node, setting: Setting) -> str:
    """Which measure of information a term names, if any: KL, H or I."""
    if term.kind != "function" or not term.children:
        return ""
    spelling = spelling_of(term)
    if term.text == KL:
        found = "KL"
    elif spelling.labels or not spelling.is_plain:
        return ""
    elif spelling.letter in ("H", "h") and (setting.says("entropy") or _is_of_law(term, setting)):
        found = "H"
    elif spelling.letter in ("I", "MI") and setting.says("mutual-information"):
        found = "I"
    else:
        return ""
    # A definition for these very arguments wins. One for others says nothing of these.
    return "" if any(fact(term) != term for fact in setting.definitions(term.text)) else found


def _is_of_law(term: Node, setting: Setting) -> bool:
    """H(q) beside ln q(z) needs no word."""
    law = term[0].text
    logarithms = (own for own in setting.nodes("call") if own.text == "log")
    is_logged = any(
        (node.kind, node.text) == ("density", law) for own in logarithms for node in own.walk()
    )
    return len(term.children) == 1 and is_logged


def laws_named(draft: Draft, setting: Setting) -> Iterator[str]:
    """The names that a measure takes as its distribution."""
    for term in draft.nodes("function"):
        if measure_of(term, setting) in ("KL", "H") and term[0].kind in ("symbol", "function"):
            yield "" if law_of(term[0], None) else base_name(term[0])


def as_sums(draft: Draft, setting: Setting) -> Draft:
    return draft.rewritten(partial(_measure, _Reader(draft, setting)))


def _measure(reader: _Reader, term: Node, _: frozenset[str]) -> Use | None:
    measure = measure_of(term, reader.setting)
    found = reader.read(measure, term) if measure else None
    if found is None or (base := reader.base()) is None:
        return None
    value, origin = found
    value = spanning("quotient", "", value, call("log", base[0])) if base else value
    return Use(
        value, origin, is_firm=measure == "KL" or not reader.setting.has(term.text, "function")
    )


class _Reader:
    def __init__(self, draft: Draft, setting: Setting) -> None:
        self.draft, self.setting = draft, setting

    def base(self) -> tuple[Node, ...] | None:
        """The base of the step's own logarithms, if it is not e. None if they differ."""
        logarithms = [node for node in self.draft.nodes("call") if node.text == "log"]
        changed = [
            node[1][0]
            for node in self.draft.nodes("quotient")
            if all((side.kind, side.text) == ("call", "log") for side in node.children)
            if not names(node[1])
        ]
        if not logarithms:
            return (_TWO,) if self.setting.says("bits") else ()
        is_uniform = len(set(changed)) == 1 and len(logarithms) == 2 * len(changed)
        return (changed[0],) if is_uniform else None if changed else ()

    def read(self, measure: str, term: Node) -> tuple[Node, str] | None:
        arguments, separators = term.children, spelling_of(term).separators
        if found := self._of_families(measure, arguments):
            return found
        if measure == "H" and len(arguments) > 1 and not any(map(names, arguments)):
            parts = [_integrand("entropy", p=own) for own in arguments if own != ZERO]
            return added(*(("+", part) for part in parts)), catalogue.integrands()["entropy"].name
        if measure == "KL" or (measure == "H" and self._is_law(arguments[0])):
            key = "divergence" if measure == "KL" else "cross-entropy"
            return self._of_laws(key if len(arguments) == 2 else "entropy", arguments)
        if (groups := _grouped(arguments, separators, measure == "I")) is None:
            return None
        return self._of_variables(measure, *groups)

    def _of_families(self, measure: str, arguments: Sequence[Node]) -> tuple[Node, str] | None:
        sentence = self.setting.statements.sentence_of(self.setting.chain.item)
        first, *others = (law_of(argument, sentence) for argument in arguments)
        second = others[0] if len(others) == 1 and measure == "KL" else None
        is_pair = first and second and first.family is second.family
        if first is None or not (is_pair or (measure == "H" and not others)):
            return None
        key, spread = "divergence" if is_pair else "entropy", [*first.parameters.values()][-1]
        is_array = first.family.of_vectors and (
            "block" in kinds(spread) or any(map(is_capital, names(spread)))
        )
        formula = first.family.of_vectors.get(key) if is_array else getattr(first.family, key)
        capitals = {own.upper(): value for own, value in (second or first).parameters.items()}
        return (first.value(formula, **capitals), f"the {key} of {first.name}") if formula else None

    def _is_law(self, argument: Node) -> bool:
        if argument.kind != "symbol":
            return "density" in kinds(argument)
        is_stated = self.setting.stated("distribution", argument.text)
        return bool(is_stated or self._uses(argument.text) or is_law_letter(argument.text))

    def _uses(self, name: str) -> list[Node]:
        """The ways in which the step applies a law. The density of P₁ is p₁."""
        applied = self.draft.nodes("density", "function")
        for spelt in (name, name[0].lower() + name[1:]):
            if found := [node for node in applied if base_name(node) == spelt]:
                return list(dict.fromkeys(found))
        return []

    def _of_laws(self, key: str, laws: Sequence[Node]) -> tuple[Node, str] | None:
        for binder in self.draft.nodes("ranged", "total") if len(laws) < 3 else ():
            # The law is a list of probabilities pₖ.
            entries = [Node("element", components_name(own.text), (binder[1],)) for own in laws]
            is_summed = binder.text.startswith("sum") and entries[0] in binder[0].walk()
            if is_summed and all(own.kind == "symbol" for own in laws) and self._has_one_range():
                body = _integrand(key, p=entries[0], q=entries[-1])
                return rebuilt(binder, [body, *binder.children[1:]]), catalogue.integrands()[
                    key
                ].name
        first = self._applied(laws[0], None)
        if first is None or len(laws) > 2:
            return None
        weights = [node for node in first.walk() if node.kind == "density"]
        variables = list(dict.fromkeys(own for node in weights for own in node[0].children))
        second = self._applied(laws[-1], variables)
        if (
            not second
            or not variables
            or any(own[0].kind not in NAMES_OF_VALUES for own in variables)
        ):
            return None
        total = summed_over(_integrand(key, p=first, q=second), variables)
        return total, catalogue.integrands()[key].name

    def _has_one_range(self) -> bool:
        ranges = {own.children[2:] for own in self.draft.nodes("ranged", "total")}
        return len(ranges) == 1 and all(
            not own or (own[0] in (ZERO, ONE) and own[1].kind != "sum") for own in ranges
        )

    def _applied(self, law: Node, variables: list[Node] | None) -> Node | None:
        """A law as a term in its variables. Each bare letter is applied as the step applies it."""
        if not kinds(law).isdisjoint(["density", "function"]):
            return law
        letters = [law.text] if law.kind == "symbol" else filter(self._uses, sorted(names(law)))
        values: dict[str, Node] = {}
        for name in letters:
            uses = self._uses(name)
            if variables is not None and uses:
                wanted = [own[0] for own in variables]
                uses = [use for use in uses if _arguments(use) == wanted]
                if not uses:
                    return None
            if len(uses) > 1:
                return None
            values[name] = uses[0] if uses else density(name, variables or [variable(symbol("x"))])
        return substituted(law, values) if values else None

    def _of_variables(
        self, measure: str, groups: list[list[Node]], given: list[Node]
    ) -> tuple[Node, str] | None:
        joint = [own for group in groups for own in group]
        # In H(Y | X = x) the condition is not averaged over.
        free = [own for own in given if variable(own[0]).text == own.text and _is_random(own[0])]
        fixed = [own for own in given if own not in free]
        if not all(_is_random(own[0]) or self.setting.is_random(own[0].text) for own in joint):
            if not all(own[0].kind == "symbol" for own in joint):
                return None
            free, fixed = given, []
        weight, conditional = density("p", joint + free, fixed), density("p", joint, given)
        if measure == "I" and len(groups) == 1 and len(joint) == 2:
            groups = [[own] for own in joint]
        if measure == "H" and len(groups) == 1:
            key, other = "conditional-entropy" if given else "entropy", conditional
        elif measure == "I" and len(groups) == 2:
            parts = [density("p", group, given) for group in groups]
            key, other = "mutual-information", multiplied(parts)
            other = multiplied([other, density("p", free, fixed)]) if free else other
        else:
            return None
        if len({own.text for own in joint + given}) < len(joint + given):
            return None
        if any(own[0].kind not in NAMES_OF_VALUES for own in joint + free):
            return None
        total = summed_over(_integrand(key, p=weight, q=other), joint + free)
        return total, catalogue.integrands()[key].name


def _integrand(key: str, **densities: Node) -> Node:
    return catalogue.instance(catalogue.integrands()[key].formula, densities)


def _arguments(use: Node) -> list[Node]:
    return [own[0] for own in use[0].children] if use.kind == "density" else list(use.children)


def _is_random(term: Node) -> bool:
    return term.kind in NAMES_OF_VALUES and spelling_of(term).letter.lstrip("\\")[:1].isupper()


def _grouped(
    arguments: Sequence[Node], separators: str, is_mutual: bool
) -> tuple[list[list[Node]], list[Node]] | None:
    """The variables of `I(X; Y, Z | W = w)`: the groups between semicolons, and the conditions."""
    groups: list[list[Node]] = [[]]
    given: list[Node] = []
    current = groups[0]
    marks = [",", *(separators or "," * (len(arguments) - 1))]
    if len(marks) != len(arguments):
        return None
    if is_mutual and "|" in marks:
        marks[marks.index("|")] = ";"
    for mark, argument in zip(marks, arguments, strict=True):
        if mark == "=" and current is given:
            given[-1] = spanning("variable", given[-1].text, argument)
            continue
        if mark not in ",;|" or argument.kind not in NAMES_OF_VALUES:
            return None
        if mark == ";":
            groups.append(current := [])
        current = given if mark == "|" else current
        current.append(variable(argument))
    return groups, given
