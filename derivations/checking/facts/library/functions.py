"""Named functions and quantities, such as σ(x), Corr(X, Y) and μ_X, by their definitions."""

from __future__ import annotations

import re
from functools import cache, partial

from derivations.checking.facts.library import catalogue
from derivations.checking.facts.library.catalogue import Definition
from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import (
    Spelling,
    as_member,
    base_name,
    density,
    estimated,
    spelling_of,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.events import AT_MOST, RELATIONS
from derivations.checking.terms.names import components_name, is_capital
from derivations.checking.terms.trees import (
    BINDERS,
    MOMENTS,
    ONE,
    call,
    kinds,
    names,
    rebuilt,
    replaced,
    substituted,
    symbol,
)

_COMPARISONS = (*RELATIONS, *RELATIONS.values())
_OWNED = re.compile(r"([FGM])(?:_\{((?:[-+]?(?:[A-Za-z\d]|\\[a-z]+\{\w\})(?:_\{\w+\})?)+)\})?")
_HAT = r"\hat{"
_RUNNING = symbol("t'")


def unfolded(draft: Draft, setting: Setting) -> Draft:
    averaged = frozenset().union(*map(names, draft.moments()))
    draft = draft.rewritten(partial(_by_definition, setting, draft, averaged))
    if draft.has("derivative", "int") and not draft.has("event", *MOMENTS):
        draft = draft.rewritten(partial(_as_slope, setting, draft))
    if averaged and draft.has("derivative"):
        draft = draft.rewritten(partial(_against_distribution_function, setting))
    draft = draft.rewritten(partial(_distribution_function, setting, draft))
    return draft.rewritten(partial(_softmax, setting, draft))


@cache
def _by_letter() -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    for definition in catalogue.definitions():
        for name in (spelling_of(_pattern(definition)).letter, *definition.also):
            found.setdefault(_folded(name), []).append(definition)
    return found


def _folded(name: str) -> str:
    """Words are spelt with and without capitals. A letter's case matters."""
    return name.lower() if len(name) > 1 and name.isalpha() else name


def _pattern(definition: Definition) -> Node:
    return catalogue.sides_of(definition.formula)[0]


def _by_definition(
    setting: Setting, draft: Draft, averaged: frozenset[str], term: Node, _: frozenset[str]
) -> Use | None:
    if term.kind != "function" and (term.kind != "symbol" or "_" not in term.text):
        return None
    plain, owner = _with_owner(term, draft) or (term, None)
    spelling = spelling_of(plain)
    for definition in _candidates(setting, plain, spelling):
        values = _bindings(_pattern(definition), plain, spelling)
        is_own = term.kind == "symbol" and setting.is_own(term.text, "plain-moment")
        # A formula for M_X(t) that has no mean in it is a value, and no other definition.
        facts = setting.definitions(term.text)
        if values is None or is_own or any(not owner or _has_chance(own.value) for own in facts):
            continue
        # σ_X is a spread only if X is random, and F_N is no distribution function of a count.
        labels = spelling_of(_pattern(definition)).labels
        values |= {name: owner for name in labels if owner}
        subjects = [
            name for own in labels for name in setting.moving_in(values[own]) or [values[own].text]
        ]
        are_random = all(name in averaged or setting.is_random(name) for name in subjects)
        are_capitals = all(
            is_capital(name) and name not in setting.scope.vocabulary.counts for name in subjects
        )
        # In F_X(X) the function is taken at a random point, which is no event about X.
        if any(name in names(argument) for argument in plain.children for name in subjects):
            continue
        if are_random or (are_capitals and term.kind == "function"):
            is_firm = len(spelling.letter) > 1 and spelling.letter.isalpha()
            is_firm |= bool(setting.stated(definition.cue, base_name(term)))
            is_firm |= bool(owner and definition.cue and setting.supposes(definition.cue))
            return Use(
                catalogue.instance(definition.formula, values), definition.name, None, is_firm
            )
    return None


def _has_chance(term: Node) -> bool:
    return not kinds(term).isdisjoint(["density", *MOMENTS])


def _with_owner(term: Node, draft: Draft) -> tuple[Node, Node] | None:
    """M_{X+Y}(t) and F_{Xᵢ}(t) as M_X(t) and F_X(t), and what that X stands for."""
    found = _OWNED.fullmatch(term.text) if term.kind == "function" else None
    if not found or len(term.children) != (1 if found[2] else 2):
        return None
    owner = _as_written(catalogue.sides_of(found[2])[0], draft) if found[2] else term[1]
    if not any(map(is_capital, names(owner))) or not (found[2] or owner.kind == "element"):
        return None
    return term.become("function", f"{found[1]}_{{X}}", term[0]), owner


def _candidates(setting: Setting, term: Node, spelling: Spelling) -> list[Definition]:
    found = [
        definition
        for definition in _by_letter().get(_folded(spelling.letter), ())
        if _folded(spelling.letter) in definition.also
        or not definition.cue
        or (not definition.must_be_named and setting.says(definition.cue))
        or (definition.cue == "generating" and _averages_exponential(setting))
    ]
    if term.kind != "function":
        return found
    # Beside Φ, and with no word on it, φ is its slope.
    is_slope = spelling.letter in (r"\phi", r"\varphi") and setting.statements.has_phi
    is_near = any(own.text == "Phi" for own in setting.nodes("call")) if is_slope else False
    if (
        is_slope
        and (is_near or setting.says("standard-normal"))
        and not setting.is_own(term.text, "plain-density")
    ):
        found += _by_letter()[r"\phi"]
    cued = (definition for definition in catalogue.definitions() if definition.cue)
    return [own for own in cued if setting.stated(own.cue, base_name(term))] + found


def _averages_exponential(setting: Setting) -> bool:
    return any(is_moment(own) and "exp" in kinds(own) for own in setting.nodes("call"))


def _bindings(pattern: Node, term: Node, spelling: Spelling) -> dict[str, Node] | None:
    wanted = spelling_of(pattern)
    if (pattern.kind, len(pattern.children)) != (term.kind, len(term.children)):
        return None
    if not spelling.is_plain or wanted.separators != spelling.separators:
        return None
    if len(wanted.labels) != len(spelling.labels):
        return None
    values = dict(zip(wanted.labels, map(symbol, spelling.labels), strict=True))
    for parameter, argument in zip(pattern.children, term.children, strict=True):
        values[parameter.text] = argument
        if parameter.text.startswith(_HAT):
            if (target := estimated(argument)) is None:
                return None
            values[parameter.text[len(_HAT) : -1]] = target
    return values


def _distribution_function(
    setting: Setting, draft: Draft, term: Node, _: frozenset[str]
) -> Use | None:
    """F(x) is Pr(X ≤ x) for the variable that the text gives it to, or else for X."""
    plain, labelled = _with_owner(term, draft) or (term, None)
    if plain.kind != "function" or len(plain.children) != 1 or setting.moving_in(term[0]):
        return None
    name, stated = base_name(term), setting.stated("cumulative", base_name(term))
    owners = stated.terms if stated else ()
    if labelled and name.startswith("F"):
        name, stated, owners = plain.text, None, (labelled,)
    elif name == "F" and not owners:
        tests = [own for own in draft.nodes("function", "relation") if own.text in _COMPARISONS]
        found = {side for own in tests for side in own.children if side.text == "X"}
        (only, *others) = _in_sight(setting) or [symbol("X")]
        is_usual = stated and not tests and only.text == "X"
        is_drawn = setting.stated_of("law", only) and not setting.is_own(name, "cumulative")
        owners = tuple(found) if setting.says("cumulative") else ()
        if not (owners or others) and (
            is_usual or (is_drawn and not draft.has("derivative", "int"))
        ):
            owners = (only,)
    if len(owners) != 1 or (setting.definitions(term.text) and not (stated or labelled)):
        return None
    owner = owners[0]
    if owner.children and (stated or name == "F"):
        # One F serves every member of a sequence only if they are alike.
        if not setting.stated("identical", owner.text):
            return None
        owner = owner.become("element", owner.text, ONE)
    value = spanning("function", AT_MOST, owner, term[0])
    return Use(
        value,
        f"${base_name(term)}$ is the distribution function",
        stated.chain if stated else None,
        bool(stated) or name != "F",
    )


def _in_sight(setting: Setting) -> list[Node]:
    """The capitals that the prose has mentioned, of those that usually are variables."""
    mentioned = setting.scope.declarations.mentions
    return [symbol(own) for own in "TUVWXYZ" if mentioned.until(own, setting.chain.item)]


def _as_slope(setting: Setting, draft: Draft, term: Node, _: frozenset[str]) -> Use | None:
    """Beside a distribution function F, a density f is its slope."""
    name = base_name(term)
    if term.kind != "function" or name not in ("f", "g") or len(term.children) != 1:
        return None
    whole = next((own for own in draft.nodes("function") if base_name(own) == name.upper()), None)
    if whole is None or len(whole.children) != 1 or not setting.says("density"):
        return None
    is_own = setting.is_own(name, "plain-density") or setting.definitions(term.text)
    owners = setting.stated("cumulative", name.upper())
    # The text may have given the two to different variables.
    if is_own or (owners and setting.stated("distribution", name)):
        return None
    if not (owners or setting.says("cumulative")):
        return None
    slope = spanning("derivative", "", rebuilt(whole, [_RUNNING]), _RUNNING)
    value = spanning("at", "", slope, _RUNNING, term[0])
    return Use(value, f"the density ${name}$ is the slope of ${name.upper()}$", is_firm=False)


def _against_distribution_function(
    setting: Setting, term: Node, bound: frozenset[str]
) -> Use | None:
    """∫ g(x) dF(x) is read with F′(x), which is the density."""
    if term.kind != "derivative" or term[0].kind != "function" or term[0].children != (term[1],):
        return None
    spelling = spelling_of(term[0])
    if spelling.letter != "F" or not spelling.is_plain or len(spelling.labels) > 1:
        return None
    stated = setting.stated("cumulative", base_name(term[0]))
    owners = [*map(symbol, spelling.labels), *(stated.terms if stated else [term[1]])]
    if term[1].text not in bound or not owners:
        return None
    name = variable_name(owners[0])
    value = density("p", [spanning("variable", name, term[1])])
    return Use(value, "the density is the slope of $F$", is_firm=False)


def _as_written(owner: Node, draft: Draft) -> Node:
    """X₁ is a member of a sequence in one document, and a name of its own in another."""
    for written in draft.nodes("element", "symbol"):
        for own in (own for own in owner.walk() if own != written and as_member(own)):
            if as_member(own) == as_member(written):
                owner = replaced(owner, own, written)
    return owner


def _softmax(setting: Setting, draft: Draft, term: Node, _: frozenset[str]) -> Use | None:
    """softmax(z)ⱼ, with the range that the step gives to the entries of z."""
    function = term[0] if term.kind == "entry" and len(term.children) == 2 else term
    if function.kind != "function" or spelling_of(function).letter.lower() != "softmax":
        return None
    vector, *places = (*function.children, *(term.children[1:] if term is not function else ()))
    if vector.kind == "element" and not places:
        vector, places = symbol(vector.text), list(vector.children)
    if vector.kind != "symbol" or len(places) != 1 or setting.definitions(function.text):
        return None
    entries = components_name(vector.text)
    index = symbol("k'")

    def weight(place: Node) -> Node:
        return call("exp", spanning("element", entries, place))

    sums = {
        rebuilt(node, [weight(index), index, *node.children[2:]])
        for node in (*draft.nodes(*BINDERS), *setting.nodes(*BINDERS))
        if substituted(node[0], {node[1].text: index}) == weight(index)
        if node.kind == "total" or (node.text == "sum" and names(node[3]).isdisjoint(names(term)))
    }
    if len(sums) > 1:
        return None
    normaliser = sums.pop() if sums else spanning("total", "sum k", weight(index), index)
    return Use(spanning("quotient", "", weight(places[0]), normaliser), "the softmax function")
