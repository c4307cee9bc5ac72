"""Markdown's lines: which are code, headings, math, list items or the fences of a block."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from derivations.checking.document import BlockKind
from derivations.checking.sources.syntax import DISPLAY_ENVIRONMENT, block_kind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

OPTIONS = re.compile(r"(?:[ \t>]*:[\w-]+:(?!`).*\n)+|---\n(?s:.*?)\n---\n")
# MkDocs' admonitions and tabs, footnotes, definitions and lettered lists hold indented lines.
_CONTAINER = re.compile(
    r"(?P<indent>[ \t>]*)(?:(?:!!!|\?\?\?\+?|===[+!]?) *(?P<admonition>[\w\"].*)"
    r"|(?P<footnote>\[\^[^\]\s]+\]:).*|(?::|\(?(?:[a-zA-Z#@]|[ivx]+)[.)]|\(\d+\)) {1,3}\S.*)"
)
_DIRECTIVE = re.compile(r"\{(?P<name>=?[\w:-]+)(?:\}|[ ,])(?P<rest>.*)")
# knitr's engines that print their chunk as text.
_TEXT_ENGINES = frozenset({"=latex", "=tex", "=html", "=markdown", "asis", "block", "block2"})
# MyST's directives that hold code or data. Any other holds text.
_CODE = re.compile(
    "code(?:-block|-cell)?|sourcecode|(?:literal)?include|raw-cell|toctree|tableofcontents"
    "|bibliography|index|mermaid|dot|graphviz|tikz|doctest|testcode|testoutput|jupyter-execute"
    "|i?python3?|r|julia|stan|o?js|css|sql|(?:ba)?sh|rcpp|octave"
)
_UNPRINTED_CHUNK = re.compile(r"\b(?:echo|eval|include) *= *F(?:ALSE)?\b")
_INDENTED_MATH = re.compile(rf"\s*(?:\$\$|\\\[|\\begin\{{{DISPLAY_ENVIRONMENT}\}})")
# What is indented below a tag that is still open is that tag's content.
_OPEN_TAG = re.compile(r"(?:<(?!br|hr|img)\w[^<>]*(?<!/)>|</summary>)\s*\Z")
_MAX_NESTING = 8


class Role(Enum):
    CODE = auto()
    HEADING = auto()
    MATH = auto()
    # MyST's directive, in which a blank line begins another equation.
    EQUATIONS = auto()
    # A line that opens or closes a block of text.
    FENCE = auto()


@dataclass(frozen=True)
class Stretch:
    """Whole lines that are not ordinary prose."""

    role: Role
    start: int
    end: int
    # Where the content starts and ends; a directive's options are among it.
    content: tuple[int, int] = (0, 0)
    level: int = 0
    is_closed: bool = True


@dataclass(frozen=True)
class Container:
    kind: BlockKind
    end: int
    name: str = ""
    label: str = ""


def role_of_fence(info: str, *, has_chunks: bool) -> Role:
    """In R Markdown and Quarto, which have chunks, a name in braces is a language."""
    if re.match(r"math\b|katex\b|\{\.math\}", info):
        return Role.MATH
    directive = _DIRECTIVE.match(info)
    name = directive["name"].lower() if directive else ""
    if not directive or _UNPRINTED_CHUNK.search(info):
        return Role.CODE
    if name == "math":
        return Role.EQUATIONS
    is_text = name in _TEXT_ENGINES or block_kind(name) or not (has_chunks or _CODE.fullmatch(name))
    return Role.FENCE if is_text else Role.CODE


def container_of_fence(info: str, options: str, end: int) -> Container | None:
    """The block that a MyST directive, a bookdown chunk or a Pandoc div opens."""
    identifier = re.search(r"#([\w:.-]+)", info)
    label = re.search(r"^[ \t]*:?(?:label|name): *(\S+)", options, re.MULTILINE)
    classes = re.findall(r"(?:(?<![\w.])\.|\btype *= *['\"])([\w-]+)", info)
    classes += re.findall(r":class: *(.*)", options)
    first = re.match(r"\W*([\w:-]+)\}?[ ,\[]*(.*)", info)
    names = [first[1], *classes, first[2].removeprefix("title=")] if first else []
    if not (kind := block_kind(*names)):
        return None
    name = next(name for name in names if block_kind(name) is kind)
    chunk = re.match(r"\{\w+[ ,]+(?:label *= *)?['\"]?([\w-]+)['\"]? *[,}]", info)
    named = identifier or label or chunk
    word = re.sub(r"^\W*(?:prf:)?(\w+).*", r"\1", name)
    return Container(kind, end, word, named[1] if named else "")


class Lines:
    def __init__(self, text: str, start: int, *, has_chunks: bool, has_indented_code: bool):
        self._text, self._has_chunks, self._has_indented_code = text, has_chunks, has_indented_code
        self._lines = text.replace("\r", " ").split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in self._lines)]
        # Each by the offset of the line at which it starts.
        self.stretches: dict[int, Stretch] = {}
        self.containers: dict[int, list[Container]] = defaultdict(list)
        # How many quotations a line is in.
        self.quotes: dict[int, int] = defaultdict(int)
        self._parse(text.count("\n", 0, start), len(self._lines), 0)

    def _parse(self, first: int, last: int, nesting: int) -> None:
        # To CommonMark, a list item is what holds indented lines.
        lines = [
            f"{container['indent']}-   x" if (container := _CONTAINER.fullmatch(line)) else line
            for line in self._lines[first:last]
        ]
        previous = ""
        if nesting:
            lines = _dedented(lines)
        for token in _parser(self._has_indented_code).parse("\n".join(lines) + "\n"):
            if token.map is None:
                continue
            top, bottom = first + token.map[0], min(first + token.map[1], last)
            start, end = self._offsets[top], min(self._offsets[bottom], len(self._text))
            if token.type == "blockquote_open":
                for offset in self._offsets[top:bottom]:
                    self.quotes[offset] += 1
            elif token.type == "list_item_open":
                self._item(top, end, is_numbered=bool(token.info))
            elif token.type == "heading_open":
                is_heading = token.markup.startswith("#") or bottom - top == 2
                if is_heading and not re.search(r"\$\$|\\\[|\\begin", self._text[start:end]):
                    content = start, self._offsets[top + 1] - 1
                    self._add(Stretch(Role.HEADING, start, end, content, int(token.tag[1])))
            elif token.type == "code_block":
                if not (_INDENTED_MATH.match(token.content) or _OPEN_TAG.search(previous)):
                    self._add(Stretch(Role.CODE, start, end))
            elif token.type == "fence":
                closing = top + 1 + token.content.count("\n")
                self._fence(token.info.strip(), top, min(closing, bottom), end, nesting)
            previous = token.content[-300:]

    def _add(self, stretch: Stretch) -> None:
        self.stretches[stretch.start] = stretch

    def _item(self, line: int, end: int, *, is_numbered: bool) -> None:
        other, opened = (
            _CONTAINER.fullmatch(self._lines[line]),
            self.containers[self._offsets[line]],
        )
        if other and other["admonition"]:
            name, _, title = other["admonition"].partition(" ")
            if kind := block_kind(title, name):
                opened.append(Container(kind, end, title.strip('" ') or name))
        elif other and other["footnote"]:
            opened.append(Container(BlockKind.FOOTNOTE, end))
        elif not other:
            opened.append(Container(BlockKind.ITEM, end, "numbered" if is_numbered else "bullet"))

    def _fence(self, info: str, top: int, closing: int, end: int, nesting: int) -> None:
        start, body_end = self._offsets[top], min(self._offsets[closing], end)
        body = min(self._offsets[top + 1], body_end)
        role = role_of_fence(info, has_chunks=self._has_chunks)
        if role is not Role.FENCE or nesting == _MAX_NESTING:
            role = Role.CODE if role is Role.FENCE else role
            self._add(Stretch(role, start, end, (body, body_end), is_closed=body_end < end))
            return
        options = OPTIONS.match(self._text, body, body_end)
        if container := container_of_fence(info, options[0] if options else "", end):
            self.containers[start].append(container)
        self._add(Stretch(Role.FENCE, start, options.end() if options else body))
        self._parse(top + 1 + (options[0].count("\n") if options else 0), closing, nesting + 1)
        if body_end < end:
            self._add(Stretch(Role.FENCE, body_end, end))


def _dedented(lines: list[str]) -> list[str]:
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return [line[indent:] for line in lines]


@cache
def _parser(has_indented_code: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

    rules = ["inline", "text_join", "reference"]
    return MarkdownIt("commonmark").disable(rules if has_indented_code else [*rules, "code"])
