"""LaTeX's commands in prose, of any format: definitions, environments and the author's macros."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from derivations.checking.document import Block, BlockKind, Kind, Source
from derivations.checking.latex.definitions import COPIERS, DEFINERS, TITLED, environment_macros
from derivations.checking.latex.lexer import LatexError, tokenize
from derivations.checking.latex.stream import Stream
from derivations.checking.sources.draft import Draft
from derivations.checking.sources.scanner import Scanner
from derivations.checking.sources.syntax import (
    CITING,
    COMMAND,
    DEFINER,
    DISPLAY_ENVIRONMENT,
    HOLDS_DISPLAY,
    UNPRINTED_ENVIRONMENT,
    block_kind,
)
from derivations.checking.sources.usage import Effect, Usage, usage_of

_ENVIRONMENT = r"\\(?P<half>begin|end)\s*\{(?P<environment_name>[^{}\\\n]{1,60})\}"
# Each outer group's name is that of the method that reads it.
SHARED_MARKS = (
    rf"(?P<display_environment>\\begin\s*\{{(?P<name>{DISPLAY_ENVIRONMENT})\}})"
    rf"|(?P<environment>{_ENVIRONMENT})|(?P<definition>{DEFINER})|(?P<citation>{CITING})"
    r"|(?P<item>\\item(?![A-Za-z]))|(?P<statement>\\(?:expandafter|foreach)(?![A-Za-z]))"
    rf"|(?P<command>{COMMAND})|(?P<brace>[{{}}])"
    r"|(?P<bracket>\\[\[(])|(?P<skip>\\.)|(?P<dollars>\$\$)|(?P<dollar>\$)"
)

_GAP = r"[ \t]*(?:(?:%.*)?\n[ \t]*)*"
_OPTIONS = re.compile(rf"\*?(?:<[^<>\n]{{0,40}}>)?{_GAP}(?:\[[^\]]{{0,300}}\]{_GAP})*")
_ONE_CONTROL = re.compile(rf"{COMMAND}|\\.")
_LET = re.compile(rf"\s*(?:\{{?(?:{COMMAND}|\\.)\}}?)\s*=?\s*(?:\{{?{COMMAND}\}}?|\\.|\S)")
_NEXT_GROUP = re.compile(r"(?:\\.|%.*\n|[^{}\\%]){0,400}")
_MATH = re.compile(rf"\$|(?<!\\)\\[\[(]|\\begin\s*\{{{DISPLAY_ENVIRONMENT}\}}")
_OWN_LABEL = re.compile(r"(?:(?!\\(?:begin|end|item|\[)|\$\$).){0,400}?\\label\{([^{}]*)\}", re.S)
_TITLE_CITING = re.compile(rf"\s*\[[^\]]{{0,200}}?{CITING}")
_TITLED = re.compile(rf"{re.escape(TITLED)}\s*\{{((?:[^{{}}]|\{{[^{{}}]*\}})*)\}}")
_HIDES = re.compile(
    rf"\\begin\{{{UNPRINTED_ENVIRONMENT}\}}|\\(?:comment|verbatim|vbox ?\\bgroup)\b"
)
_TYPEFACE = re.compile(r"\\(?:emph|text(?:it|bf|rm|sc)?|mbox|em|it|bf)(?![A-Za-z])|[{}]|\\(?= )")
_WORDS = re.compile(r"[^\\$]*\w[^\\$]*")
_GLOBAL = re.compile(r"\\global\s*(?:\\long\s*)?\Z")
_NUMBERED = re.compile(r"enum|parts|questions|tasks")
_NO_SCOPES = ("argument", r"\item")
_MAX_GROUPS = 6
_MAX_LINE = 300


@dataclass
class _Group:
    """An environment, a list's item, or a pair of braces that is open."""

    name: str
    block: Block | None = None
    # Whether the macros have been told of it, which happens at its first definition.
    is_scope: bool = False


class CommandScanner(Scanner):
    def __init__(self, source: Source, draft: Draft):
        super().__init__(source, draft)
        self.groups: list[_Group] = []
        # Arguments that are not ordinary prose, by the offset of their brace. None is not printed.
        self.arguments: dict[int, Kind | None] = {}
        self._usages: dict[tuple[str, int], Usage | None] = {}

    def scan(self) -> None:
        super().scan()
        self.end_groups(0, len(self.text))

    # Groups

    def brace(self, mark: re.Match[str]) -> int:
        at = mark.start()
        if at in self.arguments and (end := self.group_end(at)):
            self.leave_out(at, end)
            if kind := self.arguments[at]:
                self.add_tex(kind, at + 1, end - 1)
            return end
        if self.strict and mark[0] == "{":
            # The braces of an argument are no group.
            is_argument = re.search(r"(?:[]}>]|\\[A-Za-z@]+)\Z", self.text[max(at - 40, 0) : at])
            block = self.block_of_argument(at, is_argument[0]) if is_argument else None
            self.groups.append(_Group("argument" if is_argument else "{", block))
        elif self.strict:
            self._end_group(("{", "argument"), mark.end())
        return mark.end()

    def block_of_argument(self, at: int, command: str) -> Block | None:
        kind = {r"\footnote": BlockKind.FOOTNOTE, r"\frame": BlockKind.FRAME}.get(command)
        return self.open_block(at - len(command), kind) if kind else None

    def _end_group(self, names: tuple[str, ...], at: int) -> None:
        recent = range(len(self.groups) - 1, max(len(self.groups) - 50, -1), -1)
        if (depth := next((d for d in recent if self.groups[d].name in names), None)) is not None:
            self.end_groups(depth, at)

    def end_groups(self, depth: int, at: int) -> None:
        while len(self.groups) > depth:
            group = self.groups.pop()
            if group.is_scope:
                self.add_unwritten(at, r"\endgroup")
            if group.block:
                self.close_block(at, group.block)

    def environment(self, mark: re.Match[str]) -> int:
        name = mark["environment_name"].strip()
        if mark["half"] == "end":
            self._end_group((name,), mark.end())
            return mark.end()
        usage = self._usage(environment_macros(name)[0])
        template = usage.template if usage else ""
        if re.fullmatch(UNPRINTED_ENVIRONMENT, name) or _HIDES.search(template):
            return self._pass_over(mark, rf"\end{{{name}}}")
        if name in ("tikzpicture", "tikzcd") and self._is_drawing(mark, rf"\end{{{name}}}"):
            return self._pass_over(mark, rf"\end{{{name}}}")
        if name == "math" or (usage and usage.effect is Effect.OPENS):
            opener, closer = re.escape(mark[0]), rf"\\end\s*\{{{re.escape(name)}\}}"
            if not (found := self.find_closer(mark, opener, closer)):
                return self.unclosed(mark, rf"\end{{{name}}}")
            if name == "math":
                return self.add_math(Kind.INLINE, mark, *found.span())
            return self._add_opened(mark, usage, found)
        self._begin(name, mark.start(), mark.end(), template)
        return mark.end()

    def _begin(self, name: str, start: int, end: int, template: str = "") -> None:
        titled, block = _TITLED.search(template), None
        title = re.sub(r"\\[A-Za-z]+|[{}]", "", titled[1]).strip() if titled else ""
        inner = [found["environment_name"] for found in re.finditer(_ENVIRONMENT, template)]
        if any(word.endswith("frame") for word in (name, *inner)):
            block = self.open_block(start, BlockKind.FRAME)
        elif kind := block_kind(title, name, *inner) or (BlockKind.REMARK if titled else None):
            label, citing = _OWN_LABEL.match(self.text, end), _TITLE_CITING.match(self.text, end)
            block = self.open_block(
                start,
                kind,
                title or name.rstrip("*"),
                label[1] if label else "",
                citing["cited"] if citing else "",
            )
        self.groups.append(_Group(name, block))

    def _is_drawing(self, mark: re.Match[str], closer: str) -> bool:
        """A picture's labels are no statements, but it may frame a display."""
        close = self.text.find(closer, mark.end())
        return close < 0 or not HOLDS_DISPLAY.search(self.text, mark.end(), close)

    def _pass_over(self, mark: re.Match[str], closer: str) -> int:
        close = self.text.find(closer, mark.end())
        if close < 0:
            self.warn("unclosed-comment", f"without `{closer}` this hides the rest", mark)
            return self.leave_out(mark.start(), len(self.text))
        return self.leave_out(mark.start(), close + len(closer))

    def item(self, mark: re.Match[str]) -> int:
        if self.groups and self.groups[-1].name == r"\item":
            self.end_groups(len(self.groups) - 1, mark.start())
        if self.groups:
            name = "numbered" if _NUMBERED.search(self.groups[-1].name) else "bullet"
            self.groups.append(
                _Group(r"\item", self.open_block(mark.start(), BlockKind.ITEM, name))
            )
        return mark.end()

    def citation(self, mark: re.Match[str]) -> int:
        return self.cite(*mark.span(), mark["cited"])

    # Definitions

    def definition(self, mark: re.Match[str]) -> int:
        if mark[0] in COPIERS:
            alias = _LET.match(self.text, mark.end())
            end = alias.end() if alias else None
        else:
            end = self._definition_end(mark)
        return self._add_definition(mark.start(), end) if end else mark.end()

    def _definition_end(self, mark: re.Match[str]) -> int | None:
        """The definer takes what it needs from the text up to its first brace, its second, …"""
        start = mark.end()
        for end in chain(self._group_ends(start), [self.line_end(start, _MAX_LINE)]):
            if length := _definition_length(mark[0], self.text[start:end]):
                return start + length
        return None

    def _group_ends(self, at: int) -> Iterator[int]:
        for _ in range(_MAX_GROUPS):
            between = _NEXT_GROUP.match(self.text, at)
            if not (between and (end := self.group_end(between.end()))):
                return
            yield end
            at = end

    def _add_definition(self, start: int, end: int) -> int:
        scope = next((group for group in self.groups[::-1] if group.name not in _NO_SCOPES), None)
        if scope and not scope.is_scope:
            scope.is_scope = True
            self.add_unwritten(start, r"\begingroup")
        if prefix := _GLOBAL.search(self.text, max(start - 20, self._prose_start), start):
            start = prefix.start()
        self.leave_out(start, end)
        self.add_tex(Kind.MACROS, start, end)
        return end

    def statement(self, mark: re.Match[str]) -> int:
        """Code that may define macros, as far as it must go to run without a fault."""
        start, line_end = mark.start(), self.line_end(mark.end(), _MAX_LINE)
        for end in sorted({mark.end(), line_end, *self._group_ends(mark.end())}):
            if _MATH.search(self.text, start, end):
                break
            trial = self.draft.macros.trial()
            try:
                trial.expand(tokenize(self.text[start:end]))
            except LatexError:
                continue
            return self._add_definition(start, end) if trial.definitions else mark.end()
        return mark.end()

    # The author's macros

    def _usage(self, name: str) -> Usage | None:
        macros = self.draft.macros
        if self.draft.meaning(name) is None:
            return None
        key = name, macros.definitions
        if key not in self._usages:
            self._usages[key] = usage_of(name, macros)
        return self._usages[key]

    def command(self, mark: re.Match[str]) -> int:
        if self.draft.meaning(mark[0]) is None:
            return mark.end()
        usage = self._usage(mark[0])
        if usage is None or usage.effect is Effect.DEFINES:
            return self.statement(mark)
        spans = self.argument_spans(mark.end(), usage.arity)
        if spans is None or usage.effect is Effect.CLOSES:
            return mark.end()
        start, end = mark.start(), spans[-1][1] if spans else mark.end()
        if usage.effect is Effect.OPENS:
            return self._shorthand(mark, usage)
        if usage.effect is not Effect.TEXT:
            self.leave_out(start, end)
            self.add_tex(
                Kind.DISPLAY if usage.effect is Effect.DISPLAY else Kind.INLINE, start, end
            )
            return end
        for position, (opening, _) in enumerate(spans):
            if usage.printed_as.get(position) is not Kind.PROSE:
                self.arguments[opening] = usage.printed_as.get(position)
        arguments = [self.text[opening:closing].strip("{}") for opening, closing in spans]
        if any(len(argument) > 100 or _MATH.search(argument) for argument in arguments):
            return mark.end()
        return self.stands_for(mark, end, usage.filled(arguments))

    def stands_for(self, mark: re.Match[str], end: int, printed: str) -> int:
        """A short call, which ends at `end`, may be the author's name for a piece of markup."""
        if labels := [citing["cited"] for citing in re.finditer(CITING, printed)]:
            return self.cite(mark.start(), end, ",".join(labels))
        if end == mark.end() and (words := _WORDS.fullmatch(_TYPEFACE.sub("", printed))):
            return self.reword(mark.start(), end, words[0])
        if printed.strip() == r"\item":
            return self.item(mark)
        halves = list(re.finditer(_ENVIRONMENT, printed))
        if len(halves) == 1:
            name = halves[0]["environment_name"]
            if halves[0]["half"] == "end":
                self._end_group((name,), end)
            else:
                self._begin(name, mark.start(), end, printed)
        elif titled := _TITLED.search(printed):
            self._begin(mark[0], mark.start(), end, titled[0])
        return mark.end()

    def _shorthand(self, mark: re.Match[str], usage: Usage) -> int:
        """A display from `\\be` to `\\ee`, or to the end that `\\ee` stands for."""
        ends = re.compile(
            rf"(?P<end>\\end\s*\{{{DISPLAY_ENVIRONMENT}\}}|\\\]|\$\$)|(?P<name>{COMMAND})|\\.|%.*"
        )
        inner = re.compile(r"\{(?:aligned|alignedat|gathered|split)\}")
        for found in ends.finditer(self.text, mark.end()):
            other = self._usage(found[0]) if found["name"] else None
            is_closer = other and (other.effect is Effect.CLOSES or other.template.strip() == "$$")
            halves = re.findall(
                r"\\end\s*\{[^{}]*\}|\\\]|\$\$", other.template if other else found[0]
            )
            if (found["end"] or is_closer) and not all(map(inner.search, halves or [""])):
                return self._add_opened(mark, usage, found)
            if found[0] == mark[0]:
                break
        return self.unclosed(mark, r"\end{...}")

    def _add_opened(self, mark: re.Match[str], usage: Usage | None, closer: re.Match[str]) -> int:
        """A display between the author's own delimiters, with the label that they give it."""
        spans = self.argument_spans(mark.end(), usage.arity) if usage else None
        start = spans[-1][1] if spans else mark.end()
        self.leave_out(mark.start(), closer.end())
        self.add_tex(Kind.DISPLAY, min(start, closer.start()), closer.start())
        arguments = [self.text[opening:closing].strip("{}") for opening, closing in spans or ()]
        for label in re.findall(r"\\label\{[^{}]*\}", usage.filled(arguments) if usage else ""):
            self.extend(label)
        return closer.end()

    def argument_spans(self, at: int, count: int) -> list[tuple[int, int]] | None:
        """Where each of `count` arguments starts and ends, passing over `*` and `[...]`."""
        spans = []
        for _ in range(count):
            options = _OPTIONS.match(self.text, at)
            start = options.end() if options else at
            if control := _ONE_CONTROL.match(self.text, start):
                at = control.end()
            elif end := self.group_end(start):
                at = end
            elif self.text[start : start + 1] in ("", "{", "}"):
                return None
            else:
                at = start + 1
            spans.append((start, at))
        return spans


@lru_cache(maxsize=8192)
def _definition_length(definer: str, following: str) -> int | None:
    stream = Stream(tokenize(following))
    try:
        DEFINERS[definer](stream)
    except LatexError:
        return None
    return stream.last.end
