"""What the document says that its letters are: domains, shapes, and which are random."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from derivations.latex.lexer import LatexError
from derivations.latex.tree import EMPTY, Node, spell
from derivations.reading.context import prose
from derivations.reading.context.chains import Chain
from derivations.reading.context.history import History
from derivations.reading.context.outline import Item
from derivations.reading.notation.resolver import Resolver
from derivations.reading.notation.shapes import Array, array_key, is_capital, is_identity
from derivations.reading.notation.terms import ONE, ZERO, kinds, names
from derivations.reading.notation.vocabulary import Vocabulary, letter

_ORDERS = ("<", ">", r"\le", r"\ge", r"\ne")
_NAMES = ("symbol", "element")
_LINKS = re.compile(r"\W*(?:and|or|as well as|と|および)?\W*")
_PHRASE_END = re.compile(
    r"[,;:]|\b(?:and|with|of|for|such|whose|that|which|where|in|on|let|from|to)\b"
)
_SIZE_FOLLOWS = re.compile(r"\s*(?:be|is|are|denotes?)(?:\s+[\w-]+){0,4}\s*")
# Formulas that are listed together, each as its chains.
_Group = list[list[Chain]]
_STRUCTURES = ("positive-definite", "diagonal", "symmetric")


@dataclass(frozen=True)
class Domain:
    """Relations that a name meets. With none, it is any real number."""

    relations: tuple[Node, ...] = ()
    is_integer: bool = False


def relation(text: str, left: Node, right: Node) -> Node:
    return Node("relation", text, (left, right))


class Declarations:
    def __init__(self, chains: Sequence[Chain], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.domains: History[Domain] = History()
        # Inequalities among several names, under each of them. One that a display only mentions
        # comes with the last formula for which it holds.
        self.bounds: History[tuple[Node, int | None]] = History()
        self.traits: History[frozenset[str]] = History()
        self.independent: History[frozenset[str]] = History()
        self.varying: History[tuple[Item, frozenset[str]]] = History()
        # By section.
        self.arrays: dict[int, dict[str, Array]] = {}
        self.numbers: dict[int, set[str]] = {}
        formulas = [list(own) for _, own in groupby(chains, key=lambda chain: chain.item.order)]
        groups = list(_listed_together(formulas))
        for previous, group, following in zip(
            [[], *groups], groups, [*groups[1:], []], strict=False
        ):
            self._read(group, previous, following)

    def has(self, name: str, trait: str, order: int) -> bool:
        return any(trait in own for own in self.traits.until(name, order, 4))

    def domain(self, name: str, order: int) -> Domain | None:
        return next(iter(self.domains.until(name, order)), None)

    def _read(self, group: _Group, previous: _Group, following: _Group) -> None:
        """Formulas that one phrase speaks of, as in "let $a$ and $b$ be positive"."""
        first, last = group[0][0].item, group[-1][0].item
        self._found: dict[str, Domain] = {}
        self._item = last
        subjects = [own for chains in group for own in self._formula(chains)]
        phrase = _phrase(first, last) + " ".join(
            chain.rows[-1].side.remark for chain in group[-1] if not chain.relations
        )
        sizes: Sequence[Node] = ()
        if (
            previous
            and len(first.before.split()) <= 4
            and not re.search("[.,;]| and ", first.before)
        ):
            sizes = self._sizes(previous[-1])
        if following and _SIZE_FOLLOWS.fullmatch(last.after) and (own := self._sizes(following[0])):
            sizes, phrase = (
                own,
                phrase + _PHRASE_END.split(following[0][0].item.after)[0].split(".")[0],
            )
        if (traits := prose.traits(phrase)) and not self._sizes(group[0]):
            self._describe(subjects, traits, sizes)
        if prose.VARYING.search(first.before) or prose.VARYING_AFTER.match(last.after):
            self.varying.add("", last.order, (last, frozenset(own.text for own in subjects)))
        for name, domain in self._found.items():
            self.domains.add(name, last.order, domain)

    def _sizes(self, chains: list[Chain]) -> Sequence[Node]:
        """The sizes in "an $n \\times p$ matrix" and "an $n$-dimensional vector"."""
        row, words = chains[0].rows[0], chains[0].item.after
        if len(chains) > 1 or chains[0].relations or row.side.tree is None or row.term is None:
            return ()
        if words.startswith("-dimensional"):
            return (row.term, ONE) if "matri" not in words[:40] else ()
        return self._dimensions(row.side.tree) if r"\times" in row.side.text else ()

    def _dimensions(self, tree: Node) -> Sequence[Node]:
        items = tree.children if tree.kind == "run" else (tree,)
        cuts = [-1, *(at for at, item in enumerate(items) if item.text == r"\times"), len(items)]
        try:
            sizes = [
                Resolver(self._vocabulary).product(items[a + 1 : b]) for a, b in pairwise(cuts)
            ]
        except LatexError:
            return ()
        return [*sizes, ONE][:2] if len(sizes) <= 2 else ()

    def _formula(self, chains: list[Chain]) -> Iterator[Node]:
        """Take in a formula's relations, and yield the names that it is about."""
        waiting: list[Node] = []
        for at, chain in enumerate(chains):
            waiting = waiting if chain.statement.lead == "," else []
            subject = _subject(chain.rows[0].term)
            if chain.rows[0].side.tree and chain.rows[0].side.tree.kind == "list":
                subject = _subject(self._term(chain.rows[0].side.tree[0]))
            if subject:
                yield subject
            if chain.relations:
                is_tail = at + 1 < len(chains) and not chains[at + 1].relations
                self._statement(chain, waiting, chains[at + 1 :] if is_tail else ())
                waiting = []
            elif subject:
                waiting.append(subject)
        if len(chains) == 1 and len(chains[0].rows) == 2 and chains[0].relations[0].text == "=":
            if (members := chains[0].rows[1].side.tree) and members.text == r"\{":
                yield from filter(None, map(_subject, map(self._term, members[0].children[:1])))

    def _term(self, tree: Node) -> Node | None:
        try:
            return Resolver(self._vocabulary).term(tree)
        except LatexError:
            return None

    def _statement(self, chain: Chain, others: list[Node], tail: Sequence[Chain]) -> None:
        first = chain.rows[0].term
        is_claim = chain.item.is_display and len(chain.relations) > 2
        for token, (left, right) in zip(chain.relations, pairwise(chain.rows), strict=True):
            subjects = [own for own in (first, *others) if own and own.kind in _NAMES]
            if token.text == r"\in" and right.side.tree:
                squared = first is not None and first.kind == "power"
                for subject in subjects if not squared else ():
                    self._member(subject, right.side.tree)
            elif token.text == r"\sim":
                drawn = _subject(first) or _subject(
                    self._term((left.side.tree or EMPTY).children[0])
                    if left.side.tree and left.side.tree.kind == "list"
                    else None
                )
                noted = prose.INDEPENDENT.search(token.note) or "ind" in token.note
                self._describe(
                    [drawn] if drawn else [], {"random", *["independent"] * bool(noted)}, ()
                )
            elif token.text == r"\succ" and right.term == ZERO:
                self._describe(subjects, {"matrix", "positive-definite"}, ())
            elif token.text == r"\perp" and left.term and right.term:
                self._describe([left.term, right.term], {"random", "independent"}, ())
            elif token.text in _ORDERS and left.term and right.term and not is_claim:
                if chain.item.is_assertion and chain.item.is_display:
                    continue
                for smaller in [left.term, *(others if left.term is first else ())]:
                    self._order(relation(token.text, smaller, right.term))
                for chained in tail if right is chain.rows[-1] and not names(left.term) else ():
                    if subject := _subject(chained.rows[0].term):
                        self._order(relation(token.text, left.term, subject))

    def _order(self, bound: Node) -> None:
        if "constant" in kinds(bound) and Node("constant", "oo") in bound.walk():
            return
        subjects = [side for side in bound.children if side.kind in _NAMES]
        if len(subjects) == 1 and not any(
            names(side) for side in bound.children if side not in subjects
        ):
            self._narrow(subjects[0], bound)
        elif names(bound) and kinds(bound).isdisjoint(["call", "density", "ranged", "total"]):
            is_local = self._item.is_display and not prose.IMPOSING.search(self._item.sentence)
            for name in names(bound):
                self.bounds.add(
                    name, self._item.order, (bound, self._item.reach if is_local else None)
                )

    def _narrow(self, subject: Node, *bounds: Node, integer: bool = False) -> None:
        known = self._found.get(subject.text)
        if known is None:
            earlier = self.domain(subject.text, self._item.order)
            known = Domain((), bool(earlier and earlier.is_integer and bounds))
        self._found[subject.text] = Domain(known.relations + bounds, known.is_integer or integer)

    def _member(self, subject: Node, space: Node) -> None:
        written = spell(space)
        base = re.match(r"\\math(?:bb|bf|rm)\{([RNZS])", written)
        upper = space[2] if space.kind == "script" else EMPTY
        if base and upper.kind != "empty" and upper.text not in ("+", "*", "1"):
            sizes = self._dimensions(upper)
            traits = {"array"} | (
                {"positive-definite" if "++" in written else "symmetric"}
                if base[1] == "S"
                else set()
            )
            self._describe([subject], traits, sizes[:1] * 2 if base[1] == "S" else sizes)
        elif base:
            signs = (
                [">"]
                if re.search(r"\+|>0", written)
                else [r"\ge"] * (r"\ge" in written or base[1] == "N")
            )
            self._narrow(
                subject, *(relation(sign, subject, ZERO) for sign in signs), integer=base[1] != "R"
            )
            self.numbers.setdefault(self._item.section, set()).add(array_key(subject))
        elif space.kind == "group" and space[0].kind == "list":
            self._between(subject, space)

    def _between(self, subject: Node, space: Node) -> None:
        ends = [self._term(own) for own in space[0].children[::2]]
        if space.text == r"\{":
            steps = [int(own.text[:9]) for own in ends if own and own.text.isdecimal()]
            if (
                ends[0] is None
                or not ends[0].text.isdecimal()
                or (
                    len(steps) > 1
                    and None not in ends
                    and steps != list(range(steps[0], steps[0] + len(ends)))
                )
            ):
                return
            self._narrow(subject, integer=True)
        elif len(ends) != 2:
            return
        low, high = space.text[0] == "(", space.text[-1] in "()"
        if ends[0]:
            self._order(relation(">" if low else r"\ge", subject, ends[0]))
        if ends[-1]:
            self._order(relation("<" if high else r"\le", subject, ends[-1]))

    def _describe(self, subjects: Sequence[Node], traits: set[str], sizes: Sequence[Node]) -> None:
        order, section = self._item.order, self._item.section
        subjects = [own for own in subjects if not ("identity" in traits and is_identity(own))]
        if "independent" in traits and subjects:
            for subject in subjects:
                self.independent.add(subject.text, order, frozenset(own.text for own in subjects))
        for subject in subjects:
            self.traits.add(subject.text, order, frozenset(traits))
            if traits & {"array", "matrix", "vector", "positive-definite"} or (
                "symmetric" in traits and is_capital(subject.text)
            ):
                self._array(subject, traits, sizes)
                continue
            if "scalar" in traits:
                self.numbers.setdefault(section, set()).add(array_key(subject))
            signs = [
                sign
                for trait, sign in (("positive", ">"), ("non-negative", r"\ge"))
                if trait in traits
            ]
            if signs or traits & {"integer", "real"}:
                self._narrow(
                    subject,
                    *(relation(sign, subject, ZERO) for sign in signs),
                    integer="integer" in traits,
                )

    def _array(self, subject: Node, traits: set[str], sizes: Sequence[Node]) -> None:
        if subject.text.startswith(r"\mathcal") or (
            letter(subject.text) in "nNmpkd"
            and "array" not in traits
            and not sizes
            and subject.text in self._vocabulary.counts
        ):
            return
        arrays = self.arrays.setdefault(self._item.section, {})
        array = arrays.get(array_key(subject), Array())
        if sizes and array.rows is None:
            array = replace(array, rows=sizes[0], columns=sizes[1])
        if "vector" in traits and "matrix" not in traits and array.columns is None:
            array = replace(array, columns=ONE)
        structure = next((own for own in _STRUCTURES if own in traits), None)
        if structure and array.structure != "positive-definite":
            array = replace(array, structure=structure, is_stated=True)
        arrays[array_key(subject)] = replace(array, is_stated=array.is_stated or "array" in traits)


def _subject(term: Node | None) -> Node | None:
    return term if term and term.kind in _NAMES else None


def _listed_together(formulas: list[list[Chain]]) -> Iterator[list[list[Chain]]]:
    group: list[list[Chain]] = []
    for chains in formulas:
        item = chains[0].item
        linked = (
            bool(group)
            and not item.is_display
            and _LINKS.fullmatch(item.before)
            and "." not in item.before
        )
        if group and not (linked and _only_names(group[-1]) and _only_names(chains)):
            yield group
            group = []
        group.append(chains)
    if group:
        yield group


def _only_names(chains: list[Chain]) -> bool:
    return not chains[0].item.is_display and not any(chain.relations for chain in chains)


def _phrase(first: Item, last: Item) -> str:
    """The words that describe some inline formulas: just before them, or after "be"."""
    if first.is_display:
        return ""
    before = _PHRASE_END.split(prose.SENTENCE_END.split(first.before)[-1])[-1]
    words = " ".join(before.split()[-5:]) if before.isascii() else before[-8:].split("、")[-1]
    if not words.isascii() and re.search("[はをがにでのと]$", words.strip()):
        words = ""
    after = prose.SENTENCE_END.split(last.after)[0]
    if copula := prose.COPULA.match(after):
        described = re.sub(
            r"\b(symmetric|independent|positive|real),? and\b|,(?= \w+ )(?<=[ct],)",
            r"\1",
            after[copula.end() :],
        )
        words += " " + _PHRASE_END.split(described)[0].split("、")[0][:80]
    elif re.match(r"\s*(?:an?|to be) ", after) and "let" in first.sentence.lower():
        words += " " + _PHRASE_END.split(after)[0]
    return words + " "
