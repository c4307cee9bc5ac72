"""Drop what only affects the look of a formula, and join letters into names and words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from derivations.checking.latex import commands as table
from derivations.checking.latex.brackets import as_printed
from derivations.checking.latex.lexer import LatexError, Token, argument, joined, peek, skip_spaces

MAX_NESTING = 60
CONSTANT = r"\mathrm{const}"
# Starts the remark on a row in which a brace gives a part's value.
BRACE = "a brace gives the value"

# The note on a word that has a space between it and what follows.
SPACED = "spaced"

# In eighteenths of a quad. Half a quad sets a condition off, as a whole one does.
_WIDTHS = {r"\,": 3, r"\:": 4, r"\>": 4, r"\;": 5, "~": 6, r"\enspace": 9}
_GAP = 9
# What these are with an `=` after them.
_TYPED = {"<": r"\le", ">": r"\ge", "=": "=", r"\dot": r"\doteq"}
_ENDS_SWITCH = ("}", ")", "=", "&", "\\\\", r"\right", r"\begin")
_OPENING = r" ?(?:[(\[]|\\\{|\\left)"
_BY_DEFINITION = re.compile(r"(?:\\\w+ ?)?\{? ?(?:def\.?|\\Delta|\\triangle) ?\}?")
# Equal in distribution, up to a constant, or in the limit.
_OTHER_EQUALITY = re.compile(r"(?:\\\w+ ?)?\{?[dDc+]\}?(?<!ref\{.\})|.*\\(?:to|rightarrow)\b.*")
_IN_NUMBER = re.compile(r"(?:,|\\,|\{,\})(?=\d{3}(?!\d))|(?P<decimal>\{,\})(?=\d)")
_OVER = {r"\sim": r"\tilde", r"\wedge": r"\hat", "-": r"\bar", r"\cdot": r"\dot", ".": r"\dot"}
_ANNOTATED = {(r"\propto", "_"), ("=", "_"), (r"\sim", "_"), (r"\sim", "^")}
_BETWEEN_ROWS = (r"\intertext", r"\shortintertext")
_VALUE = re.compile(r"\s*(?:=|(?=\d+\s*$))(.+)", re.DOTALL)
_TYPED_DOTS = re.compile(r"\.{2,}(?= ?\+)|\.{3,}(?= ?,)|\.{3}")
# Not a letter that may count the entries above a brace.
_PART_NAME = re.compile(r"(?:[A-CE-JLO-SU-Za-c]|\\(?:[a-z]+a|mu|nu|rho|tau|psi|phi))(?:_\{?\w\}?)?")
_NAME = re.compile(r"[A-Za-z]+(?:-[A-Za-z]+)?")
_LOG_OF_LAW = re.compile("(log|ln)[pPqQLfN]$")
# Letters that come together in products, and hardly in words.
_OF_PRODUCTS = re.compile("d[tuvxyz]$|[xyz][a-df-hj-z]|[^aeiour][xz]$|[ijk]{2}|^.?bc")
# `{}_n C_k`, in single characters.
_PRESCRIPT = re.compile(r"\{\}[_^](?:(\w)|\{([\w+-]+)\}) ?C_(?:(\w)|\{([\w+-]+)\})")
_LINKING_WORD = re.compile(
    "and|or|if|iff|for|where|with|when|since|because|otherwise|else|so|then|thus|hence|as|by|given"
    "|independent|und|mit|wobei|et|avec|donde"
)


@dataclass
class Layout:
    tokens: list[Token] = field(default_factory=list)
    # `\label` and `\tag`, each with its argument as text.
    labels: list[Token] = field(default_factory=list)
    misspelt_constants: list[Token] = field(default_factory=list)
    # What each brace says of its part, as an equation that is still to be laid out.
    braces: list[list[Token]] = field(default_factory=list)


def lay_out(tokens: list[Token]) -> Layout:
    depth = 0
    for token in tokens:
        depth += (token.text == "{") - (token.text == "}")
        if depth > MAX_NESTING:
            raise too_deep(token)
    cleaner = _Cleaner()
    cleaner.run(list(_respelt(tokens)))
    cleaner.layout.tokens = as_printed(cleaner.out)
    return cleaner.layout


def _respelt(tokens: list[Token]) -> Iterator[Token]:
    width = 0
    for token in tokens:
        if token.text != " ":
            width = width + _WIDTHS[token.text] if token.text in _WIDTHS else 0
        if width >= _GAP and token.text != " ":
            yield token._replace(text=r"\quad")
        elif token.text in table.SPELLINGS:
            yield token._replace(text=table.SPELLINGS[token.text])
        else:
            yield token


def too_deep(token: Token) -> LatexError:
    return LatexError(f"past the limit on nesting ({MAX_NESTING} levels)", token.start)


class _Cleaner:
    def __init__(self) -> None:
        self.layout = Layout()
        self.out = self.layout.tokens
        # Where each open `\left` stands, and whether it prints a bracket.
        self.lefts: list[tuple[int, bool]] = []
        self.environments: list[bool] = []

    def run(self, tokens: list[Token]) -> None:
        at = 0
        while at < len(tokens):
            at = self._next(tokens, at)

    def _next(self, tokens: list[Token], at: int) -> int:
        token, text, after = tokens[at], tokens[at].text, at + 1
        if text == " " or text in table.INVISIBLE:
            return after
        if text == "e" and (power := self._power_of_ten(tokens, at)):
            self.run([token._replace(text=part) for part in (r"\times", *f"10^{{{power[1]}}}")])
            return at + power.end()
        if text == "{" and (count := _PRESCRIPT.match(joined(tokens[at : at + 24]))):
            self.run(
                [
                    token._replace(text=part)
                    for part in (
                        r"\binom",
                        *f"{{{count[1] or count[2]}}}{{{count[3] or count[4]}}}",
                    )
                ]
            )
            return at + count.end()
        if len(text) == 1 and text.isalpha():
            return self._letters(tokens, at) if text.isascii() else self._script(tokens, at)
        if text in table.LEFT_SIZES or text in table.RIGHT_SIZES:
            return self._delimiter(tokens, at)
        if text in table.SIZES:
            if peek(tokens, after) != "{":
                return skip_spaces(tokens, after) + (peek(tokens, after) == ".")
            content, after = argument(tokens, after)
            self.run(content)
            return after
        if text in (r"\begin", r"\end"):
            return self._environment(tokens, at)
        if text in table.FONTS or text == r"\text":
            content, after = argument(tokens, after + (peek(tokens, after) == "*"))
            self._styled(token._replace(end=tokens[after - 1].end), content)
        elif text in table.FONT_SWITCHES:
            content = list(takewhile(lambda item: item.text not in _ENDS_SWITCH, tokens[after:]))
            self._styled(token._replace(text=table.FONT_SWITCHES[text]), content)
            after += len(content)
        elif text in (r"\label", r"\tag", *_BETWEEN_ROWS) or text in table.REFERENCES:
            content, after = argument(tokens, after + (peek(tokens, after) == "*"))
            if (
                text == r"\tag" and re.search(r"[ \\]|[^\x00-\x7f]", joined(content).strip())
            ) or text in _BETWEEN_ROWS:
                self.out.append(token._replace(text=joined(content), kind="remark"))
            elif text in (r"\label", r"\tag"):
                self.layout.labels.append(token._replace(text=joined(content).strip()))
            else:
                self.out.append(token._replace(text=f"{text}{{{joined(content)}}}", kind="words"))
        elif text == r"\hspace":
            length, after = argument(tokens, after + (peek(tokens, after) == "*"))
            if re.match(r"\s*(?:[\d.]+ ?(?:em|cm|in)|[5-9] ?mm|\d\d+ ?(?:pt|mm))", joined(length)):
                self.out.append(token._replace(text=r"\quad"))
        elif text == r"\xrightarrow":
            if peek(tokens, after) == "[":
                after = argument(tokens, after, "[]")[1]
            content, after = argument(tokens, after)
            self.out.append(token._replace(text=r"\to", note=joined(content)))
        elif self.out and (self.out[-1].text, text) in _ANNOTATED:
            content, after = argument(tokens, after)
            self.out[-1] = self.out[-1]._replace(note=joined(content))
        elif text == r"\pmod":
            content, after = argument(tokens, after)
            self.out.append(token._replace(text=r"\bmod"))
            self.run(content)
        elif text in table.DISCARDING:
            after = argument(tokens, after + (peek(tokens, after) == "*"))[1]
        elif text in table.WRAPPING:
            content, after = argument(tokens, after)
            if text == r"\substack":
                content = [own._replace(text=",") if own.text == "\\\\" else own for own in content]
            self.run(content)
            if text.endswith("brace") and peek(tokens, after) in ("_", "^"):
                label, after = argument(tokens, skip_spaces(tokens, after) + 1)
                if joined(label) == r"\text":
                    label, after = argument(tokens, after)
                if value := _VALUE.match(re.sub(r"\\text\w*|[{}]", "", joined(label))):
                    self.out.append(token._replace(text=f"{BRACE} {value[1]}", kind="remark"))
                if equation := _said_by_brace(content, label):
                    self.layout.braces.append(equation)
        elif text in (r"\overset", r"\underset"):
            return self._stacked(tokens, at)
        elif text == "\\\\":
            self.out.append(token)
            after += joined(tokens[after : after + 1]) == "*"
            if re.match(r"\[-?[\d.]+ ?(?:[a-z]{2}|\\\w+)\]", joined(tokens[after : after + 12])):
                after = argument(tokens, after, "[]")[1]
        elif text == "." and (dots := _TYPED_DOTS.match(joined(tokens[at : at + 8]))):
            self.out.append(Token(r"\dots", token.start, token.start + dots.end(), "name"))
            after = at + dots.end()
        elif (mark := self._within_number(tokens, at)) is not None:
            after = mark
        elif text == "{" and re.match(r"(?: |\\,)*\}", joined(tokens[after : after + 4])):
            after = argument(tokens, at)[1]
            if self.out and self.out[-1].text in ("^", "_"):
                self.out.pop()
        elif text == "{" and re.fullmatch(r"\{(?:[=+,-]|\\cup)\}", joined(tokens[at : at + 3])):
            if self.out and self.out[-1].text in ("^", "_"):
                self._plain(token)
            else:
                self._plain(tokens[after])
                after = at + 3
        else:
            self._plain(token)
        return after

    def _within_number(self, tokens: list[Token], at: int) -> int | None:
        """Join `1,250`, `1\\,250` and `0{,}3` into one number, and say where its digits go on."""
        last = self.out[-1] if self.out else None
        if not (last and last.text.isdecimal() and last.end == tokens[at].start):
            return None
        found = _IN_NUMBER.match(joined(tokens[at : at + 8]))
        # Within brackets, as in N(0,100), a bare comma parts two numbers. None starts with 0.
        if found is None or (found[0] == "," and tokens[at + 1].text != "0" and self._is_in_list()):
            return None
        after = at + (3 if found[0] == "{,}" else 1)
        if found["decimal"] or (last.text == "0" and not joined(self.out[-2:-1]).isdecimal()):
            self.out.append(Token(".", last.end, tokens[after].start))
        else:
            self.out[-1] = last._replace(end=tokens[after].start)
        return after

    def _power_of_ten(self, tokens: list[Token], at: int) -> re.Match[str] | None:
        """That of `1.5e-3` or `1e-3`. In `2e-1` the letter may be Euler's."""
        is_tight = bool(self.out) and self.out[-1].end == tokens[at].start
        if not (is_tight and re.search(r"(?:\d\.\d+|(?<![\d^_])1)$", joined(self.out[-12:]))):
            return None
        return re.match(r"e([-+]?\d{1,2})(?![\d.\w\\(])", joined(tokens[at : at + 6]))

    def _is_in_list(self) -> bool:
        """Whether the innermost bracket that is open prints, or is that of a script."""
        depth = 0
        for at in reversed(range(len(self.out))):
            depth += (self.out[at].kind == "open") - (self.out[at].kind == "close")
            if depth > 0:
                return self.out[at].text != "{" or joined(self.out[at - 1 : at]) in ("_", "^")
        return False

    def _plain(self, token: Token) -> None:
        text, last = token.text, self.out[-1] if self.out else Token("", 0, 0)
        if last.text and last.text + text in (":=", "=:") and last.end in (token.start, token.end):
            self.out[-1] = (token if text == "=" else last)._replace(text=last.text + text)
        elif text == "=" and last.text in _TYPED and last.end == token.start:
            self.out[-1] = last._replace(text=_TYPED[last.text], end=token.end)
        elif (last.text, text) == (r"\dot", r"\cup"):
            self.out[-1] = token
        elif text == last.text in (r"\perp", r"\dots"):
            self.out[-1] = last._replace(end=token.end)
        elif last.text == r"\not":
            self.out[-1] = token._replace(text=r"\notin" if text == r"\in" else r"\ne")
        elif text in table.BARS:
            self.out.append(Token(table.BARS[text][0], token.start, token.end, table.BARS[text][1]))
        elif text in table.FUNCTIONS:
            self._word(text[1:], token)
        elif text in table.GREEK or text in table.SIGNS:
            self.out.append(Token(text, token.start, token.end, "name"))
        elif text in table.OPENERS or text in table.CLOSERS:
            kind = "open" if text in table.OPENERS else "close"
            self.out.append(Token(text, token.start, token.end, kind))
        elif not (text == "." and last.text == CONSTANT):
            self.out.append(token)

    def _word(self, word: str, place: Token, note: str = "") -> None:
        start = place.start
        before = joined(self.out[-2:]).removesuffix(r"\,")
        if word in ("min", "max") and before.endswith(r"\mathrm{arg}"):
            del self.out[len(self.out) - (self.out[-1].text == r"\,") :]
            word, start = "arg" + word, self.out.pop().start
        self.out.append(Token(rf"\mathrm{{{word}}}", start, place.end, "name", note))

    def _letters(self, tokens: list[Token], at: int) -> int:
        end = at + 1
        if not (self.out and self.out[-1].text in ("^", "_")):
            while end < len(tokens) and tokens[end].text.isalpha() and tokens[end].text.isascii():
                end += 1
        word, whole = joined(tokens[at:end]), tokens[at]._replace(end=tokens[end - 1].end)
        if len(word) > 3 and self._constant(word, whole, peek(tokens, end) == "."):
            return end
        if (joint := _LOG_OF_LAW.search(word)) and peek(tokens, end) in ("(", "_", r"\left"):
            end, word = end - 1, word[: joint.end(1)]  # `logP(x)` is the logarithm of P(x).
            whole = whole._replace(end=tokens[end - 1].end)
        if word == "arg" and peek(tokens, end) in (r"\min", r"\max"):
            self._word(word, whole)
            return end
        name = next((bare for bare in table.BARE_WORDS if word.endswith(bare)), "")
        is_law = bool(self.out) and self.out[-1].text == r"\sim" and word[1:].islower()
        if len(word) > 1 and (is_law or _is_name(word, name, tokens[end : end + 30])):
            name = word
        split = end - len(name)
        self.out.extend(Token(t.text, t.start, t.end, "name") for t in tokens[at:split])
        if name:
            self._word(name, whole._replace(start=tokens[split].start))
        return end

    def _script(self, tokens: list[Token], at: int) -> int:
        """Words of a language that is not written in Latin letters."""
        end = at
        while end < len(tokens) and tokens[end].text.isalpha() and not tokens[end].text.isascii():
            end += 1
        word, whole = joined(tokens[at:end]), tokens[at]._replace(end=tokens[end - 1].end)
        if not self._constant(word, whole, dotted=False):
            self.out.append(whole._replace(text=word, kind="words"))
        return end

    def _constant(self, word: str, token: Token, dotted: bool) -> bool:
        word = word.lower()
        if word not in ("const", "constant", "constants", "cst", "cte", "konst", "定数"):
            near = word[:1] == "c" and len(word) < 9 and len(set(word) ^ set("const")) <= 1
            if not (sorted(word) == sorted("const") or (near and dotted)):
                return False
            self.layout.misspelt_constants.append(token._replace(text=word))
        self.out.append(token._replace(text=CONSTANT, kind="name"))
        return True

    def _styled(self, font: Token, content: list[Token]) -> None:
        while content and content[0].text in (r"\text", r"\mathrm") and font.text != r"\mathbf":
            inner, after = argument(content, 1)
            if after < len(content):
                break
            font, content = font._replace(text=content[0].text), inner
        text = re.sub(r"\\,|\\quad", " ", joined(content))
        word = re.sub(r"^arg\s+(?=min$|max$)", "arg", text.strip())
        is_prose = re.search("[A-Za-z][a-z]{3}", word) and re.fullmatch("[A-Za-z ]+", word)
        if font.text == r"\mathbf" and (is_prose or word in table.BARE_WORDS or word == "KL"):
            font = font._replace(text=r"\text")
        if font.text in (r"\text", r"\mathrm"):
            if self._constant(word.rstrip("."), font, word.endswith(".")):
                return
            in_script = any(token.text in ("^", "_") for token in self.out[-2:])
            if _NAME.fullmatch(word) and (in_script or not _LINKING_WORD.fullmatch(word)):
                self._word(word, font, SPACED if text.endswith(" ") and len(word) > 1 else "")
            elif word.isdecimal() or word in table.RELATIONS | {"(", ")", "+", "-", ",", "."}:
                self.run(content)
            elif font.text == r"\text" or re.fullmatch(r"[^\W\d][\w. ]+", word):
                self.out.append(font._replace(text=word or r"\,", kind="words" if word else ""))
            else:
                self._braced(font, content)
        elif word.isalpha() and font.text != r"\mathbf":
            self.out.append(font._replace(text=f"{font.text}{{{word}}}", kind="name"))
        else:
            first = len(self.out)
            self._braced(font, content)
            for at in range(first, len(self.out)):
                token = self.out[at]
                scripted = any(
                    item.text in ("^", "_") for item in self.out[max(at - 2, first) : at]
                )
                if (token.text.isalnum() or token.text in table.GREEK) and not scripted:
                    bold_greek = token.text in table.GREEK and font.text == r"\mathbf"
                    command = r"\boldsymbol" if bold_greek else font.text
                    self.out[at] = token._replace(text=f"{command}{{{token.text}}}", kind="name")

    def _braced(self, around: Token, content: list[Token]) -> None:
        self.out.append(around._replace(text="{", kind="open"))
        self.run(content)
        self.out.append(around._replace(text="}", kind="close"))

    def _delimiter(self, tokens: list[Token], at: int) -> int:
        size, (content, after) = tokens[at], argument(tokens, at + 1)
        text, opens = joined(content), size.text in table.LEFT_SIZES
        text = {"<": r"\langle", ">": r"\rangle"}.get(text) or table.BARS.get(text, (text,))[0]
        token = Token(text, size.start, tokens[after - 1].end, "open" if opens else "close")
        if opens:
            self.lefts.append((len(self.out), text != "."))
        start, prints = self.lefts.pop() if self.lefts and not opens else (-1, False)
        partner = start if prints else -1
        if text == "]" and start >= 0 and not prints and peek(tokens, after) in ("_", "^"):
            written = [own.text for own in self.out]
            if written.count("[") == written.count("]"):
                text, token = "|", token._replace(text="|")
        is_evaluated = text == "|" and peek(tokens, after) in ("_", "^")
        if is_evaluated and not prints and 0 <= start < len(self.out):
            # `\left. … \right|_a^b` says how far the evaluation reaches.
            inside = self.out[start:]
            if any(own.text in table.SUMS for own in inside) and not any(
                own.text in (*table.RELATIONS, "&") for own in inside
            ):
                self.out.insert(start, Token("(", inside[0].start, inside[0].start, "open"))
                self.out.append(Token(")", token.start, token.start, "close"))
        if text != ".":
            lone_bar = text == "|" and not opens and partner < 0
            self.out.append(token._replace(kind="") if lone_bar else token)
            if partner >= 0:
                self.out[partner] = self.out[partner]._replace(note=r"\left")
                self.out[-1] = token._replace(note=r"\right")
        elif 0 <= partner < len(self.out) - 1:
            opener, first = self.out[partner : partner + 2]
            if opener.text == "|":
                self.out[partner] = opener._replace(text=r"\mid", kind="")
            elif opener.text == r"\{" and first.kind == "begin":
                self.out[partner : partner + 2] = [first._replace(text="cases")]
                last = max(at for at, own in enumerate(self.out) if own.kind in ("begin", "end"))
                self.out[last] = self.out[last]._replace(text="cases")
        return after

    def _environment(self, tokens: list[Token], at: int) -> int:
        token, (content, after) = tokens[at], argument(tokens, at + 1)
        name = joined(content).strip(" *")
        if not name.strip():
            raise LatexError("this environment has no name", token.start)
        if token.text == r"\end":
            if self.environments and self.environments.pop():
                self.out.append(Token(name, token.start, tokens[after - 1].end, "end"))
            return after
        if re.match(r"\[[tbc]\]", joined(tokens[after : after + 3])):
            after += 3
        columns: list[Token] = []
        if name == "array" or table.ROW_ENVIRONMENTS.get("\\" + name):
            columns, after = argument(tokens, after)
        # An array that is the whole display only lays out its rows, unless it is ruled as a table.
        is_table = name != "array" or bool(self.out) or "|" in joined(columns)
        visible = "\\" + name not in table.ROW_ENVIRONMENTS and is_table
        visible = visible or bool(self.out and self.out[-1].kind == "open")
        self.environments.append(visible)
        if visible:
            self.out.append(token._replace(text=name, kind="begin"))
        return after

    def _stacked(self, tokens: list[Token], at: int) -> int:
        script, after = argument(tokens, at + 1)
        base, after = argument(tokens, after)
        if joined(base).strip() in table.RELATIONS:
            relation = next(token for token in base if token.text != " ")
            is_loose = relation.text == "=" and _OTHER_EQUALITY.fullmatch(joined(script).strip())
            text = r"\doteq" if is_loose else relation.text
            if text == "=" and _BY_DEFINITION.fullmatch(joined(script).strip()):
                text = ":="
            self.out.append(relation._replace(text=text, note=joined(script)))
        elif tokens[at].text == r"\overset" and (accent := _OVER.get(joined(script).strip())):
            self.out.append(tokens[at]._replace(text=accent))
            self._braced(tokens[at], base)
        else:
            self.run(base)
            if tokens[at].text == r"\underset" and self.out and _takes_limits(self.out):
                if self.out[-1].text == "}":
                    del self.out[-3::2]
                self.out.append(tokens[at]._replace(text="_"))
                self._braced(tokens[at], script)
        return after


def _said_by_brace(part: list[Token], label: list[Token]) -> list[Token]:
    """`= v` and `=: name` give an equation, as do a bare 0, 1 or name. Sizes give none."""
    label = [token for token in label if token.text != " "]
    written = joined(label)
    if not part or any(token.text in (r"\text", r"\times", r"\dots") for token in label):
        return []
    is_counted = any(token.text in (r"\dots", ".") for token in part)
    if written in ("0", "1") or (_PART_NAME.fullmatch(written) and not is_counted):
        return [*part, label[0]._replace(text="="), *label]
    if not (sign := re.match(r"=:|:=|=|\\equiv", written)) or written == sign[0]:
        return []
    value = label[2:] if len(sign[0]) == 2 and len(label[0].text) == 1 else label[1:]
    if sign[0] == "=":
        # In the part's own letters it is a mere identity, which the next row must not rest on.
        letters = {
            token.text for token in value if token.text.isalpha() or token.text in table.GREEK
        }
        is_identity = letters and letters <= {token.text for token in part}
        return [] if is_identity else [*part, label[0], *value]
    return [*value, label[0]._replace(text=":="), *part]


def _takes_limits(tokens: list[Token]) -> bool:
    """Whether these end in an operator. What is written under anything else is a remark."""
    name = tokens[-2] if joined(tokens[-3::2]) == "{}" and len(tokens) > 2 else tokens[-1]
    return name.kind == "name" and name.text.startswith("\\") and name.text not in table.GREEK


def _is_name(word: str, ending: str, following: list[Token]) -> bool:
    """`St(x | ...)`, `odds` and `SSE` are one name each, but `Np(x | ...)` is a product."""
    after = joined(following)
    if re.match(r" ?(\\left)?\([^()]*(\||;|\\mid)", after) and word[0].isupper():
        return word[-1] not in "pqfPE"
    if re.fullmatch(table.ACRONYMS, word) or (word in ("SS", "MS") and after[:1] == "_"):
        return True
    is_applied = re.match(_OPENING, after) is not None
    if word in table.BEFORE_BRACKETS:
        return is_applied
    # A word has a vowel within it, as products such as `abcf(x)`, `ikxt` and `xudu` do not.
    is_word = re.fullmatch(r"[A-Za-z][a-z]*[aeiou][a-z]+", word) and len(word) > 3 and not ending
    return bool(is_word) and (is_applied or _OF_PRODUCTS.search(word) is None)
