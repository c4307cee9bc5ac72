"""Why a step that is false to the letter, and one edit from true, may still be no slip."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from derivations.checking.language import prose
from derivations.checking.latex.tree import Node
from derivations.checking.notation.applications import EXTREMUM
from derivations.checking.search.claims import Claims
from derivations.checking.search.naming import shown
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import MOMENTS
from derivations.kernel.claim import Relation

# After so many displays, a letter in another section may have a new meaning.
_FAR = 25
_TWO_PLACES = re.compile(r"_\{(\d\d|[ijk]{2})\}")
_NUMBERED = re.compile(r"_\{\d\}")
_WEIGHTS = ("p", r"\pi", "w")


def excuse(claims: Claims, reading: Reading) -> str:
    """The first excuse in words, or "" if there is none."""
    return next(filter(None, (find(claims, reading) for find in _EXCUSES)), "")


def _nodes(*terms: Node) -> Iterator[Node]:
    return (node for term in terms for node in term.walk())


def _nearby(claims: Claims) -> str:
    """The two sentences that lead up to the step."""
    return " ".join(prose.SENTENCE_END.split(claims.chain.item.paragraph.rstrip())[-2:])


def _rounded(claims: Claims, reading: Reading) -> str:
    def decimals(term: Node) -> list[str]:
        return [own.text for own in term.walk() if own.kind == "number" and "." in own.text]

    if reading.names or not (decimals(reading.left) or decimals(reading.right)):
        return ""
    claim = claims.build(reading).claim
    if not (claim.left.is_number and claim.right.is_number and claim.left.is_commutative):
        return ""
    digits = decimals(reading.right)
    shares = (10.0 ** -len(own.partition(".")[2]) / (float(own) or 1) for own in digits)
    allowed = max(shares) * abs(complex(claim.right)) if digits else float(claim.right.is_Integer)
    is_close = abs(complex(claim.left - claim.right)) < allowed * (1 + 1e-9 * bool(digits))
    return "it holds only to the digits that are written: write `\\approx`" * is_close


def _new_constant(claims: Claims, reading: Reading) -> str:
    is_constant = claims.scope.vocabulary.has_plus_c and "C" not in claims.lowering(reading).arrays
    return "C may be a constant that takes a new value" * ("C" in reading.names and is_constant)


def _far_definition(claims: Claims, reading: Reading) -> str:
    item = claims.chain.item
    for source in (own.chain for own in reading.facts if own.pattern.kind == "symbol"):
        if source is None or source.item.section == item.section or source.item.is_directive:
            continue
        if item.displays_before - source.item.displays_before > _FAR:
            return f"it does not agree with line {source.line}, which may speak of other things"
    return ""


def _extremum(_: Claims, reading: Reading) -> str:
    return "it takes a maximum or a minimum" * any(map(EXTREMUM.match, reading.names))


def _signs_only(claims: Claims, reading: Reading) -> str:
    has = claims.scope.declarations.has
    found = sorted(own for own in reading.names if has(own, "plus-or-minus-one", claims.order))
    return f"it may rest on {shown(found)} being ±1" if found else ""


def _branch(claims: Claims, reading: Reading) -> str:
    def count(term: Node) -> int:
        return sum(own.kind == "bars" or own.text in ("max", "min") for own in term.walk())

    words = _nearby(claims) + prose.SENTENCE_END.split(claims.chain.item.after)[0]
    found = count(reading.right) < count(reading.left) and prose.BRANCH.search(words)
    return f"it may hold in a case that only the text names (“{found[0]}”)" if found else ""


def _symmetric_entries(claims: Claims, reading: Reading) -> str:
    """Symmetry is used for a whole matrix, but not for its entries."""
    has, is_said = claims.scope.declarations.has, prose.SYMMETRIC.search(_nearby(claims))
    for node in _nodes(*reading.sides):
        is_entry = (
            len(node.children) == 2 if node.kind == "element" else _TWO_PLACES.search(node.text)
        )
        matrix = letter(node.text)
        matrices = (matrix, matrix.upper(), matrix.title())
        traits = ("symmetric", "positive-definite")
        if is_entry and (is_said or any(has(m, t, claims.order) for m in matrices for t in traits)):
            return f"it may rest on the symmetry of {shown([matrix])}"
    return ""


def _identical_draws(claims: Claims, reading: Reading) -> str:
    """One draw, such as X₁, may stand for all."""
    moments = (own for own in _nodes(*reading.sides) if own.kind == "call" and own.text in MOMENTS)
    is_singled_out = any(
        own[0].kind == "number" if own.kind == "element" else _NUMBERED.search(own.text)
        for own in _nodes(*moments)
    )
    is_said = is_singled_out and claims.scope.says(prose.IDENTICAL)
    return "it may rest on draws having one distribution" * is_said


def _weights_sum_to_one(_: Claims, reading: Reading) -> str:
    def totals(term: Node) -> set[str]:
        sums = (own[0] for own in term.walk() if (own.kind, own.text) == ("ranged", "sum"))
        return {own.text for own in sums if own.kind == "element" and own.text in _WEIGHTS}

    lost = sorted(totals(reading.left) - totals(reading.right))
    has_one = any(own.kind == "term" and own[0].text == "1" for own in reading.right.walk())
    return f"it may rest on the {shown(lost)} summing to 1" if lost and has_one else ""


def _base_ten(claims: Claims, reading: Reading) -> str:
    has_log = any((own.kind, own.text) == ("call", "log") for own in _nodes(*reading.sides))
    return "`log` may be to base 10" * (has_log and claims.scope.says(prose.BASE_TEN))


def _words(claims: Claims, reading: Reading) -> str:
    chain = claims.chain
    if any(token.note.strip() in ("!", "?") for token in chain.relations):
        return "the equation is demanded or asked about, not derived"
    if found := prose.OTHER_ALGEBRA.search(chain.item.paragraph):
        return f"it may hold in another algebra (“{found[0]}”)"
    if reading.relation is Relation.EQUAL and (found := prose.INEXACT.search(_nearby(claims))):
        return f"it may not be meant exactly (“{found[0]}”)"
    if found := prose.SPECIAL.search(_nearby(claims)):
        return f"it may rest on what only the text says (“{found[0]}”)"
    return ""


_EXCUSES: tuple[Callable[[Claims, Reading], str], ...] = (
    _rounded,
    _new_constant,
    _far_definition,
    _extremum,
    _signs_only,
    _branch,
    _symmetric_entries,
    _identical_draws,
    _weights_sum_to_one,
    _base_ten,
    _words,
)
