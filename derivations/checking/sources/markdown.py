"""Markdown and its dialects: GitHub, Jekyll, MkDocs, Docusaurus, Quarto, R Markdown and MyST."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from derivations.checking.document import Block, Kind, Source
from derivations.checking.sources.commands import SHARED_MARKS, CommandScanner
from derivations.checking.sources.draft import Draft
from derivations.checking.sources.lines import (
    OPTIONS,
    Container,
    Lines,
    Role,
    Stretch,
    container_of_fence,
    role_of_fence,
)
from derivations.checking.sources.scanner import MAX_INLINE
from derivations.checking.sources.settings import find_macros
from derivations.checking.sources.syntax import DEFINES, DISPLAY_ENVIRONMENT, NOT_A_LENGTH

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
_MATH_HEAD = re.compile(r"[^{\n]*\{math\}")
_EQUATION_BREAK = re.compile(r"(?P<gap>\n[ \t]*\n)|(?P<begin>\\begin\b)|(?P<end>\\end\b)")
_HOLDS_DISPLAY = re.compile(rf"\$\$|\\begin\{{{DISPLAY_ENVIRONMENT}\}}")

_LABEL = r"[\w:/-]+(?:\.[\w:/-]+)*"
_LABEL_OPTION = re.compile(r"^[ \t>]*:?(?:label|name): *(\S+)", re.MULTILINE)
# After the closing dollars: Quarto and pandoc-crossref, MyST, and d2l.
_LABEL_AFTER = re.compile(
    rf"\s*\{{#({_LABEL})[^{{}}\n]*\}}|[ \t]*\n?\(({_LABEL})\)[ \t]*$|\s*:eqlabel:`([^`\n]+)`", re.M
)
# bookdown; MyST and Sphinx; Quarto and pandoc-crossref; MyST's link with no text.
_CITATIONS = (
    rf"\\@ref\(({_LABEL})\)",
    r"(?:\{(?:eq|numref|prf:ref)\}|:(?:eq|eqref|numref):)`(?:[^`<\n]*<)?([^`<>\n]+)>?`",
    r"(?<![\w.])-?@((?:[eE]q|thm|lem|cor|prp|def|exm|exr)[-:][A-Za-z0-9_]+(?:[-:.][A-Za-z0-9_]+)*)",
    rf"\[\]\(#({_LABEL})\)",
)
_CITATION = re.compile("|".join(_CITATIONS))
# What opens text that is not printed, and what closes it.
_UNPRINTED = {
    r"\{%-? *(?:comment|highlight\b[^%\n]*) *-?%\}": r"\{%-? *end(?:comment|highlight) *-?%\}",
    r"\{\{[<%] *(?:comment|highlight)\b": r"\{\{[<%] */(?:comment|highlight) *[>%]\}\}",
    r"\{::comment\}": r"\{:/(?:comment)?\}",
    r"\{/\*": r"\*/\}",
    r"<!--": r"-->",
}
# The tags of Jekyll's and Hugo's plugins for mathematics.
_TAGGED_MATH = r"\{% *(?P<plugin>math|m|katex)(?P<mode> +display)? *%\}"
_TAGGED_END = re.compile(r"\{% *(?:endmath|em|endkatex) *%\}")
_IN_SENTENCE = re.compile(r"[^\W\d_][ ,(]{1,2}\$\$[^$\n]+\$\$[ ,.)]{1,2}[^\W\d_]")
_OTHER_INLINE = re.compile(r"(?<![$\\])\$[^$\n]+\$(?!\$)|\\\(")
# How a page guards a formula's signs from Markdown, and the same in as many characters of TeX.
_ESCAPES = {
    r"\*": " *",
    r"\^": " ^",
    r"\<": " <",
    r"\[": " [",
    r"\]": " ]",
    "&amp;": "&    ",
    "&lt;": "<   ",
    "&gt;": ">   ",
    "&nbsp;": "~     ",
}
# Where Markdown reads a formula before MathJax does, its backslashes are doubled.
_DOUBLED = re.compile(r"(?<!\\)\\\\(?:[,;_]|\{[^{}]*\\\\\})|\\left\\\\")
_ESCAPE = re.compile(r"\\\\\\\\|\\\\(?P<sign>[{}|,;!_%])?|" + "|".join(map(re.escape, _ESCAPES)))


@dataclass(frozen=True)
class _Div:
    """A block that a closing line or tag ends."""

    closer: str
    block: Block | None
    # If it is not printed, the first of its passages.
    hidden_from: int | None = None


class MarkdownScanner(CommandScanner):
    _within_line = re.compile(
        r"(?=[\\${}<`:@\[-])(?:"
        rf"(?P<unprinted>{'|'.join(_UNPRINTED)})|(?P<html_code><(?P<tag>pre|code|script|style)\b)"
        r"|(?P<html_block><(?P<slash>/?)(?P<element>div|details)\b(?P<attributes>[^<>]{0,300})>"
        r"(?:\s*<summary>(?:<\w+>)*(?P<summary>[^<$]{0,80}))?)"
        rf"|(?P<reference>{_CITATION.pattern})|(?P<tagged_math>{_TAGGED_MATH})"
        r"|(?P<role>\{math\}`|\$`(?!r ))|(?P<code_span>`+)"
        # MathJax takes any environment for a display.
        r"|(?P<bare_table>\\begin\{(?P<table>array|[pbv]?matrix|cases)\})"
        rf"|(?P<doubled_bracket>\\\\[\[(]{NOT_A_LENGTH})|{SHARED_MARKS})"
    )
    marks = re.compile(rf"(?P<line>^(?=[^\n]))|{_within_line.pattern}", re.MULTILINE)

    def __init__(self, source: Source, draft: Draft):
        super().__init__(source, draft)
        self._suffix = Path(source.path).suffix.lower()
        self._front_matter = _FRONT_MATTER.match(self.text)
        self._lines = Lines(
            self.text,
            self._front_matter.end() if self._front_matter else 0,
            has_chunks=self._suffix in (".rmd", ".qmd"),
            has_indented_code=self._suffix != ".mdx",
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

    # Formulas

    def add_tex(self, kind: Kind, start: int, end: int) -> None:
        if depth := self._lines.quotes.get(self.text.rfind("\n", 0, start) + 1, 0):
            for line in re.compile(r"(?<=\n)").finditer(self.text, start, end):
                self._blank_quote_marks(line.start(), depth)
        is_doubled = _DOUBLED.search(self.text, start, end) or self.text.startswith(r"\\", end)
        for escape in _ESCAPE.finditer(self.text, start, end) if kind is not Kind.MACROS else ():
            if escape["sign"] and is_doubled:
                self.blank(escape.start(), escape.start() + 1)
            self.respell(escape.start(), _ESCAPES.get(escape[0], ""))
        super().add_tex(kind, start, end)

    def _blank_quote_marks(self, at: int, depth: int) -> None:
        for _ in range(depth):
            if quote := _QUOTE_MARK.match(self.text, at):
                at = self.blank(quote.end() - 1, quote.end())

    def add_math(self, kind: Kind, opener: re.Match[str], start: int, end: int) -> int:
        super().add_math(kind, opener, start, end)
        label = _LABEL_AFTER.match(self.text, end) if kind is Kind.DISPLAY else None
        if label is None or self.passages[-1].kind is not Kind.DISPLAY:
            return end
        self.extend(rf"\label{{{label[label.lastindex or 0]}}}")
        return self.leave_out(end, label.end())

    def is_inline(self, start: int, end: int) -> bool:
        """kramdown has double dollars for both kinds, and a display stands alone."""
        if not self._is_kramdown or re.search(r"\\\\|\\begin", self.text[start:end]):
            return False
        before = self.text[max(start - 200, 0) : start].rpartition("\n")[2]
        return bool(re.search(r"[^\W\d_]", before + self.text[end : self.line_end(end, 200)]))

    @cached_property
    def _is_kramdown(self) -> bool:
        """Whether the page has double dollars within sentences, and little other inline math."""
        if self._suffix not in (".md", ".markdown"):
            return False
        within = len(_IN_SENTENCE.findall(self.text))
        others = len(_OTHER_INLINE.findall(re.sub(r"\$\$[^$]*\$\$", "", self.text)))
        is_jekyll = bool(self._front_matter and "layout:" in self._front_matter["yaml"])
        return within + is_jekyll > 1 + 5 * others

    def role(self, mark: re.Match[str]) -> int:
        """MyST's {math}`x` and GitHub's $`x`$."""
        closing = "`$" if mark[0].startswith("$") else "`"
        close = self.text.find("`", mark.end())
        if close < 0 or not self.text.startswith(closing, close):
            return mark.end() - 1
        return self.add_math(Kind.INLINE, mark, close, close + len(closing))

    def tagged_math(self, mark: re.Match[str]) -> int:
        closer = _TAGGED_END.search(self.text, mark.end(), mark.end() + MAX_INLINE)
        if closer is None or "$" in self.text[mark.end() : closer.start()]:
            return mark.end()
        is_display = mark["plugin"] == "math" or mark["mode"]
        return self.add_math(Kind.DISPLAY if is_display else Kind.INLINE, mark, *closer.span())

    def bare_table(self, mark: re.Match[str]) -> int:
        closer = self.find_closer(mark, re.escape(mark[0]), rf"\\end\{{{mark['table']}\}}")
        if closer is None or "$" in self.text[mark.end() : closer.start()]:
            return mark.end()
        self.leave_out(mark.start(), closer.end())
        self.add_tex(Kind.DISPLAY, mark.start(), closer.end())
        return closer.end()

    doubled_bracket = CommandScanner.bracket

    def reference(self, mark: re.Match[str]) -> int:
        found = _CITATION.match(self.text, mark.start())
        label = found[found.lastindex or 0] if found else ""
        return self.cite(*mark.span(), re.sub("^Eq", "eq", label))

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
        elif not stretch.is_closed and _HOLDS_DISPLAY.search(self.text, *stretch.content):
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

    # What is not printed

    def unprinted(self, mark: re.Match[str]) -> int:
        closing = next(end for start, end in _UNPRINTED.items() if re.match(start, mark[0]))
        closer = re.compile(closing).search(self.text, mark.end())
        if closer is None:
            self.warn("unclosed-comment", "this comment hides the rest of the file", mark)
            return self.blank(mark.start(), len(self.text))
        return self.add_comment(mark, mark.end(), *closer.span())

    def html_code(self, mark: re.Match[str]) -> int:
        closer = re.compile(rf"<(/?){mark['tag']}\b>?").search(self.text, mark.end())
        if not (closer and closer[1]):
            return mark.end()
        if mark["tag"] == "script":
            self.leave_out(mark.start(), mark.start())
            for text in find_macros(self.text[mark.start() : closer.end()], ".html").definitions:
                self.draft.define(text, self.source)
        return self.blank(mark.start(), closer.end())

    def code_span(self, mark: re.Match[str]) -> int:
        pattern = re.compile(rf"(?<!`)({mark[0]})(?!`)|\n[ \t]*\n")
        closer = pattern.search(self.text, mark.end())
        return self.blank(mark.start(), closer.end()) if closer and closer[1] else mark.end()
