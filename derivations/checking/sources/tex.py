"""LaTeX: comments, verbatim text, sections, included files and shorthands such as `\\be`."""

from __future__ import annotations

import re
from dataclasses import replace

from derivations.checking.document import Kind, Passage, Source
from derivations.checking.sources.includes import Project
from derivations.checking.sources.scanner import DEFINER, DISPLAY_ENVIRONMENT, SHARED_MARKS, Scanner

_UNREAD = r"(?:[vV]erbatim|lstlisting|minted|comment|alltt|tikzpicture|tikzcd|filecontents)\*?"
_DELIMITER = re.compile(rf"\\(begin|end)\s*\{{{DISPLAY_ENVIRONMENT}\}}|\\([\[\]])")
_SHORTHAND = re.compile(rf"\\\w+\*?\s*\{{?(\\[A-Za-z]+)\}}?\s*\{{\s*(?:{_DELIMITER.pattern})\s*\}}")
_WRAPPER = re.compile(
    rf"\\\w+\*?\s*\{{?(\\[A-Za-z]+)\}}?\s*(?:\[1\]|#1)\s*\{{\s*(?:(?:{_DELIMITER.pattern})\s*)+"
    rf"#1\s*(?:(?:{_DELIMITER.pattern})\s*)+\}}"
)
_DEFINES = re.compile(rf"\s*{DEFINER}")
_CONDITIONALS = re.compile(r"\\(if(?!f\b|thenelse)[A-Za-z]*|else|fi)(?![A-Za-z])|\\.|%.*")


class TexScanner(Scanner):
    strict = True
    marks = re.compile(
        r"(?P<tex_root>% *!\s*T[eE]X root *= *(?P<root>.*\S))|(?P<comment>%.*)"
        r"|(?P<body>\\begin\s*\{document\})|(?P<finish>\\end\s*\{document\}|^\\endinput\b)"
        rf"|(?P<unread>\\begin\s*\{{(?P<unread_name>{_UNREAD})\}})"
        r"|(?P<verbatim>\\(?:verb\*?|lstinline)(?P<quote>[^\w\s{\[]).*?(?P=quote)"
        r"|\\(?:url|href|lstinline)\{[^{}\n]*\})"
        r"|(?P<switched_off>\\iffalse(?![A-Za-z]))"
        r"|(?P<heading>\\(?:part|chapter|(?:sub){0,2}section)(?![A-Za-z]))"
        r"|(?P<empheq>\\begin\{empheq\}\s*(?:\[.{0,200}?\]\s*)?\{\w+\*?(?:=\d)?\})"
        r"|(?P<include>\\(?:input|include|subfile|InputIfFileExists"
        r"|(?:sub)?import\*?\{(?P<folder>[^{}]*)\})"
        r"(?:\s*\{(?P<file>[^{}#\\]*)\}| +(?P<bare_file>[\w./-]+)))"
        r"|(?P<package>\\(?:usepackage|RequirePackage)\s*(?:\[[^\[\]]*\])?\s*\{(?P<names>[^{}]*)\})"
        r"|(?P<new_environment>\\(?:re)?newenvironment\*?\s*\{(?P<new_name>[^{}]*)\})"
        + "|"
        + SHARED_MARKS.replace(
            "(?P<bracket>", r"(?P<command>\\begin\{[\w*]+\}|\\[A-Za-z]+)|(?P<bracket>"
        ),
        re.MULTILINE,
    )

    def __init__(self, source: Source, project: Project):
        super().__init__(source, project)
        self._first_passage, self._first_problem = len(self.passages), len(self.problems)

    def scan(self, *, preamble_only: bool = False) -> None:
        self._preamble_only = preamble_only
        super().scan()

    def comment(self, mark: re.Match[str]) -> int:
        return self.add_comment(mark, *mark.span(), mark.end())

    def tex_root(self, mark: re.Match[str]) -> int:
        """An editor's pointer from a chapter to its book, whose macros the chapter needs."""
        self.leave_out(*mark.span())
        self.project.include(mark["root"], macros_only=True)
        return mark.end()

    def body(self, mark: re.Match[str]) -> int:
        self.leave_out(*mark.span())
        keep_definitions(self.passages, self._first_passage)
        self.problems[self._first_problem :] = [
            problem
            for problem in self.problems[self._first_problem :]
            if problem.code != "unbalanced-math"
        ]
        self._first_passage, self._first_problem = len(self.passages), len(self.problems)
        return self.finish(mark) if self._preamble_only else mark.end()

    def finish(self, mark: re.Match[str]) -> int:
        return self.leave_out(mark.start(), len(self.text))

    def unread(self, mark: re.Match[str]) -> int:
        closer = rf"\end{{{mark['unread_name']}}}"
        close = self.text.find(closer, mark.end())
        if close < 0:
            self.warn("unclosed-comment", f"without `{closer}` this hides the rest", mark)
            return self.finish(mark)
        return self.leave_out(mark.start(), close + len(closer))

    def verbatim(self, mark: re.Match[str]) -> int:
        return self.blank(*mark.span())

    def switched_off(self, mark: re.Match[str]) -> int:
        depth = 1
        for found in _CONDITIONALS.finditer(self.text, mark.end()):
            if found[1] and found[1].startswith("if"):
                depth += 1
            elif found[1] and depth == 1:
                return self.leave_out(mark.start(), found.end())
            elif found[1] == "fi":
                depth -= 1
        self.warn("unclosed-comment", r"without `\fi` this hides the rest", mark)
        return self.finish(mark)

    def heading(self, mark: re.Match[str]) -> int:
        end = self.arguments_end(mark.end(), 1) or mark.end()
        self.leave_out(mark.start(), end)
        self.add(Kind.HEADING, mark.start(), end)
        return end

    def empheq(self, mark: re.Match[str]) -> int:
        closer = self.find_closer(mark, r"\\begin\{empheq\}", r"\\end\{empheq\}")
        if closer is None:
            return self.unclosed(mark, r"\end{empheq}")
        return self.add_math(Kind.DISPLAY, mark, *closer.span())

    def include(self, mark: re.Match[str]) -> int:
        self.leave_out(*mark.span())
        self.read_in_place(mark["file"] or mark["bare_file"] or "", mark, mark["folder"] or "")
        return mark.end()

    def package(self, mark: re.Match[str]) -> int:
        self.leave_out(*mark.span())
        for name in mark["names"].split(","):
            # Most packages are TeX's own, so one that is not in the project is no fault.
            self.project.include(f"{name.strip()}.sty", macros_only=True)
        return mark.end()

    def definition(self, mark: re.Match[str]) -> int:
        end = super().definition(mark)
        if shorthand := _SHORTHAND.fullmatch(self.text, mark.start(), end):
            opens = (shorthand[2] or shorthand[3]) in ("begin", "[")
            (self.project.openers if opens else self.project.closers).add(shorthand[1])
        elif wrapper := _WRAPPER.fullmatch(self.text, mark.start(), end):
            self.project.wrappers.add(wrapper[1])
        return end

    def new_environment(self, mark: re.Match[str]) -> int:
        end = self.arguments_end(mark.end(), 2) or mark.end()
        delimiter = _DELIMITER.search(self.text, mark.end(), end)
        if delimiter and (delimiter[1] or delimiter[2]) in ("begin", "["):
            self.project.openers.add(rf"\begin{{{mark['new_name']}}}")
            self.project.closers.add(rf"\end{{{mark['new_name']}}}")
        return self.leave_out(mark.start(), end)

    def command(self, mark: re.Match[str]) -> int:
        if mark[0] in self.project.wrappers and (end := self.group_end(mark.end())):
            self.leave_out(mark.start(), end)
            self.add_tex(Kind.DISPLAY, mark.end() + 1, end - 1)
            return end
        if mark[0] not in self.project.openers:
            return mark.end()
        own = "".join(f"|{re.escape(name)}(?![A-Za-z])" for name in sorted(self.project.closers))
        closing = rf"\\end\{{(?:equation|eqnarray|align)\*?\}}{own}"
        closer = self.find_closer(mark, rf"{re.escape(mark[0])}(?![A-Za-z])", closing)
        if closer is None:
            return self.unclosed(mark, r"\end{...}")
        return self.add_math(Kind.DISPLAY, mark, *closer.span())


def keep_definitions(passages: list[Passage], first: int) -> None:
    """Of the passages from `first` on, keep what a preamble can contribute."""
    # Markdown has its macros inside math.
    retyped = (
        replace(own, kind=Kind.MACROS)
        if own.kind is not Kind.PROSE and _DEFINES.match(own.text)
        else own
        for own in passages[first:]
    )
    passages[first:] = [own for own in retyped if own.kind in (Kind.MACROS, Kind.DIRECTIVE)]
