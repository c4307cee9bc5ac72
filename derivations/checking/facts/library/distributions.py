"""Densities under other names, the ranges that cover a variable, and densities of stated laws."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import partial

from derivations.checking.facts.domains import MINUS_INFINITY
from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.laws import Law
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.statement import DOTS, Statement
from derivations.checking.facts.library.variables import (
    base_name,
    density,
    is_law_letter,
    letter_of,
    sequence_of,
    space_of,
    spelling_of,
    variable,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.shapes import is_capital
from derivations.checking.terms.trees import (
    INFINITY,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    density_name,
    kinds,
    names,
    substituted,
    symbol,
)

# By convention these count the classes that a label can take.
_CLASS_COUNTS = ("K", "C")
_WHOLE = ("number", "symbol", "element", "sum", "term")
_HELD = re.compile(r"[fp]_\{([A-Z])\|([A-Z])=([a-z])\}")
_HYPERPARAMETERS = frozenset(["a", "b", "n", r"\alpha", r"\beta"])
_PRIOR = r"\pi"
_OF_ONE_LAW = ("p", "f", _PRIOR)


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
    if len(arguments) == count == 2 and arguments[0].text.endswith(f"_{{{arguments[1].text}}}"):
        count = 1  # Qᵢ(zᵢ) is read as Q(zᵢ, i), but is a law of zᵢ alone.
    if (held := _HELD.fullmatch(name)) and len(arguments) == 1:
        of, given = zip(held.groups(), (arguments[0], symbol(held[3])), strict=False)
        subject, condition = (
            [spanning("variable", own.lower(), value)] for own, value in (of, given)
        )
        return Use(density("p", subject, condition), f"${name}$ is a conditional density")
    if _are_variables(setting, term, arguments):
        variables = [
            spanning("variable", variable_name(symbol(label)), value)
            for label, value in zip(spelling.labels, arguments, strict=False)
        ]
        variables += map(variable, arguments[len(variables) :])
        origin = f"{spelling.letter} is the density of {', '.join(spelling.labels)}"
        return Use(density("p", variables[:count], variables[count:]), origin)
    stated = setting.stated("distribution", name)
    if term.kind == "density":
        return None
    owner = setting.stated("density-of", name) if name not in named else None
    if owner and len(arguments) == 1:
        drawn = spanning("variable", variable_name(owner.terms[0]), arguments[0])
        return Use(density("p", [drawn]), f"${name}$ is the density", owner.chain)
    if not (name in named or is_law_letter(name)) and _is_usual_density(draft, setting, term):
        variables = [spanning("variable", _named_by(own), own) for own in arguments]
        value = density("p", variables[:count], variables[count:])
        return Use(
            value, f"${name}$ is the density", stated.chain if stated else None, bool(stated)
        )
    if not (stated or name in named or is_law_letter(name)):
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
    others = [
        own for own in draft.nodes("density") if own.text == "p" and "event" not in kinds(own)
    ]
    is_only = name == "f" and name not in named and not others
    value = density("p" if is_only else name, variables[:count], variables[count:])
    return Use(value, f"${name}$ is a density", stated.chain if stated else None)


def _named_by(value: Node) -> str:
    """σ² names the same variable as σ."""
    is_power = value.kind == "power" and not names(value[1])
    named = value[0] if is_power else value
    return variable_name(named) if named.kind in NAMES_OF_VALUES else ""


def _is_usual_density(draft: Draft, setting: Setting, term: Node) -> bool:
    """f(x) and f(x | θ) are, beside a random X or other densities, and so is m(x) beside those."""
    spelling, drawn = spelling_of(term), term[0]
    if spelling.letter not in ("f", "m") or spelling.labels or not spelling.is_plain:
        return False
    if not all(map(_named_by, term.children)) or setting.is_own(base_name(term), "plain-density"):
        return False
    if setting.definitions(term.text):
        return False
    found = [*draft.nodes("density", "function", "call"), *setting.nodes("density", "call")]
    own = [node for node in found if node.kind == "function" and node.text == term.text]
    laws = [node for node in found if node.kind == "density"]
    averaged = [part for node in found if is_moment(node) for part in node.walk()]
    # In E[f(X)] and ∫ f(x) p(x) dx it is the function that is averaged, unlike in E[log f(X; θ)].
    is_likelihood = "|" in spelling.separators and not laws
    if any(node in averaged for node in own) and not is_likelihood:
        return False
    beside = (node for node in draft.nodes("total", "ranged") if term in node[0].walk())
    is_weighed = any("density" in kinds(node) for node in beside) or not draft.has(
        "total", "ranged"
    )
    has_density = any(node[0][0][0] == drawn for node in laws)
    if is_weighed and has_density and "|" not in spelling.separators:
        return False
    if spelling.letter == "m":
        return any(
            "|" in node.text and node[0] == drawn for node in draft.nodes("function")
        ) or any(node[1].children and node[1][0][0] == drawn for node in laws)
    subjects = [own for own in letter_of(variable(drawn)) if own != drawn or is_capital(drawn.text)]
    subjects += [drawn] * is_likelihood
    spelt = {spelling_of(node).letter for node in draft.nodes("function") if "_" in base_name(node)}
    return (
        ("|" in spelling.separators and any(node.text == _PRIOR for node in laws))
        or "f" in spelt
        or (setting.says("mass-function") and has_density)
        or any(own in averaged or setting.stated_of("law", own) for own in subjects)
    )


def under_one_law(draft: Draft, setting: Setting) -> Draft:
    """π(θ), p(y | θ) and f(y) speak of one joint law, unless two of them are of the same thing."""
    letters: dict[str, set[str]] = {}
    for node in (own for own in draft.nodes("density") if own.text in _OF_ONE_LAW):
        letters.setdefault(density_name(node).removeprefix(node.text), set()).add(node.text)
    if len(set().union(*letters.values())) < 2 or any(len(own) > 1 for own in letters.values()):
        return draft

    # Beside a Markov chain's π, a p(x, y) is the chance of a step.
    if setting.supposes("proposal") or setting.says("transitions"):
        return draft

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if term.kind != "density" or term.text not in _OF_ONE_LAW[1:]:
            return None
        return Use(
            term.become("density", "p", *term.children), "all are of one joint law", is_firm=False
        )

    return draft.rewritten(rule)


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
    normalisers = {_range_of(own[1]) for own in draft.nodes("quotient") if own[1].kind == "ranged"}
    is_cited = bool(binders and setting.citing("total-probability"))
    normalisers.update(_range_of(own) for own in binders if is_cited)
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
        is_given = term.kind == "total" or all(_is_whole(term, own, setting) for own in found)
        if not is_given and not all(
            (is_cited or is_inferred(own, draft)) and _normalises(term, own, normalisers, setting)
            for own in found
        ):
            return None
        whole = spanning("total", space_of(min(found)), term[0], term[1])
        origin = f"${term[1].text}$ runs over all its values"
        return None if whole == term else Use(whole, origin, is_firm=is_given)

    return draft.rewritten(rule)


def is_inferred(name: str, draft: Draft) -> bool:
    """Whether a step has the probability of a variable given others, as Bayes' rule does."""
    posteriors = (own for own in draft.nodes("density") if own[1].children)
    return any(drawn.text == name for own in posteriors for drawn in own[0].children)


def _normalises(binder: Node, name: str, normalisers: Collection[object], setting: Setting) -> bool:
    """The denominator of Bayes' rule runs from the first case to the last, if none is stated."""
    is_counted = binder.text == "sum" and binder[2] in (ZERO, ONE) and binder[3].kind == "symbol"
    return (
        is_counted
        and _range_of(binder) in normalisers
        and not _known_ends(name, setting)
        and not setting.stated("values", name)
    )


def _is_whole(binder: Node, name: str, setting: Setting) -> bool:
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
    if sequence := sequence_of(name):
        stated = setting.stated("count", sequence)
        return (ONE, *stated.terms) if stated and stated.terms else ()
    if (stated := setting.stated("values", name)) and DOTS in stated.terms:
        return stated.terms[0], INFINITY if stated.terms[-1] == DOTS else stated.terms[-1]
    if stated and stated.terms and all(own.text.isdecimal() for own in stated.terms):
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
    held = {variable_name(symbol(own.text)): own[0] for own in given}
    # The a and b of `θ | a, b ~ Beta(a, b)` are fixed, and need not be written.
    fixed = (statement.law.names & _HYPERPARAMETERS) - setting.statements.subjects
    needed = setting.hidden_conditions(statement) - {
        own for own in fixed if not setting.is_random(own)
    }
    if not needed <= held.keys() <= statement.given | parameters.keys():
        return None
    values = {parameters[name]: value for name, value in held.items() if name in parameters}
    # p(x | σ²) is given σ itself.
    values = {
        name: value
        for name, value in values.items()
        if value.kind != "element" and not (value.kind == "power" and value[0] == symbol(name))
    }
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
    is_other = _named_by(drawn[0]) != drawn.text and setting.moving_in(drawn[0])
    if is_other or not _is_in_support(drawn[0], statement.law, draft):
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
    # The search holds a standard density's argument against its support, over any range.
    is_whole_number = all(own.kind in _WHOLE and "." not in own.text for own in value.walk())
    if not law.family.density:
        return is_whole_number or not law.family.is_discrete
    return value.kind in NAMES_OF_VALUES and all(
        node[2] == low and high in (node[3], INFINITY)
        for node in draft.nodes("ranged")
        if node[1] == value and value.text in names(node[0])
    )
