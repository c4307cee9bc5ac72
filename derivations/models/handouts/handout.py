"""A model's derivation as a document: densities, model, one section a topic, and a summary."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic, Max, Min

from derivations.families.family import whole
from derivations.kernel.trees import substitute
from derivations.models.bayes.derivation import Derivation, Result, Section, Topic
from derivations.models.bayes.model import Model
from derivations.models.chains import Reason
from derivations.models.handouts.chains import assurance, conventions, defining, equations, rows_of
from derivations.models.handouts.document import (
    Block,
    Display,
    Document,
    Entry,
    Equation,
    Paragraph,
    Summary,
)
from derivations.models.handouts.outline import Form, Numbering, Part
from derivations.models.handouts.ranges import DOTS, inline, stated_range
from derivations.models.handouts.statement import (
    densities_part,
    ranges,
    recalled,
    title_of,
    unknowns_and_knowns,
)
from derivations.models.handouts.wording import Wording
from derivations.models.schemes.summands import component_of
from derivations.printing.boxes import EQUALS, Box, Fence, joined, row
from derivations.printing.layout import lay_out
from derivations.printing.names import name_box


def model_document(
    derivation: Derivation, words: Wording, title: str | None, form: Form
) -> Document:
    model = derivation.model
    sections = _with_centred_forms(derivation)
    chains = [chain for section in sections for chain in section.chains]
    rows = [
        *(row for chain in chains for row in rows_of(chain)),
        *(section.result.equation[1] for section in sections if section.result),
    ]
    parts = [
        densities_part(model, rows, words),
        Part("model", list(_model_blocks(derivation, words)), builds_on=False),
        *_Writer(derivation, words, form.short).parts(sections),
        Part("summary", [_summary(derivation, words)], builds_on=False),
    ]
    is_whole = form == Form() and model.is_flat
    purpose = "conditional" if derivation.obstacle else "conjugate" if is_whole else "brief"
    proved = assurance((step for chain in chains for step in chain.steps), words)
    opening = words.paragraph(words.say(f"opening.{purpose}"), proved)
    title = title_of(model, words) if title is None else title
    return Document(title, words.language, (opening, *form.blocks(parts, words)))


def _with_centred_forms(derivation: Derivation) -> list[Section]:
    """The centred form of an updated parameter carries on its definition."""
    centred = [c for s in derivation.sections if s.topic is Topic.CENTRED for c in s.chains]
    sections = []
    for section in derivation.sections:
        defined = {definition.name for definition in section.definitions}
        own = (chain for chain in centred if chain.start in defined)
        if section.topic is not Topic.CENTRED:
            sections.append(replace(section, chains=(*section.chains, *own)))
    return sections


def _model_blocks(derivation: Derivation, words: Wording) -> Iterator[Block]:
    model = derivation.model
    observed = ranges(model, (statement.variable for statement in model.observed), words)
    sentences = [
        words.say("model.data", data=_data(model), ranges=observed),
        *unknowns_and_knowns(model, words),
    ]
    for extreme in derivation.extremes:
        key = "model.largest" if extreme.largest else "model.smallest"
        sentences.append(words.say(key, name=inline(extreme.name), of=inline(extreme.of)))
    if derivation.new:
        sentences.append(words.say("model.new", ranges=ranges(model, derivation.new, words)))
    yield words.paragraph(*sentences, words.say("model.statement"))
    yield Display(tuple(Equation(lay_out(a), lay_out(b)) for a, b in derivation.givens))


def _data(model: Model) -> Box:
    def observation(index: Basic) -> Box:
        values = [whole(statement.variable.value) for statement in model.observed]
        boxes = [inline(substitute(value, {model.index: index})) for value in values]
        return boxes[0] if len(boxes) == 1 else Fence(joined(boxes), "(")

    if all(statement.variable.indexed for statement in model.observed):
        listed = joined([observation(model.size**0), DOTS, observation(model.size)])
    else:
        listed = joined(inline(statement.variable.leaf) for statement in model.observed)
    return row(name_box(r"\mathcal{D}"), EQUALS, Fence(listed, "{"))


class _Writer:
    def __init__(self, derivation: Derivation, words: Wording, is_short: bool) -> None:
        self.model, self.obstacle, self.new = derivation.model, derivation.obstacle, derivation.new
        self.words, self.is_short, self.numbering = words, is_short, Numbering()

    def parts(self, sections: list[Section]) -> Iterator[Part]:
        topics: dict[Topic, list[Block]] = {}
        for at, section in enumerate(sections):
            # An update is a lemma, so it stands under the heading of what it leads to.
            leads_to = (s.topic for s in sections[at:] if s.topic is not Topic.UPDATE)
            blocks = topics.setdefault(next(leads_to, section.topic), [])
            is_later_factor = section.topic is Topic.POSTERIOR and bool(blocks)
            lead = "section.factor" if is_later_factor else f"section.{section.topic}"
            if self.obstacle and not blocks:
                term = inline(self.obstacle.term)
                blocks.append(Paragraph(self.words.say("section.obstacle", term=term)))
            blocks += self._section(section, lead, at == 0)
        return (Part(topic, blocks) for topic, blocks in topics.items())

    def _section(self, section: Section, lead: str, is_first: bool) -> Iterator[Block]:
        words, chain, result = self.words, section.chains[0], section.result
        density = result.density if result else chain.start.args[0]
        varying = words.listed(map(inline, chain.varying))
        is_lemma = section.topic is Topic.UPDATE
        yield words.paragraph(
            words.say(lead, density=inline(density), varying=varying),
            *(conventions(chain, words) if is_first else ()),
            recalled(self.model, words, section.chains, self.new),
            *(
                words.say(
                    f"section.{step.reason}",
                    about=words.listed(map(inline, step.about)),
                    varying=varying,
                )
                for step in chain.steps
                if step.reason in (Reason.CANCEL, Reason.ABSORB) and not is_lemma
            ),
        )
        integrates = section.topic in (Topic.MARGINAL, Topic.PREDICTIVE, Topic.EVIDENCE)
        focus = [statement.variable.leaf for statement in self.model.priors] if integrates else []
        rows = tuple(equations(chain, words, focus, short=self.is_short))
        yield self.numbering.ending(rows) if section.topic is Topic.EVIDENCE else Display(rows)
        if section.definitions:
            yield Paragraph(words.say("section.where"))
            yield self.numbering.display(self._definitions(section))
        if bounds := [d.name for d in section.definitions if isinstance(d.value, Max | Min)]:
            names = words.listed(map(inline, bounds))
            yield Paragraph(words.say("section.bound", names=names, varying=varying))
        if result:
            yield from self._result(result, is_first)
        defined = {definition.name for definition in section.definitions}
        for other in section.chains[1:]:
            if other.start not in defined:
                yield Paragraph(words.say("section.further"))
                yield Display(tuple(equations(other, words, short=self.is_short)))

    def _definitions(self, section: Section) -> Iterator[Equation]:
        """Each definition, carried on by the chain that rewrites it."""
        rewritten = {chain.start: chain for chain in section.chains[1:]}
        for definition in section.definitions:
            first = defining(definition)
            yield first
            if definition.name in rewritten:
                for equation in equations(rewritten[definition.name], self.words):
                    if equation.right != first.right:
                        yield replace(equation, left=None)

    def _result(self, result: Result, is_first: bool) -> Iterator[Block]:
        words, variable = self.words, result.variable
        if result.distribution:
            name = words.term("family", result.distribution.family.name)
            yield Paragraph(words.say("section.result" if is_first else "section.hence", name=name))
        else:
            where = stated_range(variable.value, result.support, component_of(self.model, variable))
            yield Paragraph(words.say("section.formula", range=where))
        left, right = result.equation
        yield self.numbering.display([Equation(lay_out(left), lay_out(right, [variable.leaf]))])


def _summary(derivation: Derivation, words: Wording) -> Summary:
    header = words["summary.quantity"], words["summary.symbol"], words["summary.value"]
    givens = zip(("likelihood", "prior"), derivation.givens, strict=False)
    model = [Entry(words[f"summary.{label}"], *map(lay_out, given)) for label, given in givens]
    return Summary(header, (*model, *results(derivation, words)))


def results(derivation: Derivation, words: Wording) -> Iterator[Entry]:
    """What was derived, each with the definitions that it brings."""
    centred = {definition.name: definition.value for definition in derivation.centred}
    for section in derivation.sections:
        if section.topic in (Topic.UPDATE, Topic.CENTRED):
            continue
        chain = section.chains[0]
        left, right = section.result.equation if section.result else (chain.start, chain.end)
        yield Entry(words[f"summary.{section.topic}"], lay_out(left), lay_out(right))
        for definition in section.definitions:
            value = centred.get(definition.name, definition.value)
            yield Entry("", lay_out(definition.name), lay_out(value))
