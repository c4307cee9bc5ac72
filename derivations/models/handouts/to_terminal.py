"""A document as Unicode text that fits a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells

from derivations.models.handouts.document import (
    Display,
    Document,
    Heading,
    Paragraph,
    Prose,
    Steps,
    Summary,
)
from derivations.models.handouts.page import Page
from derivations.printing.boxes import Box
from derivations.printing.text import text

_MARGIN = "  "
# A line may end after a space or a Japanese character, unless punctuation comes next.
_WORDS = re.compile(r"(?:[^\s\u3000-\u9fff]+|[\u3000-\u9fff]|\s)[、。]?\s*")


def to_terminal(document: Document, columns: int = 100) -> str:
    page = Page(
        columns - len(_MARGIN) - 1,
        measure=lambda box: _cells(box) + 2 * (len(text(box)) == 1 and text(box) in "+−=∝|×"),
        measure_text=cell_len,
        indent=2,
    )
    parts = [_underlined(_plain((document.title,)), "=")] if document.title else []
    for block in document.blocks:
        match block:
            case Heading():
                parts.append(_underlined(_plain(block.text), "-" if block.level == 1 else "."))
            case Steps():
                items = ("\n     ".join(_wrapped(item, columns - 5)) for item in block.items)
                parts.append("\n".join(f"{at:>3}. {item}" for at, item in enumerate(items, 1)))
            case Paragraph():
                parts.append("\n".join(_wrapped(block.text, columns)))
            case Display():
                parts.append("\n".join(_display(block, page, columns)))
            case Summary():
                parts.append("\n".join(_summary(block, page)))
    return "\n\n".join(parts) + "\n"


def _cells(box: Box | None) -> int:
    return 0 if box is None else cell_len(text(box))


def _plain(prose: Prose) -> str:
    written = "".join(piece if isinstance(piece, str) else text(piece) for piece in prose)
    return "".join(letter if letter.isprintable() else " " for letter in written)


def _underlined(title: str, mark: str) -> str:
    return f"{title}\n{mark * cell_len(title)}"


def _wrapped(prose: Prose, columns: int) -> list[str]:
    """Lines of prose, with each formula kept whole."""
    lines = [""]
    for piece in prose:
        for word in _WORDS.findall(_plain((piece,))) if isinstance(piece, str) else [text(piece)]:
            if cell_len(lines[-1] + word.rstrip()) >= columns - 1 and word[0] not in ".,:、。 ":
                lines.append("")
            lines[-1] += word
    return [line.strip() for line in lines if line]


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - cell_len(cell))


def _display(display: Display, page: Page, columns: int) -> Iterator[str]:
    lines = list(page.lines(display))
    left_width = max(_cells(line.left) for line in lines)
    for line in lines:
        left = " " * (left_width - _cells(line.left)) + (text(line.left) if line.left else "")
        sign = f"{line.sign.text} " if line.sign else ""
        right = "" if line.right is None else text(line.right).strip()
        row = f"{_MARGIN}{left}{' ' * bool(left_width)}{'  ' * line.indent}{sign}{right}"
        reason = _plain(line.reason)
        if line.right is None:
            yield from (row + part for part in chop_cells(reason, columns - len(row)))
        elif reason and cell_len(f"{row} {reason}") > columns:
            yield from (row, " " * (columns - cell_len(reason)) + reason)
        else:
            yield (_padded(row + " ", columns - cell_len(reason)) + reason).rstrip()


def _summary(summary: Summary, page: Page) -> Iterator[str]:
    rows = [
        (label, text(symbol) if symbol else "", "  " * (symbol is None) + text(value).strip())
        for label, symbol, value in page.table(summary)
    ]
    widths = [max(cell_len(row[at]) for row in rows) + 2 for at in (0, 1)]
    for label, symbol, value in rows:
        yield _MARGIN + _padded(label, widths[0]) + _padded(symbol, widths[1]) + value
