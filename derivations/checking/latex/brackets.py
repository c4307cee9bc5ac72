"""Pair the brackets and bars of a formula as they print, and mend those that have no partner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from derivations.checking.latex import commands as table
from derivations.checking.latex.lexer import Token
from derivations.checking.latex.macros import is_standard
from derivations.checking.latex.tree import CLOSING

# With more than this many to mend, a side is garbled, or is no formula.
_MAX_REPAIRS = 2
_MENDABLE = {(text, "open") for text in ("(", "[", r"\{")}
_MENDABLE |= {(text, "close") for text in (")", "]", r"\}")}
_BARS = ("|", r"\|")
_LOOSE = table.SUMS | table.RELATIONS | {",", "|", r"\mid", "&"}
_BEFORE_OPERAND = table.SUMS | table.PRODUCTS | {"=", "(", "{"}
_BOLD = (r"\mathbf", r"\boldsymbol")
_AFTER_OPERAND = ("^", "_", "'", "!")
_OPERATORS = table.commands("sum prod int iint iiint lim nabla partial")


@dataclass
class Pairing:
    """By position among the tokens."""

    partners: dict[int, int] = field(default_factory=dict)
    # Openers that never close, each with the place before which it must have closed.
    unclosed: dict[int, int] = field(default_factory=dict)
    strays: list[int] = field(default_factory=list)


def pair(tokens: Sequence[Token]) -> Pairing:
    found, pending = Pairing(), list[int]()

    def give_up(level: int, at: int) -> None:
        while len(pending) > level:
            found.unclosed[pending.pop()] = at

    for at, token in enumerate(tokens):
        if token.kind in ("open", "begin"):
            pending.append(at)
        elif token.kind in ("close", "end"):
            level = _level_closed(tokens, pending, at)
            if level is None:
                found.strays.append(at)
            else:
                give_up(level + 1, at)
                found.partners[pending.pop()] = at
        elif pending and token.text in table.RELATIONS:
            # A bracket that was left open must not hide the rows after it.
            is_aligned = tokens[at - 1].text in ("&", "\\\\")
            if is_aligned and not any(tokens[opener].kind == "begin" for opener in pending):
                give_up(0, at)
    give_up(0, len(tokens))
    return found


def _level_closed(tokens: Sequence[Token], pending: Sequence[int], at: int) -> int | None:
    """Which of the pending openers a closer belongs to. Nothing reaches out of TeX's braces."""
    closer = tokens[at]
    for level in reversed(range(len(pending))):
        opener = tokens[pending[level]]
        if closer.text == CLOSING.get(opener.text, opener.text):
            return level
        is_half_open = opener.text + closer.text in ("(]", "[)") and level == len(pending) - 1
        if is_half_open and _holds(tokens[pending[level] + 1 : at], {","}):
            return level
        if closer.text != "}" and (opener.text == "{" or opener.kind == "begin"):
            break
    return None


def _holds(tokens: Sequence[Token], texts: frozenset[str] | set[str]) -> bool:
    """Whether one of these stands outside all brackets."""
    depth = 0
    for token in tokens:
        if not depth and token.text in texts and not token.kind:
            return True
        depth += (token.kind in ("open", "begin")) - (token.kind in ("close", "end"))
    return False


def as_printed(tokens: list[Token]) -> list[Token]:
    """Without the distinctions that only the source shows."""
    if any(token.text in _BARS or token.text == r"\mid" for token in tokens):
        tokens = _with_double_bars(_with_lone_bars(tokens))
    if any(token.text == "<" for token in tokens):
        tokens = _with_angles(tokens)
    return _without_free_braces(tokens) if any(token.text == "{" for token in tokens) else tokens


def _with_lone_bars(tokens: list[Token]) -> list[Token]:
    """The `\\lvert` of `p(x \\lvert y)` opens nothing."""
    found = pair(tokens)
    lone = {at for at in (*found.unclosed, *found.strays) if tokens[at].text in _BARS}
    tokens = [token._replace(kind="") if at in lone else token for at, token in enumerate(tokens)]
    # `\mid` where an operand must start is the bar of `|Σ|`.
    for at in range(len(tokens) - 2):
        is_early = not at or tokens[at - 1].text in _BEFORE_OPERAND
        if tokens[at].text == r"\mid" != tokens[at + 1].text and is_early:
            ends = [end for end in range(at + 1, len(tokens)) if tokens[end].text == r"\mid"]
            for end in (at, *ends[:1]):
                tokens[end] = tokens[end]._replace(text="|")
    return tokens


def _with_angles(tokens: list[Token]) -> list[Token]:
    """A `<` where an operand must start opens `<x, y>`."""
    tokens, opened = list(tokens), list[int]()
    for at, token in enumerate(tokens):
        before = tokens[at - 1 - (at > 1 and tokens[at - 1].text == "&")] if at else None
        if token.text == "<" and (before is None or before.text in _BEFORE_OPERAND):
            opened.append(at)
        elif token.text == ">" and opened:
            start = opened.pop()
            tokens[start] = tokens[start]._replace(text=r"\langle", kind="open")
            tokens[at] = token._replace(text=r"\rangle", kind="close")
        elif token.text in table.RELATIONS or token.text == "\\\\":
            opened.clear()
    return tokens


def _with_double_bars(tokens: list[Token]) -> list[Token]:
    """`||` is one sign if every bar between the same brackets is doubled."""
    levels: list[list[int]] = [[]]
    finished: list[list[int]] = []
    for at, token in enumerate(tokens):
        if token.kind == "open":
            levels.append([])
        elif token.kind == "close" and len(levels) > 1:
            finished.append(levels.pop())
        elif token.text in table.RELATIONS and len(levels) == 1:
            finished.append(levels[0])
            levels[0] = []
        elif token.text in ("|", r"\mid") and not token.kind:
            levels[-1].append(at)
    firsts = {
        at
        for bars in (*finished, *levels)
        if [at + 1 for at in bars[::2]] == bars[1::2]
        for at in bars[::2]
    }
    return [
        token._replace(text=r"\|", end=tokens[at + 1].end) if at in firsts else token
        for at, token in enumerate(tokens)
        if at - 1 not in firsts
    ]


def _without_free_braces(tokens: list[Token]) -> list[Token]:
    """Braces that are no argument group nothing in print: `a {+ b}` is a sum."""
    partners = pair(tokens).partners
    arguments: set[int] = set()
    dropped: set[int] = set()
    for at, token in enumerate(tokens):
        following = at + 1
        if token.text == r"\sqrt" and following in partners and tokens[following].text == "[":
            following = partners[following] + 1
        for _ in range(table.ARITY.get(token.text, token.text in ("^", "_"))):
            arguments.add(following)
            following = partners.get(following, following) + 1
        if _takes_braces(token):
            while following < len(tokens) - 1 and tokens[following].text in ("^", "_"):
                following = partners.get(following + 1, following + 1) + 1
            arguments.add(following)
        if token.text != "{" or at not in partners:
            continue
        end = partners[at]
        inside = tokens[at + 1 : end]
        is_raised = end + 1 < len(tokens) and tokens[end + 1].text in _AFTER_OPERAND
        if at in arguments or not inside or _holds(inside, table.INFIX):
            continue
        is_split = _holds(inside, _LOOSE) or inside[-1].text in table.PRODUCTS
        # A subscript prints at the last letter, as in the `{1 - F}_X` that converters write.
        if is_raised and inside[-1].kind == "name" and not _holds(inside, {"_"}):
            is_several = is_split or (len(inside) > 1 and inside[-2].text == "}")
            is_raised = not (is_several and tokens[end + 1].text == "_")
            is_split = is_several
        is_loose = is_split or inside[0].text in _OPERATORS | table.PRODUCTS
        if (is_loose and not is_raised) or _is_false_base(inside, tokens[end + 1 : end + 2]):
            dropped |= {at, end}
    return [token for at, token in enumerate(tokens) if at not in dropped]


def _is_false_base(inside: Sequence[Token], after: Sequence[Token]) -> bool:
    """Words, bold letters side by side and the `{1 - e}` before a power are not one operand."""
    if all(token.kind == "words" for token in inside):
        return True
    if len(inside) > 1 and inside[-1].text == "e" and inside[-2].text != "_":
        return [token.text for token in after] == ["^"]
    return len(inside) > 1 and all(token.text.startswith(_BOLD) for token in inside)


def _takes_braces(token: Token) -> bool:
    """Whoever writes `\\exp{a + b}` means the braces, though they do not print."""
    is_word = token.kind == "name" and token.text.startswith((r"\mathrm{", r"\mathbb{"))
    is_undefined = token.text[1:].isalpha() and not (token.kind or is_standard(token.text))
    return is_word or is_undefined or token.text in _OPERATORS - {r"\partial"}


def mended(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """One side with its brackets balanced, and a note at each bracket that had no partner.

    An open bracket closes as late as it can, and a stray one is dropped.
    """
    found = pair(tokens)
    faulty = [tokens[at] for at in sorted((*found.unclosed, *found.strays))]
    is_mendable = all((token.text, token.kind) in _MENDABLE for token in faulty)
    if not faulty or not is_mendable or len(faulty) > _MAX_REPAIRS:
        return tokens, []
    if [token.text for token in faulty] in (["(", "]"], ["[", ")"]):
        closer = faulty[1]._replace(text=CLOSING[faulty[0].text])
        note = faulty[1]._replace(text=f"this `{faulty[1].text}` was read as `{closer.text}`")
        return [closer if token is faulty[1] else token for token in tokens], [note]
    result: list[Token] = []
    for at in range(len(tokens) + 1):
        for opener in (opener for opener, end in found.unclosed.items() if end == at):
            place = tokens[at - 1].end
            result.append(Token(CLOSING[tokens[opener].text], place, place, "close"))
        if at < len(tokens) and at not in found.strays:
            result.append(tokens[at])
    what = {"open": "is never closed", "close": "closes nothing"}
    return result, [mark._replace(text=f"this `{mark.text}` {what[mark.kind]}") for mark in faulty]
