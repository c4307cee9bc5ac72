"""LaTeX and knitr: comments, verbatim text, conditionals, sections, overlays and included files."""

from __future__ import annotations

import re
from contextlib import suppress

from derivations.checking.document import Kind, Source
from derivations.checking.latex.conditionals import CHOICES, is_conditional
from derivations.checking.latex.lexer import LatexError, joined, tokenize
from derivations.checking.latex.macros import PACKAGES
from derivations.checking.latex.stream import Stream
from derivations.checking.sources.commands import SHARED_MARKS, CommandScanner
from derivations.checking.sources.draft import Draft
from derivations.checking.sources.overlays import hidden_at_last
from derivations.checking.sources.syntax import COMMAND

_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection")
_INCLUDE = (
    r"\\(?:input|include|subfile|subfileinclude|InputIfFileExists|SweaveInput"
    r"|(?:(?:sub)?import|(?:sub)?(?:input|include)from)\*?\{(?P<folder>[^{}]*)\})"
    r"(?:\s*\{(?P<file>[^{}#]*)\}| +(?P<bare_file>[\w./-]+))"
)
_CHILD = re.compile(r"\bchild *= *(?:'([^'\n]+)'|\"([^\"\n]+)\")")
_CHUNK_END = re.compile(r"^[ \t]*@[ \t]*(?:%.*)?$|(?=^[ \t]*<<.*>>=)", re.MULTILINE)
_BRANCHING = re.compile(rf"\\(?:newif|let)\s*{COMMAND}|(?P<name>{COMMAND})|\\.|%.*")
# It is respelt as R Markdown has it, so that its `%` and `$` do no harm.
_R_VALUE = re.compile(r"\\Sexpr\{(?:[^{}\n]|\{[^{}\n]*\})*\}")
_OVERLAID_WORDS = re.compile(r"\\\w+<[^<>\n]{0,60}>\{(?=\s*\\(?:short)?intertext)")
_MAX_TEST = 200


class TexScanner(CommandScanner):
    strict = True
    marks = re.compile(
        r"(?P<tex_root>% *!\s*(?:T[eE]X|Rnw) root *= *(?P<root>.*\S))|(?P<comment>%.*)"
        r"|(?P<chunk>^[ \t]*<<.*>>=)|(?=[\\${}])(?:"
        r"(?P<body>\\begin\s*\{document\})|(?P<finish>\\end\s*\{document\}|^\\endinput\b)"
        r"|(?P<verbatim>\\(?:verb\*?|(?:lstinline|mintinline)(?:\[[^\]\n]*\])?(?:\{\w+\})?)"
        r"(?P<quote>[^\w\s{\[]).*?(?P=quote)"
        r"|\\(?:url|href|path|nolinkurl|Sexpr|lstinline(?:\[[^\]\n]*\])?|mintinline\{\w+\})"
        r"\{(?:[^{}\n]|\{[^{}\n]*\})*\})"
        r"|(?P<phantom>\\[hv]?phantom(?=\{))"
        rf"|(?P<choice>(?:{'|'.join(map(re.escape, CHOICES))})(?![A-Za-z]))"
        r"|(?P<conditional>(?:\\unless\s*)?(?P<test>\\if[A-Za-z@]*))|(?P<branch>\\(?:else|fi)(?![A-Za-z@]))"
        rf"|(?P<heading>\\(?P<level>{'|'.join(_LEVELS)})(?![A-Za-z@]))"
        r"|(?P<empheq>\\begin\{empheq\}\s*(?:\[.{0,200}?\]\s*)?\{\w+\*?(?:=\d)?\})"
        rf"|(?P<include>{_INCLUDE})"
        r"|(?P<package>\\(?P<loader>usepackage|RequirePackage|documentclass|LoadClass)\s*"
        r"(?:\[(?P<options>[^\[\]]*)\])?\s*\{(?P<names>[^{}]*)\})"
        rf"|{SHARED_MARKS})",
        re.MULTILINE,
    )

    def __init__(self, source: Source, draft: Draft, *, preamble_only: bool = False):
        super().__init__(source, draft)
        self._preamble_only = preamble_only
        self._first_passage, self._first_problem = len(self.passages), len(self.problems)
        # For each open conditional, whether it is known to hold.
        self._conditionals: list[bool] = []

    def comment(self, mark: re.Match[str]) -> int:
        return self.add_comment(mark, *mark.span(), mark.end())

    def tex_root(self, mark: re.Match[str]) -> int:
        """An editor's pointer from a chapter to its book, whose macros the chapter needs."""
        self.leave_out(*mark.span())
        self.draft.include(mark["root"], macros_only=True)
        return mark.end()

    def chunk(self, mark: re.Match[str]) -> int:
        """knitr's code, which is never run."""
        closer = _CHUNK_END.search(self.text, mark.end())
        if closer is None:
            self.warn("unclosed-comment", "without a line `@` this chunk hides the rest", mark)
            return self.finish(mark)
        self.leave_out(mark.start(), closer.end())
        if child := _CHILD.search(mark[0]):
            self.read_in_place(child[1] or child[2], mark)
        return closer.end()

    def body(self, mark: re.Match[str]) -> int:
        self.leave_out(*mark.span())
        self.end_groups(0, mark.end())
        self.draft.keep_definitions(self._first_passage)
        self.draft.preamble = self.draft.preamble or set(self.draft.macros.own)
        self.problems[self._first_problem :] = [
            problem
            for problem in self.problems[self._first_problem :]
            if problem.code != "unbalanced-math"
        ]
        self._first_passage, self._first_problem = len(self.passages), len(self.problems)
        return self.finish(mark) if self._preamble_only else mark.end()

    def finish(self, mark: re.Match[str]) -> int:
        return self.leave_out(mark.start(), len(self.text))

    def verbatim(self, mark: re.Match[str]) -> int:
        return self.blank(*mark.span())

    def phantom(self, mark: re.Match[str]) -> int:
        self.arguments[mark.end()] = None
        return self.blank(*mark.span())

    # Conditionals. Both branches of one that cannot be decided are read.

    def _decide(self, mark: re.Match[str]) -> tuple[bool | None, int]:
        """Whether the test at `mark` holds, and where it ends."""
        if mark[0] in (r"\ifmmode", r"\ifhmode", r"\ifvmode"):  # they are decided for formulas
            return None, mark.end()
        stream = Stream(tokenize(self.text[mark.start() : mark.end() + _MAX_TEST]))
        with suppress(LatexError):
            return self.draft.macros.trial().decide(stream), mark.start() + stream.last.end
        return None, mark.end()

    def _is_conditional(self, name: str) -> bool:
        macro = self.draft.meaning(name)
        return macro.body.strip() in (r"\iftrue", r"\iffalse") if macro else is_conditional(name)

    def conditional(self, mark: re.Match[str]) -> int:
        if not self._is_conditional(mark["test"]):
            return self.command(mark)
        holds, end = self._decide(mark)
        if holds is False:
            return self._skip_branch(mark, (r"\else", r"\fi"))
        self._conditionals.append(bool(holds))
        return self.blank(mark.start(), end)

    def branch(self, mark: re.Match[str]) -> int:
        if self._conditionals and (mark[0] == r"\fi" or self._conditionals[-1]):
            self._conditionals.pop()
            if mark[0] == r"\else":
                return self._skip_branch(mark, (r"\fi",))
        return self.blank(*mark.span())

    def _skip_branch(self, mark: re.Match[str], ends: tuple[str, ...]) -> int:
        depth = 0
        for found in _BRANCHING.finditer(self.text, mark.end()):
            if not depth and found[0] in ends:
                if found[0] == r"\else":
                    self._conditionals.append(False)
                return self.leave_out(mark.start(), found.end())
            if found["name"] and found[0].startswith((r"\if", r"\fi")):
                depth += self._is_conditional(found[0]) - (found[0] == r"\fi")
        self.warn("unclosed-comment", r"without `\fi` this hides the rest", mark)
        return self.finish(mark)

    def choice(self, mark: re.Match[str]) -> int:
        holds, end = self._decide(mark)
        if holds is None or not (branches := self.argument_spans(end, 2)):
            return mark.end()
        self.arguments[branches[holds][0]] = None
        return self.blank(mark.start(), end)

    # Structure

    def heading(self, mark: re.Match[str]) -> int:
        if mark["level"] == "part" and any(group.name == "parts" for group in self.groups):
            return self.item(mark)  # the exam class's lettered part
        ((start, end),) = self.argument_spans(mark.end(), 1) or [(mark.end(), mark.end())]
        self.leave_out(mark.start(), end)
        title = re.sub(r"\\label\{[^{}]*\}|\A\{|\}\Z", "", self.text[start:end])
        self.add_heading(mark.start(), end, _LEVELS.index(mark["level"]) + 1, title)
        return end

    def empheq(self, mark: re.Match[str]) -> int:
        closer = self.find_closer(mark, r"\\begin\{empheq\}", r"\\end\{empheq\}")
        if closer is None:
            return self.unclosed(mark, r"\end{empheq}")
        return self.add_math(Kind.DISPLAY, mark, *closer.span())

    def add_tex(self, kind: Kind, start: int, end: int) -> None:
        if kind is not Kind.MACROS:
            for overlay, closing in hidden_at_last(self.text, start, end, self.group_end):
                if "=" in self.text[overlay.end() : closing]:
                    message = "only the last overlay of a formula is checked, and this is not on it"
                    self.warn("unread-overlay", message, overlay)
                self.blank(overlay.start(), closing)
            for code in _R_VALUE.finditer(self.text, start, end):
                self.respell(code.start(), "`r`".ljust(len(code[0])))
            for wrapper in _OVERLAID_WORDS.finditer(self.text, start, end):
                if after := self.group_end(wrapper.end() - 1):
                    self.blank(*wrapper.span())
                    self.blank(after - 1, after)
        super().add_tex(kind, start, end)

    # Other files

    def include(self, mark: re.Match[str]) -> int:
        self.leave_out(*mark.span())
        self._read_named(mark, mark)
        return mark.end()

    def stands_for(self, mark: re.Match[str], end: int, printed: str) -> int:
        includes = list(re.finditer(_INCLUDE, printed))
        if not includes:
            return super().stands_for(mark, end, printed)
        self.leave_out(mark.start(), end)
        for named in includes:
            self._read_named(named, mark)
        return end

    def _read_named(self, named: re.Match[str], mark: re.Match[str]) -> None:
        name, folder = named["file"] or named["bare_file"] or "", named["folder"] or ""
        self.read_in_place(self._expanded(name), mark, self._expanded(folder))

    def _expanded(self, name: str) -> str:
        with suppress(LatexError):
            if "\\" in name:
                return joined(self.draft.macros.trial().expand(tokenize(name))).replace(" ", "")
        return name

    def package(self, mark: re.Match[str]) -> int:
        self.leave_out(*mark.span())
        suffix = ".sty" if mark["loader"].lower().endswith("package") else ".cls"
        for name in (name.strip() for name in re.sub("%.*", "", mark["names"]).split(",")):
            is_subfile = name + suffix == "subfiles.cls"
            file = mark["options"] or "" if is_subfile else name + suffix
            # Most packages are TeX's own, so one that is not in the project is no fault.
            if self.draft.include(file, macros_only=True) and name in PACKAGES:
                self.add_unwritten(mark.end(), rf"\usepackage{{{name}}}")
        return mark.end()
