"""The conditions that a factor of a model leaves out, since they make no difference to it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.independence import Independence
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import as_member, density, is_greek
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import density_name, names

_MARKED = re.compile(r"\\tilde|[_^]\{(?:\*|\\ast|\\star)")


def with_idle_conditions(draft: Draft, setting: Setting) -> Draft:
    return draft.rewritten(_Factors(draft, setting).rule)


def with_parameter(draft: Draft, setting: Setting) -> Draft:
    """Beside p(x, z | λ), a factor p(x | z) only leaves the model's parameter unwritten."""
    found = [own for own in draft.nodes("density") if own.text == "p"]
    written = {tuple(filter(is_greek, own[1].children)) for own in found} - {()}
    parameters = written.pop() if len(written) == 1 else ()
    if any(
        own.text in setting.statements.subjects or setting.is_random(own.text) for own in parameters
    ):
        return draft

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if term not in found or not term[1].children or any(map(is_greek, term[1].children)):
            return None
        value = density("p", term[0].children, [*term[1].children, *parameters])
        # One that stands both with it and without it is meant to differ.
        if any(density_name(own) == density_name(value) for own in found):
            return None
        return Use(value, "the parameter is left unwritten", is_firm=False)

    return draft.rewritten(rule) if parameters else draft


class _Factors:
    def __init__(self, draft: Draft, setting: Setting) -> None:
        self._setting, self._independence = setting, Independence(draft, setting)
        self._all = [own for own in draft.nodes("density") if letter(own.text) in ("p", r"\pi")]

    def rule(self, term: Node, _: frozenset[str]) -> Use | None:
        if (term.kind, term.text) != ("density", "p") or len(term[0].children) != 1:
            return None
        drawn, given = term[0][0], term[1].children
        if not given:
            return self._of_prior(drawn)
        # In p(a | b) p(b | c) and p(a | b) p(b, c), it is c that may be left out.
        weights = (own for own in self._all if not set(given).isdisjoint(own[0].children))
        beside = (own for node in weights for part in node.children for own in part.children)
        others = [own for own in dict.fromkeys(beside) if own not in (drawn, *given)]
        needed = self._independence.needed(drawn, frozenset([*given, *others]))
        if others and needed <= set(given):
            idle, origin = others, "the stated independence or Markov property"
        elif self._is_new(drawn, given, others):
            idle, origin = (
                others,
                "a new observation depends on the data only through the parameters",
            )
        else:
            idle = [own for own in others if self._is_above_law(own, drawn, given)]
            origin = f"the law of ${drawn.text}$ is free of what it omits"
        return Use(density("p", [drawn], [*given, *idle]), origin, is_firm=False) if idle else None

    def _of_prior(self, drawn: Node) -> Use | None:
        """Beside p(x | z, θ), p(z) is free of θ. Beside p(y | x, θ), p(θ) is free of x."""
        likelihood = next((own for own in self._all if drawn in own[1].children), None)
        if likelihood is None:
            return None
        densities = (*self._all, *self._setting.nodes("density"))
        subjects = {own.text for node in densities for own in node[0].children}
        idle = [own for own in likelihood[1].children if own.text not in subjects]
        if is_greek(drawn) or _letters([drawn]) == {"w"}:
            is_response = _letters(likelihood[0].children) <= {"y", "t"}
            idle = [own for own in idle if is_response and _letters([own]) == {"x"}]
        else:
            idle = list(filter(is_greek, idle))
        value = density(likelihood.text, [drawn], idle)
        # A prior that stands beside its own conditional is meant to differ from it.
        if not idle or any(names(own) == names(value) for own in self._all):
            return None
        return Use(value, f"the law of ${drawn.text}$ is free of what it omits", is_firm=False)

    def _is_new(self, drawn: Node, given: Sequence[Node], data: Sequence[Node]) -> bool:
        """It is marked so or is a further member of a sample, and is given all the parameters."""
        setting = self._setting
        if setting.supposes("serial") or is_greek(drawn) or any(map(is_greek, data)):
            return False
        is_sample = setting.says("identical") or not setting.says("serial")
        is_marked = _MARKED.search(drawn.text) or cues.find("new-label", drawn.text)
        is_new = is_marked or (as_member(drawn[0]) and is_sample)
        is_alike = not _letters(data).isdisjoint({*_letters([drawn]), "d"})
        return bool(is_new) and is_alike and any(map(is_greek, given))

    def _is_above_law(self, other: Node, drawn: Node, given: Sequence[Node]) -> bool:
        """Whether it is a hyperparameter, of which the stated law of the data says nothing."""
        (name,) = _letters([drawn])
        stated = self._setting.stated("law", name) or self._setting.stated("law", name.upper())
        if not (stated and stated.law and is_greek(other)):
            return False
        held = {letter(own).lower() for own in (*stated.given, *stated.law.names)}
        return _letters(given) <= held and _letters([other]).isdisjoint({*held, name})


def _letters(variables: Sequence[Node]) -> set[str]:
    return {letter(own.text).lower() for own in variables}
