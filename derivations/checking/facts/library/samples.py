"""What is known of a sequence of numbers: its mean, its variance, and what it sums to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.information import measure_of
from derivations.checking.facts.library.linear import over
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import as_member, is_law_letter, spelling_of
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.trees import (
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    kinds,
    multiplied,
    names,
    rebuilt,
    substituted,
    symbol,
)

_BAR = re.compile(r"\\bar\{(.*?)\}(?:_\{((?:\\circ|\\bullet|\\cdot|[,.])+)\})?")
_BAR_OF_COUNT = re.compile(r"(\\bar\{.*\})_\{([A-Za-z])\}")
_COUNT = symbol("n")
_MEAN = "a bar is a mean"
_INDICES = tuple(map(symbol, "ijkl"))
# The sum over each index of an element, with nothing for its body.
Extent = tuple[Node | None, ...]


class Samples:
    def __init__(self, chains: Sequence[Chain]) -> None:
        self._chains = chains

    def means(self, name: str, setting: Setting) -> list[Fact]:
        """ȳ is the mean of all the yᵢⱼ, and ȳᵢ that over j. X̄ₙ is that of n values."""
        counted = _BAR_OF_COUNT.fullmatch(name)
        bar = _BAR.fullmatch(counted[1] if counted else name)
        extent = bar and self.of_sample(bar[1], setting)
        if not (bar and extent) or setting.is_own(name, "plain-mean"):
            return []
        if len(extent) == 1 and _has_other_sample(name, setting):
            return []
        facts = []
        if len(extent) == 1 and extent[0] and extent[0].kind == "ranged":
            count = extent[0][3]
            value = over(summed(Node("element", bar[1], _INDICES[:1]), extent), count)
            if not counted or counted[2] == count.text:
                pattern = symbol(name) if counted else Node("element", name, (count,))
                facts.append(Fact(pattern, value, None, origin=_MEAN))
        if counted:
            return facts
        marks = re.findall(r"\\[a-z]+|\.", bar[2] or "")
        if marks:
            choices = [[mark == r"\circ" for mark in marks]] * (len(marks) == len(extent))
        else:
            choices = [[at < kept for at in range(len(extent))] for kept in range(len(extent))]
        element = Node("element", bar[1], _INDICES[: len(extent)])
        for kept in choices:
            indices = tuple(
                index for index, is_kept in zip(_INDICES, kept, strict=False) if is_kept
            )
            sums = [own for own, is_kept in zip(extent, kept, strict=True) if not is_kept]
            if sums and all(sums):
                pattern = Node("element" if indices else "symbol", name, indices)
                value = spanning("quotient", "", summed(element, sums), _count(sums))
                parameters = frozenset(index.text for index in indices)
                facts.insert(0, Fact(pattern, value, None, parameters, origin=_MEAN))
        return facts

    def of_sample(self, sequence: str, setting: Setting) -> Extent | None:
        """Where a sequence is summed in several ways, the sample is the one that was listed."""
        extent = self.extent(sequence, setting.chain)
        return _listed_extent(sequence, setting) if extent in (None, (None,)) else extent

    def extent(self, sequence: str, chain: Chain) -> Extent | None:
        """How the section, or else the document, sums a sequence, if it does so in one way."""
        by_section = self._extents.get(sequence, {})
        found = by_section.get(chain.item.section) or set().union(*by_section.values())
        if len({len(extent) for extent in found}) != 1:
            return None
        chosen: list[Node | None] = []
        for options in zip(*found, strict=True):
            sums = {own for own in options if own}
            sums = {own for own in sums if own.kind == "ranged"} or sums
            chosen.append(sums.pop() if len(sums) == 1 else None)
        return tuple(chosen)

    @cached_property
    def _extents(self) -> dict[str, dict[int, set[Extent]]]:
        found: dict[str, dict[int, set[Extent]]] = {}
        for chain in self._chains:
            for term in (row.term for row in chain.rows if row.term):
                for element, extent in _summed_elements(term, {}):
                    by_section = found.setdefault(element.text, {})
                    by_section.setdefault(chain.item.section, set()).add(extent)
        return found


def _has_other_sample(name: str, setting: Setting) -> bool:
    mentions = setting.scope.declarations.mentions.until(name, setting.chain.item, 3)
    sentences = filter(None, map(setting.statements.sentence_of, mentions))
    return any(cues.find("other-sample", sentence.text) for sentence in sentences)


def _listed_extent(sequence: str, setting: Setting) -> Extent | None:
    """That of the list X₁, …, Xₙ, or of a sample whose mean is written X̄ₙ."""
    stated = setting.stated("count", sequence)
    mean = Node("element", rf"\bar{{{sequence}}}", (_COUNT,))
    is_named = mean in map(as_member, setting.nodes(*NAMES_OF_VALUES))
    is_named = is_named and bool(setting.stated("identical", sequence))
    ends = stated.terms if stated else (_COUNT,) * is_named
    return (Node("ranged", "sum", (ONE, _INDICES[0], ONE, *ends)),) if ends else None


def _summed_elements(term: Node, around: dict[str, Node]) -> Iterator[tuple[Node, Extent]]:
    if "element" not in kinds(term):
        return
    if term.kind == "element" and len(term.children) <= len(_INDICES):
        indices = [index.text if index.kind == "symbol" else "" for index in term.children]
        if all(indices) and len(set(indices)) == len(indices) and around.keys() & set(indices):
            renamed = dict(zip(indices, _INDICES, strict=False))
            yield term, tuple(_emptied(around.get(index), renamed) for index in indices)
    elif _is_full_sum(term):
        yield from _summed_elements(term[0], around | {term[1].text: term})
    else:
        for child in term.children:
            yield from _summed_elements(child, around)


def _is_full_sum(term: Node) -> bool:
    """From 1 to a count, or over an index with no range."""
    if term.kind == "total":
        return term.text == f"sum {term[1].text}"
    is_sum = (term.kind, term.text) == ("ranged", "sum")
    return is_sum and term[2] == ONE and term[3].kind in (*NAMES_OF_VALUES, "number")


def _emptied(binder: Node | None, renamed: dict[str, Node]) -> Node | None:
    if binder is None:
        return None
    index = renamed[binder[1].text]
    ends = (substituted(end, renamed) for end in binder.children[2:])
    text = binder.text if binder.kind == "ranged" else f"sum {index.text}"
    return Node(binder.kind, text, (ONE, index, *ends))


def summed(body: Node, sums: Sequence[Node | None]) -> Node:
    for binder in filter(None, reversed(sums)):
        body = rebuilt(binder, [body, *binder.children[1:]])
    return body


def _count(sums: Sequence[Node | None]) -> Node:
    last = sums[-1]
    return summed(last[3], sums[:-1]) if last and last.kind == "ranged" else summed(ONE, sums)


def with_sample_variances(draft: Draft, setting: Setting, samples: Samples) -> Draft:
    barred = {bar[1] for node in draft.nodes("symbol") if (bar := _BAR.fullmatch(node.text))}
    if not (barred or setting.says("sample-variance")):
        return draft
    return draft.rewritten(partial(_sample_variance, setting, samples, sorted(barred)))


def _sample_variance(
    setting: Setting, samples: Samples, barred: list[str], term: Node, _: frozenset[str]
) -> Use | None:
    """s, s_x and s_xy, with the divisor n − 1."""
    spelling = spelling_of(term) if term.kind == "symbol" else None
    if not (spelling and spelling.is_plain and spelling.letter in ("s", "S")):
        return None
    is_said = setting.says("sample-variance")
    if not (is_said or (spelling.letter == "s" and set(spelling.labels) & set(barred))):
        return None
    meant = barred or [name for name in "XYxy" if setting.stated("count", name)]
    sequences = spelling.labels or meant[: len(meant) == 1]
    extents = {samples.of_sample(name, setting) for name in sequences}
    if len(extents) != 1 or len(sequences) > 2 or setting.is_own(term.text, "plain-spread"):
        return None
    # With a capital, S_xy is a plain sum of squares.
    extent = extents.pop()
    if not (extent and len(extent) == 1 and extent[0]) or (len(sequences), spelling.letter) == (
        2,
        "S",
    ):
        return None
    deviations = [
        added(("+", Node("element", name, _INDICES[:1])), ("-", symbol(rf"\bar{{{name}}}")))
        for name in (sequences[0], sequences[-1])
    ]
    divisor = added(("+", _count(extent)), ("-", ONE))
    value = spanning("quotient", "", summed(multiplied(deviations), extent), divisor)
    if len(sequences) == 1:
        value = Node("power", "", (value, Node("quotient", "", (ONE, Node("number", "2")))))
    return Use(value, "the sample variance", is_firm=False)


def with_constraints(draft: Draft, setting: Setting, samples: Samples) -> Draft:
    """Centred values sum to zero over the observations, and weights to one over the last index."""
    if not draft.nodes("ranged", "total"):
        return draft
    measures = (own for own in setting.nodes("function") if measure_of(own, setting))
    laws = {own.text for term in measures for own in term.children if is_law_letter(own.text)}
    for sequence in sorted({node.text for node in draft.nodes("element")}):
        # In a text on one-hot labels, y is one. So is p a distribution, in a chain about H(p).
        is_label = sequence in ("y", "t") and setting.says("one-hot") and draft.has("log")
        is_usual = {"one-hot": is_label, "distribution": sequence in laws}
        for kind in ("centred", "sum-to-one", "distribution", "one-hot"):
            statement, value = setting.stated(kind, sequence), ZERO if kind == "centred" else ONE
            is_known = statement or is_usual.get(kind)
            extent = samples.extent(sequence, setting.chain) if is_known else None
            # A matrix may sum to one along its rows or along its columns.
            if not extent or (len(extent) > 1 and kind in ("sum-to-one", "distribution")):
                continue
            if binder := extent[0 if kind == "centred" else -1]:
                pattern = summed(Node("element", sequence, _INDICES[: len(extent)]), [binder])
                indices = names(pattern) & {index.text for index in _INDICES}
                origin = f"the ${sequence}$ sum to {value.text}"
                use = Use(value, origin, statement.chain if statement else None, bool(statement))
                draft = draft.assuming(pattern, use, indices)
    return draft
