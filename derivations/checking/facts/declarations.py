"""What the document says that its letters are: numbers, vectors, matrices, random or not."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby, pairwise, takewhile

from derivations.checking.facts import phrases
from derivations.checking.facts.arrays import Arrays
from derivations.checking.facts.chains import Chain, Row, applied_to
from derivations.checking.facts.conditions import bounds_of, counts_up
from derivations.checking.facts.domains import MINUS_INFINITY, Domain, Domains, relation, support_of
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item
from derivations.checking.facts.phrases import Group
from derivations.checking.language import cues, prose
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spell
from derivations.checking.notation import densities
from derivations.checking.notation.resolver import Resolver
from derivations.checking.notation.shapes import is_capital, is_identity
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import NAMES_OF_VALUES, ONE, ZERO, kinds, names, symbol

_NUMBER_SET = re.compile(r"\\math(?:bb|bf|rm)\{([RNZSC])")
_MATRIX_SET = re.compile(r"(?:\\math\w+\{)?(?:M|Mat|GL|SL|SO)\b")
_SIGN_SET = re.compile(r"\\\{(?:-1,\+?1|\+?1,-1|\\pm ?1)\\\}")
_FREE_INDEX = re.compile(r"_\{[i-n]\}$")
_SIGNS = {"positive": ">", "non-negative": r"\ge", "negative": "<"}
_OF_ARRAYS = frozenset(["array", "matrix", "vector", "positive-definite"])
# These make fewer steps provable, so they last as long as the name does.
_LASTING = frozenset(["random", "complex", "function", "oblong", "singular", "plus-or-minus-one"])
_MAX_SENTENCE = 12


class Declarations:
    def __init__(self, chains: Sequence[Chain], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.domains, self.arrays = Domains(), Arrays()
        self._traits: History[Set[str]] = History()
        # Sets of independent names. An empty one withdraws what was said before.
        self._independent: History[frozenset[str]] = History()
        self._moves_with: History[str] = History()
        # The inline formulas that are just this name.
        self.mentions: History[Item] = History()
        self.varying: History[tuple[Item, frozenset[str]]] = History()
        self._items = {chain.item.order: chain.item for chain in chains}
        formulas = (list(found) for _, found in groupby(chains, key=lambda chain: chain.item.order))
        groups = [[], *phrases.listed_together(formulas), []]
        for previous, group, following in zip(groups, groups[1:], groups[2:], strict=False):
            self._read(group, previous, following)

    def has(self, name: str, trait: str, item: Item) -> bool:
        return any(trait in traits for traits in self._traits.until(name, item, 6))

    def is_sign(self, name: str, item: Item) -> bool:
        """Whether a name is ±1. What is said of sᵢ is said of sⱼ."""
        indices = "ijn" if _FREE_INDEX.search(name) else ""
        spellings = {name, *(_FREE_INDEX.sub(f"_{{{index}}}", name) for index in indices)}
        return any(self.has(spelling, "plus-or-minus-one", item) for spelling in spellings)

    def domain(self, name: str, item: Item) -> Domain | None:
        return self.domains.stated(name, item)

    def independent(self, name: str, item: Item) -> list[frozenset[str]]:
        """The sets of names, this one among them, that are said to be mutually independent."""
        latest = self._independent.until(name, item, 3)
        found = latest[: latest.index(frozenset())] if frozenset() in latest else latest
        return [
            group
            for group in found
            if all(self._independent.until(other, item) != [frozenset()] for other in group)
        ]

    def moves_with(self, name: str, item: Item) -> list[str]:
        """The variables that the prose says a name depends on."""
        return self._moves_with.until(name, item, 4)

    def is_universal(self, name: str, item: Item) -> bool:
        """Whether the sentence of a formula says "for every" of a name."""
        start = item.sentence_start
        mentions = self.mentions.until(name, item)
        return any(own.order >= start and own.cue("universal", "clause") for own in mentions)

    def is_generic(self, name: str, item: Item) -> bool:
        """Whether a name was introduced, and every word said of it was understood."""
        is_introduced = self._traits.until(name, item) or self.domain(name, item)
        is_mentioned = self.mentions.until(name, item)
        return bool(is_introduced and is_mentioned) and not self.is_qualified(name, item)

    def is_qualified(self, name: str, item: Item) -> bool:
        """Whether the prose says something of a name that was not understood."""
        sentences = map(self.sentence, self.mentions.until(name, item, 6))
        return not all(map(prose.is_understood, sentences))

    def sentence(self, item: Item) -> str:
        """All of the sentence that a formula stands in, up to any later display."""
        words = item.sentence
        for order in range(item.order, item.order + _MAX_SENTENCE):
            if (later := self._items.get(order)) is None or later.is_display:
                break
            words += cues.FORMULA + later.words("rest")
            if prose.ends_sentence(later.after):
                break
        return words

    def _read(self, group: Group, previous: Group, following: Group) -> None:
        """Formulas that one phrase speaks of, as in "let $a$ and $b$ be positive"."""
        first, last = group[0][0].item, group[-1][0].item
        self._item = last
        self.domains.open(first)
        subjects = [subject for chains in group for subject in self._formula(chains)]
        remarks = (chain.rows[-1].side.remark for chain in group[-1] if not chain.relations)
        phrase = phrases.describing(first, last) + " ".join(remarks)
        is_close = len(first.before.split()) <= 4 and not (
            re.search("[.,;、。]", first.before) or cues.find("and", first.before)
        )
        sizes = self._sizes(previous[-1]) if previous and is_close else ()
        if following and cues.alone("size-link", last.after):
            words = following[0][0].item.after
            if stated := self._sizes(following[0]):
                sizes, phrase = stated, phrase + last.after + prose.first_phrase(words)
                if not prose.traits(phrase):
                    self._describe(subjects, {"array"}, sizes)
            elif words.startswith("-") and cues.opening("by", words):
                self._describe(subjects, {"matrix"})
        if (traits := prose.traits(phrase)) and not self._sizes(group[0]):
            self._describe(subjects, self._unless_conditional(traits, last), sizes)
        if "matrix" in traits:
            heads = (chains[0].rows[0].term for chains in group if not chains[0].relations)
            applied = [own for own in heads if own and own.kind == "function"]
            self._describe([symbol(own.text.strip("{}")) for own in applied], traits, sizes)
        if not last.is_display and cues.find("by-chance", last.words("rest")):
            self._describe(subjects, {"random"})
        if not last.is_display and cues.find("any-sign", last.words("rest")):
            self._describe(subjects, {"real"})
        if not last.is_display and cues.opening("is-drawn-count", last.after):
            self._describe(subjects, {"random"})
        if cues.closing("varying", first.before) or cues.opening("varying-after", last.after):
            terms = (chains[0].rows[0].term for chains in group)
            squared = (_name(term[0]) for term in terms if term and term.kind == "power")
            named = frozenset(name.text for name in (*subjects, *squared) if name)
            self.varying.add("", last, last.derived, (last, named))
        if following and not last.is_display:
            self._relate(subjects, following)
        is_inner = any(cues.closing(kind, first.before) for kind in ("event", "derived-from"))
        if not (last.is_display or is_inner or last.cue("hedge")):
            self._bound_in_words(subjects)
        for subject in subjects if not last.is_display else ():
            self.mentions.add(subject.text, last, last.derived, last)
        self.domains.close(last)

    def _unless_conditional(self, traits: Set[str], item: Item) -> Set[str]:
        """Independence is easily qualified, so its whole sentence must be plain."""
        if "independent" not in traits:
            return traits
        sentence = self.sentence(item)
        if cues.find("conditioning", sentence) or cues.find("hedge", sentence):
            return {*traits, "dependent"} - {"independent"}
        return traits

    def _relate(self, subjects: Sequence[Node], following: Group) -> None:
        """What the words between two names say: "$v$ varies with $t$", "$g$ exceeds $r$"."""
        item = self._item
        others = [name for chains in following for name in self._listed(chains)]
        if not (subjects and others) or prose.ends_sentence(item.after):
            return
        if _ties(item, others):
            for subject in subjects:
                for other in others:
                    self._moves_with.add(subject.text, item, item.defined, other.text)
        for kind, sign in (("greater", ">"), ("less", "<")):
            if cues.alone(kind, item.after) and not cues.closing("event", item.before):
                self.domains.order(item, relation(sign, subjects[-1], others[0]))

    def _listed(self, chains: list[Chain]) -> list[Node]:
        """The name that a formula starts with, or the members of a point such as (x, y)."""
        tree = chains[0].rows[0].side.tree
        is_point = tree and tree.kind == "group" and tree[0].kind == "list"
        terms = (
            map(self._term, tree[0].children[::2])
            if tree and is_point
            else [chains[0].rows[0].term]
        )
        return list(filter(None, map(_name, terms)))

    def _bound_in_words(self, subjects: Sequence[Node]) -> None:
        """As in "$r$ exceeds one"."""
        words = self._item.after
        for kind, sign in (("above", ">"), ("below", "<")):
            if (cue := cues.opening(kind, words)) and (end := prose.sole_number(words[cue.end :])):
                for subject in subjects:
                    self.domains.order(self._item, relation(sign, subject, Node("number", end)))

    def _sizes(self, chains: list[Chain]) -> Sequence[Node]:
        """The sizes in "an $n \\times p$ matrix" and "an $n$-dimensional vector"."""
        row, words = chains[0].rows[0], chains[0].item.after
        if len(chains) > 1 or chains[0].relations or row.side.tree is None or row.term is None:
            return ()
        if cues.opening("dimensional", words):
            return () if "matrix" in prose.traits(words[:40]) else (row.term, ONE)
        return self._dimensions(row.side.tree) if r"\times" in row.side.text else ()

    def _dimensions(self, tree: Node) -> list[Node]:
        items = tree.children if tree.kind == "run" else (tree,)
        cuts = [-1, *(at for at, item in enumerate(items) if item.text == r"\times"), len(items)]
        try:
            sizes = [
                Resolver(self._vocabulary).product(items[a + 1 : b]) for a, b in pairwise(cuts)
            ]
        except LatexError:
            return []
        return [*sizes, ONE][:2] if len(sizes) <= 2 else []

    def _formula(self, chains: list[Chain]) -> Iterator[Node]:
        """Take in a formula's relations, and yield the names that it is about."""
        waiting: list[Node] = []
        for at, chain in enumerate(chains):
            waiting = waiting if chain.statement.lead == "," else []
            subject = self._subject(chain.rows[0])
            yield from filter(None, [subject])
            if chain.relations:
                has_tail = at + 1 < len(chains) and not chains[at + 1].relations
                self._statement(chain, waiting, chains[at + 1 :] if has_tail else ())
                waiting = []
            elif subject:
                waiting.append(subject)
            for row in chain.rows:
                for node in row.term.walk() if row.term and "function" in kinds(row.term) else ():
                    self.domains.note_density(self._item, node)
        members = chains[0].rows[-1].side.tree
        is_data = len(chains) == 1 and [token.text for token in chains[0].relations] == ["="]
        if is_data and members and members.kind == "group" and members[0].kind == "list":
            yield from filter(None, [_name(self._term(members[0][0]))])

    def _subject(self, row: Row) -> Node | None:
        tree = row.side.tree
        return _name(self._term(tree[0]) if tree and tree.kind == "list" else row.term)

    def _term(self, tree: Node) -> Node | None:
        try:
            return Resolver(self._vocabulary).term(tree)
        except LatexError:
            return None

    def _statement(self, chain: Chain, others: list[Node], tail: Sequence[Chain]) -> None:
        item, first = chain.item, chain.rows[0].term
        subjects = [subject for subject in (_name(first), *others) if subject]
        if chain.is_proviso and item.is_display:
            self.domains.provisional.update(*(names(row.term) for row in chain.rows if row.term))
        for token, (left, right) in zip(chain.relations, pairwise(chain.rows), strict=True):
            if token.text == r"\in" and right.side.tree and not (first and first.kind == "power"):
                for subject in subjects:
                    self._member(subject, right.side.tree)
            elif token.text == r"\sim" and (drawn := _name(first) or self._subject(left)):
                self._drawn(drawn, right.term, token.note)
            elif token.text == "=" and right.side.text.replace(" ", "") == r"\pm1":
                self._describe(subjects, {"plus-or-minus-one"})
            elif token.text == r"\succ" and right.term == ZERO:
                self._describe(subjects, {"matrix", "positive-definite"})
            elif token.text == r"\perp" and left.term and right.term:
                self._describe([left.term, right.term], {"random", "independent"})
            elif token.text == r"\to" and right.term == MINUS_INFINITY:
                for subject in subjects:
                    self.domains.order(item, relation("<", subject, ZERO))
            elif token.text == "=" and _is_negative_number(right) and not item.is_display:
                for subject in subjects:
                    self.domains.narrow(item, subject)
        if (start := chain.rows[-1].term) and first and counts_up(chain, tail):
            self.domains.note_bound(self._item, relation(r"\ge", first, start))
        elif chain.is_proviso and subjects and tail and chain.relations[0].text == "=":
            listed = takewhile(lambda own: own.statement.lead == "," and not own.relations, tail)
            if values := [own.rows[0].term for own in listed]:
                self.domains.between(self._item, subjects[0], r"\{", [start, *values])
        is_event = cues.closing("event", item.before)
        for bound in () if is_event else bounds_of(chain, others, tail):
            self.domains.order(self._item, bound)

    def _drawn(self, subject: Node, law: Node | None, note: str) -> None:
        self._describe([subject], {"random"} | prose.traits(note) & {"independent", "dependent"})
        if law and law.kind == "function" and not densities.family_named(law.text):
            parameters = [part for part in law.children if part.kind == "symbol"]
            self._describe(parameters, {"parameter"})
        if density := applied_to(subject, law):
            self.domains.note_density(self._item, density)
            if support_of(density) == Domain():
                self.domains.narrow(self._item, subject)

    def _member(self, subject: Node, space: Node) -> None:
        written = spell(space)
        base = _NUMBER_SET.match(written)
        upper = space[2] if space.kind == "script" else EMPTY
        if base and upper != EMPTY and upper.text not in ("+", "-", "*", "1"):
            sizes, traits = self._dimensions(upper), {"array"}
            if base[1] == "S":
                sizes = sizes[:1] * 2
                traits.add("positive-definite" if "++" in written else "symmetric")
            self._describe([subject], traits, sizes)
        elif base and base[1] == "C":
            self._describe([subject], {"complex"})
        elif base:
            self.domains.in_number_set(self._item, subject, base[1], space)
            self.arrays.note_number(self._item, subject)
        elif _MATRIX_SET.match(written.replace("_", " ")) and is_capital(subject.text):
            self._describe([subject], {"array", "matrix"})
        elif space.kind == "group" and space[0].kind == "list":
            members = [self._term(member) for member in space[0].children[::2]]
            self.domains.between(self._item, subject, space.text, members)
        if _SIGN_SET.fullmatch(written):
            self._describe([subject], {"plus-or-minus-one"})

    def _describe(
        self, subjects: Sequence[Node], traits: Set[str], sizes: Sequence[Node] = ()
    ) -> None:
        item = self._item
        if "identity" in traits:
            subjects = [name for name in subjects if not is_identity(name)]
        for subject in subjects:
            if "independent" in traits:
                group = frozenset(name.text for name in subjects)
                # A sequence of draws is part of the model.
                reach = item.supposed if len(group) > 1 or item.opens_case else item.defined
                self._independent.add(subject.text, item, reach, group)
            elif "dependent" in traits:
                self._independent.add(subject.text, item, item.defined, frozenset())
            self._traits.add(subject.text, item, item.supposed, traits)
            if lasting := traits & _LASTING:
                self._traits.add(subject.text, item, item.defined, lasting)
            self._shape_or_domain(subject, traits, sizes)

    def _shape_or_domain(self, subject: Node, traits: Set[str], sizes: Sequence[Node]) -> None:
        item = self._item
        is_structured = not traits.isdisjoint(["symmetric", "singular", "diagonal"])
        if (is_structured and is_capital(subject.text)) or traits & _OF_ARRAYS:
            is_size = subject.text in self._vocabulary.counts and not ("array" in traits or sizes)
            if not (is_size or subject.text.startswith(r"\mathcal")):
                self.arrays.note(item, subject, traits, sizes)
            return
        if is_capital(subject.text):
            self.arrays.note_structure(item, subject, traits)
        if "scalar" in traits:
            self.arrays.note_number(item, subject)
        bounds = [relation(sign, subject, ZERO) for word, sign in _SIGNS.items() if word in traits]
        if bounds or traits & {"integer", "real"}:
            self.domains.narrow(item, subject, *bounds, integer="integer" in traits)


def _ties(item: Item, others: Sequence[Node]) -> bool:
    """Whether the words after a name make it depend on the names that come next."""
    around = f"{item.words('clause')} {cues.FORMULA}{item.after}"
    # The mean of X is a parameter, but that of x₁, …, xₙ moves with each of them.
    is_sample = all(own.kind == "element" and not is_capital(own.text) for own in others)
    return bool(
        cues.alone("dependence", item.after)
        or cues.find("made-from", item.after)
        or cues.closing("measure-of", around)
        or (is_sample and cues.closing("summary-of", around))
    )


def _name(term: Node | None) -> Node | None:
    return term if term and term.kind in NAMES_OF_VALUES else None


def _is_negative_number(row: Row) -> bool:
    return bool(row.term and not names(row.term) and row.side.text[:1] == "-")
