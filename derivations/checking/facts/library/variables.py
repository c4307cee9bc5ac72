"""Random variables, their densities, and the parts of a name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from derivations.checking.latex.commands import GREEK
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.ranges import AVERAGE, as_symbol
from derivations.checking.terms.names import letter, plain
from derivations.checking.terms.trees import (
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    names,
    substituted,
    symbol,
)

_CASE_OF = r"\#"
_NOISE = (r"\epsilon", r"\varepsilon", "e", "u")
INVERSE = "^{-1}"
_MEMBER = re.compile(r"(.*?)_\{\+?(\w)(?:([-+])(\d))?\}")
_APPLIED = re.compile(r"\{(.*?)\}(?:_\{(\\cdot.*)\})?")
_NAME = re.compile(r"(.*?)(?:_\{(.*?)\})?(\^\{.*\}|'+)?")
_LETTER = re.compile(r"\\math[a-z]+\{[A-Za-z]\}|[A-Za-z]")
_ESTIMATOR = re.compile(r"\\(?:hat|tilde)\{([^{}]*|\\\w+\{[^{}]*\})\}(?:_\{[nN]\}|(_\{[\dijk]\}))?")
_LAW_LETTER = re.compile(r"[pqPQ](?:_\{.*\})?(?:\^\{(?:\*|\\star|\\mathrm.*|\\text.*|\(.*\))\})?")


@dataclass(frozen=True)
class Spelling:
    """`f_{X|Y}(x | y)` has the letter f, the labels X and Y, and the separator `|`."""

    letter: str
    labels: tuple[str, ...]
    separators: str
    # Whether it has no other subscript, and no superscript.
    is_plain: bool


@dataclass(frozen=True)
class Moment:
    arguments: tuple[Node, ...]
    given: tuple[Node, ...]
    label: str

    @staticmethod
    def of(term: Node) -> Moment:
        return Moment(
            tuple(own for own in term.children if own.kind not in ("given", "label")),
            tuple(
                _valued(own)
                for part in term.children
                if part.kind == "given"
                for own in part.children
            ),
            "".join(own.text for own in term.children if own.kind == "label"),
        )


def _valued(condition: Node) -> Node:
    """`N = k` as a density has it: the variable, and its value."""
    test = condition[0]
    is_value = (test.kind, test.text) == ("relation", "=") and test[0].kind in NAMES_OF_VALUES
    return spanning("variable", variable_name(test[0]), test[1]) if is_value else condition


def base_name(term: Node) -> str:
    """The name of a function as it would be written alone."""
    applied = _APPLIED.fullmatch(term.text) if term.kind == "function" else None
    return applied[1] if applied else term.text


@lru_cache(maxsize=4096)
def spelling_of(term: Node) -> Spelling:
    applied = _APPLIED.fullmatch(term.text) if term.kind == "function" else None
    separators = ((applied and applied[2]) or "").replace(r"\cdot", "").replace(" ", "")
    parts = _NAME.fullmatch(base_name(term))
    stem, lower, upper = parts.groups(default="") if parts else (term.text, "", "")
    if upper == INVERSE:
        stem, upper = plain(stem) + upper, ""
    is_letters = not re.sub(r"[,| ]|\\mid", "", _LETTER.sub("", lower.replace(r"\mid", "")))
    labels = _LETTER.findall(lower.replace(r"\mid", "")) if is_letters else []
    labels = [plain(label) if label.startswith(r"\mathrm") else label for label in labels]
    return Spelling(plain(stem), tuple(labels), separators, is_letters and not upper)


def is_law_letter(name: str) -> bool:
    """p, q, and the likes of q*. With a tilde or a hat it need not be normalised."""
    return bool(_LAW_LETTER.fullmatch(name))


def variable_name(term: Node) -> str:
    """X and its value x name one variable."""
    if term.kind == "element":
        return f"{term.text}_{{{','.join(index.text for index in term.children)}}}"
    return term.text.lower() if len(term.text) == 1 else term.text


def variable(term: Node) -> Node:
    return spanning("variable", variable_name(term), term)


def as_member(term: Node) -> Node | None:
    """X₁ is read as a name of its own in a document that never runs over its index."""
    if term.kind == "element":
        return term
    parts = _MEMBER.fullmatch(term.text) if term.kind == "symbol" else None
    if parts is None:
        return None
    index = Node("number" if parts[2].isdecimal() else "symbol", parts[2])
    if parts[3]:
        index = added(("+", index), (parts[3], Node("number", parts[4])))
    return term.become("element", parts[1], index)


def estimated(estimator: Node) -> Node | None:
    """θ̂ and θ̂ₙ estimate θ, β̂₁ estimates β₁, and f̂(x) estimates f(x)."""
    found = _ESTIMATOR.fullmatch(base_name(estimator))
    if found and estimator.kind == "element" and [own.text for own in estimator.children] == ["n"]:
        return symbol(found[1])
    return Node(estimator.kind, found[1] + (found[2] or ""), estimator.children) if found else None


def is_noise(term: Node) -> bool:
    return term.kind in NAMES_OF_VALUES and letter(term.text) in _NOISE


def is_outcome(term: Node) -> bool:
    """Whether a term is written as the potential outcomes Y(0) and Y(1) are."""
    return term.kind == "function" and term.children in ((ZERO,), (ONE,))


def is_greek(drawn: Node) -> bool:
    """Whether a variable is named or placed as a parameter is, and is no member of a sequence."""
    is_member = drawn[0].kind in ("element", "span") or re.search(r"[_^]\{\(?[a-z]\b", drawn.text)
    return drawn.text == r"\circ" or (letter(drawn.text) in GREEK and not is_member)


def case_name(sequence: str) -> str:
    """The variable that tells which of the events of a partition occurs."""
    return _CASE_OF + sequence


def sequence_of(name: str) -> str:
    """The events whose case a variable tells, if it is such a variable."""
    return name.removeprefix(_CASE_OF) if name.startswith(_CASE_OF) else ""


def letter_of(drawn: Node) -> Iterator[Node]:
    """The terms that may be the variable whose value a density is taken at."""
    if drawn[0].kind == "element" and variable_name(drawn[0]) == drawn.text:
        yield drawn[0]
    if member := as_member(symbol(drawn.text)):
        capital = member.text.upper() if len(member.text) == 1 else member.text
        yield from (Node("element", own, member.children) for own in (member.text, capital))
    yield from map(symbol, dict.fromkeys([drawn.text.upper(), drawn.text][len(drawn.text) > 1 :]))


def density(law: str, of: Iterable[Node], given: Iterable[Node] = ()) -> Node:
    return spanning("density", law, *(spanning("variables", "", *part) for part in (of, given)))


def space_of(name: str) -> str:
    return f"{AVERAGE} {name}"


def summed_over(body: Node, variables: Sequence[Node]) -> Node:
    """The sum or integral over all the values of these variables."""
    for drawn in reversed(variables):
        # A capital may be a matrix elsewhere, so its values get the small letter.
        value = symbol(drawn.text)
        if drawn[0].kind == "symbol" and len(drawn.text) == 1 and drawn.text not in names(body):
            body = substituted(body, {drawn[0].text: value})
        else:
            body, value = as_symbol(body, drawn[0])
        body = spanning("total", space_of(drawn.text), body, value)
    return body
