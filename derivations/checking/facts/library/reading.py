"""The statements that a sentence makes: laws, moments, values, roles and independence.

A sentence adds a statement only if every word between the names and the phrase is understood.
One that is denied or conditional takes back the earlier statements of its kind.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.library import draws
from derivations.checking.facts.library.draft import is_moment
from derivations.checking.facts.library.linear import power
from derivations.checking.facts.library.properties import properties
from derivations.checking.facts.library.sentences import (
    ANY_INDEX,
    Formula,
    NameReader,
    Sentence,
    listed,
    names_in,
    noun_key,
)
from derivations.checking.facts.library.statement import DOTS, Filed, Statement, withdrawn
from derivations.checking.facts.library.variables import (
    as_member,
    is_noise,
    is_outcome,
    variable_name,
)
from derivations.checking.language import cues, prose
from derivations.checking.language.cues import FORMULA, Cue
from derivations.checking.latex.tree import Node
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import is_capital, letter, plain
from derivations.checking.terms.trees import NAMES_OF_VALUES, ONE, ZERO, call, kinds, names, symbol

_SAMPLES = ("sample", "conditional-sample")


class StatementReader:
    """Is given the sentences of a document in order."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._names = NameReader(vocabulary)
        self._nouns: dict[str, list[Node]] = {}

    def read(self, sentence: Sentence) -> Filed:
        for words, formula in zip(sentence.text.split(FORMULA), sentence.formulas, strict=False):
            if noun := prose.last_word(prose.clauses(words)[-1]):
                self._nouns[noun_key(noun.words)] = names_in(formula)
            if noise := _noise_in(formula[0]):
                self._nouns["noise"] = noise
        found = list(self._statements(replace(sentence, nouns=self._nouns)))
        self._nouns["population"] = [own.subject for kind, own in found if kind == "identical"]
        return iter(found)

    def _statements(self, sentence: Sentence) -> Filed:
        yield from _retractions(sentence)
        for formula in sentence.formulas:
            yield from _length(formula, sentence, self._names)
            if not (formula[0].item.is_goal or formula[0].item.is_assertion):
                yield from self._formula(formula, sentence)
        if not prose.has_words(sentence.text) or sentence.item.is_assertion:
            return
        yield from _introductions(sentence)
        yield from draws.in_words(sentence, self._names)
        yield from draws.conditional(sentence, self._laws)
        yield from _moments(sentence)
        yield from _moments_of_two(sentence)
        yield from properties(sentence)
        yield from self._values(sentence)
        yield from _independence(sentence)

    def _laws(self, sentence: Sentence) -> Filed:
        for formula in sentence.formulas:
            if not (formula[0].item.is_goal or formula[0].item.is_assertion):
                yield from self._formula(formula, sentence)
        yield from draws.in_words(sentence, self._names)

    def _formula(self, formula: Formula, sentence: Sentence) -> Filed:
        for at, chain in enumerate(formula):
            relations = [token.text for token in chain.relations]
            if relations[:1] == [r"\sim"]:
                yield from draws.by_sign(formula, at, sentence, self._names)
            elif relations == ["=", r"\sim"]:
                yield from draws.by_sign_at_value(chain, sentence, self._names)
            elif cues.find("hedge", sentence.text):
                continue
            elif relations[:1] == ["="]:
                yield from draws.by_density(chain, sentence)
                if len(relations) == 1 and not chain.item.is_display:
                    yield from _moment_of_member(chain, sentence)
            elif relations in ([r"\subset"], [r"\subseteq"]) and chain.head and chain.rows[1].term:
                yield "within", Statement(chain.head, sentence.chain, (chain.rows[1].term,))
            elif relations == [r"\in"] and (values := self._members(chain.rows[1].side.tree)):
                for subject in listed(formula[: at + 1]):
                    yield "values", Statement(subject, sentence.chain, values)
            elif relations == [r"\perp"]:
                yield from self._perpendicular(formula[at:], sentence)
            elif relations == [r"\to"] * 2 and cues.find("markov", sentence.text):
                first, middle, last = (row.term for row in chain.rows)
                if first and middle and last:
                    yield from _independent([first], [last], [middle], sentence)

    def _perpendicular(self, formula: Formula, sentence: Sentence) -> Filed:
        """`X ⊥ Y | Z, W`."""
        yield from self._ignorable(formula, sentence)
        left, _ = self._names.around_bar(formula[0].rows[0].side.tree)
        right, given = self._names.around_bar(formula[0].rows[1].side.tree)
        for chain in takewhile(lambda later: not later.relations, formula[1:]):
            more, conditions = self._names.around_bar(chain.rows[0].side.tree)
            if not more:
                return
            right, given = (right, given + more) if given else (right + more, conditions)
        if given or not cues.find("conditioning", sentence.text):
            yield from _independent(left, right, given, sentence)

    def _ignorable(self, formula: Formula, sentence: Sentence) -> Filed:
        """`(Y(1), Y(0)) ⊥ D | X`, either way round."""
        (left, _), (right, given) = (
            self._names.around_bar(row.side.tree, has_outcomes=True) for row in formula[0].rows
        )
        is_whole = len(formula) == 1 and (given or not cues.find("conditioning", sentence.text))
        for outcomes, treatments in ((left, right), (right, left)) if is_whole else ():
            if outcomes and all(map(is_outcome, outcomes)) and len(treatments) == 1:
                subject = symbol(variable_name(treatments[0]))
                conditions = frozenset(map(variable_name, given))
                yield "ignorable", Statement(subject, sentence.chain, tuple(outcomes), conditions)

    def _members(self, tree: Node | None) -> tuple[Node, ...]:
        if tree is None or (tree.kind, tree.text) != ("group", r"\{") or tree[0].kind != "list":
            return ()
        if any(separator.text != "," for separator in tree[0].children[1::2]):
            return ()
        return _value_list([self._member(node) for node in tree[0].children[::2]])

    def _member(self, tree: Node | None) -> Node | None:
        return DOTS if tree and tree.text == r"\dots" else tree and self._names.term(tree)

    def _values(self, sentence: Sentence) -> Filed:
        """ "B takes only the values 0 and 1"."""
        for cue in cues.find_all("values", sentence.text):
            members: list[Node | None] = []
            end = cue.end
            for found in prose.values(sentence.text, cue.end):
                start, gap = found.start, sentence.text[end : found.start]
                is_new_clause = prose.clauses(gap)[1:] and cues.find("and", gap) and DOTS in members
                if is_new_clause or (prose.has_words(gap) and not cues.alone("link", gap)):
                    break
                end = found.end
                if found.words != FORMULA:
                    members.append(Node("number", found.words))
                for chain in (chain for own in sentence.within(start, end) for chain in own):
                    tree = None if chain.relations else chain.rows[0].side.tree
                    members += self._members(tree) or [self._member(tree)]
            values = _value_list(members)
            is_read = sentence.is_plain(cue) and sentence.ends_at(end)
            for subject in sentence.before(cue.start):
                yield "values", Statement(subject, sentence.chain, values if is_read else ())


def _noise_in(chain: Chain) -> list[Node]:
    """The ε that ends a model such as y = a + bx + ε."""
    value = chain.rows[-1].term if chain.relations else None
    last = value[-1][0] if value and value.kind == "sum" else ZERO
    return [last] if is_noise(last) else []


def _independence(sentence: Sentence) -> Filed:
    text = sentence.text
    for kind in ("independent-of", "uncorrelated-with"):
        for cue in cues.find_all(kind, text):
            phrase = prose.without("filler", prose.first_phrase(text[cue.end :]))
            others = sentence.after(cue.end) or sentence.called(phrase * (len(phrase.split()) == 1))
            given, subjects = _conditions(sentence, cue.end), sentence.before(cue.start)
            if sentence.is_plain(cue) or (given and not _is_denied(text)):
                yield from _independent(subjects, others, given, sentence, kind)
                if kind == "independent-of" and cues.find("each-other", text[cue.start :]):
                    yield from _of_each_other(subjects, given, sentence)
    for cue in filter(sentence.is_plain, cues.find_all("independence-of", text)):
        yield from _of_each_other(sentence.after(cue.end), (), sentence)
    for cue in cues.find_all("conditionally-independent", text):
        given, subjects = _conditions(sentence, cue.end), sentence.before(cue.start)
        is_said = not _is_denied(text) if given else sentence.is_plain(cue)
        yield from _of_each_other(subjects if is_said else (), given, sentence)


def _value_list(members: Sequence[Node | None]) -> tuple[Node, ...]:
    """Distinct numbers, or whole numbers in a row up to some dots and perhaps a last value."""
    found = tuple(filter(None, members))
    if len(found) != len(members) or len(set(found)) != len(found) or len(found) < 2:
        return ()
    if DOTS not in found:
        return () if any(map(names, found)) else found
    first, last = found[: found.index(DOTS)], found[found.index(DOTS) + 1 :]
    if not first or len(last) > 1 or first[0] not in (ZERO, ONE):
        return ()
    start = int(first[0].text)
    is_counted = [own.text for own in first] == [str(start + at) for at in range(len(first))]
    return (first[0], DOTS, *last) if is_counted else ()


def _length(formula: Formula, sentence: Sentence, reader: NameReader) -> Filed:
    """Of a list such as X₁, …, Xₙ."""
    for at, chain in enumerate(formula[1:-1], 1):
        listed_last, _ = reader.around_bar(formula[at + 1].rows[0].side.tree)
        ends = (formula[0].rows[0].term, next(iter(listed_last), None))
        first, last = (own and as_member(own) for own in ends)
        if chain.rows[0].side.text == r"\dots" and first and last and first.text == last.text:
            is_whole = first.children == (ONE,) and len(last.children) == 1
            yield "count", Statement(symbol(first.text), sentence.chain, last.children * is_whole)


def _mentioned(sentence: Sentence) -> list[Node]:
    return [name for formula in sentence.formulas for name in names_in(formula)]


def _is_denied(text: str) -> bool:
    for kind in ("independent-given", "conditionally-independent", "given-first"):
        text = prose.without(kind, text)
    return bool(cues.find("hedge", text) or cues.find("goal", text))


def _retractions(sentence: Sentence) -> Filed:
    """Words of dependence, with or without a formula, end all that was said of independence."""
    for words in (*prose.sentences(sentence.item.before)[:-1], sentence.text):
        is_denied = cues.find("trait independent", words) or cues.find("independent-of", words)
        if cues.find("trait dependent", words) or (is_denied and _is_denied(words)):
            for kind in (
                "independent-of",
                "uncorrelated-with",
                "uncorrelated",
                "ignorable",
                *_SAMPLES,
            ):
                yield kind, Statement(Node("symbol"), sentence.chain)


def _introductions(sentence: Sentence) -> Filed:
    """ "Let X be" starts afresh, unless it only adds what is understood."""
    if not cues.find("naming", sentence.text):
        return
    for cue in cues.find_all("copula", sentence.text):
        if not cues.alone("trait independent", prose.first_phrase(sentence.text[cue.end :])):
            for subject in sentence.before(cue.start):
                yield "introduced", Statement(subject, sentence.chain)


def _moment_of_member(chain: Chain, sentence: Sentence) -> Filed:
    """E[X₁] = μ, said of a sample, gives the mean of each of its members."""
    head, value = chain.head, chain.rows[1].term
    if head and value and head.kind == "function" and plain(head.text).upper() == "SD":
        head, value = call("Var", *head.children), power(value, 2)
    # What is said of the noise in the sentence of its model is supposed.
    noise = {own.text for formula in sentence.formulas for own in _noise_in(formula[0])}
    if head and value == ZERO and head.text == "Cov" and len(set(head.children)) == 2:
        first, second, *rest = head.children
        is_any = all(own.kind == "element" and own[0].kind == "symbol" for own in (first, second))
        if is_any and not rest and first.text == second.text and first.text in noise:
            yield "uncorrelated", Statement(first, sentence.chain, (first,))
    if not (head and value and is_moment(head) and len(head.children) == 1):
        return
    is_square = head.text == "E" and head[0].kind == "power" and head[0][1].text == "2"
    member = as_member(head[0][0] if is_square else head[0])
    if member is None or len(member.children) != 1 or not names(value).isdisjoint(names(member)):
        return
    is_general = cues.find("iid", sentence.text) or (member.text in noise and names(member[0]))
    if is_general and not cues.find("conditioning", sentence.text):
        kind = "square" if is_square else "mean" if head.text == "E" else "variance"
        yield kind, Statement(Node("element", member.text, (ANY_INDEX,)), sentence.chain, (value,))


def _value_in(cue: Cue, sentence: Sentence) -> Node | None:
    if formulas := sentence.within(cue.start, cue.end):
        chain = formulas[-1][0]
        relations = {token.text for token in chain.relations}
        if len(formulas[-1]) > 1 or not relations <= {"=", "<", ">", r"\in"}:
            return None
        # In "mean $E[X] = μ$" the value comes last, and in "variance $σ² < ∞$" first.
        term = chain.rows[0].term
        is_named = term and "=" in relations and not kinds(term).isdisjoint(["E", "Var"])
        return chain.rows[-1].term if is_named else term
    if digits := prose.values(cue.words):
        return Node("number", digits[0].words)
    return ZERO if cues.find("zero", cue.words) else ONE


def _moments(sentence: Sentence) -> Filed:
    for kind in ("mean", "variance", "deviation", "covariance"):
        filed = "mean" if kind == "mean" else "variance"
        for cue in cues.find_all(kind, sentence.text):
            if cues.closing("of-the-data", sentence.text[: cue.start]):
                continue
            value, subjects = _value_in(cue, sentence), sentence.before(cue.start)
            # X̄ and θ̂ are worked out from the draws, and so are no moments of their law.
            if value and any(name.startswith((r"\bar", r"\hat")) for name in names(value)):
                value = (
                    value
                    if all(letter(own.text) not in map(letter, names(value)) for own in subjects)
                    else None
                )
            is_complete = sentence.ends_at(cue.end) or FORMULA not in cue.words
            if not subjects and (FORMULA not in cue.words or not sentence.text.isascii()):
                subjects = sentence.after(cue.end)
            # Several names, or the members of a sequence, have a covariance with each other.
            is_shared = kind == "covariance" and [own.kind for own in subjects] != ["symbol"]
            is_complete = is_complete and not sentence.is_qualified(cue.end, subjects)
            if not sentence.is_plain(cue):
                yield from withdrawn([filed], _mentioned(sentence), sentence)
            elif value and is_complete and not is_shared:
                if kind == "deviation":
                    value = power(value, 2)
                for subject in subjects:
                    if subject.kind in NAMES_OF_VALUES and subject.text not in names(value):
                        yield filed, Statement(subject, sentence.chain, (value,))
    for kind in ("mean-of", "variance-of", "mean-is", "variance-is"):
        for cue in cues.find_all(kind, sentence.text):
            first, second = sentence.within(cue.start, cue.end)
            named, valued = (second, first) if kind.endswith("of") else (first, second)
            subjects, value = names_in(named), valued[0].rows[0].term
            is_single = len(named) == len(valued) == len(subjects) == 1 and not valued[0].relations
            if value and is_single and sentence.is_plain(cue) and sentence.ends_at(cue.end):
                yield kind.partition("-")[0], Statement(subjects[0], sentence.chain, (value,))


def _moments_of_two(sentence: Sentence) -> Filed:
    for kind in ("means", "variances"):
        for cue in filter(sentence.is_plain, cues.find_all(kind, sentence.text)):
            subjects, valued = sentence.before(cue.start), sentence.within(cue.start, cue.end)
            values = [own[0].head for own in valued if len(own) == 1 and not own[0].relations]
            is_whole = len(subjects) == len(values) == 2 and sentence.ends_at(cue.end)
            for subject, value in zip(subjects, values, strict=True) if is_whole else ():
                if value:
                    yield kind[:-1], Statement(subject, sentence.chain, (value,))
    for cue in filter(sentence.is_plain, cues.find_all("correlated-by", sentence.text)):
        formulas = sentence.within(0, cue.start)
        pair = dict.fromkeys(
            own for found in formulas for own in names_in(found) if is_capital(own.text)
        )
        if len(pair) == 2 and sentence.ends_at(cue.end) and (value := _value_in(cue, sentence)):
            first, second = pair
            yield "correlated-by", Statement(first, sentence.chain, (second, value))


def _conditions(sentence: Sentence, end: int) -> list[Node]:
    """The names after "given", at the start of the sentence or after the phrase that ends here."""
    found = cues.find_all("given-first", sentence.text)
    if len(found) != 1:
        return []
    (cue,) = found
    is_first = not sentence.text[: cue.start].strip()
    between = prose.without("link", sentence.text[end : cue.start])
    if is_first:
        # "Given Z, X and Y are": the comma ends the conditions.
        formulas = sentence.within(cue.end, len(prose.clauses(sentence.text)[0]))
        return [name for formula in formulas for name in names_in(formula)]
    return sentence.after(cue.end) if cue.start >= end and not prose.has_words(between) else []


def _independent(
    left: Sequence[Node],
    right: Sequence[Node],
    given: Sequence[Node],
    sentence: Sentence,
    kind: str = "independent-of",
) -> Filed:
    conditions = frozenset(map(variable_name, given))
    left, right = ([own for own in side if own not in given] for side in (left, right))
    for subjects, others in ((left, right), (right, left)):
        for subject in subjects if others else ():
            yield kind, Statement(subject, sentence.chain, tuple(others), conditions)


def _of_each_other(subjects: Sequence[Node], given: Sequence[Node], sentence: Sentence) -> Filed:
    for subject in subjects:
        # So are the members of one sequence.
        others = [own for own in subjects if own != subject or as_member(own)]
        yield from _independent([subject], others, given, sentence)
        if others == [subject] and not given:
            yield "sample", Statement(subject, sentence.chain)
