"""One side of a relation to a tree. Every token is consumed, or `LatexError` says where not.

From the loosest binding to the tightest, the kinds of node are: `list` (items and the `operator`s
between them: commas, bars, relations), `sum` (of `term`s, each with its sign), `run` (factors side
by side, and `operator`s such as a dot), `script`, `factorial`, and the atoms `number`, `name`,
`words`, `group`, `command` and `table`. Whether `f(x)` is a product is not decided here.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from derivations.checking.latex import commands as table
from derivations.checking.latex.layout import MAX_NESTING, too_deep
from derivations.checking.latex.lexer import LatexError, Token
from derivations.checking.latex.tree import CLOSING, EMPTY, Node, listed, spanning

MAX_TOKENS = 5_000

_BARS = ("|", r"\|")
_SEPARATORS = table.RELATIONS | table.INFIX | table.commands("mid wedge vee land lor bmod")
_SEPARATORS |= {",", ";", ":", *_BARS}
_SPELT_OUT = {"and": r"\land", "or": r"\lor"}
_OPENS_CASE = re.compile(r"\W*(?:if|for|when|where|wenn|falls|si|当|如果)\W*", re.IGNORECASE)
_SPACES = (r"\,", r"\quad")
_EXTREMA = [rf"\mathrm{{{name}}}" for name in ("min", "max", "argmin", "argmax", "sup", "inf")]
_MARKS = ("*", "+", "-", r"\cdot", r"\circ", r"\dagger", r"\perp", ".")
# As in the scripts of `x_{<i}`, `X_{:,j}` and `z_{\setminus l}`.
_OPENING_MARKS = (*_MARKS, "<", ">", r"\le", r"\ge", r"\setminus", r"\odot", ":", "'")


def parse(tokens: Sequence[Token]) -> Node:
    if len(tokens) > MAX_TOKENS:
        raise LatexError(
            f"past the limit on one side's length ({MAX_TOKENS} tokens)", tokens[0].start
        )
    parser = _Parser(tokens)
    node = parser.items()
    if parser.token.text:
        raise parser.unexpected()
    return node


class _Parser:
    def __init__(self, tokens: Sequence[Token]) -> None:
        end = tokens[-1].end if tokens else 0
        self.tokens = [
            token._replace(text=_SPELT_OUT[token.text], kind="")
            if token.text in _SPELT_OUT
            else token
            for token in tokens
            if token.text not in _SPACES
        ]
        self.spaced = {b.start for a, b in pairwise(tokens) if a.text in _SPACES}
        self.tokens.append(Token("", end, end))
        self.at = 0
        self.token = self.tokens[0]
        self.enclosing: list[str] = []

    def advance(self) -> Token:
        token, self.at = self.token, min(self.at + 1, len(self.tokens) - 1)
        self.token = self.tokens[self.at]
        return token

    def leaf(self, kind: str) -> Node:
        token = self.advance()
        return Node(kind, token.text, (), token.start, token.end)

    def unexpected(self) -> LatexError:
        what = f"`{self.token.text}` was not understood" if self.token.text else "it ends too soon"
        return LatexError(what, self.token.start)

    def items(self) -> Node:
        parts = [self.sum()]
        while self.token.text in _SEPARATORS and not self.closes():
            separator = self.leaf("operator")
            is_doubled = self.token.text in (r"\mid", ";", "|") and self.ends_item(self.token)
            if separator.text == "," and is_doubled:
                continue
            if separator.text == self.token.text == "|":
                separator = separator.become("operator", r"\|")
                self.advance()
            parts += [separator.become("operator", "|") if separator.text == r"\mid" else separator]
            parts.append(self.sum())
        for at in range(1, len(parts), 2):
            if parts[at].text in (r"\choose", r"\over"):
                command = r"\binom" if parts[at].text == r"\choose" else r"\frac"
                return spanning("command", command, listed(parts[:at]), listed(parts[at + 1 :]))
            if parts[at].text == r"\atop":
                parts[at] = parts[at].become("operator", ",")
        return listed(parts)

    def closes(self) -> bool:
        return self.token.kind == "close" or self.enclosing[-1:] == [self.token.text]

    def ends_item(self, token: Token) -> bool:
        is_bar = token.text == "|" and not token.kind and not self.bars_pair_up("|")
        return token.kind == "close" or token.text in (",", ";", r"\mid") or is_bar

    def sum(self) -> Node:
        if self.token.text in _MARKS and self.ends_item(self.tokens[self.at + 1]):
            return self.leaf("name")  # As in `f(x, \cdot)` and `P(+ | H)`.
        terms: list[Node] = []
        while not terms or self.token.text in table.SUMS:
            start, sign = self.token.start, "+"
            while self.token.text in table.SUMS:
                written = self.advance().text
                sign = {"++": "+", "+-": "-", "-+": "-", "--": "+"}.get(sign + written, written)
            run = self.run()
            terms.append(Node("term", sign, (run,), start, run.end))
        if len(terms) == 1 and terms[0].text == "+":
            return terms[0][0]
        return spanning("sum", "", *terms)

    def run(self) -> Node:
        factors = [self.factor()]
        while True:
            if self.token.text == "-" and factors[-1].text == r"\mathrm{exp}":
                sign, exponent = self.leaf("term"), self.run()
                negated = Node("term", "-", (exponent,), sign.start, exponent.end)
                factors.append(spanning("sum", "", negated))
                continue
            if self.token.text == "-" and _needs_operand(factors[-1]):
                # After `∑` or `min` it negates all that follows, which may be `log x`.
                sign = self.leaf("term")
                is_operand = factors[-1].kind == "operator"
                factor = self.factor() if is_operand else sign.become("number", "1")
                factors.append(
                    spanning("sum", "", Node("term", "-", (factor,), sign.start, factor.end))
                )
                continue
            if self.token.text in table.PRODUCTS:
                factors.append(self.leaf("operator"))
                if self.token.text == "-":
                    continue
            elif self.token.text == "|" and self.is_evaluation():
                factors.append(self.scripts(self.leaf("name")))
                continue
            elif not self.starts_factor():
                factors = _with_sums_joined(factors)
                return factors[0] if len(factors) == 1 else spanning("run", "", *factors)
            elif self.token.start in self.spaced:
                factors.append(Node("operator", r"\,"))
            factors.append(self.factor())

    def is_evaluation(self) -> bool:
        return not self.closes() and self.tokens[self.at + 1].text in ("_", "^")

    def starts_factor(self) -> bool:
        text, kind = self.token.text, self.token.kind
        if text in _BARS and not kind:
            return not self.closes() and self.bars_pair_up(text)
        return kind in ("name", "open", "begin", "words") or text in table.ARITY or text.isdecimal()

    def bars_pair_up(self, bar: str) -> bool:
        """After an operand, a bar opens `|x|` only if the bars left in these brackets pair up."""
        depth, bars = 0, []
        for at in range(self.at, len(self.tokens)):
            token = self.tokens[at]
            depth += (token.kind == "open") - (token.kind == "close")
            if depth < 0:
                break
            if depth == 0 and token.text == bar and not token.kind:
                bars.append(at)
        return len(bars) % 2 == 0 and bars != [self.at, self.at + 1]

    def factor(self) -> Node:
        node = self.scripts(self.atom())
        while self.token.text == "!":
            marks = self.leaf("name")
            while self.token.text == "!":
                marks = Node("name", marks.text + "!", (), marks.start, self.advance().end)
            node = Node("factorial", marks.text, (node,), node.start, marks.end)
            node = self.scripts(node)
        return node

    def scripts(self, base: Node) -> Node:
        found: dict[str, Node] = {}
        while self.token.text in ("_", "^", "'"):
            if self.token.text == "'":
                primes = self.leaf("name")
                while self.token.text == "'":
                    primes = Node("name", primes.text + "'", (), primes.start, self.advance().end)
                mark, script = "^", primes
            else:
                mark = self.advance().text
                script = self.argument()
            if mark in found:
                is_label = mark == "^" and found[mark].kind == "group"
                if not (is_label or (mark == "^" and "'" in found[mark].text + script.text)):
                    raise LatexError(f"a double `{mark}`", script.start)
                base = spanning("script", "", base, found.pop("_", EMPTY), found.pop("^"))
            found[mark] = script
        if not found:
            return base
        children = (base, found.get("_", EMPTY), found.get("^", EMPTY))
        return Node("script", "", children, base.start, self.tokens[self.at - 1].end)

    def argument(self) -> Node:
        """What a script or a command takes: a braced group, or one token."""
        if self.token.text.isdecimal():
            return self.leaf("number")
        if self.token.text in (*_MARKS, "'"):
            return self.leaf("name")
        if self.token.text != "{":
            return self.atom()
        close = self.at + 1
        while self.tokens[close].text not in ("{", "}", "_", "^", ""):
            close += 1
        if self.tokens[close].text == "^" and self.tokens[close - 1].text in (*_MARKS, "'"):
            # `^{*^T}` prints as `^{*T}` does.
            del self.tokens[close]
            return self.argument()
        inside = self.tokens[self.at + 1 : close]
        if inside and self.tokens[close].text == "}" and _are_marks(inside):
            self.advance()
            marks: list[Node] = []
            for mark in (
                self.leaf("number" if token.text.isdecimal() else "name") for token in inside
            ):
                if mark.text == "'" and marks and marks[-1].text == "'":
                    marks[-1] = mark.become("name", "''")
                elif mark.text == "'" and marks:
                    marks[-1] = spanning("script", "", marks[-1], EMPTY, mark)
                elif mark.text != ",":
                    marks.append(mark.become("name", r"\cdot") if mark.text == ":" else mark)
            self.advance()
            return marks[0] if len(marks) == 1 else spanning("run", "", *marks)
        group = self.group()
        return group[0] if group.kind == "group" and group.text == "{" else group

    def atom(self) -> Node:
        token = self.token
        if token.kind == "name":
            return self.leaf("name")
        if token.kind == "words":
            words = self.leaf("words")
            while self.token.kind == "words":
                text = f"{words.text} {self.token.text}"
                words = Node("words", text, (), words.start, self.advance().end)
            return words
        if token.text.isdecimal() or (token.text == "." and self.digit_follows()):
            return self.number()
        if token.kind == "open" or (token.text in _BARS and not token.kind):
            group = self.group()
            inside = group[0]
            is_one = inside.kind in ("name", "number", "words", "script") or inside.text in (
                *table.ACCENTS,
                r"\frac",
            )
            is_clear = group.text == "{" and is_one
            return group.become(inside.kind, inside.text, *inside.children) if is_clear else group
        if token.kind == "begin":
            return self.table()
        if token.text not in table.ARITY:
            raise self.unexpected()
        self.enter(self.advance())
        degree = [self.group()[0]] if token.text == r"\sqrt" and self.token.text == "[" else []
        arguments = [self.argument() for _ in range(table.ARITY[token.text])] + degree
        self.enclosing.pop()
        end = self.tokens[self.at - 1].end
        return Node("command", token.text, tuple(arguments), token.start, end)

    def digit_follows(self) -> bool:
        following = self.tokens[self.at + 1]
        return following.text.isdecimal() and following.start in (self.token.start, self.token.end)

    def number(self) -> Node:
        digits = [self.advance()]
        while self.token.start == digits[-1].end or self.token.start == digits[-1].start:
            point = self.token.text == "." and all(digit.text != "." for digit in digits)
            if not (self.token.text.isdecimal() or (point and self.digit_follows())):
                break
            digits.append(self.advance())
        text = "".join(digit.text for digit in digits)
        return Node("number", text, (), digits[0].start, digits[-1].end)

    def enter(self, token: Token) -> None:
        self.enclosing.append(token.text)
        if len(self.enclosing) > MAX_NESTING:
            raise too_deep(token)

    def group(self) -> Node:
        opener = self.advance()
        self.enter(opener)
        inside = self.items()
        closer = CLOSING.get(opener.text, opener.text)
        half_open = inside.kind == "list" and opener.text + self.token.text in ("(]", "[)")
        if self.token.text != closer and not half_open:
            if self.token.text:
                raise self.unexpected()
            raise LatexError(f"this `{opener.text}` is never closed", opener.start)
        self.enclosing.pop()
        text = opener.text + self.token.text if half_open else opener.text
        end = self.advance().end
        return Node("group", text, (inside,), opener.start, end)

    def cell(self) -> Node:
        """A table's cell, without the punctuation that may end it."""
        end = self.at
        while self.tokens[end].text not in ("&", "\\\\", "") and self.tokens[end].kind != "end":
            end += 1
        if end > self.at + 1 and self.tokens[end - 1].text in (",", ".", ";"):
            del self.tokens[end - 1]
        if self.token.text in (",", ":", ";"):
            self.advance()
        if (
            self.token.kind == "words"
            and self.at + 1 < end
            and _OPENS_CASE.fullmatch(self.token.text)
        ):
            self.advance()
        return self.items()

    def table(self) -> Node:
        opener = self.advance()
        self.enter(opener)
        if "\\" + opener.text in table.ROW_ENVIRONMENTS:
            return self.broken_line(opener)
        rows: list[list[Node]] = [[]]
        while self.token.kind != "end":
            if self.token.text == "&" and opener.text.endswith("matrix"):
                rows[-1].append(Node("number", "0", (), self.token.start, self.token.end))
            elif self.token.text != "\\\\":
                rows[-1].append(self.cell())
            if self.token.text == "\\\\":
                rows.append([])
            if self.token.text in ("&", "\\\\"):
                self.advance()
            elif self.token.kind != "end":
                raise self.unexpected()
        self.enclosing.pop()
        children = tuple(spanning("row", "", *row) for row in rows if row)
        if not children:
            raise LatexError(f"this `{opener.text}` is empty", opener.start)
        return Node("table", opener.text, children, opener.start, self.advance().end)

    def broken_line(self, opener: Token) -> Node:
        """Within brackets, an environment such as `split` only breaks a long expression."""
        ends = (at for at in range(self.at, len(self.tokens)) if self.tokens[at].kind == "end")
        end = next(ends, self.at)
        kept = [token for token in self.tokens[self.at : end] if token.text not in ("&", "\\\\")]
        if any(token.kind == "begin" for token in kept):
            raise self.unexpected()
        self.tokens[self.at : end] = kept
        self.token = self.tokens[self.at]
        inside = self.items()
        if self.token.kind != "end":
            raise self.unexpected()
        self.enclosing.pop()
        return Node("group", "{", (inside,), opener.start, self.advance().end)


def _with_sums_joined(factors: list[Node]) -> list[Node]:
    """`∑∑` with `i ≠ j` under one sign, or under both, is one sum over pairs."""
    for at, factor in enumerate(factors):
        if factor.kind != "script" or factor[1].kind != "list":
            continue
        base, lower, upper = factor.children
        if base.kind == "group" and {item.text for item in base[0].children} == {r"\sum"}:
            factors[at] = factor.become("script", "", base[0][0], lower, upper)
        elif base.text == r"\sum" and lower[1].text in (r"\ne", "<", r"\le"):
            for beside in (at - 1, at + 1):
                if 0 <= beside < len(factors) and factors[beside] == base:
                    return _with_sums_joined([*factors[:beside], *factors[beside + 1 :]])
    return factors


def _needs_operand(node: Node) -> bool:
    """After these, a minus sign starts no new term."""
    base = node[0] if node.kind == "script" else node
    is_ranged = (
        base.text == r"\Sigma"
        and node.kind == "script"
        and node[2] != EMPTY
        and node[1].kind == "list"
    )
    is_extremum = node.kind == "script" and base.text in _EXTREMA
    is_operator = is_ranged or is_extremum or base.text in (r"\sum", r"\int", r"\lim")
    return node.kind == "operator" or is_operator


def _are_marks(tokens: Sequence[Token]) -> bool:
    """Whether a script such as `*` or `i\\cdot` holds signs with nothing to operate on."""
    if any(token.kind in ("open", "close") for token in tokens):
        return False
    first, last = tokens[0].text, tokens[-1].text
    if first == "." and tokens[1:] and tokens[1].text.isdecimal():
        return False
    is_dotted = any(token.text == "." and after.kind for token, after in pairwise(tokens))
    return is_dotted or last in (*_MARKS, ":") or (first in _OPENING_MARKS and first not in "+-")
