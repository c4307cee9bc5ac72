"""What stands within Markdown's lines, in each dialect: formulas, citations, code and comments."""

from __future__ import annotations

import re
from functools import cached_property

from derivations.checking.document import Kind
from derivations.checking.sources.commands import SHARED_MARKS, CommandScanner
from derivations.checking.sources.scanner import MAX_INLINE
from derivations.checking.sources.settings import find_macros
from derivations.checking.sources.syntax import NOT_A_LENGTH

_LABEL = r"[\w:/-]+(?:\.[\w:/-]+)*"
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
# The tags of Jekyll's and Hugo's plugins for mathematics, Leanpub's, and MathJax's own.
_TAGGED_MATH = (
    r"\{(?:%|\{<) *(?P<plugin>math|m|katex)(?P<mode> +display[^%>\n]{0,20})? *(?:%|>\})\}"
    r"|(?P<leanpub>\{\$\$\})|<script type=.math/tex(?P<script_mode>; *mode=display)?.>"
)
_TAGGED_END = re.compile(
    r"\{% *(?:endmath|em|endkatex) *%\}|\{\{< */(?:katex|math) *>\}\}|\{/\$\$\}|</script>"
)
_MARKED = re.compile(r"\s*(?:\$|\\[\[(])")
_HTML_COMMENT = re.compile(r"<!--(.{0,500}?)-->", re.DOTALL)
_IN_SENTENCE = re.compile(r"[^\W\d_][ ,(]{1,2}\$\$[^$\n]+\$\$[ ,.)]{1,2}[^\W\d_]")
_OTHER_INLINE = re.compile(r"(?<![$\\])\$[^$\n]+\$(?!\$)|\\\(")
# How a page guards a formula's signs from Markdown, and the same in as many characters of TeX.
_ESCAPES = {
    r"\*": " *",
    r"\^": " ^",
    r"\<": " <",
    r"\[": " [",
    r"\]": " ]",
    "<br>": "    ",
    "<br/>": "     ",
    "&amp;": "&    ",
    "&lt;": "<   ",
    "&gt;": ">   ",
    "&nbsp;": "~     ",
}
# Where Markdown reads a formula before MathJax does, its backslashes are doubled.
_DOUBLED = re.compile(r"(?<!\\)\\\\(?:[,;_]|\{[^{}]*\\\\\})|\\left\\\\")
_ESCAPE = re.compile(r"\\\\\\\\|\\\\(?P<sign>[{}|,;!_%])?|" + "|".join(map(re.escape, _ESCAPES)))

INLINE_MARKS = (
    rf"(?P<unprinted>{'|'.join(_UNPRINTED)})|(?P<tagged_math>{_TAGGED_MATH})"
    rf"|(?P<html_code><(?P<tag>pre|code|script|style)\b)|(?P<reference>{_CITATION.pattern})"
    r"|(?P<role>\{math\}`|:math:`|\$`(?!r ))|(?P<code_span>`+)"
    # MathJax takes any environment for a display.
    r"|(?P<bare_table>\\begin\{(?P<table>array|[pbv]?matrix|cases)\})"
    rf"|(?P<doubled_bracket>\\\\[\[(]{NOT_A_LENGTH})|{SHARED_MARKS}"
)


class InlineScanner(CommandScanner):
    # Formulas

    def add_tex(self, kind: Kind, start: int, end: int) -> None:
        for comment in _HTML_COMMENT.finditer(self.text, start, end):
            self.add_directive(*comment.span(1))
            self.blank(*comment.span())
        is_doubled = _DOUBLED.search(self.text, start, end) or self.text.startswith(r"\\", end)
        for escape in _ESCAPE.finditer(self.text, start, end) if kind is not Kind.MACROS else ():
            if escape["sign"] and is_doubled:
                self.blank(escape.start(), escape.start() + 1)
            self.respell(escape.start(), _ESCAPES.get(escape[0], ""))
        super().add_tex(kind, start, end)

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
        return self._has_words_beside(start, end)

    def _has_words_beside(self, start: int, end: int) -> bool:
        before = self.text[max(start - 200, 0) : start].rpartition("\n")[2]
        return bool(re.search(r"[^\W\d_]", before + self.text[end : self.line_end(end, 200)]))

    @cached_property
    def _is_kramdown(self) -> bool:
        """Whether the page has double dollars within sentences, and little other inline math."""
        if self.suffix not in (".md", ".markdown"):
            return False
        within = len(_IN_SENTENCE.findall(self.text))
        others = len(_OTHER_INLINE.findall(re.sub(r"\$\$[^$]*\$\$", "", self.text)))
        is_jekyll = self.text.startswith("---") and "\nlayout:" in self.text[:1000]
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
        if closer is None or _MARKED.match(self.text, mark.end()):
            return mark.end()
        is_display = mark["plugin"] == "math" or mark["mode"] or mark["script_mode"]
        if mark["leanpub"]:
            is_display = not self._has_words_beside(mark.start(), closer.end())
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
