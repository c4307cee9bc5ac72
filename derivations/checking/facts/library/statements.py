"""What the text says of named things: their laws, moments, values, roles and independence.

A sentence adds a statement only if every word between the names and the phrase is understood.
One that is denied or conditional takes back the earlier statements of its kind.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item
from derivations.checking.facts.library import catalogue, draws
from derivations.checking.facts.library.draft import is_moment
from derivations.checking.facts.library.sentences import (
    ANY_INDEX,
    Formula,
    NameReader,
    Sentence,
    listed,
    names_in,
    sentences_of,
)
from derivations.checking.facts.library.statement import Filed, Statement, withdrawn
from derivations.checking.facts.library.tables import Table, tables_of
from derivations.checking.facts.library.variables import (
    as_member,
    base_name,
    case_name,
    variable_name,
)
from derivations.checking.language import cues, prose
from derivations.checking.language.cues import FORMULA, Cue
from derivations.checking.latex.tree import Node
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import components_name, letter
from derivations.checking.terms.trees import NAMES_OF_VALUES, ONE, ZERO, kinds, names, symbol

# Kinds of statement that are one phrase about some names.
_PROPERTIES = (
    *(
        "centred",
        "sum-to-one",
        "one-hot",
        "binary",
        "identical",
        "random-sample",
        "iid",
        "uncorrelated",
    ),
    *(
        "markov",
        "distribution",
        "increasing",
        "decreasing",
        "continuous",
        "partition",
        "disjoint",
        "counting",
    ),
)
_SAMPLES = ("sample", "conditional-sample")
# What is said of F is not said of f.
_OF_FUNCTIONS = ("cumulative", "distribution", "increasing", "decreasing")
_RECENT = 6


class Statements:
    def __init__(self, chains: Sequence[Chain], vocabulary: Vocabulary) -> None:
        self._chains, self._names = chains, NameReader(vocabulary)
        # The names that a noun was last used for, as in "the gains $g_k$".
        self._nouns: dict[str, list[Node]] = {}

    def about(self, kind: str, name: str, item: Item) -> list[Statement]:
        """Those in reach since the name was last introduced, the latest first."""
        found = self._history.until((kind, name), item, _RECENT)
        found = list(takewhile(lambda statement: not statement.is_withdrawn, found))
        keys = [("introduced", name), (kind, "")] if found else []
        starts = [own.chain.order for key in keys for own in self._history.until(key, item)]
        return [own for own in found if own.chain.order >= max(starts, default=0)]

    def tabled(self, name: str, item: Item) -> list[Statement]:
        return [
            Statement(event, table.chain, (number,))
            for table in self._by_variable.until(name, item)
            for event, number in table.probabilities.items()
        ]

    def values_seen(self, name: str) -> frozenset[Node]:
        """The numbers that a variable is set to anywhere in the document."""
        return frozenset(self._numbers.get(name, ()))

    @cached_property
    def _numbers(self) -> dict[str, set[Node]]:
        found: dict[str, set[Node]] = {}
        for chain in self._chains:
            terms = [row.term for row in chain.rows if row.term]
            pairs = [(variable_name(terms[0]), terms[-1])] if chain.relations and terms else []
            for node in (node for term in terms for node in term.walk()):
                if node.kind == "variable":
                    pairs.append((node.text, node[0]))
                elif (member := as_member(node)) and len(member.children) == 1:
                    pairs.append((case_name(member.text), member[0]))
            for name, value in (pair for pair in pairs if not names(pair[1])):
                found.setdefault(name, set()).add(value)
        return found

    @cached_property
    def probabilities(self) -> list[Node]:
        """Those to which the document gives a value that holds no other."""
        ends = ((own.head, own.rows[-1].term) for own in self._chains if own.relations)
        return [
            head
            for head, last in ends
            if head and last and head.kind == "density" and "density" not in kinds(last)
        ]

    @cached_property
    def tables(self) -> list[Table]:
        return list(tables_of(self._chains))

    @cached_property
    def explained(self) -> frozenset[str]:
        """The names in the prose and in the laws, anywhere in the document."""
        chains = (
            own
            for own in self._chains
            if not own.item.is_display or any(token.text == r"\sim" for token in own.relations)
        )
        return frozenset().union(
            *(names(row.term) for own in chains for row in own.rows if row.term)
        )

    def tabled_values(self, name: str, item: Item) -> tuple[Node, ...]:
        return next(
            (table.values.get(name, ()) for table in self._by_variable.until(name, item)), ()
        )

    @cached_property
    def _by_variable(self) -> History[Table]:
        history: History[Table] = History()
        for table in self.tables:
            item = table.chain.item
            for name in {own.text for event in table.probabilities for own in event[0].children}:
                history.add(name, item, item.supposed, table)
        return history

    def sentence_of(self, item: Item) -> Sentence | None:
        return self._sentences.get(item.order)

    @cached_property
    def _sentences(self) -> dict[int, Sentence]:
        return {
            formula[0].item.order: sentence
            for sentence in sentences_of(self._chains)
            for formula in sentence.formulas
        }

    @cached_property
    def _history(self) -> History[Statement]:
        history: History[Statement] = History()
        for sentence in dict.fromkeys(self._sentences.values()):
            for kind, statement in self._read(sentence):
                is_lasting = statement.is_withdrawn or kind == "introduced"
                reach = sentence.item.supposed if is_lasting else sentence.reach
                # The values of a variable are part of what it is.
                if kind == "values" and not statement.chain.item.opens_case:
                    reach = reach or sentence.item.supposed
                if reach is None:
                    continue
                for own in _with_member(statement):
                    for key in _keys(kind, own.subject):
                        history.add((kind, key), sentence.item, reach, own)
        return history

    def _read(self, sentence: Sentence) -> Filed:
        yield from _retractions(sentence)
        for formula in sentence.formulas:
            yield from _length(formula, sentence)
            if not (formula[0].item.is_goal or formula[0].item.is_assertion):
                yield from self._formula(formula, sentence)
        if not re.search(r"[^\W\d]", sentence.text) or sentence.item.is_assertion:
            return
        yield from _introductions(sentence)
        yield from draws.in_words(sentence)
        yield from _moments(sentence)
        yield from _properties(sentence)
        yield from self._values(sentence)
        yield from self._independence(sentence)
        for found in re.finditer(rf"(\w+)\s+{FORMULA}", sentence.text):
            self._nouns[found[1].lower()] = names_in(sentence.within(*found.span())[0])

    def _formula(self, formula: Formula, sentence: Sentence) -> Filed:
        for at, chain in enumerate(formula):
            relations = [token.text for token in chain.relations]
            if relations[:1] == [r"\sim"]:
                yield from draws.by_sign(formula, at, sentence, self._names)
            elif (
                relations[:1] == ["="] and chain.head and chain.head.kind in ("density", "function")
            ):
                yield from draws.by_density(chain, sentence)
            elif cues.find("hedge", sentence.text):
                continue
            elif relations == ["="] and not chain.item.is_display:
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
        left, _ = self._names.around_bar(formula[0].rows[0].side.tree)
        right, given = self._names.around_bar(formula[0].rows[1].side.tree)
        for chain in takewhile(lambda later: not later.relations, formula[1:]):
            more, conditions = self._names.around_bar(chain.rows[0].side.tree)
            if not more:
                return
            right, given = (right, given + more) if given else (right + more, conditions)
        if given or not cues.find("conditioning", sentence.text):
            yield from _independent(left, right, given, sentence)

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
            for found in re.finditer(rf"{FORMULA}|\d+", sentence.text[cue.end :]):
                start, gap = cue.end + found.start(), sentence.text[end : cue.end + found.start()]
                is_new_clause = "," in gap and cues.find("and", gap) and DOTS in members
                if is_new_clause or (re.search(r"\w", gap) and not cues.alone("link", gap)):
                    break
                end = cue.end + found.end()
                if found[0] != FORMULA:
                    members.append(Node("number", found[0]))
                for chain in (chain for own in sentence.within(start, end) for chain in own):
                    tree = None if chain.relations else chain.rows[0].side.tree
                    members += self._members(tree) or [self._member(tree)]
            values = _value_list(members)
            is_read = sentence.is_plain(cue) and sentence.ends_at(end)
            for subject in sentence.before(cue.start):
                yield "values", Statement(subject, sentence.chain, values if is_read else ())

    def _independence(self, sentence: Sentence) -> Filed:
        text = sentence.text
        for kind in ("independent-of", "uncorrelated-with"):
            for cue in cues.find_all(kind, text):
                others = sentence.after(cue.end) or self._called(text[cue.end :])
                given = _conditions(sentence, cue.end)
                if sentence.is_plain(cue) or (given and not _is_denied(text)):
                    subjects = sentence.before(cue.start)
                    yield from _independent(subjects, others, given, sentence, kind)
        for cue in cues.find_all("conditionally-independent", text):
            given, subjects = _conditions(sentence, cue.end), sentence.before(cue.start)
            has_laws = all(
                r"\sim" in own[0].item.passage.text for own in sentence.within(0, cue.start)
            )
            is_said = not _is_denied(text) if given else has_laws and sentence.is_plain(cue)
            for subject in subjects if is_said else ():
                # The members of one sequence are independent of each other.
                others = [own for own in subjects if own != subject or own.kind == "element"]
                yield from _independent([subject], others, given, sentence)

    def _called(self, words: str) -> list[Node]:
        """The names that words such as "the gains" stand for."""
        phrase = prose.without("filler", prose.first_phrase(words)).split()
        return self._nouns.get(phrase[0].lower(), []) if len(phrase) == 1 else []


# In a list of values, all the whole numbers between its neighbours.
DOTS = Node("constant", "dots")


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


def _with_member(statement: Statement) -> list[Statement]:
    """Xᵢ and its μᵢ may each have been read as one name, and yet speak of every member."""
    subject = statement.subject
    member = as_member(subject)
    letters = names(member) & set("ijknt") if member else set()
    if not (member and letters) or (subject.kind == "symbol" and not letters & set("ijt")):
        return [statement]
    used = frozenset().union(
        *map(names, statement.terms), statement.law.names if statement.law else ()
    )
    scripts = {name: re.findall(r"\\?[A-Za-z]+", name.partition("_")[2]) for name in used}
    indexed = {
        name: as_member(symbol(name)) for name in used if letters.intersection(scripts[name])
    }
    found = [statement] * (subject.kind == "symbol")
    if all(indexed.values()):
        values = {name: own for name, own in indexed.items() if own}
        found.append(statement.at(member if values else draws.at_any_time(member), values))
    return found


def _keys(kind: str, subject: Node) -> set[str]:
    """A statement is found under a name, under that of its entries, and under its variable's."""
    if subject.kind in ("function", "density") or kind in _OF_FUNCTIONS:
        return {base_name(subject)}
    keys = {subject.text, components_name(subject.text)}
    return keys | {variable_name(subject)} if subject.kind == "symbol" else keys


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
            for kind in ("independent-of", "uncorrelated-with", "uncorrelated", *_SAMPLES):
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
    if not (head and value and is_moment(head) and len(head.children) == 1):
        return
    is_square = head.text == "E" and head[0].kind == "power" and head[0][1].text == "2"
    member = as_member(head[0][0] if is_square else head[0])
    if member is None or len(member.children) != 1 or not names(value).isdisjoint(names(member)):
        return
    if cues.find("iid", sentence.text) and not cues.find("conditioning", sentence.text):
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
    if digits := re.search(r"\d+(?:\.\d+)?", cue.words):
        return Node("number", digits[0])
    return ZERO if cues.find("zero", cue.words) else ONE


def _moments(sentence: Sentence) -> Filed:
    for kind in ("mean", "variance", "deviation", "covariance"):
        filed = "mean" if kind == "mean" else "variance"
        for cue in cues.find_all(kind, sentence.text):
            value, subjects = _value_in(cue, sentence), sentence.before(cue.start)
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
                    value = Node("power", "", (value, Node("number", "2")))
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


def _properties(sentence: Sentence) -> Filed:
    named = [definition.cue for definition in catalogue.definitions() if definition.cue]
    for kind in (*_PROPERTIES, *named):
        for cue in cues.find_all(kind, sentence.text):
            subjects = sentence.subjects(cue)
            if kind == "distribution":
                subjects = [] if cues.find("unnormalised", sentence.text) else _laws(cue, sentence)
            if not sentence.is_plain(cue):
                yield from withdrawn([kind], subjects, sentence)
                continue
            is_sample = kind in ("random-sample", "iid") and not cues.find(
                "without-replacement", sentence.text
            )
            together = sentence.tuple_before(cue.start) if is_sample else []
            for subject in together or subjects:
                if is_sample:
                    yield "sample", Statement(subject, sentence.chain)
                if kind in ("identical", "random-sample", "iid"):
                    yield "identical", Statement(subject, sentence.chain, tuple(together))
                else:
                    filed = as_member(subject) if kind == "partition" else None
                    yield kind, Statement(filed or subject, sentence.chain, tuple(subjects))
    for cue in filter(sentence.is_plain, cues.find_all("indicator", sentence.text)):
        is_of = cues.opening("indicator-of", sentence.text[cue.end :])
        events = sentence.within(cue.end, len(sentence.text))[:1] if is_of else ()
        terms = tuple(
            own[0].head for own in events if len(own) == 1 and not own[0].relations and own[0].head
        )
        for subject in sentence.subjects(cue)[:1]:
            yield "indicator", Statement(subject, sentence.chain, terms)
            yield "values", Statement(subject, sentence.chain, (ZERO, ONE))
    for cue in cues.find_all("cumulative", sentence.text):
        # "X has distribution function F", and "F is the distribution function of X".
        before = sentence.before(cue.start)
        after = [own[0].head for own in sentence.within(cue.end, len(sentence.text))[:1]]
        for function, owner in ((before, after), (after, before)):
            for name in (own for own in function if own and letter(base_name(own)) in ("F", "G")):
                is_read = sentence.is_plain(cue) and len(owner) == 1
                owners = tuple(filter(None, owner)) if is_read else ()
                yield "cumulative", Statement(name, sentence.chain, owners)


def _length(formula: Formula, sentence: Sentence) -> Filed:
    """Of a list such as X₁, …, Xₙ."""
    for at, chain in enumerate(formula[1:-1], 1):
        ends = (formula[0].rows[0].term, formula[at + 1].rows[0].term)
        first, last = (own and as_member(own) for own in ends)
        if chain.rows[0].side.text == r"\dots" and first and last and first.text == last.text:
            is_whole = first.children == (ONE,) and len(last.children) == 1
            yield "count", Statement(symbol(first.text), sentence.chain, last.children * is_whole)


def _laws(cue: Cue, sentence: Sentence) -> list[Node]:
    """In "X has density f" and in "f is the density of X", the density is f."""
    if not sentence.text[cue.end :].partition(FORMULA)[0].strip():
        following = sentence.within(cue.end, len(sentence.text))[:1]
        heads = [formula[0].head for formula in following if formula[0].head]
        if found := sentence.after(cue.end) or [own for own in heads if own.kind == "function"]:
            return found
    gap = sentence.text[: cue.start].rpartition(FORMULA)[2]
    return sentence.before(cue.start) if cues.opening("copula", gap) else []


def _conditions(sentence: Sentence, end: int) -> list[Node]:
    """The names after "given", at the start of the sentence or after the phrase that ends here."""
    found = cues.find_all("given-first", sentence.text)
    if len(found) != 1:
        return []
    (cue,) = found
    is_first = not sentence.text[: cue.start].strip()
    between = re.sub(FORMULA, "", prose.without("link", sentence.text[end : cue.start]))
    if is_first:
        # "Given Z, X and Y are": the comma ends the conditions.
        formulas = sentence.within(cue.end, sentence.text.find(","))
        return [name for formula in formulas for name in names_in(formula)]
    return sentence.after(cue.end) if cue.start >= end and not re.search(r"\w", between) else []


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
