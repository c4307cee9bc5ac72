"""A Markdown page: its front matter, its blocks in each dialect, and the pages it includes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from derivations.checking.document import Block, Kind, Source
from derivations.checking.sources.draft import Draft
from derivations.checking.sources.inline import INLINE_MARKS, InlineScanner
from derivations.checking.sources.lines import (
    OPTIONS,
    Container,
    Lines,
    Role,
    Stretch,
    container_of_fence,
    role_of_fence,
)
from derivations.checking.sources.settings import find_macros
from derivations.checking.sources.syntax import DEFINES, HOLDS_DISPLAY

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?P<yaml>(?:[ \t]*(?:#.*)?\n)*+[\w\"' -]+:(?s:.*?)\n)"
    r"(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_QUOTE_MARK = re.compile(r"[ \t]*(?:(?:[-+*]|\d+[.)]) +)?>")
# Quarto's shortcode, MyST's directive, and R Markdown's child document.
INCLUDE = re.compile(
    r"[ \t]*(?:\{\{< *include +(?P<quarto>[^>\n]+)>\}\}"
    r"|[`:]{3,} *\{include\} +(?P<myst>.+\.(?:md|myst|tex)\b)(?!\s*:(?:literal|code):)"
    r"|`{3,} *\{r\b[^}\n]*\bchild *= *(?P<knitr>'[^'\n]+'|\"[^\"\n]+\"))"
)
_DIV = re.compile(r"[ \t>]*(?P<fence>:{3,}|/{3,})[ \t]*(?P<info>[^\n]*?)[ \t:]*(?:\n|\Z)")
_HIDDEN_DIV = re.compile(r"\.hidden\b|\.content-hidden\s*\}|^hidden$")
_RST_MATH = re.compile(r"\.\. math::\n?(?P<content>.*\n(?:(?:[ \t].*)?\n)*)")
_MATH_HEAD = re.compile(r"[^{\n]*\{math\}")
_EQUATION_BREAK = re.compile(r"(?P<gap>\n[ \t]*\n)|(?P<begin>\\begin\b)|(?P<end>\\end\b)")

_LABEL_OPTION = re.compile(r"^[ \t>]*:?(?:label|name): *(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class _Div:
    """A block that a closing line or tag ends."""

    closer: str
    block: Block | None
    # If it is not printed, the first of its passages.
    hidden_from: int | None = None


class MarkdownScanner(InlineScanner):
    _within_line = re.compile(
        r"(?=[\\${}<`:@\[-])(?:"
        r"(?P<html_block><(?P<slash>/?)(?P<element>div|details)\b(?P<attributes>[^<>]{0,300})>"
        r"(?:\s*<summary>(?:<\w+>)*(?P<summary>[^<$]{0,80}))?)"
        rf"|{INLINE_MARKS})"
    )
    marks = re.compile(rf"(?P<line>^(?=[^\n]))|{_within_line.pattern}", re.MULTILINE)

    def __init__(self, source: Source, draft: Draft):
        super().__init__(source, draft)
        self._front_matter = _FRONT_MATTER.match(self.text)
        self._lines = Lines(
            self.text,
            self._front_matter.end() if self._front_matter else 0,
            has_chunks=self.suffix in (".rmd", ".qmd"),
            has_indented_code=self.suffix != ".mdx",
        )
        self._containers: list[tuple[int, Block]] = []
        self._divs: list[_Div] = []
        # A heading at the top of a div is its title.
        self._title_at = -1

    def scan(self) -> None:
        outer = self.draft.within
        if self._front_matter:
            self.leave_out(0, self._front_matter.end())
            self._read_settings(self._front_matter["yaml"])
        self.scan_between(self._front_matter.end() if self._front_matter else 0, len(self.text))
        self.leave_out(len(self.text), len(self.text))
        self.end_groups(0, len(self.text))
        self.draft.within = outer

    def _read_settings(self, yaml: str) -> None:
        if not re.search(r"\\|header|body|macros", yaml):
            return
        found = find_macros(yaml, ".yml")
        for header in found.headers:
            self.draft.include(header, macros_only=True)
        # Pandoc is more lenient with LaTeX in front matter than YAML is.
        for definitions in found.definitions or ([yaml] if DEFINES.search(yaml) else []):
            self.draft.define(definitions, self.source)

    def add_tex(self, kind: Kind, start: int, end: int) -> None:
        if depth := self._lines.quotes.get(self.text.rfind("\n", 0, start) + 1, 0):
            for line in re.compile(r"(?<=\n)").finditer(self.text, start, end):
                self._blank_quote_marks(line.start(), depth)
        super().add_tex(kind, start, end)

    def _blank_quote_marks(self, at: int, depth: int) -> None:
        for _ in range(depth):
            if quote := _QUOTE_MARK.match(self.text, at):
                at = self.blank(quote.end() - 1, quote.end())

    # Lines

    def line(self, mark: re.Match[str]) -> int:
        at = mark.start()
        self._blank_quote_marks(at, self._lines.quotes.get(at, 0))
        while self._containers and self._containers[-1][0] <= at:
            self.close_block(at, self._containers.pop()[1])
        for container in self._lines.containers.get(at, ()):
            self._containers.append((container.end, self._open(at, container)))
        stretch = self._lines.stretches.get(at)
        if included := INCLUDE.match(self.text, at):
            end = stretch.end if stretch else included.end()
            self.leave_out(at, end)
            self.read_in_place(included[str(included.lastgroup)], included)
            return end
        if stretch and not (stretch.role is Role.HEADING and at == self._title_at):
            return self._read_stretch(stretch, mark)
        if directive := _RST_MATH.match(self.text, at):
            content = directive.span("content")
            return self._read_stretch(Stretch(Role.EQUATIONS, at, directive.end(), content), mark)
        if div := _DIV.match(self.text, at):
            return self._div(div)
        if self.text.startswith(("% ", "[//]: ", "[comment]: "), at):
            return self.add_comment(mark, at, self.line_end(at), self.line_end(at))
        if inner := self._within_line.match(self.text, at):
            return getattr(self, str(inner.lastgroup))(inner)
        return at + 1

    def _open(self, at: int, container: Container) -> Block:
        return self.open_block(at, container.kind, container.name, container.label)

    def _read_stretch(self, stretch: Stretch, mark: re.Match[str]) -> int:
        if stretch.role is Role.FENCE:
            return stretch.end
        self.leave_out(stretch.start, stretch.end)
        if stretch.role is Role.HEADING:
            title = re.sub(
                r"^[ >]*#+|\{[#.:-][^{}]*\}\s*$|#+\s*$", "", self.visible(*stretch.content)
            )
            self.add_heading(*stretch.content, stretch.level, title.strip(" *_"))
        elif stretch.role is not Role.CODE:
            self._read_math(stretch)
        elif not stretch.is_closed and HOLDS_DISPLAY.search(self.text, *stretch.content):
            self.warn(
                "unclosed-comment", "this code block is never closed, and hides a formula", mark
            )
        return stretch.end

    def _read_math(self, stretch: Stretch) -> None:
        start, end = stretch.content
        label = None
        if options := OPTIONS.match(self.text, start, end):
            start, label = self.blank(*options.span()), _LABEL_OPTION.search(options[0])
        head = _MATH_HEAD.match(self.text, stretch.start)
        if head and self.text[head.end() : stretch.content[0]].strip():
            start = head.end()
        if wrapped := re.fullmatch(r"\s*\$\$(.*)\$\$\s*", self.text[start:end], re.DOTALL):
            start, end = start + wrapped.start(1), start + wrapped.end(1)
        for span in (
            self._equations(start, end) if stretch.role is Role.EQUATIONS else [(start, end)]
        ):
            self.add_tex(Kind.DISPLAY, *span)
            if label:
                self.extend(rf"\label{{{label[1]}}}")

    def _equations(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        depth = 0
        for mark in _EQUATION_BREAK.finditer(self.text, start, end):
            depth += bool(mark["begin"]) - bool(mark["end"])
            if mark["gap"] and not depth:
                if self.visible(start, mark.start()).strip():
                    yield start, mark.start()
                start = mark.end()
        if self.visible(start, end).strip():
            yield start, end

    # Divs

    def _div(self, line: re.Match[str]) -> int:
        info, sign = line["info"], line["fence"][0]
        if not info:
            self._close_div(sign, line.end())
            return line.end()
        role = role_of_fence(info, has_chunks=False) if info.startswith("{") else Role.FENCE
        if role is not Role.FENCE and re.match(r"\{[\w-]+\}", info):
            closing = re.compile(rf"^[ \t>]*{line['fence']}+[ \t]*$|\Z", re.MULTILINE)
            start, end = next(closing.finditer(self.text, line.end())).span()
            stretch = Stretch(role, line.start(), end, (line.end(), start), is_closed=start < end)
            return self._read_stretch(stretch, line)
        options = OPTIONS.match(self.text, line.end())
        end = options.end() if options else line.end()
        container = container_of_fence(info, options[0] if options else "", end)
        self._open_div(sign, line.start(), container, is_hidden=bool(_HIDDEN_DIV.search(info)))
        if container or "callout" in info:
            self._title_at = (
                end + len(self.text[end : end + 80]) - len(self.text[end : end + 80].lstrip("\n"))
            )
        # A formula on the opening line, as in a title, is still read.
        return line.start("info") if "$" in info else end

    def html_block(self, mark: re.Match[str]) -> int:
        if mark["slash"]:
            self._close_div(mark["element"], mark.end())
            return mark.end()
        classes = re.search(r"""class=["']([^"']*)""", mark["attributes"])
        names = [mark["summary"] or "", *(classes[1].split() if classes else ())]
        container = container_of_fence(" ".join(f".{name.strip()}" for name in names), "", 0)
        self._open_div(mark["element"], mark.start(), container, is_hidden=False)
        return mark.end()

    def _open_div(
        self, closer: str, at: int, container: Container | None, *, is_hidden: bool
    ) -> None:
        if is_hidden:
            self.leave_out(at, at)
        block = self._open(at, container) if container else None
        self._divs.append(_Div(closer, block, len(self.passages) if is_hidden else None))

    def _close_div(self, closer: str, at: int) -> None:
        while any(div.closer == closer for div in self._divs[-20:]):
            div = self._divs.pop()
            if div.block:
                self.close_block(at, div.block)
            if div.hidden_from is not None:
                self.leave_out(at, at)
                self.draft.keep_definitions(div.hidden_from)
            if div.closer == closer:
                return
