"""Statements that are one phrase about some names, such as "are disjoint"."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from derivations.checking.facts.chains import ORDER_SIGNS, Chain
from derivations.checking.facts.domains import Domain, relation
from derivations.checking.facts.library import catalogue
from derivations.checking.facts.library.sentences import Sentence, names_in
from derivations.checking.facts.library.statement import Filed, Statement, withdrawn
from derivations.checking.facts.library.variables import as_member, base_name, estimated
from derivations.checking.language import cues, prose
from derivations.checking.language.cues import FORMULA, Cue
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import ONE, ZERO

_OF_SAMPLES = ("random-sample", "iid")
_OF_SEQUENCES = ("centred", "sum-to-one", "one-hot", "identical", "markov")
_OF_NOISE = ("uncorrelated", "white-noise")
_OF_VARIABLES = ("binary", "continuous", "counting", "partition", "disjoint")
_OF_FUNCTIONS = ("distribution", "increasing", "decreasing", "convex", "concave")
_PROPERTIES = (*_OF_SAMPLES, *_OF_SEQUENCES, *_OF_NOISE, *_OF_VARIABLES, *_OF_FUNCTIONS)


def properties(sentence: Sentence) -> Filed:
    yield from _indicators(sentence)
    for cue in filter(sentence.is_plain, cues.find_all("copies", sentence.text)):
        original = sentence.within(cue.end, len(sentence.text))[0][0].head
        for subject in sentence.before(cue.start):
            if subject.kind == "element" and original == Node("symbol", subject.text):
                yield "copy", Statement(subject, sentence.chain)
                yield "identical", Statement(subject, sentence.chain)
    for cue in filter(sentence.is_plain, cues.find_all("unbiased", sentence.text)):
        targets = sentence.within(cue.end, len(sentence.text))[:1]
        for subject in sentence.before(cue.start):
            if (target := estimated(subject)) and all(own[0].head == target for own in targets):
                yield "mean", Statement(subject, sentence.chain, (target,))
    yield from _distribution_functions(sentence)
    yield from _densities(sentence)
    named = [definition.cue for definition in catalogue.definitions() if definition.cue]
    for kind in (*_PROPERTIES, *named):
        for cue in cues.find_all(kind, sentence.text):
            subjects = sentence.subjects(cue)
            if kind == "distribution":
                subjects = [] if cues.find("unnormalised", sentence.text) else _laws(cue, sentence)
            if not sentence.is_plain(cue):
                yield from withdrawn([kind], subjects, sentence)
                continue
            is_sample = kind in _OF_SAMPLES and not cues.find("without-replacement", sentence.text)
            together = sentence.tuple_before(cue.start) if is_sample else []
            for subject in together or subjects:
                if is_sample:
                    yield "sample", Statement(subject, sentence.chain)
                if kind in ("identical", *_OF_SAMPLES):
                    yield "identical", Statement(subject, sentence.chain, tuple(together))
                elif kind == "white-noise":
                    yield "mean", Statement(subject, sentence.chain, (ZERO,))
                    yield "uncorrelated", Statement(subject, sentence.chain, (subject,))
                else:
                    filed = as_member(subject) if kind == "partition" else None
                    yield kind, Statement(filed or subject, sentence.chain, tuple(subjects))


def _indicators(sentence: Sentence) -> Filed:
    for cue in filter(sentence.is_plain, cues.find_all("indicator", sentence.text)):
        is_of = cues.opening("indicator-of", sentence.text[cue.end :])
        events = sentence.within(cue.end, len(sentence.text))[:1] if is_of else ()
        terms = tuple(
            own[0].head for own in events if len(own) == 1 and not own[0].relations and own[0].head
        )
        for subject in sentence.subjects(cue)[:1]:
            yield "indicator", Statement(subject, sentence.chain, terms)
            yield "values", Statement(subject, sentence.chain, (ZERO, ONE))


def _densities(sentence: Sentence) -> Filed:
    """ "X has density f", and "the density of X is f(x) = …"."""
    for cue in filter(sentence.is_plain, cues.find_all("has-density", sentence.text)):
        inside = sentence.within(cue.start, cue.end)
        subjects = names_in(inside[0]) if inside else sentence.before(cue.start)
        is_continuous = not cues.find("atom", sentence.text)
        for subject in subjects if is_continuous else ():
            yield "continuous", Statement(subject, sentence.chain)
        gap, found, _ = sentence.text[cue.end :].partition(FORMULA)
        if not found or prose.has_words(gap) or [own.kind for own in subjects] != ["symbol"]:
            continue
        chain, *later = (
            own for found in sentence.within(cue.end, len(sentence.text)) for own in found
        )
        if (function := chain.head) and function.kind in ("symbol", "function"):
            yield "density-of", Statement(function, sentence.chain, tuple(subjects))
            if is_continuous and (terms := _formula(chain, later)):
                yield "formula", Statement(subjects[0], chain, terms)


def _formula(chain: Chain, later: Sequence[Chain]) -> tuple[Node, ...]:
    """The point, the value and the ends of `f(x) = …, a < x < b`, if that is its only piece."""
    head, value = chain.head, chain.rows[-1].term
    if not (head and head.children and value and [own.text for own in chain.relations] == ["="]):
        return ()
    point, pieces = head[0], (own.rows[-1].term for own in later if own.head == head)
    if point.kind != "symbol" or any(own != ZERO for own in pieces):
        return ()
    ranges = [own for own in later if any(row.term == point for row in own.rows)]
    tests: Sequence[Node] = ()
    if value.kind == "cases":
        rows = [row.children for row in value.children if row[0] != ZERO]
        value, *tests = rows[0] if len(rows) == 1 else (value,)
    elif ranges and ranges == later[:1] and all(row.term for row in ranges[0].rows):
        sides = pairwise(row.term or ZERO for row in ranges[0].rows)
        tests = [
            relation(own.text, *pair) for own, pair in zip(ranges[0].relations, sides, strict=True)
        ]
    if not tests or any(own.text not in ORDER_SIGNS or point not in own.children for own in tests):
        return ()
    return point, value, *Domain(tuple(tests)).ends(point.text)


def _distribution_functions(sentence: Sentence) -> Filed:
    """ "X has distribution function F", and "F is the distribution function of X"."""
    for cue in cues.find_all("cumulative", sentence.text):
        before = sentence.before(cue.start)
        after = [own[0].head for own in sentence.within(cue.end, len(sentence.text))[:1]]
        for function, owner in ((before, after), (after, before)):
            for name in (own for own in function if own and letter(base_name(own)) in ("F", "G")):
                is_read = sentence.is_plain(cue) and len(owner) == 1
                owners = tuple(filter(None, owner)) if is_read else ()
                yield "cumulative", Statement(name, sentence.chain, owners)


def _laws(cue: Cue, sentence: Sentence) -> list[Node]:
    """In "X has density f" and in "f is the density of X", the density is f."""
    if not sentence.text[cue.end :].partition(FORMULA)[0].strip():
        following = sentence.within(cue.end, len(sentence.text))[:1]
        heads = [formula[0].head for formula in following if formula[0].head]
        if found := sentence.after(cue.end) or [own for own in heads if own.kind == "function"]:
            return found
    gap = sentence.text[: cue.start].rpartition(FORMULA)[2]
    return sentence.before(cue.start) if cues.opening("copula", gap) else []
