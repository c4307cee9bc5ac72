"""An edit as LaTeX, in the author's own letters, macros and spacing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from derivations.checking.facts.chains import Row
from derivations.checking.fixes.edits import HALF, Edit, Slip
from derivations.checking.latex.tree import Node, concatenate
from derivations.checking.terms.names import signature
from derivations.checking.terms.trees import INFINITY, MINUS_ONE, NAMES_OF_VALUES

_SIGN = re.compile(r"[+\-−]")
_TIMES = r"(?:\\cdot|\\times|\\[,;:]|\*)"
_TIMES_AFTER, _TIMES_BEFORE = re.compile(rf"\s*{_TIMES}?\s*"), re.compile(rf"\s*{_TIMES}?\s*\Z")
_BRACKET = re.compile(r"\\left\b|\\right\b|[(){}\[\]]")
_ENCLOSED = re.compile(r"(?:\\(?:left|[bB]igg?l?)\s*)?(?:[(\[]|\\\{)")
_OPENING = re.compile(r"((?:\\[a-zA-Z]+\s*)??(?:[(\[{]|\\\{)\s*)\+?")
_TRANSPOSE = re.compile(r"\^\s*(?:\{[^{}]*(?:\{[^{}]*\})?\}|\\[a-zA-Z]+(?:\{\w\})?|\w)\Z|\\\w+\Z")
_TALL = re.compile(r"\\(?:d?frac|sum|prod|int)")
_OPENERS = ("(", "{", "[", r"\left")


@dataclass(frozen=True)
class Rewording:
    """Text for a stretch of a formula."""

    start: int
    end: int
    text: str

    def made_in(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]


def rewordings(edit: Edit, source: str, rows: Iterable[Row]) -> Iterator[Rewording]:
    """Ways to write an edit, the plainest first. Not each need be read as the edit."""
    target = edit.target
    start, end = balanced(source, target.start, target.end)
    if edit.new is None:
        yield from _deletions(edit, source, start, end)
        return
    # A plus with no term before it is not part of the term that was read.
    before = source[:start].rstrip()
    if edit.slip is Slip.SIGN and target.kind != "term" and before.endswith("+"):
        start = len(before) - 1
    if edit.slip is Slip.SIGN and (target.kind == "term" or source[start] == "+"):
        yield Rewording(start, end, _with_other_sign(edit, source[start:end]))
        return
    opening = _OPENING.match(source, start, end)
    if edit.slip is Slip.SIGN and opening and _is_one_group(source[start:end]):
        # The sign goes inside the brackets of `exp(x)`, in place of any plus there.
        yield Rewording(start, end, f"{opening[1]}-{source[opening.end() : end]}")
    for known in (_spellings(rows), {}):
        text = _Writer(source, known).written(edit.new, is_first=not _follows_term(edit))
        is_script = source[:start].rstrip()[-1:] in ("^", "_")
        is_braced = source[start] == "{" and _is_one_group(source[start:end])
        needs_braces = is_braced or (is_script and len(text) > 1)
        for whole in (f"{{{text}}}",) if needs_braces else (text, _bracketed(text), f"{{{text}}}"):
            yield Rewording(start, end, _spaced(source, start, end, whole))


def _follows_term(edit: Edit) -> bool:
    return edit.target.kind == "term" and edit.part.at > 0


def _with_other_sign(edit: Edit, text: str) -> str:
    if not _SIGN.match(text):
        return "-" + text
    if text[0] == "+":
        return "-" + text[1:]
    return "+" + text[1:] if edit.part.at else text[1:].lstrip()


def _deletions(edit: Edit, source: str, start: int, end: int) -> Iterator[Rewording]:
    """A factor takes its multiplication sign with it, and a first term the next one's plus."""
    if edit.part.at:
        before = _TIMES_BEFORE.search(source, max(start - 12, 0), start)
        start = before.start() if before else start
    elif after := (re.compile(r"\s*\+?\s*") if edit.target.kind == "term" else _TIMES_AFTER).match(
        source, end
    ):
        end = after.end()
    yield Rewording(start, end, _spaced(source, start, end, ""))


def _spaced(source: str, start: int, end: int, text: str) -> str:
    """With a space wherever a command would swallow a letter."""
    before, after = source[max(start - 30, 0) : start], source[end : end + 1]
    return concatenate(before, text, after)[len(before) :].removesuffix(after)


def balanced(source: str, start: int, end: int) -> tuple[int, int]:
    """A span, widened over the brackets that it opens or closes. Products drop theirs."""
    for _ in range(8):
        depths = [0]
        for mark in _BRACKET.findall(source, start, end):
            depths.append(depths[-1] + (1 if mark in _OPENERS else -1))
        if min(depths) < 0:
            found = list(_BRACKET.finditer(source, max(start - 12, 0), start))[-1:]
            start = found[0].start() if found else start
        elif depths[-1] > 0 and (following := _BRACKET.search(source, end, end + 12)):
            end = following.end()
        else:
            break
    return start, end


def _is_one_group(text: str) -> bool:
    depth = 0
    for mark in _BRACKET.finditer(text):
        if mark[0] not in (r"\left", r"\right"):
            depth += 1 if mark[0] in _OPENERS else -1
            if not depth:
                return mark.end() == len(text)
    return False


def _is_bracketed(text: str) -> bool:
    return bool(_ENCLOSED.match(text)) and _is_one_group(text)


def _bracketed(text: str) -> str:
    if _is_bracketed(text):
        return text
    return rf"\left( {text} \right)" if _TALL.search(text) else f"({text})"


def _bare(text: str) -> str:
    """Without the brackets around all of it."""
    inside = re.fullmatch(r"(?:\\left\s*)?[(\[](.*?)(?:\\right\s*)?[)\]]", text, re.DOTALL)
    return inside[1].strip() if inside and _is_one_group(text) else text


def _spellings(rows: Iterable[Row]) -> dict[Node, str]:
    """How the author writes each part of these rows, where no macro hides it."""
    found: dict[Node, str] = {}
    for row in rows:
        source, spans = row.item.passage.text, set()
        for node in row.term.walk() if row.term else ():
            if node.kind in ("term", "sum") or not node.end:
                continue
            if (node.start, node.end) not in spans:
                found.setdefault(node, _slice(source, node))
            spans.add((node.start, node.end))
    return found


def _slice(source: str, node: Node) -> str:
    start, end = balanced(source, node.start, node.end)
    text = source[start:end].strip()
    return text[1:-1].strip() if text[:1] == "{" and _is_one_group(text) else text


@dataclass(frozen=True)
class _Writer:
    source: str
    known: Mapping[Node, str]

    def written(self, node: Node, *, is_first: bool = True) -> str:
        if node.end and (text := _slice(self.source, node)):
            return text
        if node.kind != "number" and self.known.get(node):
            return self.known[node]
        match node.kind:
            case "sum":
                terms = enumerate(node.children)
                return " ".join(
                    self.written(own, is_first=is_first and not at) for at, own in terms
                )
            case "term":
                sign = node.text.strip("+") if is_first else f"{node.text} "
                return sign + self._factor(node[0])
            case "product":
                return self._product(node)
            case "quotient":
                return r"\frac" + "".join(
                    f"{{{_bare(self.written(own))}}}" for own in node.children
                )
            case "power":
                return self._power(*node.children)
            case "transpose":
                return self._base(node[0]) + self._transpose_mark()
            case "call":
                return self._call(node)
            case "function" if len(node.children) == 1:
                return f"{signature(node.text)[0]}({_bare(self.written(node[0]))})"
            case "element":
                return f"{node.text}_{{{','.join(map(self.written, node.children))}}}"
        return r"\infty" if node == INFINITY else node.text

    def _factor(self, node: Node) -> str:
        text = self.written(node)
        return _bracketed(text) if node.kind == "sum" else text

    def _product(self, node: Node) -> str:
        text = self._factor(node[0])
        for factor in map(self._factor, node.children[1:]):
            text += (r" \cdot " if factor[0].isdecimal() else " ") + factor
        return text

    def _base(self, node: Node) -> str:
        text = self.written(node)
        is_whole = node.kind in (*NAMES_OF_VALUES, "number", "constant", "norm", "bars", "function")
        is_closed = node.kind in ("call", "density") and text[-1] in ")]" and node.text != "log"
        if node.kind in NAMES_OF_VALUES and "^" in text:
            return _bracketed(text)
        return text if is_whole or is_closed else _bracketed(text)

    def _power(self, base: Node, exponent: Node) -> str:
        if exponent == HALF:
            return rf"\sqrt{{{_bare(self.written(base))}}}"
        text = "-1" if exponent == MINUS_ONE else self.written(exponent)
        return self._base(base) + (f"^{text}" if len(text) == 1 else f"^{{{text}}}")

    def _transpose_mark(self) -> str:
        texts = (text for node, text in self.known.items() if node.kind == "transpose")
        return next((mark[0] for text in texts if (mark := _TRANSPOSE.search(text))), r"^\top")

    def _call(self, node: Node) -> str:
        argument = self.written(node[0])
        if node.text != "log":
            name = rf"\mathrm{{{node.text}}}" if node.text[0].isupper() else "\\" + node.text
            return name + _bracketed(argument)
        name = r"\log" if r"\log" in self.source else r"\ln"
        needs_brackets = node[0].kind in ("sum", "product")
        return f"{name} {_bracketed(argument) if needs_brackets else argument}"
