"""Densities under other names, the ranges that cover a variable, and densities of stated laws."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from derivations.checking.facts.domains import MINUS_INFINITY
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.laws import Law
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.statements import DOTS, Statement
from derivations.checking.facts.library.variables import (
    base_name,
    density,
    is_law_letter,
    letter_of,
    space_of,
    spelling_of,
    variable,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.shapes import is_capital
from derivations.checking.terms.trees import (
    INFINITY,
    ONE,
    ZERO,
    kinds,
    names,
    substituted,
    symbol,
)

# By convention these count the classes that a label can take.
_CLASS_COUNTS = ("K", "C")


def as_densities(draft: Draft, setting: Setting, named: Collection[str] = ()) -> Draft:
    """f_X(x), p_X(x) and Pr(X = x) are one density. So is a function that is called one."""
    return draft.rewritten(partial(_as_density, draft, setting, named))


def _as_density(
    draft: Draft, setting: Setting, named: Collection[str], term: Node, _: frozenset[str]
) -> Use | None:
    if term.kind == "density" and "_" in term.text:
        arguments = [own[0] for part in term.children for own in part.children]
        count = len(term[0].children)
    elif term.kind == "function" and set(marks := spelling_of(term).separators) <= set(",|;"):
        arguments = list(term.children)
        count = len(marks.replace(";", "|").partition("|")[0]) + 1 if marks else len(arguments)
    else:
        return None
    spelling, name = spelling_of(term), base_name(term)
    if _are_variables(setting, term, arguments):
        variables = [
            spanning("variable", variable_name(symbol(label)), value)
            for label, value in zip(spelling.labels, arguments, strict=False)
        ]
        variables += map(variable, arguments[len(variables) :])
        origin = f"{spelling.letter} is the density of {', '.join(spelling.labels)}"
        return Use(density("p", variables[:count], variables[count:]), origin)
    stated = setting.stated("distribution", name)
    if term.kind == "density" or not (stated or name in named or is_law_letter(name)):
        return None
    like = [node for node in draft.nodes("function") if node.text == term.text]
    plain = next((own for own in like if all(arg.kind == "symbol" for arg in own.children)), None)
    # With one argument it is one function. With more, its letters tell its variables apart.
    is_one = all(len(own.children) == 1 for own in like)
    model = plain if is_one else term
    if model is None or any(own.kind not in ("symbol", "element") for own in model.children):
        return None
    variables = [
        spanning("variable", variable_name(own), value)
        for own, value in zip(model.children, arguments, strict=True)
    ]
    value = density(name, variables[:count], variables[count:])
    return Use(value, f"${name}$ is a density", stated and stated.chain)


def _are_variables(setting: Setting, term: Node, arguments: list[Node]) -> bool:
    """Whether the subscript of an f or a p lists its random variables."""
    spelling = spelling_of(term)
    if spelling.letter not in ("f", "p", "P") or not spelling.is_plain or not spelling.labels:
        return False
    rest = arguments[len(spelling.labels) :]
    if len(spelling.labels) > len(arguments) or any(own.kind != "symbol" for own in rest):
        return False
    return all(
        setting.is_random(label)
        or (is_capital(label) and label not in setting.scope.vocabulary.counts)
        or (symbol(label) == value and label not in setting.scope.vocabulary.indices)
        for label, value in zip(spelling.labels, arguments, strict=False)
    )


def _variables_of(binder: Node) -> set[str]:
    """The random variables whose values a sum or an integral runs through."""
    densities = (node for node in binder[0].walk() if node.kind == "density")
    return {own.text for node in densities for own in node[0].children if own[0] == binder[1]}


def _range_of(binder: Node) -> tuple[object, ...]:
    return (binder[1],) if binder.kind == "total" else (binder.text, *binder.children[1:])


def over_whole_ranges(draft: Draft, setting: Setting) -> Draft:
    """Each sum or integral over all the values of a variable runs over one space."""
    binders = [node for node in draft.nodes("total", "ranged") if node.text != "prod"]
    variables: dict[tuple[object, ...], set[str]] = {}
    spaces: dict[str, set[str]] = {}
    for binder in binders:
        found = _variables_of(binder)
        variables.setdefault(_range_of(binder), set()).update(found)
        space = binder.text.partition(" ")[2]
        for name in found if space not in ("", "all", binder[1].text, *found) else ():
            spaces.setdefault(name, set()).add(space)

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if term.kind not in ("total", "ranged") or term.text == "prod":
            return None
        found = _variables_of(term) or variables.get(_range_of(term), set())
        if not found or any(len(spaces.get(name, ())) > 1 for name in found):
            return None
        if term.kind == "ranged" and not all(is_whole(term, name, setting) for name in found):
            return None
        whole = spanning("total", space_of(min(found)), term[0], term[1])
        return None if whole == term else Use(whole, f"${term[1].text}$ runs over all its values")

    return draft.rewritten(rule)


def is_whole(binder: Node, name: str, setting: Setting) -> bool:
    """Whether a range is known to hold every value of a variable."""
    low, high = binder.children[2:]
    if (low, high) == (MINUS_INFINITY, INFINITY):
        return True
    if ends := _known_ends(name, setting):
        starts_early = low in (ends[0], MINUS_INFINITY) or (low, ends[0]) == (ZERO, ONE)
        return starts_early and high in (ends[1], INFINITY)
    if binder.text == "sum":
        return (low, high) == (ZERO, INFINITY) or (low == ONE and high.text in _CLASS_COUNTS)
    return False


def _known_ends(name: str, setting: Setting) -> tuple[Node, ...]:
    if (stated := setting.stated("values", name)) and DOTS in stated.terms:
        return stated.terms[0], INFINITY if stated.terms[-1] == DOTS else stated.terms[-1]
    if stated and all(own.text.isdecimal() for own in stated.terms):
        ordered = sorted(stated.terms, key=lambda own: int(own.text))
        return ordered[0], ordered[-1]
    if (stated := setting.stated("law", name)) and stated.law and stated.law.support:
        return stated.law.support
    # A bound on x may be a case. One on X is the variable's own.
    capital = name.upper() if len(name) == 1 else name
    domain = setting.scope.declarations.domain(capital, setting.chain.item)
    return domain.ends(capital) if domain and domain.relations else ()


def law_given(setting: Setting, subject: Node, given: Collection[Node]) -> Statement | None:
    """The law of a variable under these very conditions, with their values put in."""
    statement = setting.stated_of("law", subject)
    if statement is None or statement.law is None:
        return None
    parameters = {variable_name(symbol(name)): name for name in statement.law.names}
    held = {own.text for own in given}
    if not setting.hidden_conditions(statement) <= held <= statement.given | parameters.keys():
        return None
    values = {parameters[own.text]: own[0] for own in given if own.text in parameters}
    values = {name: value for name, value in values.items() if value.kind != "element"}
    if any(not kinds(value).isdisjoint(["relation", "logic"]) for value in values.values()):
        return None
    found = {key: substituted(own, values) for key, own in statement.law.parameters.items()}
    law = Law(statement.law.family, found, statement.law.is_firm)
    return Statement(subject, statement.chain, law=law, density=statement.density)


def with_laws(draft: Draft, setting: Setting) -> Draft:
    """The density of a variable with a stated law is that law's, on its support."""
    return draft.rewritten(partial(_of_law, draft, setting, {}))


def _of_law(
    draft: Draft, setting: Setting, used: dict[str, Law], term: Node, _: frozenset[str]
) -> Use | None:
    if term.kind == "total":
        law = next((law for name, law in used.items() if term.text == space_of(name)), None)
        if law is None or not law.support or _variables_of(term):
            return None
        operator = "sum" if law.family.is_discrete else "int"
        return Use(spanning("ranged", operator, *term.children, *law.support), law.name)
    if term.kind != "density" or len(term[0].children) != 1:
        return None
    drawn = term[0][0]
    found = (law_given(setting, own, term[1].children) for own in letter_of(drawn))
    statement = next(filter(None, found), None)
    if not (statement and statement.law and statement.density == term.text):
        return None
    if not _is_in_support(drawn[0], statement.law, draft):
        return None
    used[drawn.text] = law = statement.law
    return Use(law.density(drawn[0]), law.name, statement.chain, law.is_firm)


def _is_in_support(value: Node, law: Law, draft: Draft) -> bool:
    """A free letter is taken to be a value that the variable can have. Anything else must be."""
    if not kinds(value).isdisjoint(["relation", "logic"]):
        return False
    if law.support in ((), (MINUS_INFINITY, INFINITY)):
        return True
    low, high = law.support
    if value.kind == "number":
        if not (law.family.is_discrete and value.text.isdecimal() and low.text.isdecimal()):
            return False
        is_below = not high.text.isdecimal() or int(value.text) <= int(high.text)
        return is_below and int(low.text) <= int(value.text)
    if value.kind not in ("symbol", "element"):
        return False
    return all(
        (node[2] == low or (low == ZERO and node[2].text.isdecimal() and node.text == "sum"))
        and high in (node[3], INFINITY)
        for node in draft.nodes("ranged")
        if node[1] == value and value.text in names(node[0])
    )
