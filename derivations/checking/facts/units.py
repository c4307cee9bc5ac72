"""The units of a document as it is read: sections, theorems, lettered parts and cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from derivations.checking.facts.items import Item, Reach, Unit
from derivations.checking.language import cues, prose
from derivations.checking.latex.rows import Statement
from derivations.checking.terms.names import plain

# A theorem that has no heading lies below every heading.
_RUN_IN = 99
# For how many displays a supposition such as "if n = 1" holds.
_CASE_DISPLAYS = 2
_DEFINING = frozenset(["=", ":=", r"\equiv"])


@dataclass(frozen=True)
class _Level:
    depth: int
    number: int
    is_theorem: bool = False


@dataclass(frozen=True)
class Part:
    """An item of a list, or a lettered part. Number 0 is the text outside any."""

    number: int = 0
    is_numbered: bool = False


class Nesting:
    """The headings, the theorem and the part that are open."""

    def __init__(self) -> None:
        self.numbers = count(1)
        self._levels: list[_Level] = []
        self.part = Part()
        self._labelled: dict[str, list[_Level]] = {}

    @property
    def unit(self) -> Unit:
        return tuple(level.number for level in self._levels)

    @property
    def section(self) -> int:
        return max((level.number for level in self._levels if level.depth < _RUN_IN), default=0)

    @property
    def theorem(self) -> int:
        return max((level.number for level in self._levels if level.is_theorem), default=0)

    @property
    def lasting(self) -> Unit:
        """What a theorem or an exercise defines is forgotten at its end."""
        return self.unit[: self.unit.index(self.theorem) + 1] if self.theorem else self.unit[:1]

    def restart(self) -> None:
        """Nothing that the document has said holds any longer."""
        self._levels = [_Level(depth, next(self.numbers)) for depth in (-1, 0)]
        self.part = Part()

    def open(self, depth: int = _RUN_IN, *, is_theorem: bool = False) -> None:
        """A section starts afresh, but an exercise may use what its section supposes."""
        self.close(depth)
        while not is_theorem and self._levels[-1].depth >= 0 and not self._levels[-1].is_theorem:
            self._levels.pop()
        self._levels.append(_Level(depth, next(self.numbers), is_theorem))

    def close(self, depth: int = _RUN_IN) -> None:
        self._levels = [level for level in self._levels if level.depth < depth]
        self.part = Part()

    def open_part(self, *, is_numbered: bool) -> None:
        self.part = Part(next(self.numbers), is_numbered)

    def label(self, name: str) -> None:
        if name:
            self._labelled[name] = list(self._levels)

    def return_to(self, name: str) -> None:
        """A proof that stands apart from its theorem."""
        self._levels = list(self._labelled.get(name, self._levels))


def sets_value(statement: Statement) -> bool:
    """Whether a statement is like `n = 1`, `B = I` or `a = b`."""
    if [token.text for token in statement.relations] != ["="]:
        return False
    value = statement.sides[1].tree
    if value is None:
        return False
    letters = [plain(node.text) for node in value.walk() if node.kind == "name"]
    return not letters or value.kind == "name" or (value.kind == "script" and len(letters) == 1)


def _is_value(item: Item) -> bool:
    statements = item.formula.statements
    return bool(statements) and all(map(sets_value, statements))


def _opens_case(item: Item) -> bool:
    """Whether an inline formula is supposed for a while, as in "if x > 0" or "at n = 10"."""
    if item.is_display or item.is_directive or item.is_premise or item.is_assertion:
        return False
    has_relation = any(statement.relations for statement in item.formula.statements)
    if not (has_relation or cues.opening("copula", item.after)):
        return False
    if _is_value(item):
        is_soft = item.cue("instance") and not item.cue("defining", "clause")
        return bool(is_soft or item.cue("case") or cues.opening("case-after", item.after))
    if item.cue("defining", "clause"):
        return False
    return bool(item.cue("case") or (has_relation and cues.opening("case-after", item.after)))


def _is_implication(item: Item) -> bool:
    """In `A ⊆ B ⇒ P(A) ≤ P(B)`, neither side is said to hold."""
    statements = item.formula.statements
    if not any(r"\implies" in statement.lead for statement in statements[1:]):
        return False
    return all(token.text not in ("=", r"\sim") for token in statements[0].relations)


def _leads_to_display(items: Sequence[Item], start: Item) -> bool:
    """Whether the sentence of a supposition, or one that draws on it, runs into a display."""
    for item in items[start.order + 1 : start.order + 16]:
        later = [words for words in prose.sentences(item.before)[1:] if words.strip()]
        if item.section != start.section or not all(
            cues.opening("consequence", words) for words in later
        ):
            return False
        if item.is_display:
            return True
    return False


def _supposing_parts(items: Sequence[Item], parts: Sequence[Part]) -> set[Part]:
    """The parts that suppose something and then use it. A mere list of assumptions is no unit."""
    supposing: set[Part] = set()
    found: set[Part] = set()
    for item, part in zip(items, parts, strict=True):
        if item.is_display:
            found |= supposing & {part}
        elif _is_value(item) or _opens_case(item) or cues.opening("premise", item.sentence):
            supposing.add(part)
    return {part for part in found if part.is_numbered}


def _rival_parts(items: Sequence[Item], parts: Sequence[Part]) -> Iterator[Part]:
    """Items of one list that give one name different values, and so are its cases."""
    stated: dict[str, tuple[Statement, Part]] = {}
    for item, part in zip(items, parts, strict=True):
        if not part.number:
            stated.clear()
            continue
        for statement in item.formula.statements:
            if [token.text for token in statement.relations] != ["="]:
                continue
            earlier, other = stated.setdefault(statement.sides[0].text, (statement, part))
            differs = other != part and earlier.sides[1].text != statement.sides[1].text
            if differs and (sets_value(earlier) or sets_value(statement)):
                yield from (part, other)


def with_reaches(
    items: Sequence[Item], parts: Sequence[Part], numbers: Iterator[int]
) -> list[Item]:
    """Put each item in its part and its case, and say how far what it states will hold."""
    rivals = set(_rival_parts(items, parts))
    units = _supposing_parts(items, parts) | rivals
    clauses = {at for item in items for at in range(item.order + 1, item.reach + 1)}
    placed: list[Item] = []
    case: Unit = ()
    around: Unit = ()
    is_aside = False
    for item, part in zip(items, parts, strict=True):
        unit = (*item.unit, part.number) if part in units else item.unit
        is_new_sentence = prose.ends_sentence(item.before) or not placed or placed[-1].is_display
        if unit != around or (is_aside and is_new_sentence) or cues.find("next-case", item.before):
            case, is_aside = (), False
        around = unit
        opens = item.order not in clauses and _opens_case(item)
        if opens and not (case and _is_in_opening(placed, item)):
            case, is_aside = (next(numbers),), not _leads_to_display(items, item)
        unit += case
        # An inequality picks a branch, which lasts as long as its case.
        relations = {token.text for own in item.formula.statements for token in own.relations}
        is_brief = opens and relations <= {"=", r"\sim"}
        last = item.displays_before + _CASE_DISPLAYS - 1 if is_brief else None
        if item.is_directive:
            placed.append(replace(item, unit=unit, derived=item.defined, supposed=item.defined))
            continue
        is_local = unit != item.unit and (bool(case) or item.is_display or part in rivals)
        escapes = not opens and item.cue("defining")
        local = Reach(unit, last)
        if _is_implication(item):
            unit += (next(numbers),)
        placed.append(
            replace(
                item,
                unit=unit,
                defined=local if is_local and not escapes else item.defined,
                derived=Reach(unit, last),
                supposed=Reach(unit, last),
                opens_case=opens,
                is_aside=is_aside,
            )
        )
    return _until_withdrawn(placed)


def _until_withdrawn(items: list[Item]) -> list[Item]:
    """After "we now drop this assumption" or "sort them", only formulas for names are left."""
    last: dict[int, int] = {}
    for item in reversed(items):
        if (end := last.get(item.section)) is not None and not item.is_directive:
            relations = {token.text for own in item.formula.statements for token in own.relations}
            items[item.order] = replace(
                item,
                defined=item.defined if relations & _DEFINING else item.defined.until(end),
                derived=item.derived.until(end),
                supposed=item.supposed.until(end),
            )
        if cues.find("withdrawal", item.before + cues.FORMULA):
            last[item.section] = item.displays_before - 1
    return items


def _is_in_opening(placed: Sequence[Item], item: Item) -> bool:
    """Whether the sentence of an item has already opened a case."""
    earlier = item.sentence.count(cues.FORMULA)
    return any(other.opens_case for other in placed[len(placed) - earlier :]) if earlier else False
