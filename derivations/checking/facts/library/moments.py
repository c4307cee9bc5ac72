"""The moments that the text states, or that a stated law gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from derivations.checking.facts.library import catalogue, conditions
from derivations.checking.facts.library.averages import subscript_of
from derivations.checking.facts.library.distributions import law_given
from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.linear import coefficients, degree, power, total
from derivations.checking.facts.library.outcomes import values_of
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.statement import Statement
from derivations.checking.facts.library.variables import (
    Moment,
    as_member,
    density,
    variable,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import letter, plain
from derivations.checking.terms.trees import (
    BINDERS,
    MOMENTS,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    call,
    factors_of,
    kinds,
    letters_in,
    multiplied,
    names,
    replaced,
    substituted,
    symbol,
)

_INDICES = tuple(map(symbol, "ijkl"))
_MU, _SIGMA = symbol(r"\mu"), symbol(r"\sigma")
_STATED = {"mean": "E", "variance": "Var"}


def with_moments(draft: Draft, setting: Setting) -> Draft:
    if not draft.moments():
        return draft
    for rule in (_in_sequence, _of_indicator, _by_stages, _of_one_variable, _split):
        draft = draft.rewritten(partial(rule, setting))
    subjects = _averaged(draft)
    # Nobody conditions on what is not random, or takes its chance.
    given = (own[0] for node in draft.nodes("given") for own in node.children)
    random = {own.text for own in given if own.kind in NAMES_OF_VALUES}
    events = (own[0] for own in draft.moments() if own[0].kind == "indicator")
    random = random.union(*map(setting.moving_in, events))
    moved = {own[1].text for own in draft.nodes(*BINDERS, "derivative") if kinds(own[0]) & MOMENTS}
    for subject in subjects:
        for pattern, use in _known(subject, draft, setting):
            # To the kernel a hypothesis is about one value of each letter.
            if moved & (names(use.value) - names(subject)):
                continue
            indices = frozenset(own.text for own in subject.children if own.kind == "symbol")
            draft = draft.assuming(pattern, use, indices)
            random.add(subject.text)
    for pattern, use in (
        () if draft.proposal.equations else _by_convention(subjects, draft, setting)
    ):
        draft = draft.assuming(pattern, use, names(pattern) & {own.text for own in _INDICES})
    groups = tuple(dict.fromkeys(_independent(subjects, draft, setting)))
    for first, second, statement in _uncorrelated(subjects, setting):
        use = Use(ZERO, "they are uncorrelated", statement.chain)
        draft = draft.assuming(call("Cov", first, second), use)
        random |= {first.text, second.text}
    for pattern, use in (
        *_correlations(subjects, setting),
        *conditions.innovations(draft, setting),
    ):
        draft = draft.assuming(pattern, use)
        random |= {own.text for own in pattern.walk() if own.kind == "element"}
    random = random.union(*groups)
    proposal = replace(draft.proposal, random=frozenset(random), independent=groups)
    return replace(draft, proposal=proposal)


def with_models(draft: Draft, setting: Setting) -> Draft:
    """Under a mean, the y of y = Xβ + ε is what its model says."""

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        count = len(Moment.of(term).arguments) if is_moment(term) else 0
        averaged, rest = term.children[:count], term.children[count:]
        for name in sorted(frozenset().union(*map(names, averaged))):
            for fact in setting.definitions(name)[:1]:
                if fact.chain in setting.scope.equations.models and not fact.conditions:
                    value = call(term.text, *map(fact, averaged), *rest)
                    return (
                        Use(value, f"the model for ${name}$", fact.chain) if value != term else None
                    )
        return None

    return draft.rewritten(rule) if draft.moments() else draft


def hidden_parameter(draft: Draft, setting: Setting) -> str | None:
    """With X ~ Poisson(c), E[X] moves with c, though it does not show it.

    Nor does a sum over a random set show that it is random.
    """
    labels = {own.text for own in draft.nodes("label")}
    for node in (own for term in draft.moments() for own in term.walk()):
        name = node.text.partition(" ")[2] if node.kind == "total" else node.text
        is_set = node.kind == "set" or (node.kind == "total" and name != node[1].text)
        for spelt in dict.fromkeys([name, name.partition("_")[0]]) if is_set else ():
            if setting.is_random(spelt) or any(own.startswith(name) for own in labels):
                return name
    for operator in draft.nodes("derivative", "ranged", "limit"):
        moved = operator[1].text
        for term in (own for own in operator[0].walk() if is_moment(own) or own.kind == "density"):
            shown = (own.text for own in term.walk() if own.kind in ("variable", *NAMES_OF_VALUES))
            laws = (setting.stated("law", name) for name in shown)
            is_parameter = any(own and own.law and moved in own.law.names for own in laws)
            if is_parameter and moved not in names(term) and not setting.is_random(moved):
                return moved
            if operator.kind == "derivative" and _is_law_moved(term, moved, setting):
                return moved
    return None


def _is_law_moved(term: Node, moved: str, setting: Setting) -> bool:
    """Whether a mean that names no law is taken under one with this parameter."""
    if not is_moment(term) or Moment.of(term).label or setting.is_random(moved):
        return False
    item, mentions = setting.chain.item, setting.scope.declarations.mentions
    if laws := [law for name in names(term) for law in setting.statements.drawn(name, item)]:
        return any(moved in names(law) or _is_subscript(moved, law) for law in laws)
    return any(mentions.until(f"{own}_{{{moved}}}", item) for own in ("p", "q", r"\pi"))


def _is_subscript(name: str, term: Node) -> bool:
    return any(own.text.endswith(f"_{{{name}}}") for own in term.walk())


def _averaged(draft: Draft) -> list[Node]:
    """The variables under the moments, each sequence with indices that stand for any."""
    found: dict[Node, None] = {}
    for term in draft.moments():
        moment = Moment.of(term)
        subscript = subscript_of(moment.label)
        named = {plain(name).lower() for name in subscript.variables} if subscript else set()
        for node in (node for argument in moment.arguments for node in argument.walk()):
            # A mean over the data set D is one over its members.
            is_named = plain(node.text).lower() in named or (named == {"d"} and node.children)
            if node.kind in NAMES_OF_VALUES and (is_named or not named):
                is_any = any(map(names, node.children))
                found[
                    Node(node.kind, node.text, _INDICES[: len(node.children)]) if is_any else node
                ] = None
    general = {node.text for node in found if any(map(names, node.children))}
    return [node for node in found if node.text not in general or any(map(names, node.children))]


def _known(subject: Node, draft: Draft, setting: Setting) -> Iterator[tuple[Node, Use]]:
    stated = {kind: setting.stated_of(kind, subject) for kind in ("law", *_STATED)}
    if any(own and setting.hidden_conditions(own) for own in stated.values()):
        for term in (own for own in draft.moments() if own[-1].kind == "given"):
            drawn = law_given(setting, subject, Moment.of(term).given)
            for operator in _STATED.values():
                if drawn and drawn.law and (value := drawn.law.moment(operator)):
                    use = Use(
                        value, f"a moment of {drawn.law.name}", drawn.chain, drawn.law.is_firm
                    )
                    yield call(operator, subject, term[-1]), use
        return
    found: dict[Node, Use] = {}
    if (drawn := stated["law"]) and drawn.law and _is_under(drawn, draft):
        for latex in drawn.law.family.moments:
            pattern = substituted(catalogue.sides_of(latex)[0], {"X": subject})
            if pattern[0] == subject or _is_wanted(pattern[0], draft):
                origin, is_firm = f"a moment of {drawn.law.name}", drawn.law.is_firm
                found[pattern] = Use(drawn.law.value(latex), origin, drawn.chain, is_firm)
    if centred := subject.kind == "symbol" and setting.stated_of("centred", subject):
        found[call("E", subject)] = Use(ZERO, f"${subject.text}$ is centred", centred.chain)
    is_any = subject.kind == "element" and all(map(names, subject.children))
    alike = setting.stated_of("identical", subject) if is_any else None
    for kind, operator in _STATED.items():
        pattern = call(operator, subject)
        if statement := stated[kind]:
            origin = f"the stated {kind} of ${subject.text}$"
            found[pattern] = Use(statement.terms[0], origin, statement.chain)
        elif alike and pattern not in found and not _has_stated_moment(subject, setting):
            common = symbol(rf"\mathrm{{{kind}}}_{{{subject.text}}}")
            found[pattern] = Use(common, "they are identically distributed", alike.chain)
    if (square := setting.stated_of("square", subject)) and not stated["variance"]:
        found.pop(call("Var", subject), None)
        found[call("E", power(subject, 2))] = Use(
            square.terms[0], "the stated second moment", square.chain
        )
    if _order(draft, subject.text) <= 1:
        found.pop(call("Var", subject), None)
    elif not drawn and set(values_of(variable_name(subject), setting, draft)) == {ZERO, ONE}:
        found[call("E", power(subject, 2))] = Use(call("E", subject), "it is 0 or 1")
    yield from found.items()


def _by_convention(
    subjects: list[Node], draft: Draft, setting: Setting
) -> Iterator[tuple[Node, Use]]:
    """Beside one random variable, a μ or σ that the text never explains is its mean or spread."""
    random = [own for own in subjects if setting.moving_in(own)]
    for operator, name, value in (("E", _MU, _MU), ("Var", _SIGMA, power(_SIGMA, 2))):
        is_open = not (name.text in setting.statements.explained or setting.definitions(name.text))
        if is_open and len(random) == 1 and name in draft.nodes("symbol"):
            origin = f"${name.text}$ is taken for a moment of ${random[0].text}$"
            yield call(operator, random[0]), Use(value, origin, is_firm=False)


def _has_stated_moment(subject: Node, setting: Setting) -> bool:
    """Whether an equation of the document gives one, as E[Xᵢ] = μ does."""
    facts = setting.others(subject.text)
    return any(fact.chain and is_moment(fact.pattern) and fact.parameters for fact in facts)


def _is_under(statement: Statement, draft: Draft) -> bool:
    """Whether the step's averages may be under the law that was stated."""
    labels = (subscript_of(Moment.of(term).label) for term in draft.moments())
    laws = {letter(own.law) for own in labels if own and own.law}
    return laws <= {letter(statement.density)}


def _is_wanted(function: Node, draft: Draft) -> bool:
    """Whether the step averages a logarithm, a reciprocal or a higher power of a variable."""
    inside = [node for term in draft.moments() for node in term.walk()]
    inside = [node for node in inside if not names(node).isdisjoint(letters_in(function))]
    if function.kind == "power":
        powers = [node[1] for node in inside if node.kind == "power" and node[1].text.isdecimal()]
        is_squared = any(term.text != "E" for term in draft.moments()) and bool(powers)
        return is_squared or any(int(own.text[:3]) >= int(function[1].text) for own in powers)
    return any((node.kind, node.text) == (function.kind, function.text) for node in inside)


def _of_one_variable(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """E[X | θ] and Var[X | θ] under a conditional law, and E[exp(tX)]."""
    if not is_moment(term) or term.text == "Cov":
        return None
    moment = Moment.of(term)
    body = moment.arguments[0]
    if moment.label or any(own.kind != "variable" for own in moment.given):
        return None
    if moment.given and body.kind in NAMES_OF_VALUES:
        drawn = law_given(setting, body, moment.given)
        if drawn and drawn.law and (value := drawn.law.moment(term.text)):
            return Use(value, f"a moment of {drawn.law.name}", drawn.chain, drawn.law.is_firm)
    if term.text != "E" or not ((body.kind, body.text) == ("call", "exp") or body.kind == "power"):
        return None
    exponent = body[0] if body.kind == "call" else multiplied([body[1], call("log", body[0])])
    parts = coefficients(exponent, set(filter(setting.is_random, names(exponent))))
    shift = parts.pop(ONE, ZERO)
    subject, rate = parts.popitem() if len(parts) == 1 else (ONE, ONE)
    is_linear = subject.kind in NAMES_OF_VALUES and _is_fixed(total(shift, rate), setting)
    drawn = law_given(setting, subject, moment.given) if is_linear else None
    if not (drawn and drawn.law and (generating := drawn.law.family.generating)):
        return None
    value = multiplied([call("exp", shift), drawn.law.value(generating, t=rate)])
    return Use(
        value, f"the generating function of {drawn.law.name}", drawn.chain, drawn.law.is_firm
    )


def _in_sequence(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """wₜ and wₜ₋₁ may have been read as two names, though they are members of one sample."""
    member = as_member(term) if term.kind == "symbol" else None
    stated = member and any(setting.stated_of(own, member) for own in ("sample", "uncorrelated"))
    return Use(member, "they are members of one sample") if member and stated else None


def _of_indicator(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    is_mean = is_moment(term) and term.text == "E" and len(term.children) == 1
    stated = (
        setting.stated_of("indicator", term[0])
        if is_mean and term[0].kind in NAMES_OF_VALUES
        else None
    )
    if not (stated and stated.terms and stated.terms[0].kind in NAMES_OF_VALUES):
        return None
    event = stated.terms[0]
    drawn = variable(event) if event.children else spanning("variable", event.text, event)
    return Use(density("p", [drawn]), "the mean of an indicator is a probability", stated.chain)


def _by_stages(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """The mean and the variance of a variable whose law has a random parameter."""
    is_bare = is_moment(term) and len(term.children) == 1 and term[0].kind in NAMES_OF_VALUES
    drawn = setting.stated_of("law", term[0]) if is_bare else None
    if not (drawn and drawn.law and drawn.density == "p" and setting.hidden_conditions(drawn)):
        return None
    law, random = drawn.law, set(filter(setting.is_random, drawn.law.names))
    # A parameter that stands outside every mean is being held fixed.
    if not random or random & setting.unaveraged:
        return None
    mean, variance = law.moment("E"), law.moment("Var")
    if not (mean and variance):
        return None
    value = call("E", mean) if term.text == "E" else total(call("E", variance), call("Var", mean))
    return Use(value, f"the tower rule; a moment of {law.name}", drawn.chain, law.is_firm)


def with_like_draws(draft: Draft, setting: Setting) -> Draft:
    """A mean or a probability that is about one of some like draws is that about the first."""
    if not any(setting.stated("identical", name) for name in _sequences(draft)):
        return draft
    # A bare X is one more such draw, unless it is something else.
    bare = {own.text for own in draft.nodes("symbol")}
    plain_names = {name for name in bare if not setting.is_own(name, "plain-draw")}

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if not (is_moment(term) or (term.kind == "density" and "event" in kinds(term))):
            return None
        varied = (own.text for own in term.walk() if own.kind == "element" or r"\hat" in own.text)
        moving = {*setting.moving_in(term), *_moving(term, setting).intersection(varied)}
        found = {own for own in term.walk() if own.kind in NAMES_OF_VALUES and own.text in moving}
        members = {own: as_member(own) or own for own in found if names(own) <= names(term)}
        if len(members) < len(found) or len({own.children for own in members.values()}) != 1:
            return None
        stated = setting.stated_of("identical", min(members.values(), key=repr))
        jointly = {own.text for own in (stated.subject, *stated.terms)} if stated else set()
        if stated is None or not {own.text for own in members.values()} <= jointly:
            return None
        if any(own.kind == "function" and own.text in moving for own in term.walk()):
            return None
        value = term
        for written, member in members.items():
            first = member.become(member.kind, member.text, *[ONE] * len(member.children))
            value = replaced(
                value, written, symbol(member.text) if member.text in plain_names else first
            )
        return (
            None if value == term else Use(value, "they are identically distributed", stated.chain)
        )

    return draft.rewritten(rule)


def _sequences(draft: Draft) -> set[str]:
    return {member.text for own in draft.nodes(*NAMES_OF_VALUES) if (member := as_member(own))}


def _moving(term: Node, setting: Setting) -> frozenset[str]:
    """The names in a term that are not seen to be fixed."""
    return frozenset(
        name
        for name in names(term) - setting.scope.vocabulary.indices
        if setting.is_random(name)
        or not (name in setting.unaveraged or setting.has(name, "constant"))
    )


def _is_fixed(term: Node, setting: Setting) -> bool:
    return not _moving(term, setting) and not any(own.kind == "transpose" for own in term.walk())


def _split(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """E[f(A) g(B)] is a product, and Cov(f(A), g(B)) is zero, if A is independent of B."""
    moment = Moment.of(term) if is_moment(term) and term.text != "Var" else None
    if moment is None or moment.given:
        return None
    parts = factors_of(moment.arguments[0]) if term.text == "E" else moment.arguments
    for cut in range(1, len(parts)):
        first, second = multiplied(parts[:cut]), multiplied(parts[cut:])
        if statement := _parts_them(_moving(first, setting), _moving(second, setting), setting):
            rest = term.children[1:]
            product = multiplied([call("E", first, *rest), call("E", second, *rest)])
            return Use(
                product if term.text == "E" else ZERO, "they are independent", statement.chain
            )
    return None


def _parts_them(
    first: frozenset[str], second: frozenset[str], setting: Setting
) -> Statement | None:
    for one, others in ((first, second), (second, first)):
        if len(one) == 1 and others and one.isdisjoint(others):
            for statement in setting.all_stated("independent-of", min(one)):
                is_general = all(map(names, statement.subject.children)) and not statement.given
                if is_general and others <= {own.text for own in statement.terms}:
                    return statement
    return None


def _independent(subjects: list[Node], draft: Draft, setting: Setting) -> Iterator[frozenset[str]]:
    """The kernel takes a sequence as independent within itself, so that too must be stated."""
    declared = partial(setting.scope.declarations.independent, item=setting.chain.item)
    yield from filter(None, [setting.by_independence & {own.text for own in subjects}])
    usable = {own.text for own in subjects if own.kind == "symbol" or declared(own.text)}
    samples = {own.text for own in subjects if own.children and setting.is_sample(own.text)}
    yield from (frozenset([name]) for name in sorted(samples - usable))
    # Up to second moments, uncorrelated terms behave as independent ones do.
    for name in sorted({own.text for own in subjects if own.children} - usable - samples):
        stated = setting.stated("uncorrelated", name)
        is_alone = stated and len(stated.terms) == 1 and as_member(stated.terms[0])
        others = [own for own in subjects if own.text != name and setting.moving_in(own)]
        if is_alone and _order(draft, name) <= 2 and not (others or draft.has("given")):
            yield frozenset([name])
    for name in sorted(usable := usable | samples):
        for statement in setting.all_stated("independent-of", name):
            is_general = all(names(index) for index in statement.subject.children)
            for other in statement.terms if is_general and not statement.given else ():
                if other.text in usable - {name} and all(map(names, other.children)):
                    yield frozenset([name, other.text])


def _order(draft: Draft, name: str) -> float:
    """That of the highest moment of a variable that the step takes."""
    return max(
        sum(degree(own, name) for own in Moment.of(term).arguments) * (1 + (term.text == "Var"))
        for term in draft.moments()
    )


def _uncorrelated(subjects: list[Node], setting: Setting) -> Iterator[tuple[Node, Node, Statement]]:
    singles = [own for own in subjects if not any(map(names, own.children))]
    for at, first in enumerate(singles):
        ways = ("uncorrelated", "uncorrelated-with", *["independent-of"] * bool(first.children))
        for stated in (own for kind in ways for own in setting.all_stated(kind, first.text)):
            others = stated.terms if first == stated.subject and not stated.given else ()
            yield from ((first, own, stated) for own in singles[at + 1 :] if own in others)


def _correlations(subjects: list[Node], setting: Setting) -> Iterator[tuple[Node, Use]]:
    for first in subjects:
        stated = setting.stated("correlated-by", first.text)
        if stated and stated.subject == first and stated.terms[0] in subjects:
            second, value = stated.terms
            found = [setting.stated_of("variance", own) for own in (first, second)]
            if spreads := [power(own.terms[0], 1, 2) for own in found if own and all(found)]:
                use = Use(multiplied([value, *spreads]), "the stated correlation", stated.chain)
                yield call("Cov", first, second), use


def as_moments(draft: Draft, setting: Setting) -> Draft:
    """A sum against the density of a variable whose moments are known is an expectation."""

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if term.kind != "total":
            return None
        factors = factors_of(term[0])
        weights = [node for node in term[0].walk() if node.kind == "density"]
        if len(weights) != 1 or weights[0] not in factors or weights[0][1].children:
            return None
        variables = weights[0][0].children
        if len(variables) != 1 or variables[0][0] != term[1]:
            return None
        found = (setting.stated(kind, variables[0].text) for kind in ("law", *_STATED))
        statement = next(filter(None, found), None)
        if statement is None or statement.subject.kind != "symbol":
            return None
        if statement.subject.text in names(term) or statement.density != weights[0].text:
            return None
        body = multiplied(own for own in factors if own != weights[0])
        if not _is_fixed(spanning("total", "", body, term[1]), setting):
            return None
        value = call("E", substituted(body, {term[1].text: statement.subject}))
        return Use(value, "an expectation is a sum against the density")

    return draft.rewritten(rule)
