"""Signs that a step rests on a fact that was not read."""

from __future__ import annotations

import re

from derivations.checking.facts.chains import Row
from derivations.checking.language import prose
from derivations.checking.latex.layout import BRACE
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import array_key, is_identity
from derivations.checking.search.naming import shown
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import ProofSearch
from derivations.checking.terms.names import is_bold
from derivations.checking.terms.trees import names

_ESTIMATE = re.compile(r"\\(?:hat|bar|tilde)\b")
_CITATION = re.compile(r"ref|\d|[A-Z]|[^\x00-\x7f]")


def has_braced_value(row: Row) -> bool:
    return BRACE in row.side.remark


def _cited(search: ProofSearch, at: int) -> str:
    words = search.chain.relations[at].note or search.chain.rows[at + 1].side.remark
    words = "" if prose.WHERE.match(words) or words.startswith(BRACE) else words
    return words if prose.APPEALING.search(words) or _CITATION.search(words) else ""


def cites_the_unread(search: ProofSearch, at: int) -> bool:
    """Whether the step gives a reason that is no equation of the document."""
    return has_braced_value(search.chain.rows[at]) or bool(_cited(search, at) and not search.cited)


def sign_of_fact(search: ProofSearch, reading: Reading, at: int) -> str:
    """The first such sign in words, or "" if there is none."""
    chain = search.chain
    if has_braced_value(chain.rows[at]):
        return "it uses a value that is only written beside a brace"
    if _cited(search, at):
        return "it cites something that does not settle it"
    if sign := _unmatched(search, reading, at):
        return sign
    for node in (node for side in reading.sides for node in side.walk()):
        if sign := _of_part(search, reading, node):
            return sign
    after = chain.item.after
    goes_on = after.lstrip()[:1].islower()
    words = chain.item.paragraph + (prose.SENTENCE_END.split(after)[0] if goes_on else "")
    if appeal := prose.APPEALING.search(words) or prose.REFERENCE.search(words):
        return f"the text around it appeals to something else (“{appeal[0]}”)"
    return ""


def _unmatched(search: ProofSearch, reading: Reading, at: int) -> str:
    left, right = reading.quantities
    earlier = (names(row.term) for row in search.chain.rows[: at + 1] if row.term)
    if new := right.difference(left, *earlier):
        return f"nothing that was read relates {shown(new)} to the rest"
    if reading.shifts_indices:
        return "nothing that was read relates the terms of its sequences to each other"
    lost = left - right
    is_absorbed = reading.varying and lost.isdisjoint(reading.varying)
    if lost and not is_absorbed and not _is_plain_algebra(search, reading):
        return f"{shown(lost)} drops out for no reason that was read"
    return ""


def _is_plain_algebra(search: ProofSearch, reading: Reading) -> bool:
    """Every name has a stated domain, and so is a free variable, not a quantity from elsewhere."""
    declarations, order = search.claims.scope.declarations, search.claims.order
    arrays = search.claims.lowering(reading).arrays
    return all(
        declarations.domain(name, order) or (name in arrays and arrays[name].is_stated)
        for name in reading.unmatched
    )


def _of_part(search: ProofSearch, reading: Reading, node: Node) -> str:
    if node.kind in ("function", "density") and not search.claims.is_standard(node):
        return "it holds a function or density whose properties were not read"
    if node.kind == "total" or (node.kind == "call" and node.text == "E" and node.children[1:]):
        return "it sums or integrates over a range that is not given"
    if node.kind == "derivative":
        is_plain = node[0].kind not in ("symbol", "element") and node[1].text in names(node[0])
        return "" if is_plain else "it is not said what depends on the variable of the derivative"
    if node.kind in ("symbol", "element") and node.text in reading.names and not is_identity(node):
        return _of_name(search, reading, node)
    return ""


def _of_name(search: ProofSearch, reading: Reading, node: Node) -> str:
    chain, name = search.chain, node.text
    array = search.claims.lowering(reading).arrays.get(array_key(node))
    if array and not array.is_stated and not is_bold(name):
        return f"the shape of {shown([name])} was guessed"
    if _ESTIMATE.match(name) and name not in reading.varying:
        return f"{shown([name])} is not defined"
    equations, used = search.equations, {fact.chain for fact in reading.facts}
    sources = equations.mentions(name, chain)
    for fact in (*equations.others(name, chain), *equations.definitions(name, chain)):
        source = fact.chain
        if source is None or source in used or search.claims.ledger.is_settled(source):
            continue
        is_about_it = source.head in (None, fact.pattern) or fact.is_definition
        if (
            is_about_it
            and source.item.section == chain.item.section
            and fact.pattern.kind != "density"
        ):
            sources.append(source)
    return f"line {sources[0].line} says more about {shown([name])}" if sources else ""
