"""What an equation may follow from, and how firmly the text says that it does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import islice, takewhile

from derivations.checking.facts.chains import ORDER_SIGNS, Chain
from derivations.checking.facts.equations import may_use
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.results.shared import hesitation
from derivations.checking.terms.trees import NAMES_OF_VALUES, ZERO, added, kinds, names, quantities

# How far back a premise is looked for, in statements and in displays.
_MAX_STATEMENTS, _MAX_DISPLAYS = 16, 2
# How far ahead the solution is looked for, in statements.
MAX_ROWS = 8
TURNED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}
_MARKS = re.compile(r"\^\{[^{}]*(?:\{[^{}]*\})?\}|'")
_ACCENT = re.compile(r"\\(?:hat|tilde)\{((?:[^{}]|\{[^{}]*\})*)\}")
_SUBSCRIPT = re.compile(r"_\{(?:[^{}]|\{[^{}]*\})*\}")


class Link(IntEnum):
    """What joins an equation to those before it."""

    NONE = 0
    # It is the next row of a display.
    ROW = 1
    # "Hence", or another word for any inference.
    INFERENCE = 2
    # An arrow, or a word such as "solving" or "vanishes".
    SOLVING = 3


@dataclass(frozen=True)
class Equation:
    """An equation or an inequality, and the statement that it comes from."""

    left: Node
    sign: str
    right: Node
    chain: Chain
    # If the equation only says that a formula is zero: the variable of its derivative, or ZERO.
    slope_in: Node | None = None
    # The rest of the system, if it comes from one.
    others: tuple[Chain, ...] = ()
    # Which rows of the chain its sides are.
    rows: tuple[int, int] = (0, 1)

    @property
    def sources(self) -> tuple[Chain, ...]:
        return self.chain, *self.others

    @property
    def gap(self) -> Node:
        return self.left if self.right == ZERO else added(("+", self.left), ("-", self.right))

    @property
    def names(self) -> frozenset[str]:
        return quantities(self.left) | quantities(self.right)

    @property
    def unknown(self) -> Node | None:
        """The name for which it is solved, be that raised to a power."""
        name = _base(self.left)
        is_solved = name.kind in NAMES_OF_VALUES and name not in self.right.walk()
        return name if is_solved else None

    def between(self, left: Node, right: Node) -> Equation:
        return replace(self, left=left, right=right)


def _base(term: Node) -> Node:
    return term[0] if term.kind == "power" and not names(term[1]) else term


def stated_by(chain: Chain) -> Equation | None:
    """The first step of a chain, as an equation."""
    if chain.continues or not chain.relations or any(row.has_constant for row in chain.rows):
        return None
    left, right, sign = chain.rows[0].term, chain.rows[1].term, chain.relations[0].text
    if left is None or right is None or sign not in ("=", r"\approx", *ORDER_SIGNS):
        return None
    is_whole = sign not in ORDER_SIGNS or len(chain.relations) == 1
    return Equation(left, sign, right, chain) if is_whole and names(left) | names(right) else None


def halves_of(chain: Chain) -> list[Equation]:
    """The two bounds in `a < x < b`, each with the middle on its left."""
    signs, terms = [token.text for token in chain.relations], [row.term for row in chain.rows]
    if chain.continues or len(signs) != 2 or not set(signs) <= TURNED.keys():
        return []
    low, middle, high = terms
    if not (low and middle and high):
        return []
    return [
        Equation(middle, TURNED[signs[0]], low, chain, rows=(1, 0)),
        Equation(middle, signs[1], high, chain, rows=(1, 2)),
    ]


def is_equivalence(chain: Chain) -> bool:
    return r"\iff" in chain.statement.lead


def is_alternative(chains: Sequence[Chain], chain: Chain) -> bool:
    """Whether a solution is one of several, as in `x = 2 or x = 3` and `x₁ = 2, x₂ = 3`."""
    for first in chains[max(chain.order - 1, 0) : chain.order + 1]:
        second = chains[first.order + 1] if first.order + 1 < len(chains) else None
        one, other = stated_by(first), stated_by(second) if second else None
        if one and other and one.unknown and other.unknown and _is_listed_after(other.chain, first):
            is_new_row = other.chain.statement.lead == "\\\\" and one.left == other.left
            if plain_forms(one.unknown.text)[-1] == plain_forms(other.unknown.text)[-1]:
                return not is_new_row
    return False


def plain_forms(name: str) -> list[str]:
    """A name, then without a hat or a star, then without its subscript too."""
    bare = _MARKS.sub("", _ACCENT.sub(r"\1", name))
    return list(dict.fromkeys([name, bare, _SUBSCRIPT.sub("", bare)]))


def opens_a_range(chains: Sequence[Chain], chain: Chain) -> bool:
    """As `k = 0, …, n` does."""
    later = (own for own in chains[chain.order + 1 : chain.order + 4] if own.item is chain.item)
    members = takewhile(lambda own: not own.relations, later)
    return any(own.rows[0].side.text == r"\dots" for own in members)


def _is_listed_after(chain: Chain, previous: Chain) -> bool:
    if chain.has_arrow:
        return False
    if chain.item is previous.item:
        return not cues.find("inference", chain.statement.lead)
    words = chain.item.before
    return not words.strip(" ,\n") or bool(cues.alone("link", words))


@dataclass(frozen=True)
class Setting:
    """The statements before a conclusion, the nearest first, and how it is joined to them."""

    link: Link
    earlier: tuple[Chain, ...]
    # Whether the text says that something vanishes, or that something is greatest or least.
    says_zero: bool
    says_optimum: bool
    # The words that lead up to it.
    words: str
    # Whether they introduce a definition or a case.
    is_definition: bool


def setting_of(chains: Sequence[Chain], conclusion: Equation) -> Setting:
    """Solutions in a list share the words and the premises of the first."""
    first = conclusion
    while (previous := _listed_before(chains, first)) is not None:
        first = previous
    chain, item = first.chain, first.chain.item
    earlier = tuple(_before(chains, chain))
    opens_item = not earlier or earlier[0].item is not item
    words = f"{item.words('nearby') if opens_item else ''} {chain.statement.lead}"
    says_zero = bool(cues.find("set-to-zero", words))
    clause = f"{item.sentence if opens_item else ''} {chain.statement.lead}"
    is_defined = cues.closing("where", clause) or cues.closing("defining", clause)
    # In "if a > 0, solve □ for □" and "put in □, so □", the last formula is no case.
    is_drawn = item.cue("inference", "clause") and cues.FORMULA in item.sentence
    is_drawn = is_drawn or cues.find("solving", item.sentence.rpartition(cues.FORMULA)[0])
    if is_definition := bool(is_defined or (item.opens_case and not is_drawn)):
        link = Link.SOLVING if says_zero else Link.NONE
    elif chain.has_arrow or says_zero or cues.find("solving", clause):
        link = Link.SOLVING
    elif cues.find("inference", clause):
        link = Link.INFERENCE
    else:
        end = 0 if opens_item else earlier[0].rows[-1].side.end
        between = item.passage.text[end : chain.rows[0].side.start]
        is_row = not item.before.strip() if opens_item else "\\\\" in between
        link = Link.ROW if is_row else Link.NONE
    return Setting(
        link, earlier, says_zero, bool(cues.find("optimum", words)), words, is_definition
    )


def _listed_before(chains: Sequence[Chain], solution: Equation) -> Equation | None:
    chain = solution.chain
    previous = stated_by(chains[chain.order - 1]) if chain.order else None
    if not (solution.unknown and previous and previous.unknown and previous.sign == solution.sign):
        return None
    is_turned_round = solution.unknown.text in names(previous.right) and (
        previous.unknown.text in names(solution.right)
    )
    is_again = previous.left == solution.left and not is_alternative(chains, chain)
    is_listed = _is_listed_after(chain, previous.chain) and not (is_turned_round or is_again)
    return previous if is_listed else None


def _before(chains: Sequence[Chain], chain: Chain) -> Iterator[Chain]:
    """Inline math counts only within the sentence, or if it sets a derivative to zero."""
    item = chain.item
    recent = (chains[at] for at in range(chain.order - 1, -1, -1))
    stated = (other for other in recent if other.relations or _is_expression(other, chain))
    for other in islice(stated, _MAX_STATEMENTS):
        source = other.item
        if source.unit[:1] != item.unit[:1] or source.section != item.section:
            return
        if item.displays_before - source.displays_before > _MAX_DISPLAYS:
            return
        is_near = item.order - source.order <= item.words("nearby").count(cues.FORMULA)
        # What is to be shown, or is denied, is no premise.
        is_held = may_use(chain, other) and not (source is not item and hesitation(source))
        if is_held and (source.is_display or (is_near and not source.is_directive)):
            yield other


def _is_expression(other: Chain, chain: Chain) -> bool:
    """Whether a formula with no relation is what this sentence optimises."""
    term, item = other.rows[0].term, chain.item
    is_near = item.sentence_start <= other.item.order < item.order
    return bool(is_near and term and term.kind in ("sum", "product") and item.cue("optimum"))


def equations_of(chain: Chain) -> Iterator[Equation]:
    """What a chain lays down. Its end against its head comes first."""
    signs = {token.text for token in chain.relations}
    if any(row.has_constant for row in chain.rows):
        return
    if signs != {"="}:
        yield from (own for own in [stated_by(chain)] if own and len(chain.relations) == 1)
        yield from halves_of(chain)
        return
    terms = [term for term in (chain.head, *(row.term for row in chain.rows[1:])) if term]
    if ZERO in terms:
        others = [term for term in terms if term != ZERO]
        pairs = [(term, ZERO) for term in (*others[-1:], *others[:1])]
    else:
        pairs = [(terms[0], terms[-1]), (terms[-2], terms[-1])] if len(terms) > 1 else []
    yield from (Equation(left, "=", right, chain) for left, right in dict.fromkeys(pairs))


def variable_of(chain: Chain) -> Node | None:
    """What a chain differentiates in, if it works out a first derivative."""
    for term in (chain.head, *(row.term for row in chain.rows[1:2])):
        while term and term.kind in ("product", "sum", "term") and "derivative" in kinds(term):
            inner = [child for child in term.children if "derivative" in kinds(child)]
            term = (
                inner[0]
                if len(inner) == 1 and (term.kind != "sum" or term[0] is term[-1])
                else None
            )
        if term and term.kind == "at" and term[0].kind == "derivative":
            return _base(term[2]) if term[0][0].kind != "derivative" else None
        if term and term.kind == "derivative":
            return _base(term[1]) if term[0].kind != "derivative" else None
    return None


def set_to_zero(chain: Chain, variable: Node, at: int = -1) -> Iterator[Equation]:
    """That what a chain works out is zero, as this row writes it."""
    term = chain.rows[at].term if at else chain.head
    if term and all(token.text == "=" for token in chain.relations):
        yield Equation(term, "=", ZERO, chain, variable)


def stationary(chain: Chain, variable: Node) -> Iterator[Equation]:
    """That the slope of the function which a chain gives is zero."""
    last = chain.rows[-1].term
    if last and all(token.text in ("=", r"\propto") for token in chain.relations):
        yield Equation(Node("derivative", "", (last, variable)), "=", ZERO, chain, variable)
