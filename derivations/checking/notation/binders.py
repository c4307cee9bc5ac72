"""What stands under a sum or an extremum, and which letters a statement leaves free."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from derivations.checking.latex.commands import AND
from derivations.checking.latex.tree import EMPTY, Node
from derivations.checking.notation import syntax
from derivations.checking.notation.syntax import base_of, is_letter, letters_of, split_name
from derivations.checking.terms.names import plain

_BETWEEN_CLAUSES = (",", ":", ";", "|", *AND)
_USUAL_INDICES = frozenset("ijkn")

Ends = tuple[Node, Node]


@dataclass(frozen=True)
class Under:
    """`i, j ∈ S, i ≠ j` has the subjects i and j, the span `∈ S`, and one filter."""

    subjects: tuple[Node, ...] = ()
    span: tuple[Node, ...] = ()
    filters: tuple[tuple[Node, ...], ...] = ()
    # What stands above the sign, or after the dots of `i = 1, …, n`.
    upper: Node = EMPTY
    # For `1 ≤ i < j ≤ n`: all of it.
    ordering: tuple[Node, ...] = ()

    @property
    def letters(self) -> list[str]:
        """The letters that it binds, as far as its form shows."""
        found = []
        for subject in self.subjects:
            index = index_of(subject) if self.span else None
            is_tuple = subject.kind == "group"
            for member in syntax.parts_of(subject[0])[::2] if is_tuple else [index or subject]:
                found += letters_of(member) if is_letter(member) else [syntax.use_key(member) or ""]
        return found


def index_of(member: Node) -> Node | None:
    """The i of `g_i = k` or `x^{(i)} ∈ R`, which a sum then runs over."""
    _, lower, upper = split_name(member) or ("", EMPTY, EMPTY)
    index = upper[0] if syntax.is_label(upper) and lower == EMPTY else lower
    return index if index.text in _USUAL_INDICES else None


def under(head: Node) -> Under:
    """Not cached: equal nodes stand at different places, and a fix needs the right one."""
    lower, upper = syntax.scripts_of(head)
    if lower.kind == "group" and lower.text in ("(", r"\{") and lower[0].kind == "list":
        lower = lower[0]
    if lower == EMPTY:
        return Under(upper=upper)
    if lower.kind == "number" and upper != EMPTY:
        return Under((), (Node("operator", "="), lower), (), upper)
    parts = list(syntax.parts_of(lower))
    word, *others = (item for item in syntax.items_of(parts[0]) if item.text != r"\,")
    if others and plain(word.text).partition(" ")[0] == "all":
        parts[0] = syntax.run_of(others)  # As in "all x".
    clauses = syntax.split_at(parts, _BETWEEN_CLAUSES)
    signs = [part.text for part in parts[1::2] if part.text in _BETWEEN_CLAUSES]
    subjects: list[Node] = []
    while clauses and len(clauses[0]) == 1:
        [subject] = clauses.pop(0)
        is_several = subject.kind == "run" and all(map(is_letter, subject.children))
        subjects += subject.children if is_several else [subject]
        if clauses and signs.pop(0) != ",":
            return Under(tuple(subjects), (), tuple(map(tuple, clauses)), upper)
    if not clauses:
        return Under(tuple(subjects), upper=upper)
    if subjects and (clauses[0][0] in subjects or index_of(clauses[0][0]) in subjects):
        return Under(tuple(subjects), (), tuple(map(tuple, clauses)), upper)
    first, *rest = clauses
    if [sign.text for sign in first[1::2]] == [r"\le", r"\ne", r"\le"]:
        span, apart = (Node("operator", "="), first[0]), tuple(first[4:1:-1])
        return Under((first[2], first[4]), span, (apart, *map(tuple, rest)), first[6])
    if len(first) > 3 and all(sign.text in ("<", r"\le") for sign in first[1::2]):
        return Under(tuple(first[2:-1:2]), (), tuple(map(tuple, rest)), upper, tuple(first))
    if first[1].text == r"\in" and first[2].text == "[" and first[2][0].kind == "name":
        first, upper = [first[0], Node("operator", "="), Node("number", "1")], first[2][0]
    listed = [clause[0].text for clause in rest]
    if first[1].text == "=" and listed[-2:-1] == [r"\dots"] and _counts_up(first[2].text, listed):
        upper, rest = rest[-1][0], []
    return Under((*subjects, first[0]), tuple(first[1:]), tuple(map(tuple, rest)), upper)


def _counts_up(first: str, listed: Sequence[str]) -> bool:
    written = "".join([first, *listed[:-2]])
    return len(listed) == 2 or (bool(first) and written in "0123")


def _compared(signed: Under) -> list[str]:
    """The j of `i < j`, which takes the values that i does and may be summed over too."""
    is_pair = len(signed.span) == 2 and signed.span[0].text in ("<", ">", r"\ne")
    return [signed.span[1].text] if is_pair and signed.span[1].text in ("i", "j", "k", "l") else []


def is_binder(item: Node) -> bool:
    is_ranged = base_of(item) in syntax.EXTREMA or base_of(item) == r"\lim"
    return is_ranged or bool(syntax.big_operator(item))


def bound_by(head: Node) -> list[str]:
    """A sum with nothing under it is most likely over i."""
    return under(head).letters or (["i"] if syntax.big_operator(head) else [])


@lru_cache(maxsize=4096)
def free_letters(tree: Node) -> frozenset[str]:
    """Those that no operator could bind, however far it reached."""
    free: set[str] = set()

    def scan(node: Node, bound: frozenset[str]) -> frozenset[str]:
        if is_binder(node):
            return bound.union(bound_by(node), _compared(under(node)))
        if key := syntax.use_key(node):
            free.update({key, *letters_of(node)[:1]} - bound if is_letter(node) else {key} - bound)
        if node.kind == "run" and any(base_of(item) in syntax.INTEGRALS for item in node.children):
            pairs = pairwise(node.children)
            bound |= {after.text for sign, after in pairs if sign.text in syntax.DIFFERENTIALS}
        reached = bound
        for child in () if is_letter(node) else node.children:
            reached = scan(child, reached if node.kind in ("sum", "term", "run") else bound)
        return reached if node.kind in ("sum", "term", "run") else bound

    scan(tree, frozenset())
    return frozenset(free)


@dataclass
class Context:
    """What the sides of one statement say of its indices."""

    free: frozenset[str] = frozenset()
    ranges: dict[str, set[Ends]] = field(default_factory=dict)
    # Summed letters that stand in the same place of one sequence, and so have the same range.
    peers: dict[str, frozenset[str]] = field(default_factory=dict)
    indices: frozenset[str] = frozenset()
    # Letters that stand for the value of a random variable, as in `P(Y = k)`.
    outcomes: frozenset[str] = frozenset()
    # Letters that are applied to one name, and are never a factor.
    functions: frozenset[str] = frozenset()
    # Whether i multiplies π, as it does in exp(2πik/n).
    has_phase: bool = False


def context_of(trees: tuple[Node, ...]) -> Context:
    context = Context(frozenset().union(*map(free_letters, trees)))
    nodes = [node for tree in trees for node in tree.walk() if node.kind == "script"]
    compared: list[tuple[str, str]] = []
    for signed in (under(node) for node in nodes if syntax.big_operator(node)):
        for letter in signed.letters:
            context.peers[letter] = frozenset([letter])
            if (ends := written_ends(signed)) is not None:
                context.ranges.setdefault(letter, set()).add(ends)
        compared += ((signed.letters[0], other) for other in _compared(signed))
    for one, other in compared:
        together = context.peers[one] | context.peers.get(other, {other})
        context.peers |= dict.fromkeys(together, together)
    runs = [node for tree in trees for node in tree.walk() if node.kind == "run"]
    context.functions = _functions_in(trees, runs)
    context.has_phase = any(
        node.text in ("e", r"\mathrm{e}", r"\mathrm{exp}") for tree in trees for node in tree.walk()
    ) and any({"i", r"\pi"} <= {own.text for own in run.children} for run in runs)
    for law, group in (pair for run in runs for pair in pairwise(run.children)):
        if plain(base_of(law)) in syntax.LAWS and group.kind == "group":
            context.outcomes |= {
                part.text for part in syntax.split_at(syntax.parts_of(group[0]), "|")[0]
            }
    places: dict[tuple[str, int], str] = {}
    context.indices = frozenset(found for node in nodes for found in letters_of(node[1]))
    for place, letter in (found for node in nodes for found in slots(node)):
        context.indices |= {letter}
        if letter in context.peers:
            together = context.peers[letter] | context.peers[places.setdefault(place, letter)]
            context.peers |= dict.fromkeys(together, together)
    return context


def _functions_in(trees: Sequence[Node], runs: Sequence[Node]) -> frozenset[str]:
    pairs = [pair for run in runs for pair in pairwise(run.children)]
    applied = {
        head.text for head, after in pairs if after.text == "(" and _is_one_argument(after[0])
    }
    if not applied:
        return frozenset()
    signs = (*syntax.DIFFERENTIALS, r"\partial")
    heads = {
        id(after if head.text in signs else head)
        for head, after in pairs
        if after.text == "(" or head.text in signs
    }
    return frozenset(applied).difference(
        node.text for tree in trees for node in tree.walk() if id(node) not in heads
    )


def _is_one_argument(inside: Node) -> bool:
    """Nobody brackets a name, a 0, a 1 or an h(x) in order to multiply by it."""
    first, *rest = syntax.items_of(inside)
    is_applied = [own.text for own in rest] == ["("] and first.text in ("f", "g", "h")
    return bool(split_name(inside)) or inside.text in ("0", "1") or is_applied


def written_ends(signed: Under) -> Ends | None:
    is_counted = len(signed.span) == 2 and signed.span[0].text == "=" and signed.upper != EMPTY
    return (signed.span[1], syntax.parts_of(signed.upper)[-1]) if is_counted else None


def slots(node: Node) -> Iterator[tuple[tuple[str, int], str]]:
    """Each letter in the scripts of a name, with its stem and its position there."""
    if (parts := split_name(node)) is None or is_binder(node):
        return
    stem, lower, upper = parts
    written = lower.children if lower.kind in ("run", "list") else (lower,)
    for at, index in enumerate(part for part in written if part.kind != "operator"):
        if is_letter(index):
            yield (stem, at), letters_of(index)[0]
    if syntax.is_label(upper) and is_letter(upper[0]):
        yield (stem, -1), letters_of(upper[0])[0]
