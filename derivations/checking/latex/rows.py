"""Cut a formula into statements, and each statement into sides and the relations between them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from derivations.checking.latex import commands as table
from derivations.checking.latex.brackets import mended, pair
from derivations.checking.latex.layout import CONSTANT, SPACED, lay_out
from derivations.checking.latex.lexer import LatexError, Token, tokenize
from derivations.checking.latex.macros import Macros
from derivations.checking.latex.parser import parse
from derivations.checking.latex.tree import Node, concatenate

MAX_FORMULA = 20_000

_BLANK = ("&", r"\,", r"\quad")
_JOINING = table.SUMS | table.PRODUCTS
_COMMAND = re.compile(r"\\[A-Za-z]+")
_DEFINITION = re.compile(r"\\(?:[gex]?def|let|\w*[cC]ommand|Declare\w+)\b")
_CONDITIONS = ("<", ">", r"\le", r"\ge", r"\ne", r"\in")


@dataclass(frozen=True)
class Side:
    """What stands between two relations: a tree, or the reason why there is none."""

    tree: Node | None
    text: str = ""
    start: int = 0
    end: int = 0
    error: LatexError | None = None
    # Words that are written beside it, such as a reason.
    remark: str = ""
    # The commands in it that have no definition.
    undefined: tuple[str, ...] = ()
    # A note at each bracket that had no partner. The tree is then a guess.
    repairs: tuple[Token, ...] = ()
    # Whether it follows a `∼`, and so is a distribution.
    is_law: bool = False
    # The trees of all the sides of its statement.
    company: tuple[Node, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Statement:
    """Sides joined by relations. The first side is empty if it continues an earlier formula."""

    sides: tuple[Side, ...]
    relations: tuple[Token, ...]
    # The punctuation, words or arrow between the previous statement and this one.
    lead: str = ""
    # Whether it stands in a remark between two rows, as in `(putting c := a + b)`.
    is_aside: bool = False


@dataclass(frozen=True)
class Formula:
    statements: tuple[Statement, ...]
    labels: tuple[Token, ...] = ()
    misspelt_constants: tuple[Token, ...] = ()

    @property
    def repairs(self) -> tuple[Token, ...]:
        sides = (side for statement in self.statements for side in statement.sides)
        return tuple(note for side in sides for note in side.repairs)


def read_formula(text: str, macros: Macros) -> Formula:
    """Never raises: what cannot be read becomes a side with an error."""
    if len(text) > MAX_FORMULA and not _DEFINITION.search(text):
        first = max(text.find("="), 0)
        return _unreadable([Token(text[first], first, first + 1)], _too_long())
    tokens = tokenize(text)
    try:
        expanded = macros.expand(tokens)
        if len(expanded) > MAX_FORMULA:
            raise _too_long()
        layout = lay_out(expanded)
        braces = [lay_out(equation).tokens for equation in layout.braces]
    except LatexError as error:
        return _unreadable(tokens, error)
    cutter = _Cutter()
    for row in _rows(_without_system_brace(layout.tokens)):
        cutter.add_row(row)
    for equation in braces:
        cutter.add_brace(equation)
    statements = tuple(draft.finish() for draft in cutter.drafts if not draft.is_blank)
    return Formula(statements, tuple(layout.labels), tuple(layout.misspelt_constants))


def _too_long() -> LatexError:
    return LatexError(f"past the limit on a formula's length ({MAX_FORMULA} characters)", 0)


def _unreadable(tokens: list[Token], error: LatexError) -> Formula:
    depth, relations = 0, []
    for token in tokens:
        depth = 0 if token.text == "\\\\" else depth + (token.text == "{") - (token.text == "}")
        if depth <= 0 and token.text in ("=", r"\propto"):
            relations.append(token)
    sides = (Side(None, error=error),) * (len(relations) + 1)
    return Formula((Statement(sides, tuple(relations)),))


def _without_system_brace(tokens: list[Token]) -> list[Token]:
    """Equations behind a brace are rows like any others, if nothing stands before it."""
    start = next((at for at, token in enumerate(tokens) if token.kind == "begin"), 0)
    is_alone = all(token.text in (*_BLANK, r"\implies", r"\iff") for token in tokens[:start])
    if not tokens or tokens[start].text not in ("cases", "dcases") or not is_alone:
        return tokens
    end = pair(tokens).partners.get(start, len(tokens))
    return [*tokens[:start], *tokens[start + 1 : end], *tokens[end + 1 :]]


# A token, and whether it stands outside all brackets.
_Row = list[tuple[Token, bool]]


def _rows(tokens: list[Token]) -> list[_Row]:
    rows: list[_Row] = [[]]
    partners = pair(tokens).partners
    # Where the outermost bracket ends, and the outermost table.
    bracket_end = table_end = -1
    for at, token in enumerate(tokens):
        if at > table_end and token.text == "\\\\":
            rows.append([])
            continue
        rows[-1].append((token, at > bracket_end))
        bracket_end = max(bracket_end, partners.get(at, -1))
        if token.kind == "begin":
            table_end = max(table_end, partners.get(at, -1))
    return rows


@dataclass
class _Draft:
    lead: str = ""
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    remarks: dict[int, str] = field(default_factory=dict)
    is_aside: bool = False

    @property
    def is_blank(self) -> bool:
        return not self.relations and not self.sides[0]

    @property
    def is_open(self) -> bool:
        """Whether more must follow."""
        last = next((t for t in reversed(self.sides[-1]) if t.text not in _BLANK), None)
        return last is None or last.text in _JOINING - {"*"}

    @property
    def is_complete(self) -> bool:
        """Whether it is a whole statement, or the end of a list such as `i = 1, …, n`."""
        return not self.is_open and bool(self.relations or self.lead.endswith(","))

    def remark(self, words: str) -> None:
        at = len(self.relations)
        self.remarks[at] = f"{self.remarks.get(at, '')} {words}".strip()

    def finish(self) -> Statement:
        sides = [_side(tokens, self.remarks.get(at, "")) for at, tokens in enumerate(self.sides)]
        if len(sides) > 1:
            company = tuple(side.tree for side in sides if side.tree)
            signs = ["", *(token.text for token in self.relations)]
            sides = [
                replace(side, company=company, is_law=sign == r"\sim")
                for side, sign in zip(sides, signs, strict=True)
            ]
        return Statement(tuple(sides), tuple(self.relations), self.lead.strip(), self.is_aside)


class _Cutter:
    def __init__(self) -> None:
        self.drafts = [_Draft()]
        # The statement that tokens go to, and the one that a row starting with `=` continues.
        self.current = self.main = self.drafts[0]
        self.has_left_column = False

    def cut(self, lead: str) -> None:
        if self.current.is_blank:
            self.current.lead += f" {lead}"
        else:
            self.current = _Draft(lead)
            self.drafts.append(self.current)

    def add_row(self, row: _Row) -> None:
        """A reason in a tag or a column of its own is no part of the mathematics."""
        remarks = [token.text for token, _ in row if token.kind == "remark"]
        row = [(token, top) for token, top in row if token.kind != "remark"]
        for at in range(1, len(row) - 2):
            if row[at][0].text == row[at + 1][0].text == "&" and _is_reason(
                row[:at], row[at + 2 :]
            ):
                remarks.append(" ".join(token.text for token, _ in row[at + 2 :]))
                row = row[:at]
                break
        if start := _start_of_operation(row) or _start_of_comment(row):
            remarks.append(concatenate(*(token.text for token, _ in row[start:])))
            row = row[:start]
        content = [(token, top) for token, top in row if token.text not in _BLANK]
        if self.main.relations and not self.main.is_open and _is_remark(content):
            self._add_aside([token for token, _ in content[1:-1]])
        elif [token.text for token, _ in content] != [r"\dots"] or self.main.is_open:
            self._add_cells(_with_open_condition(row))
        for remark in remarks:
            self.main.remark(remark)

    def _add_aside(self, tokens: list[Token]) -> None:
        """A remark in brackets. What it defines is kept; a value in it is only a case."""
        words = concatenate(*(token.text for token in tokens))
        self.main.remark(f"({words})")
        self.drafts += (
            draft
            for draft in _equations(tokens)
            if all(any(token.kind == "name" for token in side) for side in draft.sides)
        )

    def add_brace(self, tokens: list[Token]) -> None:
        """What a brace says comes before its chain, so that it is checked before it is used."""
        start = min(token.start for token in tokens)
        for at, draft in enumerate(self.drafts):
            is_holder = any(token.start == start for side in draft.sides for token in side)
            if is_holder and draft.sides[0] and len(draft.relations) > 1:
                self.drafts[at:at] = _equations(tokens)
                return

    def _add_cells(self, row: _Row) -> None:
        content = [(token, top) for token, top in row if token.text not in _BLANK]
        if not content:
            return
        first, top = content[0]
        has_relation = any(top and token.text in table.RELATIONS for token, top in content)
        own_left = has_relation and (row[0][0].text not in _BLANK or first.text not in _JOINING)
        if _changes_both_sides(row) and self.has_left_column:
            row = row[1:]
            self.cut(r"\implies")
        elif top and (first.text in table.RELATIONS or (first.text in _JOINING and not own_left)):
            self.current = self.main
            self._drop_repeated_operator(first)
        elif top and own_left and self.current.is_complete:
            self.cut("\\\\")
        self.has_left_column = _has_left_column(row)
        claimed = False
        for at, (token, top) in enumerate(row):
            top = top and not (at and row[at - 1][0].text in ("_", "^"))
            if top and token.text in table.RELATIONS:
                if not claimed:
                    self.main, claimed = self.current, True
                self.current.relations.append(token)
                self.current.sides.append([])
            elif top and self._separates(row, at):
                words = token.text if token.text not in _BLANK else ""
                if token.kind == "name":
                    words = words.removeprefix(r"\mathrm{").rstrip("}")
                if token.kind in ("words", "name"):
                    self.main.remark(words)
                self.cut(words)
            elif self._keeps(token):
                self.current.sides[-1].append(token)

    def _keeps(self, token: Token) -> bool:
        if token.text == "&":
            return self._in_table()
        return bool(self.current.sides[-1]) or token.text not in _BLANK

    def _drop_repeated_operator(self, first: Token) -> None:
        """A sign that ends one row is often printed again at the start of the next."""
        side = self.current.sides[-1]
        while side and side[-1].text in _BLANK:
            side.pop()
        if side and side[-1].text == first.text:
            side.pop()
        elif not side and self.current.relations and self.current.relations[-1].text == first.text:
            self.current.relations.pop()
            self.current.sides.pop()

    def _in_table(self) -> bool:
        return sum((t.kind == "begin") - (t.kind == "end") for t in self.current.sides[-1]) > 0

    def _lists_values(self, row: _Row, at: int) -> bool:
        """`i = 1,2` and `k = 0,2,4` are lists. In `x = 1,5` the comma may be a decimal mark."""
        text = "".join(token.text for token, _ in row[at - 1 : at + 8])
        goes_on = re.match(r"\d,\d+,", text) or text[:3] in ("0,1", "1,2")
        is_begun = self.current.lead.endswith(",") and not self.current.relations
        is_named = len(self.current.relations) == 1 and all(
            own.text not in _JOINING for own in self.current.sides[0]
        )
        return is_begun or bool(goes_on and is_named)

    def _is_operand(self, row: _Row, at: int) -> bool:
        """Whether a phrase stands for a quantity, as in `2 \\times \\text{prior odds}`."""
        side = [token for token in self.current.sides[-1] if token.text not in _BLANK]
        after = next((token.text for token, _ in row[at + 1 :] if token.text not in _BLANK), "")
        if side:
            return self.current.is_open or (side[-1].kind == "words" and row[at - 1][0] is side[-1])
        return after in table.PRODUCTS | {"+"}

    def _is_conditioned(self, row: _Row, at: int) -> bool:
        """Whether a comma stands among the conditions of `θ | y, n ∼ …`."""
        bars = [token for token in self.current.sides[-1] if token.text in ("|", r"\mid")]
        signs = (token.text for token, top in row[at:] if top and token.text in table.RELATIONS)
        return len(bars) == 1 and not self.current.relations and next(signs, "") == r"\sim"

    def _separates(self, row: _Row, at: int) -> bool:
        token = row[at][0]
        if token.text == "," and _is_between_digits([own for own, _ in row], at):
            return self._lists_values(row, at)
        if token.kind == "words":
            return not self._is_operand(row, at)
        if token.kind == "name":
            return _is_linking_word(row, at)
        if token.text == "," and self._is_conditioned(row, at):
            return False
        if token.text in table.AND + table.OR:
            # Between two statements it joins them. Otherwise it is an operator of this side.
            return bool(self.current.relations) and _joins_statements(row, at)
        if token.text in table.CONNECTIVES or token.text in (",", ";"):
            return True
        if token.text == ".":
            return not (at + 1 < len(row) and row[at + 1][0].text.isdecimal())
        if token.text == "&" and _parts_numbers(row, at):
            return True
        if token.text not in ("&", r"\quad") or not self.current.relations or self.current.is_open:
            return False
        rest = [(item, top) for item, top in row[at + 1 :] if item.text not in _BLANK]
        if not rest or rest[0][0].text in table.RELATIONS | _JOINING:
            return False
        if all(item.text in _BLANK for item, _ in row[:at]):
            return False
        is_bracketed = rest[0][0].text == "(" and not any(top for _, top in rest[1:])
        if is_bracketed and not _is_factor(rest):
            self.main.remark(concatenate(*(item.text for item, _ in rest)))
            return True
        # A row's first `&` only says where it lines up.
        is_column = token.text == "&" and any(item.text == "&" for item, _ in row[:at])
        return is_column or any(top and item.text in table.RELATIONS for item, top in rest)


def _equations(tokens: list[Token]) -> list[_Draft]:
    """Those that stand beside a chain: in a remark, or under a brace."""
    cutter = _Cutter()
    cutter.add_row(_rows(tokens)[0])
    return [
        replace(draft, is_aside=True)
        for draft in cutter.drafts
        if [token.text for token in draft.relations] in ([":="], ["="])
    ]


def _parts_numbers(row: _Row, at: int) -> bool:
    """Whether an `&` stands between two cells of a table of numbers."""
    return 0 < at < len(row) - 1 and all(row[cell][0].text.isdecimal() for cell in (at - 1, at + 1))


def _joins_statements(row: _Row, at: int) -> bool:
    """In `x = 1 ∧ y = 2` there is one relation on each side of the sign."""
    before, after = (
        sum(top and token.text in table.RELATIONS for token, top in part)
        for part in (row[:at], row[at + 1 :])
    )
    is_last = not any(token.text not in _BLANK for token, _ in row[at + 1 :])
    return is_last or bool(before and after)


def _is_linking_word(row: _Row, at: int) -> bool:
    """A word that is set off, and leads to a relation, as in `… \\quad \\text{at } x = 0`."""
    word = row[at][0].text.removeprefix(r"\mathrm{")
    if not (word[:-1].isalpha() and word.islower() and word.endswith("}") and len(word) > 2):
        return False
    if "\\" + word[:-1] in table.FUNCTIONS or word[:-1] in table.BARE_WORDS + table.BEFORE_BRACKETS:
        return False
    rest = [(token, top) for token, top in row[at + 1 :] if token.text not in _BLANK]
    is_spaced = row[at][0].note == SPACED or (bool(rest) and row[at + 1][0].text in _BLANK[1:])
    is_followed = bool(rest) and (rest[0][0].kind == "name" or rest[0][0].text.isdecimal())
    return is_spaced and is_followed and any(t.text in table.RELATIONS for t, top in rest if top)


def _has_left_column(row: _Row) -> bool:
    """Whether something stands before the `&` at which a row's relation lines up."""
    texts = [token.text for token, top in row if top]
    at = texts.index("&") if "&" in texts else 0
    return at > 0 and not table.RELATIONS.isdisjoint(texts[at - 1 : at + 2])


def _changes_both_sides(row: _Row) -> bool:
    """In `= C &= D`, the first sign only says that the whole equation above is rewritten."""
    texts = [token.text for token, top in row if top]
    return texts[:1] == ["="] and "&" in texts[2:] and texts[1] != "&" and _has_left_column(row[1:])


def _start_of_operation(row: _Row) -> int:
    """`… \\quad | + 2x` says what is done next."""
    bars = [at for at, (token, top) in enumerate(row) if top and token.text in ("|", r"\mid")]
    if len(bars) % 2 == 0 or not 0 < (at := bars[-1]) < len(row) - 1:
        return 0
    signs = (token.text for token, _ in row[at + 1 :] if token.text not in _BLANK)
    is_set_off = row[at - 1][0].text in ("&", r"\quad") and not row[at][0].kind
    is_last = not any(top and token.text in table.RELATIONS for token, top in row[at:])
    return at if is_set_off and is_last and next(signs, "") in _JOINING | {":"} else 0


def _start_of_comment(row: _Row) -> int:
    """Chinese and Japanese set no space before a last bracket that holds a reason in words."""
    start = max((at for at, (_, top) in enumerate(row[:-1]) if top), default=0)
    if not start or (row[start][0].text, row[-1][0].text) != ("(", ")"):
        return 0
    before, words = row[start - 1][0], row[start + 1][0]
    is_whole = before.text in (")", "]", CONSTANT) or row[max(start - 2, 0)][0].text == "d"
    return start if is_whole and words.kind == "words" and not words.text.isascii() else 0


def _is_remark(content: _Row) -> bool:
    """Whether a row is nothing but brackets with words in them."""
    if len(content) < 3 or content[0][0].text not in "([" or any(top for _, top in content[1:]):
        return False
    depth = 0
    for token, _ in content[1:-1]:
        depth += (token.kind == "open" and token.text != "{") - (
            token.kind == "close" and token.text != "}"
        )
        is_word = token.kind == "words" or token.note == SPACED
        if not depth and (is_word or token.text in (r"\because", ":=")):
            return True
    return False


def _is_between_digits(tokens: list[Token], at: int) -> bool:
    if tokens[at].text != "," or not 0 < at < len(tokens) - 1:
        return False
    before, comma, after = tokens[at - 1 : at + 2]
    is_tight = before.end == comma.start and comma.end == after.start
    return is_tight and before.text.isdecimal() and after.text.isdecimal()


def _with_open_condition(row: _Row) -> _Row:
    """A condition in brackets, as in `… \\quad (x < 0)`, is a statement of its own."""
    end = len(row) - 1 - (bool(row) and row[-1][0].text in (",", "."))
    start = max((at for at in range(end) if row[at][1]), default=0)
    if (
        not start
        or (row[start][0].text, row[end][0].text) != ("(", ")")
        or row[start - 1][0].text not in (*_BLANK, ",")
    ):
        return row
    inside = [token for token, _ in row[start + 1 : end]]
    if not any(own.text in _CONDITIONS for own in inside) or any(
        own.kind == "words" or own.text == "|" for own in inside
    ):
        return row
    if row[start - 1][0].text == r"\," and row[start - 2][0].text not in (*_BLANK, ","):
        return row
    return [*row[:start], (row[start][0]._replace(text=",", kind=""), True), *_rows(inside)[0]]


def _is_factor(bracketed: _Row) -> bool:
    """`(1 - p)` is a factor; `(3)`, `(*)` and `(by parts)` are remarks."""
    inside = [token for token, _ in bracketed[1:-1]]
    is_remark = any(
        own.kind == "words" or own.text in table.RELATIONS | table.CONNECTIVES for own in inside
    )
    return (
        not is_remark
        and any(own.text in table.SUMS for own in inside)
        and any(own.kind == "name" for own in inside)
    )


def _is_reason(before: _Row, cell: _Row) -> bool:
    tokens = [token for token, _ in cell if token.text not in _BLANK]
    if not tokens or all(token.text in _BLANK for token, _ in before):
        return False
    word = re.fullmatch(r"\\mathrm\{(\w\w+)\}", tokens[0].text)
    is_text = tokens[0].kind == "words" or (word and "\\" + word[1] not in table.FUNCTIONS)
    return bool(is_text) and not any(
        token.text in table.RELATIONS or token.kind == "end" for token in tokens
    )


def _side(tokens: list[Token], remark: str) -> Side:
    while tokens and tokens[-1].text in _BLANK:
        tokens.pop()
    if not tokens:
        return Side(None, remark=remark)
    text = re.sub(r"\\mathrm\{(\w+)\}", _short, concatenate(*map(_written, tokens)))
    start, end = min(token.start for token in tokens), max(token.end for token in tokens)
    balanced, repairs = mended(tokens)
    try:
        tree = parse(balanced)
        if tree.kind == "list" and any(_is_between_digits(tokens, at) for at in range(len(tokens))):
            raise LatexError("a comma between digits is ambiguous: write `{,}` or `.`", start)
        return Side(tree, text, start, end, remark=remark, repairs=tuple(repairs))
    except LatexError as error:
        found = (
            token.text for token in tokens if not token.kind and _COMMAND.fullmatch(token.text)
        )
        undefined = tuple(dict.fromkeys(name for name in found if name not in table.KNOWN))
        return Side(None, text, start, end, error, remark, undefined)


def _written(token: Token) -> str:
    if token.kind in ("begin", "end"):
        return rf"\{token.kind}{{{token.text.replace('array', 'matrix')}}}"
    if token.kind in ("open", "close"):
        return concatenate(token.note, token.text)
    return rf"\text{{{token.text}}}" if token.kind == "words" else token.text


def _short(name: re.Match[str]) -> str:
    return rf"\{name[1]} " if "\\" + name[1] in table.FUNCTIONS - table.NOT_IN_LATEX else name[0]
