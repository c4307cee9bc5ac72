"""Fitting equations and the summary to the width of a page, the same way for every format."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from derivations.models.handouts.document import Display, Prose, Summary
from derivations.printing.boxes import Box, Glyph
from derivations.printing.lines import broken
from derivations.printing.widths import prose_width
from derivations.printing.widths import width as tex_width

# A left side wider than this part of the page gets a line of its own.
_MAX_LEFT_SHARE = 0.3
# A reason wider than this part of the page gets no room beside its row, and follows it.
_MAX_REASON_SHARE = 0.3
_REASON_SCALE = 0.85


@dataclass(frozen=True)
class Line:
    """`left sign right`. With no sign, `right` carries on the row above, `indent` steps in."""

    left: Box | None
    sign: Glyph | None
    right: Box | None
    indent: int = 0
    reason: Prose = ()
    # Whether the reason is the number of a result.
    is_numbered: bool = False


@dataclass(frozen=True)
class Page:
    """Widths are in ems, or in whatever unit the two measures give."""

    width: float
    # Whether reasons form a column, which every row must then keep clear of.
    has_reason_column: bool = False
    measure: Callable[[Box], float] = tex_width
    measure_text: Callable[[str], float] = lambda text: _REASON_SCALE * prose_width(text)
    indent: float = 1.0

    def lines(self, display: Display) -> Iterator[Line]:
        lefts = [self.measure(e.left) for e in display.equations if e.left is not None]
        is_hanging = max(lefts) > _MAX_LEFT_SHARE * self.width
        room = self.width - (self.indent if is_hanging else max(lefts))
        equations = [
            replace(e, reason=(f"({e.number})",)) if e.number else e for e in display.equations
        ]
        gaps = [self._reason_gap(equation.reason) for equation in equations]
        for equation, gap in zip(equations, gaps, strict=True):
            left = equation.left
            free = room - max(gaps) * self.has_reason_column
            if is_hanging and left is not None:
                for at, part in enumerate(self._broken(left, free, free - 2 * self.indent)):
                    yield Line(None, None, part, 2 * bool(at))
                left = None
            beside = (free if self.has_reason_column else room - gap) - self.measure(equation.sign)
            first, *rest = self._broken(
                equation.right, beside, free - (2 + is_hanging) * self.indent
            )
            reason = equation.reason if gap else ()
            yield Line(left, equation.sign, first, int(is_hanging), reason, bool(equation.number))
            for part in rest:
                yield Line(None, None, part, 2 + is_hanging)
            if equation.reason and not gap:
                yield Line(None, None, None, reason=equation.reason)

    def table(self, summary: Summary) -> Iterator[tuple[str, Box | None, Box]]:
        """The summary's cells, with a long value carried over several rows."""
        labels = [summary.header[0], *(entry.label for entry in summary.entries)]
        taken = max(map(self.measure_text, labels)) / _REASON_SCALE + 4 * self.indent
        room = self.width - taken - max(self.measure(entry.symbol) for entry in summary.entries)
        for entry in summary.entries:
            first, *rest = self._broken(entry.value, room, room - self.indent)
            yield entry.label, entry.symbol, first
            for part in rest:
                yield "", None, part

    def _broken(self, box: Box, first_width: float, other_width: float) -> list[Box]:
        return broken(box, self.measure, first_width, other_width)

    def _reason_gap(self, reason: Prose) -> float:
        needed = sum(
            self.measure_text(p) if isinstance(p, str) else self.measure(p) for p in reason
        )
        return needed + 1.5 * self.indent if 0 < needed <= _MAX_REASON_SHARE * self.width else 0
