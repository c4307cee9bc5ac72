"""Formats for people: diagnostics in full, one to a line, and the explanation of a step."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath

from derivations.checking.document import Place
from derivations.checking.findings import Diagnostic, Step, Use
from derivations.checking.report.result import Report, counted, locate
from derivations.checking.sources.formats import TEX_SUFFIXES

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
    closing = [*offers_of_fixes(report, paint), *closing_lines(report, paint)]
    return "\n\n".join([*blocks, "\n".join(closing)])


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
            yield from _notes(remedies(step), " ", paint)


def remedies(step: Step) -> Iterator[str]:
    """For a step whose sides differ as read: where they do, and what may settle it."""
    if step.verdict != "unknown":
        return
    if example := step.counterexample:
        point = ", ".join(f"{name} = {value}" for name, value in example.point.items())
        sides = f"the left side is {example.left} but the right side is {example.right}"
        yield f"at {point}: {sides}" if point else sides
    if step.comment:
        yield f"if it is true, add `{comment_in(step.place.path, step.comment)}` above the display"


def comment_in(path: str, words: str) -> str:
    """A comment in the format of the file."""
    suffix = PurePath(path).suffix.lower()
    if suffix in TEX_SUFFIXES:
        return f"% {words}"
    return f"{{/* {words} */}}" if suffix == ".mdx" else f"<!-- {words} -->"


def details(step: Step) -> Iterator[str]:
    """All that is known of how a step was read and decided."""
    yield from step.explanation or (f"assuming {assumption}" for assumption in step.assumptions)
    yield from dict.fromkeys(map(_rewriting, step.justification))
    yield from remedies(step)


def _rewriting(use: Use) -> str:
    bindings = ", ".join(f"{name} = {value}" for name, value in use.bindings.items())
    instance = f", with {bindings}" if bindings else ""
    return f"the {use.side} side is rewritten by {use.fact} ({use.origin}){instance}"


def explanation(report: Report, paint: Paint = plain) -> str:
    blocks = []
    for step in report.steps:
        lines = [_step_headline(step, paint), *_excerpt(report, step.place, None, "help", paint)]
        margin = " " * len(str(step.place.line))
        blocks.append("\n".join([*lines, *_notes(details(step), margin, paint)]))
    blocks += ["\n".join(_in_full(report, found, paint)) for found in report.diagnostics]
    return "\n\n".join(blocks)


def closing_lines(report: Report, paint: Paint = plain) -> Iterator[str]:
    if report.outdated:
        gone = counted(report.outdated, "finding")
        yield f"{paint('note', 'help')}: the baseline lists {gone} that can now be dropped from it"
    if report.below_floor:
        yield f"{paint('error[too-few-decided]', 'error')}: {floor_message(report)}"
    yield report.summary


def offers_of_fixes(report: Report, paint: Paint = plain) -> Iterator[str]:
    safe, every = sum(fix.safe for fix in report.fixes), len(report.fixes)
    for flags, count in ("--fix", safe), ("--fix --unsafe-fixes", every if every > safe else 0):
        if count:
            yield f"{paint('note', 'help')}: `{flags}` can correct {counted(count, 'finding')}"


def diff_for_reading(diff: str, paint: Paint = plain) -> str:
    roles = {"+": "proved", "-": "refuted", "@": "help"}
    lines = [printable(line) for line in diff.split("\n")]
    return "\n".join(paint(line, roles[line[0]]) if line[:1] in roles else line for line in lines)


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


def _notes(notes: Iterable[str], margin: str, paint: Paint) -> Iterator[str]:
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
