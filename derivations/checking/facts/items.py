"""One formula of a document, with its place among the units and the prose around it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal

from derivations.checking.document import BlockKind, Kind, Passage, Place
from derivations.checking.language import cues, prose
from derivations.checking.language.cues import FORMULA, Cue
from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import Formula

# The numbers of the units around something, outermost first: sections, a theorem, a part, a case.
Unit = tuple[int, ...]
# Where to look for a cue. The clause runs from the last formula; the rest to the sentence's end.
Span = Literal["clause", "sentence", "rest", "nearby", "paragraph"]
# Slides, and environments of the author's own.
_APART = (BlockKind.FRAME, BlockKind.REMARK)


@dataclass(frozen=True)
class Reach:
    """How far a statement holds: within a unit, and perhaps only before some display."""

    unit: Unit = ()
    last_display: int | None = None

    def until(self, display: int) -> Reach:
        is_sooner = self.last_display is None or display < self.last_display
        return Reach(self.unit, display) if is_sooner else self

    def covers(self, item: Item) -> bool:
        is_in_time = self.last_display is None or item.displays_before <= self.last_display
        return is_in_time and item.unit[: len(self.unit)] == self.unit


@dataclass(frozen=True, eq=False)
class Item:
    """A display, inline math, or what a comment or a setting assumes."""

    passage: Passage
    formula: Formula
    # The macros that it was read with.
    macros: Macros
    order: int
    displays_before: int = 0
    unit: Unit = ()
    section: int = 0
    # The theorem or exercise that it belongs to, if any, and whether that asserts or assumes it.
    theorem: int = 0
    is_assertion: bool = False
    is_premise: bool = False
    # How far a definition, a derived equation and a supposition hold, if they are stated here.
    defined: Reach = Reach()
    derived: Reach = Reach()
    supposed: Reach = Reach()
    # Whether it stands in the "if" of a case, and whether that case leads to no display.
    opens_case: bool = False
    is_aside: bool = False
    # The prose since the last display, and between it and the formulas on either side.
    paragraph: str = ""
    before: str = ""
    after: str = ""
    # The last formula of the "where" clause that follows it, or itself.
    reach: int = 0
    # The `ignore` and `claim` comments that stand before it or within it.
    ignores: tuple[Passage, ...] = ()
    is_claimed: bool = False

    @property
    def is_display(self) -> bool:
        return self.passage.kind is Kind.DISPLAY

    @property
    def is_directive(self) -> bool:
        return self.passage.kind is Kind.DIRECTIVE

    @cached_property
    def units(self) -> list[Unit]:
        """Each one that it stands in, from the whole document inwards."""
        return [self.unit[:depth] for depth in range(len(self.unit) + 1)]

    @cached_property
    def division(self) -> tuple[int, ...]:
        """Its section, and the outermost numbered item or slide that it stands in."""
        blocks = self.passage.within
        found = (own for own in blocks if own.kind in _APART or own.name == "numbered")
        return self.section, *(block.number for block in islice(found, 1))

    @cached_property
    def sentence(self) -> str:
        """The sentence that leads up to it."""
        return prose.sentences(self.paragraph.rstrip())[-1]

    @cached_property
    def sentence_start(self) -> int:
        """The order of the first formula of that sentence."""
        return self.order - self.sentence.count(FORMULA)

    def words(self, span: Span) -> str:
        match span:
            case "clause":
                return self.sentence.rpartition(FORMULA)[2]
            case "sentence":
                return self.sentence
            case "rest":
                return self._rest
            case "nearby":
                return f"{self._last_paragraph} {self._rest}"
        return self.paragraph

    def cue(self, kind: str, *spans: Span) -> Cue | None:
        """The first cue of this kind in these spans, or else in the sentence."""
        for span in spans or ("sentence",):
            if found := cues.find(kind, self.words(span)):
                return found
        return None

    @cached_property
    def _rest(self) -> str:
        """A display ends its sentence unless the words after it go on in lower case."""
        words = self.after.lstrip()
        if not self.is_display:
            return prose.sentences(self.after)[0]
        return "" if words[:1].isupper() or words[:1] == "\\" else prose.sentences(words)[0]

    @cached_property
    def _last_paragraph(self) -> str:
        """A paragraph of one sentence, such as "Hence", leans on the one before it."""
        *earlier, last = re.split(r"\n\s*\n", self.paragraph.strip())
        return last if prose.ends_sentence(last.rstrip(". ")) else " ".join([*earlier[-1:], last])

    @cached_property
    def is_goal(self) -> bool:
        """Whether the words around it ask for a proof of it, or deny it."""
        return bool(
            cues.closing("goal", self.words("clause")) or cues.opening("goal-after", self._rest)
        )

    @cached_property
    def is_imposed(self) -> bool:
        """Whether its sentence sets an equation up. What "let" introduces ends with one formula."""
        words = self.words("clause" if self.cue("naming") else "sentence")
        if cues.opening("appealing", words) and (later := prose.clauses(words)[1:]):
            # In "by the first condition, …" the formula is drawn from one, and is none.
            words = " ".join(later)
        is_said = cues.find("imposing", words)
        return bool(is_said or cues.closing("locating", self.sentence))

    def place(self, start: int, end: int | None = None) -> Place:
        return place_in(self.passage, start, end)


@lru_cache(maxsize=16)
def _line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer("\n", text))]


def place_in(passage: Passage, start: int, end: int | None = None) -> Place:
    starts, at = _line_starts(passage.source.text), passage.start + start
    line = bisect_right(starts, at)
    length = len(passage.text[start:end].partition("\n")[0].rstrip()) if end else 1
    return Place(
        passage.source.path, line, at - starts[line - 1] + 1, max(length, 1), passage.source.cell
    )
