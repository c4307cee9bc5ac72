"""Signs that a step rests on a fact that was not read."""

from __future__ import annotations

import re

from derivations.checking.facts.chains import Chain, Row
from derivations.checking.facts.fact import Fact, Role
from derivations.checking.language import cues, prose
from derivations.checking.latex.layout import BRACE
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import array_key, is_identity
from derivations.checking.policy.rules import RuleList
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import is_bold
from derivations.checking.terms.trees import (
    MOMENTS,
    ZERO,
    kinds,
    letters_in,
    names,
    outside_moments,
)

HINTS: RuleList[[Obligation, Reading], str] = RuleList()

ESTIMATE = re.compile(r"\\(?:hat|bar|tilde)\b")
_SHAPES = ("matrix", "vector")
# A number, a label, a proper name, or words in a script that is not read.
_CITATION = re.compile(r"\\\w*ref|\d|[A-Z]|[^\x00-\x7f]")


def has_braced_value(row: Row) -> bool:
    return BRACE in row.side.remark


def _gives_reason(step: Obligation) -> bool:
    words = prose.without("method", step.token.note or step.right.side.remark)
    if cues.opening("where", words) or words.startswith(BRACE):
        return False
    return bool(_appeal(words) or _CITATION.search(words))


def _appeal(words: str) -> str:
    found = cues.find("appealing", words) or cues.find("assuming-more", words)
    return found.words if found else ""


def cites_the_unread(step: Obligation) -> bool:
    """Whether the step gives a reason that is no equation of the document."""
    return has_braced_value(step.left) or (_gives_reason(step) and not step.search.cited)


def _quantities(step: Obligation, reading: Reading) -> list[frozenset[str]]:
    """The names of each side, less those of standard densities."""
    standard = {node.text for node in reading.nodes if step.claims.is_standard(node)}
    return [found - standard for found in reading.quantities]


def _letters(reading: Reading) -> list[Node]:
    return [
        node
        for node in reading.nodes
        if node.kind in ("symbol", "element") and node.text in reading.names
        if not is_identity(node)
    ]


@HINTS.add("gives-a-reason")
def _reason(step: Obligation, _: Reading) -> str | None:
    """A row that carries a reason, or a value under a brace, uses it."""
    if has_braced_value(step.left):
        return "it uses a value that is only written beside a brace"
    return "it cites something that does not settle it" if _gives_reason(step) else None


@HINTS.add("new-name")
def _new_name(step: Obligation, reading: Reading) -> str | None:
    """A name that comes in from nowhere has a meaning that was not read."""
    left, right = _quantities(step, reading)
    earlier = (names(row.term) for row in step.chain.rows[: step.at + 1] if row.term)
    if new := right.difference(left, *earlier):
        return f"nothing that was read relates {shown(new)} to the rest"
    if reading.shifts_indices:
        return "nothing that was read relates the terms of its sequences to each other"
    return None


@HINTS.add("lost-name")
def _lost_name(step: Obligation, reading: Reading) -> str | None:
    """A name that drops out may have a value from elsewhere, unless it is a free variable."""
    left, right = _quantities(step, reading)
    lost = left - right
    if not lost or (reading.varying and lost.isdisjoint(reading.varying)):
        return None
    declared, item = step.scope.declarations, step.chain.item
    arrays = step.claims.lowering(reading).arrays
    is_free = all(
        declared.domain(name, item)
        or declared.is_generic(name, item)
        or (name in arrays and arrays[name].is_stated)
        for name in lost
    )
    return None if is_free else f"{shown(lost)} drops out for no reason that was read"


@HINTS.add("unknown-function")
def _unknown_function(step: Obligation, reading: Reading) -> str | None:
    """A function, a density, a range or a dependence that is not spelt out may be special."""
    is_generic = step.scope.declarations.is_generic
    for node in reading.nodes:
        is_opaque = node.kind in ("function", "density") and not step.claims.is_standard(node)
        if is_opaque and not is_generic(node.text.strip("{}"), step.chain.item):
            return "it holds a function or density whose properties were not read"
        is_qualified = node.kind == "call" and node.text == "E" and node.children[1:]
        if node.kind == "total" or (is_qualified and node[-1].text not in names(node[0])):
            return "it sums or integrates over a range that is not given"
        if node.kind == "derivative" and (
            node[0].kind in ("symbol", "element") or node[1].text not in names(node[0])
        ):
            return "it is not said what depends on the variable of the derivative"
    return None


@HINTS.add("guessed")
def _guessed(step: Obligation, reading: Reading) -> str | None:
    """A shape or a convention that was guessed may be the fault."""
    if reading.is_guess and reading.varying:
        return "it is not said what the constant is free of: write “as a function of $x$” before it"
    if reading.is_guess:
        return "it fails under a standard result that may not apply"
    arrays = step.claims.lowering(reading).arrays
    for node in _letters(reading):
        array = arrays.get(array_key(node))
        has, item = step.scope.declarations.has, step.chain.item
        is_said = is_bold(node.text) or any(has(node.text, own, item) for own in _SHAPES)
        if array and not (array.is_stated or is_said):
            return f"the shape of {shown([node.text])} was guessed"
    return None


def is_worked_out(reading: Reading) -> bool:
    """Whether no abstract density is left, and no moment whose value is not stated."""
    stated = {fact.pattern for fact in reading.equations}
    return not any(
        node.kind == "density" or (node.kind == "call" and node.text in MOMENTS)
        for node in reading.nodes
        if node not in stated
    )


def _is_draw(chain: Chain) -> bool:
    return [token.text for token in chain.relations] == [r"\sim"]


def _may_bind(fact: Fact, reading: Reading) -> bool:
    """A result that was derived for other letters too is no constraint on these."""
    letters = (letters_in(fact.pattern) | letters_in(fact.value)) - fact.parameters
    is_result = fact.role is Role.ASSERTED and ZERO not in (fact.pattern, fact.value)
    return not is_result or letters <= reading.names


@HINTS.add("said-elsewhere")
def _said_elsewhere(step: Obligation, reading: Reading) -> str | None:
    """An estimate has a definition somewhere, and an equation that was not used may matter."""
    chain, used = step.chain, {fact.chain for fact in (*reading.facts, *reading.equations)}
    has_moments = any(not kinds(side).isdisjoint(MOMENTS) for side in reading.sides)
    is_averaged = has_moments and not is_worked_out(reading)
    for name in dict.fromkeys(node.text for node in _letters(reading)):
        if name in reading.varying:
            continue
        # No definition gives a rule of averages to one name alone.
        if ESTIMATE.match(name) and not (has_moments and len(reading.names) == 1):
            return f"{shown([name])} is not defined"
        mentions = step.scope.equations.mentions(name, chain)
        sources = [source for source in mentions if is_averaged or not _is_draw(source)]
        for fact in (*step.search.others(name), *step.search.definitions(name)):
            source = fact.chain
            if source is None or source in used or fact.pattern.kind == "density":
                continue
            is_about_it = source.head in (None, fact.pattern) or fact.is_definition
            is_near = source.item.section == chain.item.section
            # What is said of E[θ] is no constraint on θ.
            is_about_it &= has_moments or name in outside_moments(fact.pattern)
            if not (is_about_it and is_near and _may_bind(fact, reading)):
                continue
            if not step.ledger.is_settled(source):
                sources.append(source)
        if sources:
            return f"line {sources[0].line} says more about {shown([name])}"
    return None


@HINTS.add("appeal", is_cue=True)
def _appeal_in_prose(step: Obligation, reading: Reading) -> str | None:
    """The prose appeals to something other than a rule of calculus or algebra."""
    item = step.chain.item
    words = prose.without("method", f"{item.paragraph} {item.words('rest')}")
    if labels := prose.references(words):
        return f"the text around it cites ({labels[0]})"
    declared = step.scope.declarations
    if all(declared.is_generic(name, item) for name in reading.names):
        words = prose.without("appealing", prose.without("method", item.sentence))
    if is_worked_out(reading) or any(declared.independent(name, item) for name in reading.names):
        words = prose.without("by-independence", words)
    appeal = _appeal(
        prose.without("set-to-zero", words) if "derivative" in kinds(reading.left) else words
    )
    return f"the text around it appeals to something else (“{appeal}”)" if appeal else None
