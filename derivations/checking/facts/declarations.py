"""What the document says that its letters are: numbers, vectors, matrices, random or not."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from derivations.checking.facts import phrases
from derivations.checking.facts.chains import Chain, Row, applied_to
from derivations.checking.facts.domains import ORDERS, Domain, Domains, relation, support_of
from derivations.checking.facts.history import History
from derivations.checking.facts.outline import Item
from derivations.checking.facts.phrases import Group
from derivations.checking.language import prose
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spell
from derivations.checking.notation.resolver import Resolver
from derivations.checking.notation.shapes import Array, array_key, is_capital, is_identity
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import NAMES_OF_VALUES, ONE, ZERO, kinds, names

_SIZE_FOLLOWS = re.compile(r"\s*(?:(?:be|is|are|denotes?)(?:\s+[\w,-]+){0,4}|[はを])\s*")
_NUMBER_SET = re.compile(r"\\math(?:bb|bf|rm)\{([RNZSC])")
_SIGN_SET = re.compile(r"\\\{(?:-1,\+?1|\+?1,-1|\\pm ?1)\\\}")
_STRUCTURES = ("positive-definite", "diagonal", "symmetric")
_SIGNS = {"positive": ">", "non-negative": r"\ge", "negative": "<"}


class Declarations:
    def __init__(
        self, chains: Sequence[Chain], vocabulary: Vocabulary, theorems: Sequence[int]
    ) -> None:
        self._vocabulary = vocabulary
        self.domains = Domains(theorems)
        self.traits: History[frozenset[str]] = History(theorems)
        self.independent: History[tuple[Item, frozenset[str]]] = History(theorems)
        self.varying: History[tuple[Item, frozenset[str]]] = History(theorems)
        # By section, and within it by theorem.
        self.arrays: dict[tuple[int, int], dict[str, Array]] = {}
        self.numbers: dict[tuple[int, int], set[str]] = {}
        formulas = (list(own) for _, own in groupby(chains, key=lambda chain: chain.item.order))
        groups = [[], *phrases.listed_together(formulas), []]
        for previous, group, following in zip(groups, groups[1:], groups[2:], strict=False):
            self._read(group, previous, following)

    def has(self, name: str, trait: str, order: int) -> bool:
        return any(trait in own for own in self.traits.until(name, order, 4))

    def domain(self, name: str, order: int) -> Domain | None:
        return self.domains.stated(name, order)

    def _read(self, group: Group, previous: Group, following: Group) -> None:
        """Formulas that one phrase speaks of, as in "let $a$ and $b$ be positive"."""
        first, last = group[0][0].item, group[-1][0].item
        self._item = last
        self.domains.open(first)
        subjects = [own for chains in group for own in self._formula(chains)]
        remarks = (chain.rows[-1].side.remark for chain in group[-1] if not chain.relations)
        phrase = phrases.describing(first, last) + " ".join(remarks)
        is_close = len(first.before.split()) <= 4 and not re.search("[.,;、。]| and ", first.before)
        sizes = self._sizes(previous[-1]) if previous and is_close else ()
        if following and _SIZE_FOLLOWS.fullmatch(last.after):
            words = following[0][0].item.after
            if own := self._sizes(following[0]):
                sizes, phrase = own, phrase + phrases.opening(words)
            elif words.startswith("-by-"):
                phrase += " matrix"
        if (traits := prose.traits(phrase)) and not self._sizes(group[0]):
            self._describe(subjects, traits, sizes)
        if prose.VARYING.search(first.before) or prose.VARYING_AFTER.match(last.after):
            self.varying.add("", last.order, (last, frozenset(own.text for own in subjects)))
        self.domains.close(last)

    def _sizes(self, chains: list[Chain]) -> Sequence[Node]:
        """The sizes in "an $n \\times p$ matrix" and "an $n$-dimensional vector"."""
        row, words = chains[0].rows[0], chains[0].item.after
        if len(chains) > 1 or chains[0].relations or row.side.tree is None or row.term is None:
            return ()
        if words.startswith("-dimensional"):
            return (row.term, ONE) if "matri" not in words[:40] else ()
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
            for term in (
                row.term for row in chain.rows if row.term and "function" in kinds(row.term)
            ):
                for node in term.walk():
                    self.domains.note_density(self._item, node)
        members = chains[0].rows[-1].side.tree
        is_data = len(chains) == 1 and [own.text for own in chains[0].relations] == ["="]
        if is_data and members and members.text == r"\{":
            yield from filter(None, (_name(self._term(own)) for own in members[0].children[:1]))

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
        subjects = [own for own in (_name(first), *others) if own]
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
            elif (
                token.text == "="
                and right.term
                and not names(right.term)
                and right.side.text[:1] == "-"
            ):
                for subject in subjects if not item.is_display else ():
                    self.domains.narrow(item, subject)
        if (start := chain.rows[-1].term) and first and _counts_up(chain, tail):
            self.domains.note_bound(self._item, relation(r"\ge", first, start))
        # A display with many relations, or one that a theorem asserts, states no domain.
        if not (item.is_display and (len(chain.relations) > 2 or item.is_assertion)):
            for bound in _inequalities(chain, others, tail):
                self.domains.order(self._item, bound)

    def _drawn(self, subject: Node, law: Node | None, note: str) -> None:
        is_independent = prose.INDEPENDENT.search(note) or "ind" in note
        self._describe([subject], {"random", "independent"} if is_independent else {"random"})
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
            self.numbers.setdefault(self._item.part, set()).add(array_key(subject))
        elif space.kind == "group" and space[0].kind == "list":
            members = [self._term(own) for own in space[0].children[::2]]
            self.domains.between(self._item, subject, space.text, members)
        if _SIGN_SET.fullmatch(written):
            self._describe([subject], {"plus-or-minus-one"})

    def _describe(
        self, subjects: Sequence[Node], traits: set[str], sizes: Sequence[Node] = ()
    ) -> None:
        item = self._item
        subjects = [own for own in subjects if not ("identity" in traits and is_identity(own))]
        for subject in subjects:
            if "independent" in traits:
                self.independent.add(
                    subject.text, item.order, (item, frozenset(own.text for own in subjects))
                )
            self.traits.add(subject.text, item.order, frozenset(traits))
            is_symmetric = "symmetric" in traits and is_capital(subject.text)
            if is_symmetric or traits & {"array", "matrix", "vector", "positive-definite"}:
                self._array(subject, traits, sizes)
                continue
            if "scalar" in traits:
                self.numbers.setdefault(item.part, set()).add(array_key(subject))
            bounds = [
                relation(sign, subject, ZERO) for own, sign in _SIGNS.items() if own in traits
            ]
            if bounds or traits & {"integer", "real"}:
                self.domains.narrow(item, subject, *bounds, integer="integer" in traits)

    def _array(self, subject: Node, traits: set[str], sizes: Sequence[Node]) -> None:
        is_size = subject.text in self._vocabulary.counts and "array" not in traits and not sizes
        if is_size or subject.text.startswith(r"\mathcal"):
            return
        arrays = self.arrays.setdefault(self._item.part, {})
        array = arrays.get(array_key(subject), Array())
        if sizes and array.rows is None:
            array = replace(array, rows=sizes[0], columns=sizes[1])
        if "vector" in traits and "matrix" not in traits and array.columns is None:
            array = replace(array, columns=ONE)
        structure = next((own for own in _STRUCTURES if own in traits), None)
        if structure and array.structure != "positive-definite" and not self._item.is_aside:
            array = replace(array, structure=structure, is_stated=True)
        is_stated = array.is_stated or bool(traits & {"array", "general"})
        arrays[array_key(subject)] = replace(array, is_stated=is_stated)


def _name(term: Node | None) -> Node | None:
    return term if term and term.kind in NAMES_OF_VALUES else None


def _counts_up(chain: Chain, tail: Sequence[Chain]) -> bool:
    """Whether a chain starts a list such as `k = 1, 2, …`."""
    members = [chain.rows[-1].side.text, *(own.rows[0].side.text for own in tail[:3])]
    if [own.text for own in chain.relations] != ["="] or r"\dots" not in members:
        return False
    written = members[: members.index(r"\dots")]
    if not written or not all(map(str.isdecimal, written)):
        return False
    numbers = [int(own[:9]) for own in written]
    return numbers == sorted(numbers) and (len(numbers) > 1 or numbers[0] <= 2)


def _inequalities(chain: Chain, before: Sequence[Node], after: Sequence[Chain]) -> Iterator[Node]:
    """Those of `a, b < c`, of `0 < a, b`, and the `a < 0` of `a < b < 0`."""
    terms = [row.term for row in chain.rows]
    for at, token in enumerate(chain.relations):
        left, right = terms[at : at + 2]
        if token.text not in ORDERS or not (left and right):
            continue
        yield from (relation(token.text, own, right) for own in (left, *(() if at else before)))
        if right is terms[-1] and not names(left):
            listed = filter(None, (_name(own.rows[0].term) for own in after))
            yield from (relation(token.text, left, own) for own in listed)
    signs = [token.text for token in chain.relations]
    first, last = terms[0], terms[-1]
    is_ordered = len(signs) == 2 and (set(signs) <= {"<", r"\le"} or set(signs) <= {">", r"\ge"})
    if is_ordered and first and last and bool(names(first)) != bool(names(last)):
        sign = min(signs, key=len)
        # Only what settles a sign is drawn: 0 < x < b says that b > 0.
        if ZERO in (first, last):
            yield relation(sign, first, last)
