"""Markdown and its dialects: GitHub, Jekyll, MkDocs, Quarto, R Markdown and MyST."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from derivations.checking.document import Kind, Passage, Source
from derivations.checking.sources.scanner import DEFINER, NOT_A_LENGTH, SHARED_MARKS, Scanner

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"---[ \t]*\n[\w#\"'].*?\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_MATH_FENCE = re.compile(r"math\b|\{math\}")
# MyST directives, and raw LaTeX, whose content is read like the text around them.
_PROSE_FENCE = re.compile(
    r"\{(?:=(?:la)?tex|prf:\w+|admonition|attention|caution|danger|error|hint|important|note"
    r"|seealso|tip|warning|dropdown|toggle|margin|sidebar|topic|card|tab-set|tab-item|exercise"
    r"|solution|theorem|lemma|corollary|proposition|definition|example|proof|remark)(?:\}|[ ,])"
)
_OPTIONS = re.compile(r"(?:[ \t>]*:[\w-]+:.*\n)+|---\n(?s:.*?)\n---\n")
_INDENTED_MATH = re.compile(r"\s*(?:\$\$|\\\[|\\begin\{)")
_ADMONITION = re.compile(r"\s*(?:!!!|\?\?\?\+?|===) ")
_QUOTE_MARK = re.compile(r"[ \t]*(?:(?:[-+*]|\d+[.)]) +)?>")
_BOOKDOWN_LABEL = re.compile(r"\(\\#eq:[\w:/-]+\)")
# Quarto's shortcode, MyST's directive, and R Markdown's child document.
INCLUDE = re.compile(
    r"[ \t]*(?:\{\{< *include +(?P<quarto>[^>\n]+)>\}\}"
    r"|[`:]{3,} *\{include\} +(?P<myst>.+\.(?:md|myst|tex)\b)(?!\s*:(?:literal|code):)"
    r"|`{3,} *\{r\b[^}\n]*\bchild *= *(?P<knitr>'[^'\n]+'|\"[^\"\n]+\"))"
)
# Under `math:` in MyST's front matter, `'\name': 'body'` or `'\name':` and then `macro: 'body'`.
_YAML_MACRO = re.compile(
    r"^ +'?(\\[A-Za-z]+)'?:(?:\s+macro:)? +(?:'(.*)'|([^'\"\s].*?)) *$", re.MULTILINE
)
_MATH_HEAD = re.compile(r"[^{\n]*\{math\}")
_EQUATION_BREAK = re.compile(r"(?P<gap>\n[ \t]*\n)|(?P<begin>\\begin\b)|(?P<end>\\end\b)")
_MAX_NESTING = 8


@dataclass(frozen=True)
class _Block:
    """Whole lines that are not ordinary prose. `kind` is None for code."""

    kind: Kind | None
    start: int
    end: int
    content: tuple[int, int] = (0, 0)


class MarkdownScanner(Scanner):
    marks = re.compile(
        r"(?P<line>^(?=[^\n]))|(?P<html_comment><!--)|(?P<html_code><(?P<tag>pre|code|script|style)\b)"
        r"|(?P<role>\{math\}`|\$`)|(?P<code_span>`+)"
        rf"|(?P<doubled_bracket>\\\\[\[(]{NOT_A_LENGTH})|{SHARED_MARKS}",
        re.MULTILINE,
    )
    _within_line = re.compile(marks.pattern.partition("|")[2])

    def scan(self) -> None:
        # How many quotations the line at each offset is in.
        self._quotes: dict[int, int] = {}
        front_matter = _FRONT_MATTER.match(self.text)
        start = front_matter.end() if front_matter else 0
        self._read_front_matter(start)
        for label in _BOOKDOWN_LABEL.finditer(self.text):
            self.blank(*label.span())
        self._lines = self.text.replace("\r", " ").split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in self._lines)]
        blocks = self._find_blocks(self.text.count("\n", 0, start), len(self._lines), 0)
        self._blocks = {block.start: block for block in blocks}
        self.scan_between(start, len(self.text))
        self.leave_out(len(self.text), len(self.text))

    def _read_front_matter(self, end: int) -> None:
        for definer in re.compile(DEFINER).finditer(self.text, 0, end):
            self.leave_out(0, definer.start())
            self.definition(definer)
        self.leave_out(0, end)
        for entry in _YAML_MACRO.finditer(self.text, 0, end):
            body = (entry[3] or entry[2]).replace("''", "'")
            arity = max(re.findall(r"#(\d)", body), default="0")
            # No stretch of the file spells this definition, so it is a source of its own.
            above = "\n" * self.text.count("\n", 0, entry.start())
            text = rf"\newcommand{{{entry[1]}}}[{arity}]{{{body}}}"
            source = Source(self.source.path, above + text, self.source.cell)
            self.passages.append(Passage(Kind.MACROS, source, len(above), text))

    def _find_blocks(self, first: int, last: int, nesting: int) -> Iterator[_Block]:
        previous = ""
        for token in _parser().parse("\n".join(self._lines[first:last]) + "\n"):
            if token.map is None:
                continue
            top, bottom = first + token.map[0], min(first + token.map[1], last)
            start, end = self._offsets[top], min(self._offsets[bottom], len(self.text))
            if token.type == "blockquote_open":
                for offset in self._offsets[top:bottom]:
                    self._quotes[offset] = self._quotes.get(offset, 0) + 1
            elif token.type == "heading_open" and not re.search(r"\$\$|\\\[", self.text[start:end]):
                if token.markup.startswith("#") or bottom - top == 2:
                    yield _Block(Kind.HEADING, start, end, (start, self._offsets[top + 1] - 1))
            elif token.type == "code_block":
                if not (_INDENTED_MATH.match(token.content) or _ADMONITION.match(previous)):
                    yield _Block(None, start, end)
            elif token.type == "fence":
                inner = top + 1 + token.content.count("\n")
                yield from self._fence_blocks(token.info.strip(), top, inner, end, nesting)
            previous = token.content

    def _fence_blocks(
        self, info: str, top: int, closing: int, end: int, nesting: int
    ) -> Iterator[_Block]:
        start, body_end = self._offsets[top], min(self._offsets[closing], end)
        body = min(self._offsets[top + 1], body_end)
        if options := _OPTIONS.match(self.text, body, body_end):
            body = options.end()
        if info.startswith("{math} ") and (head := _MATH_HEAD.match(self.text, start)):
            self.blank(self._offsets[top + 1], body)
            body = head.end()
        if _MATH_FENCE.match(info):
            yield _Block(Kind.DISPLAY, start, end, (body, body_end))
        elif _PROSE_FENCE.match(info) and nesting < _MAX_NESTING:
            yield _Block(Kind.PROSE, start, body)
            yield from self._find_blocks(top + 1, closing, nesting + 1)
            if body_end < end:
                yield _Block(Kind.PROSE, body_end, end)
        else:
            yield _Block(None, start, end)

    def add_tex(self, kind: Kind, start: int, end: int) -> None:
        depth = self._quotes.get(self.text.rfind("\n", 0, start) + 1, 0) if self._quotes else 0
        if depth:
            for line in re.compile(r"(?<=\n)").finditer(self.text, start, end):
                self._blank_quote_marks(line.start(), depth)
        super().add_tex(kind, start, end)

    def _blank_quote_marks(self, at: int, depth: int) -> None:
        for _ in range(depth):
            if quote := _QUOTE_MARK.match(self.text, at):
                at = self.blank(quote.end() - 1, quote.end())

    def line(self, mark: re.Match[str]) -> int:
        at = mark.start()
        self._blank_quote_marks(at, self._quotes.get(at, 0))
        block = self._blocks.get(at)
        if included := INCLUDE.match(self.text, at):
            end = block.end if block else included.end()
            self.leave_out(at, end)
            self.read_in_place(included[str(included.lastgroup)], included)
            return end
        if block:
            return self._read_block(block)
        if self.text.startswith(":::", at) and (after := self._colon_fence(at)):
            return after
        if self.text.startswith("% ", at):  # a MyST comment
            end = self._offsets[bisect_right(self._offsets, at)] - 1
            return self.add_comment(mark, at, end, end)
        if inner := self._within_line.match(self.text, at):
            return getattr(self, str(inner.lastgroup))(inner)
        return at + 1

    def _read_block(self, block: _Block) -> int:
        if block.kind is Kind.PROSE:
            return block.end
        self.leave_out(block.start, block.end)
        if block.kind is Kind.HEADING:
            self.add(block.kind, *block.content)
        elif block.kind is Kind.DISPLAY:
            start, end = block.content
            if wrapped := re.fullmatch(r"\s*\$\$(.*)\$\$\s*", self.text[start:end], re.DOTALL):
                start, end = start + wrapped.start(1), start + wrapped.end(1)
            is_directive = _MATH_HEAD.match(self.text, block.start)
            for span in self._equations(start, end) if is_directive else [(start, end)]:
                self.add_tex(block.kind, *span)
        return block.end

    def _equations(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """In MyST's `math` directive, a blank line begins another equation."""
        depth = 0
        for mark in _EQUATION_BREAK.finditer(self.text, start, end):
            depth += bool(mark["begin"]) - bool(mark["end"])
            if mark["gap"] and not depth:
                if self.visible(start, mark.start()).strip():
                    yield start, mark.start()
                start = mark.end()
        yield start, end

    def _colon_fence(self, at: int) -> int | None:
        fence = re.compile(r":{3,} *\{math\}.*\n((?:(?!:::).*\n)*):{3,}").match(self.text, at)
        if fence is None:
            return None
        options = _OPTIONS.match(self.text, *fence.span(1))
        content = (options.end() if options else fence.start(1), fence.end(1))
        return self._read_block(_Block(Kind.DISPLAY, at, fence.end(), content))

    def html_comment(self, mark: re.Match[str]) -> int:
        end = self.text.find("-->", mark.end())
        if end < 0:
            self.warn("unclosed-comment", "this comment hides the rest of the file", mark)
            return self.blank(mark.start(), len(self.text))
        return self.add_comment(mark, mark.end(), end, end + 3)

    def html_code(self, mark: re.Match[str]) -> int:
        closer = re.compile(rf"<(/?){mark['tag']}\b>?").search(self.text, mark.end())
        return self.blank(mark.start(), closer.end()) if closer and closer[1] else mark.end()

    def role(self, mark: re.Match[str]) -> int:
        """MyST's {math}`x` and GitHub's $`x`$."""
        closing = "`$" if mark[0].startswith("$") else "`"
        close = self.text.find("`", mark.end())
        if close < 0 or not self.text.startswith(closing, close):
            return mark.end() - 1
        return self.add_math(Kind.INLINE, mark, close, close + len(closing))

    def code_span(self, mark: re.Match[str]) -> int:
        pattern = re.compile(rf"(?<!`)({mark[0]})(?!`)|\n[ \t]*\n")
        closer = pattern.search(self.text, mark.end())
        return self.blank(mark.start(), closer.end()) if closer and closer[1] else mark.end()

    doubled_bracket = Scanner.bracket


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])
