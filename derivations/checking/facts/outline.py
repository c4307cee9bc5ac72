"""A document as a list of formulas, each with the prose around it and its place in a theorem."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from derivations.checking.document import Block, BlockKind, Document, Kind, Passage
from derivations.checking.facts import directives
from derivations.checking.facts.items import Item, Reach, place_in
from derivations.checking.facts.units import Nesting, Part, with_reaches
from derivations.checking.findings import Diagnostic
from derivations.checking.language import cues, prose
from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import Formula, read_formula
from derivations.checking.options import Options
from derivations.errors import InputError

_MAX_PROSE = 600
_MAX_WHERE_CLAUSE = 15
# What the start and the end of a block amount to. A theorem lasts until the end of its proof.
_STARTS = {
    BlockKind.THEOREM: "theorem",
    BlockKind.EXERCISE: "exercise",
    BlockKind.EXAMPLE: "exercise",
    BlockKind.PROOF: "proof",
    BlockKind.SOLUTION: "proof",
}
_ENDS = {
    BlockKind.THEOREM: "stated",
    BlockKind.EXAMPLE: "proved",
    BlockKind.PROOF: "proved",
    BlockKind.SOLUTION: "proved",
}


@dataclass(frozen=True)
class Outline:
    items: list[Item]
    problems: list[Diagnostic]


def outline_of(document: Document, options: Options, formulas: dict[Hashable, Formula]) -> Outline:
    """`formulas` holds those that were read before, perhaps in another version of the document."""
    reader = _Reader(formulas, hash(options.macros))
    for text in options.macros:
        if error := directives.error_in(read_formula(text, reader.macros)):
            raise InputError(f"the macro setting `{text}` cannot be read: {error}")
    for passage in directives.of_settings(options):
        reader.read(passage)
        if reader.problems:
            raise InputError(f"the setting `{passage.text}`: {reader.problems[0].message}")
    reader.nesting.restart()
    for passage in document.passages:
        reader.read(passage)
    for passage in reader.ignores:
        reader.warn("unused-ignore", "no display follows this `ignore`", passage)
    drafts = [draft(after=after) for draft, after in zip(reader.drafts, reader.afters, strict=True)]
    items = [replace(item, reach=_end_of_clause(drafts, item)) for item in drafts]
    return Outline(with_reaches(items, reader.parts, reader.nesting.numbers), reader.problems)


class _Reader:
    def __init__(self, formulas: dict[Hashable, Formula], preamble: int) -> None:
        self.macros, self.nesting = Macros(), Nesting()
        self.problems: list[Diagnostic] = []
        # For each formula: its item but for the words after it, those words, and its part.
        self.drafts: list[partial[Item]] = []
        self.afters: list[str] = []
        self.parts: list[Part] = []
        self.ignores: list[Passage] = []
        # The same formulas come again and again. `_preamble` hashes all that has defined macros.
        self._formulas, self._preamble = formulas, preamble
        self._displays = 0
        self._blocks: tuple[Block, ...] = ()
        self._has_opened = False
        self._paragraph = self._before = ""
        self._in_statement = self._asserts = self._follows_display = self._is_claimed = False

    def read(self, passage: Passage) -> None:
        if passage.within != self._blocks:
            self._enter(passage.within)
        match passage.kind:
            case Kind.PROSE:
                self._prose(passage)
            case Kind.HEADING:
                self._heading(passage)
            case Kind.MACROS:
                read_formula(passage.text, self.macros)
                self._preamble = hash((self._preamble, passage.text))
            case Kind.DIRECTIVE:
                try:
                    self._directive(passage)
                except directives.DirectiveError as error:
                    self.warn("bad-directive", str(error), passage)
            case _:
                self._math(passage)

    def _formula(self, text: str) -> Formula:
        key = text, self._preamble, self.macros.definitions
        formula = self._formulas.pop(key, None) or read_formula(text, self.macros)
        if self.macros.definitions == key[2]:
            self._formulas[key] = formula
        else:
            self._preamble = hash(key)
        return formula

    def _math(self, passage: Passage) -> None:
        is_display = passage.kind is Kind.DISPLAY
        self.drafts.append(
            partial(
                self._draft(passage, self._formula(passage.text)),
                is_assertion=self._in_statement and self._asserts,
                is_premise=self._in_statement and not self._asserts,
                paragraph=self._paragraph,
                before=self._before,
                ignores=tuple(self.ignores) if is_display else (),
                is_claimed=self._is_claimed and is_display,
            )
        )
        self._before, self._follows_display, self._has_opened = "", is_display, False
        self._paragraph += cues.FORMULA
        if is_display:
            self._displays += 1
            self._paragraph, self.ignores, self._is_claimed = "", [], False

    def _draft(self, passage: Passage, formula: Formula) -> partial[Item]:
        nesting = self.nesting
        self.afters.append("")
        self.parts.append(nesting.part)
        return partial(
            Item,
            passage,
            formula,
            self.macros,
            len(self.drafts),
            self._displays,
            nesting.unit,
            nesting.section,
            nesting.theorem,
            defined=Reach(nesting.lasting),
        )

    def _directive(self, passage: Passage) -> None:
        match verb := directives.verb_of(passage):
            case "ignore":
                self.ignores.append(passage)
            case "claim":
                self._is_claimed = True
            case "reset":
                self.nesting.restart()
                self._paragraph = self._before = ""
            case _:
                formula = directives.formula_of(passage, verb, self.macros)
                self.drafts.append(self._draft(passage, formula))

    def _heading(self, passage: Passage) -> None:
        title = prose.title_of(passage.title or passage.text)
        if title != "proof":
            self.nesting.open(passage.level, is_theorem=bool(title))
        self._in_statement = self._asserts = title == "theorem"
        self._note(".\n\n")
        self._paragraph = self._before = ""

    def _enter(self, blocks: tuple[Block, ...]) -> None:
        ended = [block for block in reversed(self._blocks) if block not in blocks]
        started = [block for block in blocks if block not in self._blocks]
        self._blocks = blocks
        for block in ended:
            # Markdown closes a numbered item before a display that is not indented.
            if block.kind is BlockKind.ITEM and not self.nesting.part.is_numbered:
                self.nesting.part = Part()
            elif block.kind in _ENDS:
                self._landmark(_ENDS[block.kind])
        for block in started:
            if block.kind is BlockKind.ITEM:
                if block.name == "numbered" or all(own.name != "numbered" for own in blocks):
                    self.nesting.open_part(is_numbered=block.name == "numbered")
            elif block.kind in _STARTS:
                self._landmark(_STARTS[block.kind])
                self.nesting.return_to(block.cites)
                self.nesting.label(block.label)
        if any(block.kind is not BlockKind.FOOTNOTE for block in (*ended, *started)):
            self._note("\n\n")

    def _prose(self, passage: Passage) -> None:
        text, start = passage.text, 0
        starts_line = passage.source.text[passage.start - 1 : passage.start] in ("", "\n")
        for mark in prose.landmarks(text, starts_line=starts_line):
            self._note(prose.cleaned(text[start : mark.start]) + "\n\n")
            start = mark.end
            if mark.kind == "part":
                self.nesting.open_part(is_numbered=True)
            else:
                self._landmark(mark.kind)
        words = prose.cleaned(text[start:])
        if self._in_statement:
            self._follow_statement(words, self._has_opened)
        self._note(words)
        self._follows_display = self._follows_display and not words.strip()
        self._has_opened = self._has_opened and not words.strip()

    def _landmark(self, kind: str) -> None:
        self._in_statement = self._asserts = kind == "theorem"
        self._has_opened = True
        if kind in ("theorem", "exercise"):
            self.nesting.open(is_theorem=True)
        elif kind == "proved":
            self.nesting.close()
        else:
            self.nesting.part = Part()

    def _note(self, words: str) -> None:
        self._paragraph = (self._paragraph + words)[-_MAX_PROSE:]
        self._before = (self._before + words)[-_MAX_PROSE:]
        if self.afters:
            self.afters[-1] = (self.afters[-1] + words)[:_MAX_PROSE]

    def _follow_statement(self, words: str, opens: bool) -> None:
        """Whether a theorem's next formula is assumed or asserted."""
        for at, sentence in enumerate(map(str.strip, prose.sentences(words.strip()))):
            if not at and not opens and cues.opening("where", sentence):
                explains = self._follows_display or cues.opening("naming-where", sentence)
                self._asserts = self._asserts and not explains
            elif sentence and (at or opens or (self._follows_display and sentence[0].isupper())):
                self._asserts = not cues.opening("premise", sentence)
            elif self._follows_display and cues.opening("resumption", sentence):
                self._asserts = True
            self._asserts = self._asserts or bool(cues.find("conclusion", sentence))

    def warn(self, code: str, message: str, passage: Passage) -> None:
        start = len(passage.text) - len(passage.text.lstrip())
        place = place_in(passage, start, len(passage.text))
        self.problems.append(Diagnostic("warning", code, message, place))


def _end_of_clause(items: Sequence[Item], item: Item) -> int:
    """The last formula of the "where …" or "for …" that follows a display."""
    end = item.order
    if not item.is_display or not (
        cues.opening("where", item.after) or cues.opening("proviso", item.words("rest"))
    ):
        return end
    for earlier, following in pairwise(items[item.order : item.order + _MAX_WHERE_CLAUSE + 1]):
        words = following.before.strip()
        is_linked = not re.search(r"\w", words) or cues.opening("and", words)
        if prose.ends_sentence(words) or (
            earlier is not item and earlier.is_display and not is_linked
        ):
            break
        end = following.order
    return end
