"""Which inequalities of a document are conditions on its letters, as opposed to claims."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.domains import ORDERS, relation
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import NAMES_OF_VALUES, ZERO, names, size

# The size of a side such as `n - 1`.
_SHORT = 5


def is_condition(chain: Chain) -> bool:
    """What a chain derives, a theorem asserts or the text sets out to show is no condition."""
    item, signs = chain.item, [token.text for token in chain.relations]
    if item.is_directive:
        return True
    if (
        item.is_goal
        or item.is_claimed
        or chain.continues
        or not any(map(ORDERS.__contains__, signs))
    ):
        return False
    if chain.has_arrow:
        return False
    terms = [row.term for row in chain.rows]
    has_name = any(term and term.kind in NAMES_OF_VALUES for term in terms)
    if not set(signs) <= {*ORDERS, r"\in"}:
        # As in "let $c = a + b > 0$".
        return not item.is_display and has_name and len(signs) == 2
    if not item.is_display:
        return not _is_inline_claim(chain)
    if item.is_assertion or len(signs) > 2:
        return False
    is_beside = chain.statement is not item.formula.statements[0]
    is_short = has_name and all(term and size(term) <= _SHORT for term in terms)
    return is_beside or is_short or item.is_premise or bool(item.cue("imposing"))


def _is_inline_claim(chain: Chain) -> bool:
    """A condition such as `a + b > c` names each letter once, or its sentence sets it up."""
    item, terms = chain.item, [row.term for row in chain.rows if row.term]
    if len(terms) != 2 or item.opens_case or item.is_premise or item.is_imposed:
        return False
    if cues.closing("where", item.sentence) or cues.opening("restriction", item.sentence):
        return False
    lone = (term.text for term in terms if term.kind in NAMES_OF_VALUES)
    if not all(name in names(terms[0]) & names(terms[1]) for name in lone):
        return False
    found = [node.text for term in terms for node in term.walk() if node.kind in NAMES_OF_VALUES]
    return len(set(found)) < len(found) and sum(map(size, terms)) > _SHORT


def bounds_of(chain: Chain, before: Sequence[Node], after: Sequence[Chain]) -> Iterator[Node]:
    """Those of `a, b < c`, of `0 < a, b`, and the `a < 0` of `a < b < 0`."""
    if not is_condition(chain):
        return
    terms = [row.term for row in chain.rows]
    for at, token in enumerate(chain.relations):
        left, right = terms[at : at + 2]
        if token.text not in ORDERS or not (left and right):
            continue
        yield from (relation(token.text, side, right) for side in (left, *(() if at else before)))
        if right is terms[-1] and not names(left):
            listed = (other.rows[0].term for other in after)
            yield from (
                relation(token.text, left, name)
                for name in listed
                if name and name.kind in NAMES_OF_VALUES
            )
    signs = [token.text for token in chain.relations]
    first, last = terms[0], terms[-1]
    is_ordered = len(signs) == 2 and (set(signs) <= {"<", r"\le"} or set(signs) <= {">", r"\ge"})
    # Only what settles a sign is drawn: 0 < x < b says that b > 0.
    if is_ordered and first and last and (first == ZERO) != (last == ZERO):
        yield relation(min(signs, key=len), first, last)


def counts_up(chain: Chain, tail: Sequence[Chain]) -> bool:
    """Whether a chain starts a list such as `k = 1, 2, …`."""
    members = [chain.rows[-1].side.text, *(other.rows[0].side.text for other in tail[:3])]
    if [token.text for token in chain.relations] != ["="] or r"\dots" not in members:
        return False
    written = members[: members.index(r"\dots")]
    if not written or not all(map(str.isdecimal, written)):
        return False
    numbers = [int(digits[:9]) for digits in written]
    return numbers == sorted(numbers) and (len(numbers) > 1 or numbers[0] <= 2)
