"""What Markdown and LaTeX share: math delimiters, directives, and the making of passages.

A scanner walks the text once, from one opening mark to the next. Whatever opens first wins, so
a `$` in code is no math and a `>` in math is no quotation.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from derivations.checking.document import Block, BlockKind, Kind, Passage, Source
from derivations.checking.findings import Diagnostic
from derivations.checking.sources.draft import Draft
from derivations.checking.sources.syntax import CITING, DEFINES, DISPLAY_ENVIRONMENT, NOT_A_LENGTH

_PASSED_OVER = r"\\Sexpr\{[^{}\n]*\}|`r [^`\n]*`|\\.|%.*"
_BRACES = re.compile(rf"{_PASSED_OVER}|[{{}}]")
_PARTNERS = {"{": "}", r"\left": r"\right", r"\begin": r"\end"}
_PAIRS = re.compile(
    r"(?P<brace>[{}])|(?P<fence>\\(?:left|right)(?![A-Za-z]))"
    r"|(?P<environment>\\(?:begin|end)(?![A-Za-z]))|\\.|%.*"
)
_COMMENTS = re.compile(r"\\.|`r [^`\n]*`|(%.*)")
_DIRECTIVE = re.compile(r"[\s%]*derivations\s*:\s*(.*\S)", re.DOTALL)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_INLINE_ENDS = re.compile(r"`r [^`\n]*`|\\.|[{}$]|\n[ \t]*\n")
_OPENS_DISPLAY = re.compile(r"(?<=\s)\$\$")
_WORDS_IN_MATH = re.compile(r"%.*|\\(?:text\w*|\w*box|\w*intertext|math\w+|tag)\*?\s*\{[^{}]*\}")
_PROSE = re.compile(r"(?<!\\)\$|^#+ |(?<![\\\w])(?:[^\W\d_]{2,} +){2}[^\W\d_]{3}|[。、]", re.M)
_BETWEEN_ROWS = re.compile(r"\\(?:short)?intertext\s*(?=\{)")
_ROWS_ALONE = re.compile(rf"\s*(?:\\displaystyle\s*)?\\begin\s*\{{{DISPLAY_ENVIRONMENT}\}}")
_ONLY_CITING = re.compile(rf"[\s(]*{CITING}[\s)]*")
_AFTER_DISPLAY = re.compile(r"\s*(?:\([\w:.-]+\)|\{#[^{}]*\}|:eqlabel:.*|:::|</\w+>)?\s*")
MAX_INLINE = 5_000
_MAX_INNER_DOLLARS = 8
MAX_PROBLEMS = 200


class Scanner:
    """Cuts one source into passages. A subclass adds the marks of its format."""

    marks: re.Pattern[str]
    # Whether a lone `$` or `\[` is a fault, or just a dollar or a bracket.
    strict = False

    def __init__(self, source: Source, draft: Draft):
        self.source, self.text = source, source.text
        self.draft, self.passages, self.problems = draft, draft.passages, draft.problems
        self.suffix = Path(source.path).suffix.lower()
        self._visible = list(self.text)
        self._prose_start = 0
        self._whole = Passage(Kind.PROSE, source, 0, self.text)
        self._double_dollars = [
            mark.start() for mark in re.finditer(r"\\.|\$\$", self.text) if mark[0] == "$$"
        ]
        self._closing_braces = dict(_brace_pairs(self.text))

    def scan(self) -> None:
        self.scan_between(0, len(self.text))
        self.leave_out(len(self.text), len(self.text))

    def scan_between(self, at: int, end: int) -> None:
        while at < end and (mark := self.marks.search(self.text, at, end)):
            read: Callable[[re.Match[str]], int] = getattr(self, str(mark.lastgroup))
            at = read(mark)

    # Building passages

    def add(self, kind: Kind, start: int, end: int) -> None:
        text = self.visible(start, end)
        self.passages.append(Passage(kind, self.source, start, text, self.draft.within))

    def add_heading(self, start: int, end: int, level: int, title: str) -> None:
        self.add(Kind.HEADING, start, end)
        self.passages[-1] = replace(self.passages[-1], level=level, title=" ".join(title.split()))

    def add_unwritten(self, at: int, commands: str) -> None:
        """Tell the macros of something that no stretch of the file spells."""
        self.leave_out(at, at)
        self.passages.append(
            Passage(Kind.MACROS, self.source, at, commands, self.draft.within, added=len(commands))
        )
        self.draft.macros.read(commands)

    def extend(self, text: str, replacing: int = 0) -> None:
        """End the last passage with `text`, in place of so many characters."""
        last = self.passages[-1]
        kept = last.text[: len(last.text) - replacing]
        added = last.added + len(text) - replacing
        self.passages[-1] = replace(last, text=kept + text, added=added)

    def reword(self, start: int, end: int, printed: str) -> int:
        """Markup in prose gives way to what it prints."""
        if self.text[start:end] != printed:
            self.leave_out(end, end)
            self.extend(printed, end - start)
        return end

    def cite(self, start: int, end: int, label: str) -> int:
        return self.reword(start, end, rf"\eqref{{{label.strip()}}}")

    def open_block(
        self, at: int, kind: BlockKind, name: str = "", label: str = "", cites: str = ""
    ) -> Block:
        self.leave_out(at, at)
        return self.draft.open(kind, name, label, cites)

    def close_block(self, at: int, block: Block) -> None:
        self.leave_out(at, at)
        self.draft.close(block)

    def visible(self, start: int, end: int) -> str:
        return "".join(self._visible[start:end])

    def blank(self, start: int, end: int) -> int:
        self._visible[start:end] = re.sub(r"[^\n]", " ", self.text[start:end])
        return end

    def respell(self, start: int, text: str) -> None:
        self._visible[start : start + len(text)] = text

    def leave_out(self, start: int, end: int) -> int:
        """End the running prose at `start`, and take it up again at `end`."""
        if self._prose_start < start:
            self.add(Kind.PROSE, self._prose_start, start)
        self._prose_start = max(end, self._prose_start)
        return end

    def add_tex(self, kind: Kind, start: int, end: int) -> None:
        for comment in _COMMENTS.finditer(self.visible(start, end)):
            if comment[1]:
                self.add_directive(start + comment.start(), start + comment.end())
                self.blank(start + comment.start(), start + comment.end())
        text = self.visible(start, end)
        if kind is Kind.MACROS or DEFINES.search(text):
            self.add(kind, start, end)
            self.draft.macros.read(text)
        elif kind is Kind.DISPLAY:
            self._check_pairs(start, text)
            self._add_rows(start, end)
        else:
            self.add(kind, start, end)

    def _add_rows(self, start: int, end: int) -> None:
        """The words of an `\\intertext` are prose between two displays."""
        resume, at = self._prose_start, start
        for command in _BETWEEN_ROWS.finditer(self.visible(start, end)):
            opening = start + command.end()
            closing = self.group_end(opening)
            if closing and at <= opening and closing <= end and self._is_balanced(at, opening):
                self._add_display(at, start + command.start(), continues=at > start)
                self._prose_start = opening + 1
                self.scan_between(opening + 1, closing - 1)
                self.leave_out(closing - 1, resume)
                at = closing
        self._add_display(at, end, continues=at > start)

    def _is_balanced(self, start: int, end: int) -> bool:
        braces = _BRACES.findall(self.visible(start, end))
        return braces.count("{") == braces.count("}")

    def _add_display(self, start: int, end: int, *, continues: bool) -> None:
        self.add(Kind.DISPLAY, start, end)
        if continues:
            self.passages[-1] = replace(self.passages[-1], continues=True)

    def _check_pairs(self, start: int, text: str) -> None:
        """TeX would stop at an unpaired mark, and the steps after it may be hidden in a group."""
        opened: dict[str, list[re.Match[str]]] = {pair: [] for pair in _PAIRS.groupindex}
        stray = []
        for mark in _PAIRS.finditer(text):
            if not mark.lastgroup:
                continue
            if mark[0] in _PARTNERS:
                opened[mark.lastgroup].append(mark)
            elif opened[mark.lastgroup]:
                opened[mark.lastgroup].pop()
            else:
                stray.append(mark)
        if unpaired := [*stray, *(marks[0] for marks in opened.values() if marks)]:
            first = min(unpaired, key=re.Match.start)
            partner = (_PARTNERS | {closer: opener for opener, closer in _PARTNERS.items()})[
                first[0]
            ]
            message = f"unbalanced math: this `{first[0]}` has no `{partner}`"
            self.warn("unbalanced-math", message, first, shift=start)

    def add_math(self, kind: Kind, opener: re.Match[str], start: int, end: int) -> int:
        """Math from `opener` to the closing mark, which spans `start` to `end`."""
        if citing := _ONLY_CITING.fullmatch(self.text, opener.end(), start):
            return self.cite(opener.start(), end, citing["cited"])
        if _ROWS_ALONE.match(self.text, opener.end(), start):
            kind = Kind.DISPLAY
        self.leave_out(opener.start(), end)
        self.add_tex(kind, opener.end(), start)
        return end

    def add_directive(self, start: int, end: int) -> bool:
        directive = _DIRECTIVE.match(self.text, start, end)
        if directive:
            at, words = directive.start(1), directive[1]
            self.passages.append(Passage(Kind.DIRECTIVE, self.source, at, words, self.draft.within))
        return directive is not None

    def add_comment(self, mark: re.Match[str], start: int, end: int, after: int) -> int:
        """A comment outside math, whose words span `start` to `end`."""
        if _DIRECTIVE.match(self.text, start, end):
            self.leave_out(mark.start(), after)
            self.add_directive(start, end)
        return self.blank(mark.start(), after)

    def warn(
        self, code: str, message: str, mark: re.Match[str], help: str | None = None, shift: int = 0
    ) -> int:
        if len(self.problems) < MAX_PROBLEMS:
            place = self._whole.place(shift + mark.start(), len(mark[0]))
            self.problems.append(Diagnostic("warning", code, message, place, help=help))
        return mark.end()

    def read_in_place(self, name: str, mark: re.Match[str], folder: str = "") -> None:
        name = name.strip().strip("\"'")
        if cause := self.draft.include(name, folder=folder):
            self.warn("unread-include", f"`{name}` is not read: {cause}", mark)

    def unclosed(self, mark: re.Match[str], closer: str) -> int:
        message = f"unbalanced math: `{mark[0]}` is never closed, so this formula is not checked"
        return self.warn("unbalanced-math", message, mark, f"end the formula with `{closer}`")

    def group_end(self, at: int) -> int | None:
        """Where the `{...}` that opens at `at` ends."""
        return self._closing_braces.get(at)

    def line_end(self, at: int, limit: int | None = None) -> int:
        last = len(self.text) if limit is None else min(at + limit, len(self.text))
        end = self.text.find("\n", at, last)
        return last if end < 0 else end

    def find_closer(self, mark: re.Match[str], opener: str, closer: str) -> re.Match[str] | None:
        """The next match of `closer`, unless `opener` comes again before it."""
        pattern = re.compile(rf"(?P<closer>{closer})|(?P<opener>{opener})|{_PASSED_OVER}")
        for found in pattern.finditer(self.text, mark.end()):
            if found.lastgroup:
                return found if found.lastgroup == "closer" else None
        return None

    # Reading marks: each returns the offset at which to go on

    def skip(self, mark: re.Match[str]) -> int:
        return mark.end()

    def display_environment(self, mark: re.Match[str]) -> int:
        name = rf"\s*\{{{re.escape(mark['name'])}\}}"
        closer = self.find_closer(mark, rf"\\begin{name}", rf"\\end{name}")
        if closer is None:
            return self.unclosed(mark, rf"\end{{{mark['name']}}}")
        self.leave_out(mark.start(), closer.end())
        self.add_tex(Kind.DISPLAY, mark.start(), closer.end())
        return closer.end()

    def bracket(self, mark: re.Match[str]) -> int:
        closing = mark[0].replace("[", "]").replace("(", ")")
        kind = Kind.DISPLAY if closing.endswith("]") else Kind.INLINE
        opening = re.escape(mark[0]) + NOT_A_LENGTH
        if closer := self.find_closer(mark, opening, re.escape(closing)):
            return self.add_math(kind, mark, *closer.span())
        alone = self.text.startswith(f"{mark[0]}\n", mark.start())
        return self.unclosed(mark, closing) if self.strict or alone else mark.end()

    def dollars(self, mark: re.Match[str]) -> int:
        following = bisect_left(self._double_dollars, mark.end())
        remaining = len(self._double_dollars) - following
        if remaining:
            close = self._double_dollars[following]
            # With one `$$` lost, pairing blindly would turn all later prose into math.
            doubtful = remaining % 2 == 0 or _BLANK_LINE.search(self.text, mark.end(), close)
            if not (doubtful and self._opens_another_display(mark.end(), close)):
                kind = Kind.INLINE if self.is_inline(mark.start(), close + 2) else Kind.DISPLAY
                return self.add_math(kind, mark, close, close + 2)
        return self.unclosed(mark, "$$")

    def is_inline(self, start: int, end: int) -> bool:
        """Whether the formula in double dollars here is set in the line."""
        return False

    def _opens_another_display(self, start: int, dollars: int) -> bool:
        between = self.text[start:dollars]
        if _PROSE.search(_WORDS_IN_MATH.sub("", between)):
            return True
        starts_paragraph = between.rstrip(" \t").endswith("\n\n")
        after = self.text[dollars + 2 : dollars + 80].removeprefix("\n").partition("\n")[0]
        return starts_paragraph and not _AFTER_DISPLAY.fullmatch(after)

    def dollar(self, mark: re.Match[str]) -> int:
        close = self._closing_dollar(mark.end())
        if close is None or not (self.strict or self._is_math(mark.end(), close)):
            return self.unclosed(mark, "$") if self.strict else mark.end()
        return self.add_math(Kind.INLINE, mark, close, close + 1)

    def _closing_dollar(self, start: int) -> int | None:
        """The first `$` outside braces or, if the braces never balance, simply the first."""
        depth, inner = 0, list[int]()
        for found in _INLINE_ENDS.finditer(self.text, start, start + MAX_INLINE):
            depth += {"{": 1, "}": -1}.get(found[0], 0)
            if found[0] == "$" and depth <= 0:
                return None if _OPENS_DISPLAY.match(self.text, found.start()) else found.start()
            if found[0] == "$":
                inner.append(found.start())
            if found[0].startswith("\n") or len(inner) > _MAX_INNER_DOLLARS:
                break
        return inner[0] if inner else None

    def _is_math(self, start: int, close: int) -> bool:
        """Whether two dollars enclose math, and not the words between two prices."""
        inside = self.text[start:close]
        price_follows = self.text[close + 1 : close + 2].isdigit()
        looks_like_price = inside[0].isdigit() and not re.search(r"[\\=<>^_]", inside)
        return not (looks_like_price and (price_follows or inside[-1].isspace()))


def _brace_pairs(text: str) -> Iterator[tuple[int, int]]:
    opened = []
    for brace in _BRACES.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            yield opened.pop(), brace.end()
