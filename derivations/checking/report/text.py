"""Formats for people: diagnostics in full, one to a line, and the explanation of a step."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from derivations.checking.document import Place
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.report.result import Report, counted, locate

# Takes text and the name of its role, and returns what to print.
Paint = Callable[[str, str], str]

_COLOURS = {
    "error": "1;31",
    "refuted": "1;31",
    "warning": "1;33",
    "unknown": "1;33",
    "proved": "1;32",
    "tested": "1;32",
    "help": "1;36",
    "gutter": "1;34",
}
# A document must not be able to move the cursor, or to reorder what is shown.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_EXCERPT_WIDTH = 110
_EXCERPT_LINES = 6


def plain(text: str, role: str) -> str:
    return text


def coloured(text: str, role: str) -> str:
    return f"\x1b[{_COLOURS.get(role, '1')}m{text}\x1b[0m"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def full(report: Report, paint: Paint = plain) -> str:
    blocks = ["\n".join(_in_full(report, found, paint)) for found in report.diagnostics]
    return "\n\n".join([*blocks, "\n".join(closing_lines(report, paint))])


def concise(report: Report, paint: Paint = plain) -> str:
    lines = [
        f"{printable(locate(found.place))}: {_headline(found, paint)}"
        for found in report.diagnostics
    ]
    return "\n".join([*lines, *closing_lines(report, paint)])


def unknown_steps(report: Report, paint: Paint = plain) -> Iterator[str]:
    for step in report.steps:
        if step.verdict == "unknown":
            yield _step_headline(step, paint)


def explanation(report: Report, paint: Paint = plain) -> str:
    blocks = []
    for step in report.steps:
        lines = [_step_headline(step, paint), *_excerpt(report, step.place, None, "help", paint)]
        margin = " " * len(str(step.place.line))
        notes = step.explanation or [f"assuming {assumption}" for assumption in step.assumptions]
        blocks.append("\n".join([*lines, *_notes(notes, margin, paint)]))
    blocks += ["\n".join(_in_full(report, found, paint)) for found in report.diagnostics]
    return "\n\n".join(blocks)


def closing_lines(report: Report, paint: Paint = plain) -> Iterator[str]:
    if report.outdated:
        gone = counted(report.outdated, "finding")
        yield f"{paint('note', 'help')}: the baseline lists {gone} that can now be dropped from it"
    if report.below_floor:
        yield f"{paint('error[too-few-decided]', 'error')}: {floor_message(report)}"
    yield report.summary


def floor_message(report: Report) -> str:
    return f"{report.decided:.1%} of the steps are decided; the floor is {report.min_decided:.1%}"


def _headline(found: Diagnostic, paint: Paint) -> str:
    return f"{paint(f'{found.severity}[{found.code}]', found.severity)}: {printable(found.message)}"


def _step_headline(step: Step, paint: Paint) -> str:
    place = printable(locate(step.place))
    return f"{place}: {paint(step.verdict, step.verdict)}: {printable(step.reason)}"


def _in_full(report: Report, found: Diagnostic, paint: Paint) -> Iterator[str]:
    marked = found.highlight or found.place
    margin = " " * len(str(marked.line))
    yield _headline(found, paint)
    yield f"{margin}{paint('-->', 'gutter')} {printable(locate(found.place))}"
    first = min(found.first_line or found.place.line, marked.line)
    yield from _excerpt(report, marked, first, found.severity, paint)
    yield from _notes(found.notes, margin, paint)
    if found.help:
        yield f"{paint('help', 'help')}: {printable(found.help)}"


def _notes(notes: Sequence[str], margin: str, paint: Paint) -> Iterator[str]:
    for note in notes:
        yield f"{margin} {paint('=', 'gutter')} {printable(note)}"


def _excerpt(
    report: Report, marked: Place, first: int | None, role: str, paint: Paint
) -> Iterator[str]:
    digits = len(str(marked.line))

    def row(label: object, text: str) -> str:
        return f"{paint(f'{label!s:>{digits}} |', 'gutter')} {text}".rstrip()

    yield row("", "")
    for number in range(max(first or marked.line, marked.line - _EXCERPT_LINES + 1), marked.line):
        yield row(number, "".join(window(report.line_at(marked, number), Place("", number, 1))))
    before, within, after = window(report.line_at(marked), marked)
    yield row(marked.line, before + within + after)
    yield row("", " " * _cells(before) + paint("^" * max(_cells(within), 1), role))


def window(line: str, marked: Place) -> tuple[str, str, str]:
    """What is shown of a line before, within and after a place. A long line is cut short."""
    line = printable(line.rstrip())
    start = marked.column - 1
    end = start + marked.length
    left = max(0, min((start + end - _EXCERPT_WIDTH) // 2, start, len(line) - _EXCERPT_WIDTH))
    right = left + _EXCERPT_WIDTH
    return (
        ("…" if left else "") + line[left:start],
        line[start : min(end, right)],
        line[end:right] + ("…" if right < len(line) else ""),
    )


def _cells(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)
