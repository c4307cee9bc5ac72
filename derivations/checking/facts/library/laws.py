"""A standard law as a document writes it, and what the library knows of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from derivations.checking.facts.library import catalogue
from derivations.checking.facts.library.catalogue import FamilyResults, Form
from derivations.checking.facts.library.sentences import Sentence
from derivations.checking.language import cues, prose
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation import densities
from derivations.checking.terms.names import letter, plain
from derivations.checking.terms.trees import ONE, call, names, symbol

# How many characters may part a word such as "rate" from the parameter that it names.
_NAMING_GAP = 14


@dataclass(frozen=True)
class Law:
    family: FamilyResults
    parameters: Mapping[str, Node]
    # Whether nothing about its parametrisation was left to convention.
    is_firm: bool

    @property
    def name(self) -> str:
        return f"the {self.family.name} law"

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*map(names, self.parameters.values()))

    @property
    def support(self) -> tuple[Node, ...]:
        return tuple(self.value(end) for end in self.family.support)

    def value(self, latex: str, **others: Node) -> Node:
        return catalogue.instance(latex, {**self.parameters, **others})

    def moment(self, operator: str) -> Node | None:
        """The mean or the variance."""
        wanted = call(operator, symbol("X"))
        found = (own for own in self.family.moments if catalogue.sides_of(own)[0] == wanted)
        return next(map(self.value, found), None)

    def density(self, value: Node) -> Node:
        if self.family.density:
            return self.value(self.family.density, x=value)
        name = densities.density_function(self.family.spelling, len(self.parameters))
        return spanning("function", name, value, *self.parameters.values())


def law_of(term: Node | None, sentence: Sentence | None, role: str = "") -> Law | None:
    """The law `N(μ, σ²)`, or that of `N(x | μ, σ²)`.

    The sentence may say how to read it, and so may the words that name its last parameter.
    """
    if term is None or term.kind != "function":
        return None
    of_density = densities.family_of(term.text)
    written = term.children[1:] if of_density else term.children
    family = of_density or densities.family_named(term.text)
    found = [
        results
        for results in catalogue.families()
        if (results.spelling == term.text or (family and _family(results) is family))
        and len(results.letters) == len(written)
    ]
    cued = [own for own in found if own.cue and sentence and cues.find(own.cue, sentence.text)]
    chosen = cued or [results for results in found if not results.cue]
    return _parametrised(chosen[0], written, sentence, role) if len(chosen) == 1 else None


def _family(results: FamilyResults) -> object:
    return densities.family_named(results.spelling)


def _parametrised(
    family: FamilyResults, written: tuple[Node, ...], sentence: Sentence | None, role: str
) -> Law | None:
    values, last = dict(zip(family.letters, written, strict=True)), written[-1]
    named = [form for form in family.forms if cues.find(form.cue, role)] or [
        form for form in family.forms if sentence and _names(form, last, sentence)
    ]
    is_letter = last.kind in ("symbol", "element")
    usual = [
        form for form in family.forms if is_letter and letter(plain(last.text)) in form.letters
    ]
    if len(named) > 1 or (not named and usual and usual[0].is_doubtful):
        return None
    # A square or an inverse is written only to turn another parameter into the usual one.
    is_converted = last == ONE or any(node.kind == "power" for node in last.walk())
    words = f"{sentence.item.paragraph} {sentence.text}" if sentence else ""
    if family.forms and not (named or is_converted) and cues.find("other-parameter", words):
        return None
    if forms := named or usual:
        parameters = [catalogue.instance(latex, values) for latex in forms[0].parameters]
        values = dict(zip(family.letters, parameters, strict=True))
    return Law(family, values, bool(named) or not family.forms or is_converted)


def _names(form: Form, parameter: Node, sentence: Sentence) -> bool:
    """Whether the sentence calls this parameter a rate, a precision or the like."""
    for cue in cues.find_all(form.cue, sentence.text) if parameter.kind == "number" else ():
        for number in prose.values(sentence.text, end=cue.start)[-1:]:
            between = sentence.text[number.end : cue.start]
            if number.words == parameter.text and cues.alone("is-the", between):
                return True
    return any(
        formula[0].rows[0].term == parameter
        for cue in cues.find_all(form.cue, sentence.text)
        for formula in (
            *sentence.within(cue.end, cue.end + _NAMING_GAP)[:1],
            *sentence.within(max(cue.start - _NAMING_GAP, 0), cue.start)[-1:],
        )
    )
