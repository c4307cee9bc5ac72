"""A scheme as a document: each update, the expectations, the objective, and the algorithm."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import Expr, KroneckerDelta, Product, Symbol, Tuple, log, polygamma

from derivations.families.family import whole
from derivations.kernel.claim import Definition, Relation
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.model import Plate, Variable
from derivations.models.bayes.notebook import p
from derivations.models.chains import Chain
from derivations.models.handouts.chains import assurance, defining, equations, rows_of
from derivations.models.handouts.document import (
    Block,
    Display,
    Document,
    Entry,
    Equation,
    Heading,
    Paragraph,
    Prose,
    Steps,
    Summary,
)
from derivations.models.handouts.outline import Form, Numbering, Part
from derivations.models.handouts.ranges import DOTS, inline
from derivations.models.handouts.statement import (
    densities_part,
    ranges,
    recalled,
    title_of,
    unknowns_and_knowns,
)
from derivations.models.handouts.wording import Wording
from derivations.models.schemes.scheme import Method, Scheme, Term, Update
from derivations.models.schemes.summands import repeated
from derivations.printing.boxes import (
    CONSTANT,
    EQUALS,
    THIN_TIMES,
    Box,
    Fence,
    Glyph,
    joined,
    number,
    row,
)
from derivations.printing.formulas import lay_out_step
from derivations.printing.layout import lay_out, lay_out_groups

_ELBO, _Q = r"\mathcal{L}", r"\mathcal{Q}"
_DIGAMMA = Glyph(r"\psi", "ψ")


def scheme_document(scheme: Scheme, words: Wording, title: str | None, form: Form) -> Document:
    model, method = scheme.model, scheme.method
    rows = [row for chain in scheme.chains for row in rows_of(chain)]
    parts = [densities_part(model, rows, words), *_Writer(scheme, words, form.short).parts()]
    opening = words.paragraph(words.say(f"opening.{method}"), assurance(scheme.steps, words))
    if title is None:
        title = words[f"title.{method}"].format(model=title_of(model, words, "title.name"))
    return Document(title, words.language, (opening, *form.blocks(parts, words)))


class _Writer:
    def __init__(self, scheme: Scheme, words: Wording, is_short: bool) -> None:
        self.scheme, self.model, self.words, self.is_short = scheme, scheme.model, words, is_short
        self.numbering = Numbering()
        # The number of each unknown's result, of its expectations, and of the objective.
        self.results: dict[Variable, str] = {}
        self.expectations: dict[Variable, str] = {}
        self.objective = ""

    def parts(self) -> Iterator[Part]:
        scheme = self.scheme
        yield Part("model", list(self._model()), builds_on=False)
        match scheme.method:
            case Method.EXACT:
                yield Part("posterior", list(self._updates(scheme.updates, "posterior")))
                yield from self._further()
            case Method.GIBBS:
                yield Part("conditional", list(self._updates(scheme.updates, "conditional")))
            case Method.VARIATIONAL:
                factors = self._updates(scheme.updates, "factor")
                yield Part("factors", [*self._mean_field(), *factors])
                yield Part("expectations", list(self._moments(scheme.updates, "expectations")))
                yield Part("elbo", list(self._objective(scheme.terms, _ELBO, "elbo")))
            case Method.EM:
                yield from self._em()
        if scheme.method is not Method.EXACT:
            yield Part("algorithm", list(self._algorithm()))
        header = [self.words[f"summary.{cell}"] for cell in ("quantity", "symbol", "value")]
        entries = tuple(results(scheme, self.words))
        yield Part("summary", [Summary((header[0], header[1], header[2]), entries)], False)

    def _em(self) -> Iterator[Part]:
        scheme, words = self.scheme, self.words
        e_steps = [update for update in scheme.updates if update.variable in scheme.latent]
        m_steps = [update for update in scheme.updates if update not in e_steps]
        estimated = self._names([update.variable for update in m_steps])
        roles = words.say("scheme.roles", latent=self._names(scheme.latent), estimated=estimated)
        if e_steps:
            found = [*self._updates(e_steps, "conditional"), *self._moments(e_steps, "averages")]
            yield Part("e-step", [Paragraph(roles), *found])
        terms = [term for term in scheme.terms if not term.is_factor]
        yield Part("q", list(self._objective(terms, _Q, "q" if e_steps else "joint")))
        yield Part("m-step", list(self._updates(m_steps, "maximise")))

    def _model(self) -> Iterator[Block]:
        model, words = self.model, self.words
        observed = ranges(model, (statement.variable for statement in model.observed), words)
        repeats = dict.fromkeys(plate for variable in model.variables for plate in variable.plates)
        indices = words.listed(map(_runs, repeats))
        yield words.paragraph(
            words.say("model.indices", ranges=indices) if indices else (),
            words.say("model.observed", ranges=observed),
            *unknowns_and_knowns(model, words),
            words.say("model.joint"),
        )
        joint, _ = self.scheme.joint
        factors = [_closed(repeated(statement)) for statement in model.statements[::-1]]
        yield self.numbering.display([Equation(lay_out(joint), joined(factors, THIN_TIMES))])
        picked = Tuple(*(step.right for step in self.scheme.steps)).atoms(KroneckerDelta)
        if picked:
            yield Paragraph(words.say("model.indicator", delta=inline(min(picked, key=str))))

    def _mean_field(self) -> Iterator[Block]:
        unknowns = [update.variable for update in self.scheme.updates]
        factors = joined((lay_out(_q([variable])) for variable in unknowns), THIN_TIMES)
        yield Paragraph(self.words.say("scheme.approximate"))
        yield Display((Equation(lay_out(_q(unknowns)), factors),))
        yield Paragraph(self.words.say("scheme.optimal"))

    def _random(self, variables: Sequence[Variable]) -> Prose:
        """What the expectations that follow are over."""
        key = "scheme.random" if len(variables) == 1 else "scheme.independent"
        return self.words.say(key, names=self._names(variables)) if variables else ()

    @property
    def _averaged(self) -> list[Variable]:
        return [update.variable for update in self.scheme.updates if update.moments]

    def _updates(self, updates: Sequence[Update], lead: str) -> Iterator[Block]:
        words = self.words
        for update in updates:
            variable, name = update.variable, inline(update.variable.leaf)
            if len(updates) > 1:
                yield Heading(words.say(f"subheading.{lead}", name=name), level=2)
            yield words.paragraph(
                words.say(f"scheme.{lead}", density=inline(update.density), varying=name),
                words.say("section.constant", const=CONSTANT, varying=name),
                recalled(self.model, self.words, update.chains),
            )
            first, *second = update.chains
            yield Display(tuple(equations(first, words, short=self.is_short)))
            for chain in second:
                is_factor = lead == "factor"
                others = [other for other in self._averaged if other != variable]
                random = self._random([v for v in others if depends(chain.start, [v.leaf])])
                yield words.paragraph(random, words.say(f"scheme.average-{lead}", varying=name))
                left = log(_q([variable])) if is_factor else Symbol(_Q)
                yield Display(tuple(self._named(left, chain, Relation.UP_TO_CONSTANT)))
            yield from self._result(update, lead)

    def _named(self, left: Expr, chain: Chain, relation: Relation) -> Iterator[Equation]:
        """A chain whose first row is what `left` means."""
        terms = chain.start.args if chain.start.is_Add and not chain.varying else ()
        sign, start = lay_out_step(chain.start, relation, chain.varying, terms)
        yield Equation(lay_out(left), start, sign)
        has_constant = relation is Relation.UP_TO_CONSTANT
        for equation in equations(chain, self.words, short=self.is_short, loose=has_constant):
            yield replace(equation, left=None)

    def _result(self, update: Update, lead: str) -> Iterator[Block]:
        words, variable = self.words, update.variable
        name = inline(variable.leaf)
        if update.distribution is None:
            assert update.obstacle is not None
            key = "scheme.no-mode" if lead == "maximise" else "scheme.no-family"
            yield Paragraph(words.say(key, varying=name))
            return
        if update.definitions:
            yield Paragraph(words.say("section.where"))
            yield self.numbering.display(map(defining, _definitions(self.scheme, update)))
        family = words.term("family", update.distribution.family.name)
        if lead != "maximise":
            key = "scheme.each" if variable.indexed else "section.hence"
            yield Paragraph(words.say(key, name=family, element=inline(whole(variable.value))))
        elif update.estimate is None:
            yield Paragraph(words.say("scheme.no-mode", varying=name))
            return
        else:
            yield Paragraph(words.say("scheme.mode", name=family))
        yield self.numbering.display([Equation(*_stated(self.scheme, update))])
        self.results[variable] = f"({self.numbering.last})"

    def _moments(self, updates: Sequence[Update], lead: str) -> Iterator[Block]:
        moments = [moment for update in updates for moment in update.moments]
        has_digamma = any(moment.value.has(polygamma) for moment in moments)
        yield self.words.paragraph(
            self.words.say("scheme.digamma", name=_DIGAMMA) if has_digamma else (),
            self.words.say(f"scheme.{lead}"),
        )
        shown: list[Equation] = []
        for update in updates:
            first = self.numbering.last + 1
            pairs = (Definition(moment.meaning, moment.value) for moment in update.moments)
            shown += self.numbering.display(map(defining, pairs)).equations
            self.expectations[update.variable] = _span(first, self.numbering.last)
        yield Display(tuple(shown))

    def _objective(self, terms: Sequence[Term], letter: str, lead: str) -> Iterator[Block]:
        words = self.words
        names = [Symbol(f"{letter}_{{{at}}}") for at, _ in enumerate(terms, 1)]
        signed = [
            -name if term.is_factor else name for name, term in zip(names, terms, strict=True)
        ]
        opening = words.say(f"scheme.{lead}", name=inline(Symbol(letter)))
        yield words.paragraph(
            self._random(self._averaged),
            recalled(self.model, self.words, [t.chain for t in terms]),
            opening,
        )
        yield self.numbering.display([Equation(lay_out(Symbol(letter)), lay_out_groups(signed))])
        self.objective = f"({self.numbering.last})"
        for name, term in zip(names, terms, strict=True):
            key = "scheme.factor-term" if term.is_factor else "scheme.term"
            yield Paragraph(words.say(key, name=inline(term.variable.leaf)))
            yield Display(tuple(self._named(name, term.chain, Relation.EQUAL)))

    def _further(self) -> Iterator[Part]:
        for section in self.scheme.further:
            opening = self.words.say(f"scheme.{section.topic}")
            blocks: list[Block] = [
                self.words.paragraph(opening, recalled(self.model, self.words, section.chains))
            ]
            if section.definitions:
                blocks.append(self.numbering.display(map(defining, section.definitions)))
                blocks.append(Paragraph(self.words.say("chain.then")))
            for chain in section.chains:
                rows = list(equations(chain, self.words, short=self.is_short))
                blocks.append(self.numbering.ending(rows))
            yield Part(section.topic, blocks)

    def _algorithm(self) -> Iterator[Block]:
        scheme, words = self.scheme, self.words
        steps = []
        for update in scheme.updates:
            variable = update.variable
            role = "e-step" if variable in scheme.latent else scheme.method
            steps.append(
                words.say(
                    f"algorithm.{role}" + "-open" * (variable not in self.results),
                    name=inline(variable.leaf),
                    result=self.results.get(variable, ""),
                    expectations=self.expectations.get(variable, ""),
                )
            )
        yield Paragraph(words.say(f"algorithm.{scheme.method}-start"))
        yield Steps(tuple(steps))
        yield Paragraph(words.say(f"algorithm.{scheme.method}-end", objective=self.objective))

    def _names(self, variables: Sequence[Variable]) -> Prose:
        return self.words.listed(inline(variable.leaf) for variable in variables)


def results(scheme: Scheme, words: Wording) -> Iterator[Entry]:
    """What was derived, each with the definitions that it brings."""
    for update in scheme.updates:
        role = "e-step" if update.variable in scheme.latent else scheme.method
        if update.distribution and (role != Method.EM or update.estimate is not None):
            yield Entry(words[f"summary.{role}"], *_stated(scheme, update))
            for definition in _definitions(scheme, update):
                yield Entry("", lay_out(definition.name), lay_out(definition.value))
    for section in scheme.further:
        pairs = [(chain.start, chain.end) for chain in section.chains]
        pairs += [(definition.name, definition.value) for definition in section.definitions]
        for at, pair in enumerate(pairs):
            yield Entry("" if at else words[f"summary.{section.topic}"], *map(lay_out, pair))


def _definitions(scheme: Scheme, update: Update) -> list[Definition]:
    return [Definition(known.name, scheme.spelt(known.value)) for known in update.definitions]


def _stated(scheme: Scheme, update: Update) -> tuple[Box, Box]:
    """The two sides of an update's result."""
    left, right = scheme.equation(update)
    return lay_out(left), lay_out(right)


def _q(variables: Sequence[Variable]) -> Expr:
    return p([variable.leaf for variable in variables], law="q")


def _runs(plate: Plate) -> Box:
    return row(inline(plate.index), EQUALS, joined([number(1), DOTS, inline(plate.size)]))


def _closed(factor: Expr) -> Box:
    """A product in brackets, so that nobody doubts where it ends."""
    return Fence(lay_out(factor), "[") if isinstance(factor, Product) else lay_out(factor)


def _span(first: int, last: int) -> str:
    return f"({first})" if first == last else f"({first})–({last})"
