"""A model's derivation as a document: densities, model, one section a topic, and a summary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sympy import Basic, Max, Min, Tuple, pi

from derivations.errors import InputError
from derivations.families.domains import Domain, support
from derivations.families.family import whole
from derivations.kernel.matrices import Identity
from derivations.kernel.trees import substitute
from derivations.models.bayes.derivation import Derivation, Result, Section, Topic
from derivations.models.bayes.model import Model, Variable
from derivations.models.catalogue import CATALOGUE
from derivations.models.chains import Reason
from derivations.models.handouts.chains import assurance, conventions, defining, equations, rows_of
from derivations.models.handouts.densities import density_blocks, distributions_in
from derivations.models.handouts.document import (
    Block,
    Display,
    Document,
    Entry,
    Equation,
    Heading,
    Paragraph,
    Prose,
    Summary,
)
from derivations.models.handouts.ranges import DOTS, inline, stated_range
from derivations.models.handouts.wording import Wording
from derivations.printing.boxes import EQUALS, Box, Fence, joined, row
from derivations.printing.layout import lay_out
from derivations.printing.names import name_box


def model_document(derivation: Derivation, words: Wording, title: str | None) -> Document:
    model = derivation.model
    # The centred forms are for computing with; they add nothing for a reader.
    sections = [section for section in derivation.sections if section.topic is not Topic.CENTRED]
    chains = [chain for section in sections for chain in section.chains]
    rows = [
        *(statement.pdf for statement in model.observed + model.priors),
        *(row for chain in chains for row in rows_of(chain)),
        *(section.result.equation[1] for section in sections if section.result),
    ]
    if model.names_pi and Tuple(*rows).has(pi):
        raise InputError(
            f"{model.name}: the page needs π for the number, so rename the model's `pi`"
        )
    opening = words.say("opening.conjugate" if derivation.conjugate else "opening.conditional")
    blocks = (
        words.paragraph(opening, assurance((s for chain in chains for s in chain.steps), words)),
        Heading(words.say("heading.densities")),
        *density_blocks(distributions_in(rows), _letters(model), words),
        Heading(words.say("heading.model")),
        *_model_blocks(derivation, words),
        *_topic_blocks(derivation, sections, words),
        Heading(words.say("heading.summary")),
        _summary(derivation, words),
    )
    title = _title(model, words) if title is None else title
    return Document(title, words.language, blocks)


def _title(model: Model, words: Wording) -> str:
    entry = CATALOGUE.get(model.name)
    if entry and entry.model == model:
        return words.templates.get(f"catalogue.{entry.name}", entry.title)
    return words["title.model"].format(name=model.name)


def _letters(model: Model) -> dict[Basic, Domain | None]:
    narrowed = {
        s.variable for s in model.statements if s.distribution.support != support(s.variable.domain)
    }
    counters = [model.index, model.size, *filter(None, [model.dimension])]
    return dict.fromkeys(counters) | {
        v.leaf: None if v.indexed or v in narrowed else v.domain for v in model.variables
    }


def _model_blocks(derivation: Derivation, words: Wording) -> Iterator[Block]:
    model = derivation.model
    supports = {s.variable.name: s.distribution.support for s in model.statements}

    def ranges(variables: Iterable[Variable]) -> Prose:
        return words.listed(
            stated_range(v.value, supports.get(v.name, v.domain), model.dimension)
            for v in variables
        )

    observed = [statement.variable for statement in model.observed]
    unknowns = [statement.variable for statement in model.priors]
    names = words.listed(inline(variable.leaf) for variable in unknowns)
    sentences = [
        words.say("model.data", data=_data(model), ranges=ranges(observed)),
        words.say(_counted("model.unknown", unknowns), names=names, ranges=ranges(unknowns)),
    ]
    if model.constants:
        key = _counted("model.constant", model.constants)
        sentences.append(words.say(key, ranges=ranges(model.constants)))
    if model.covariates:
        sentences.append(words.say("model.covariates", ranges=ranges(model.covariates)))
    in_ranges = {inline(v.value < 1) for v in model.variables if v.domain is Domain.UNIT}
    if conditions := words.listed(c for c in map(inline, model.conditions) if c not in in_ranges):
        sentences.append(words.say("model.conditions", conditions=conditions))
    if identities := Tuple(*(statement.pdf for statement in model.statements)).atoms(Identity):
        sentences.append(words.say("model.identity", name=inline(identities.pop())))
    for extreme in derivation.extremes:
        key = "model.largest" if extreme.largest else "model.smallest"
        sentences.append(words.say(key, name=inline(extreme.name), of=inline(extreme.of)))
    if derivation.new:
        sentences.append(words.say("model.new", ranges=ranges(derivation.new)))
    yield words.paragraph(*sentences, words.say("model.statement"))
    yield Display(tuple(Equation(lay_out(a), lay_out(b)) for a, b in derivation.givens))


def _counted(key: str, items: Iterable[Variable]) -> str:
    return key if len(list(items)) == 1 else f"{key}s"


def _data(model: Model) -> Box:
    def observation(index: Basic) -> Box:
        values = [whole(statement.variable.value) for statement in model.observed]
        boxes = [inline(substitute(value, {model.index: index})) for value in values]
        return boxes[0] if len(boxes) == 1 else Fence(joined(boxes), "(")

    listed = joined([observation(model.size**0), DOTS, observation(model.size)])
    return row(name_box(r"\mathcal{D}"), EQUALS, Fence(listed, "{"))


def _topic_blocks(
    derivation: Derivation, sections: list[Section], words: Wording
) -> Iterator[Block]:
    current = None
    for at, section in enumerate(sections):
        # An update is a lemma, so it stands under the heading of what it leads to.
        topic = next((s.topic for s in sections[at:] if s.topic is not Topic.UPDATE), current)
        is_first, current = topic is not current, topic
        if is_first:
            yield Heading(words.say(f"heading.{topic}"))
        if is_first and derivation.obstacle:
            yield Paragraph(words.say("section.obstacle", term=inline(derivation.obstacle.term)))
        is_later_factor = section.topic is Topic.POSTERIOR and not is_first
        lead = "section.factor" if is_later_factor else f"section.{section.topic}"
        yield from _section_blocks(derivation.model, section, lead, at == 0, words)


def _section_blocks(
    model: Model, section: Section, lead: str, is_first: bool, words: Wording
) -> Iterator[Block]:
    chain, result = section.chains[0], section.result
    density = result.density if result else chain.start.args[0]
    varying = words.listed(map(inline, chain.varying))
    yield words.paragraph(
        words.say(lead, density=inline(density), varying=varying),
        *(conventions(chain, words) if is_first else ()),
        *(
            words.say(
                f"section.{step.reason}",
                about=words.listed(map(inline, step.about)),
                varying=varying,
            )
            for step in chain.steps
            if step.reason in (Reason.CANCEL, Reason.ABSORB) and section.topic is not Topic.UPDATE
        ),
    )
    integrates = section.topic in (Topic.MARGINAL, Topic.PREDICTIVE, Topic.EVIDENCE)
    focus = [statement.variable.leaf for statement in model.priors] if integrates else []
    yield Display(tuple(equations(chain, words, focus)))
    if section.definitions:
        yield Paragraph(words.say("section.where"))
        yield Display(tuple(_definitions(section, words)))
    if bounds := [d.name for d in section.definitions if isinstance(d.value, Max | Min)]:
        names = words.listed(map(inline, bounds))
        yield Paragraph(words.say("section.bound", names=names, varying=varying))
    if result:
        yield from _result_blocks(model, result, is_first, words)
    defined = {definition.name for definition in section.definitions}
    for other in section.chains[1:]:
        if other.start not in defined:
            yield Paragraph(words.say("section.further"))
            yield Display(tuple(equations(other, words)))


def _definitions(section: Section, words: Wording) -> Iterator[Equation]:
    """Each definition, carried on by the chain that rewrites it."""
    rewritten = {chain.start: chain for chain in section.chains[1:]}
    for definition in section.definitions:
        first = defining(definition)
        yield first
        if definition.name in rewritten:
            for equation in equations(rewritten[definition.name], words):
                if equation.right != first.right:
                    yield replace(equation, left=None)


def _result_blocks(model: Model, result: Result, is_first: bool, words: Wording) -> Iterator[Block]:
    if result.distribution:
        name = words.term("family", result.distribution.family.name)
        yield Paragraph(words.say("section.result" if is_first else "section.hence", name=name))
    else:
        where = stated_range(result.variable.value, result.support, model.dimension)
        yield Paragraph(words.say("section.formula", range=where))
    left, right = result.equation
    yield Display((Equation(lay_out(left), lay_out(right, [result.variable.leaf])),))


def _summary(derivation: Derivation, words: Wording) -> Summary:
    header = words["summary.quantity"], words["summary.symbol"], words["summary.value"]
    givens = zip(("likelihood", "prior"), derivation.givens, strict=False)
    model = [Entry(words[f"summary.{label}"], *map(lay_out, given)) for label, given in givens]
    return Summary(header, (*model, *results(derivation, words)))


def results(derivation: Derivation, words: Wording) -> Iterator[Entry]:
    """What was derived, each with the definitions that it brings."""
    for section in derivation.sections:
        if section.topic in (Topic.UPDATE, Topic.CENTRED):
            continue
        chain = section.chains[0]
        left, right = section.result.equation if section.result else (chain.start, chain.end)
        yield Entry(words[f"summary.{section.topic}"], lay_out(left), lay_out(right))
        for definition in section.definitions:
            yield Entry("", lay_out(definition.name), lay_out(definition.value))
