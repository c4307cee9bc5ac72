"""A layout as one line of Unicode."""

from __future__ import annotations

from derivations.printing.boxes import (
    SLASH,
    TIMES,
    Box,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Role,
    Root,
    Row,
    Scripts,
    brackets,
    first,
    is_sum,
    parts,
)

_BELOW = dict(
    zip("0123456789+−-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
_ABOVE = dict(zip("0123456789+−-()ijknDKMNT′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ⁱʲᵏⁿᴰᴷᴹᴺᵀ′*", strict=True))
_CLOSING = dict(zip("([{|⌊⌈", ")]}|⌋⌉", strict=True))


def text(box: Box) -> str:
    match box:
        case Glyph():
            return box.text
        case Row():
            return "".join(_in_row(box.items, at) for at in range(len(box.items)))
        case Fraction():
            top = f"({text(box.top)})" if is_sum(box.top) or _is_open(box.top) else text(box.top)
            return f"{top}/{_operand(box.bottom)}"
        case Scripts():
            below, above = _script(box.below, "_", _BELOW), _script(box.above, "^", _ABOVE)
            return text(box.base) + below + above
        case Fence():
            return text(box.body).join(fence_text(box))
        case Root():
            return "√" + (text(box.body) if isinstance(box.body, Glyph) else f"({text(box.body)})")
        case Grid(kind="binom"):
            return f"C({', '.join(map(text, parts(box)))})"
        case Grid(kind="cases"):
            return "{" + "; ".join(" ".join(map(text, line)) for line in box.rows) + "}"
        case Grid():
            return "[" + "; ".join(", ".join(map(text, line)) for line in box.rows) + "]"


def fence_text(fence: Fence) -> tuple[str, str]:
    return brackets(fence), _CLOSING[brackets(fence)]


def _in_row(items: tuple[Box, ...], at: int) -> str:
    item, after = items[at], items[at + 1] if at + 1 < len(items) else None
    if item == TIMES and after is not None:
        return " " if _stands_apart(items[at - 1]) or _role(after) in _SPACED else ""
    if isinstance(item, Fraction):
        is_operand = at > 0 and _role(items[at - 1]) is Role.FUNCTION
        if is_operand or (after is not None and _role(after) is Role.TIMES):
            return "½" if text(item) == "1/2" else f"({text(item)})"
    role = _role(item)
    if role in (Role.BINARY, Role.RELATION):
        return f" {text(item)} "
    is_closed = after is None or isinstance(after, Fraction) or text(after)[:1] in _CLOSING
    takes_space = role is Role.FUNCTION and not is_closed
    return text(item) + (" " if takes_space or role in (Role.COMMA, Role.OPERATOR) else "")


_SPACED = (Role.WORD, Role.FUNCTION, Role.OPERATOR, Role.NUMBER)


def _role(box: Box) -> Role | None:
    start = first(box)
    return start.role if isinstance(start, Glyph) else None


def _stands_apart(box: Box) -> bool:
    """Whether a letter written straight after this would seem to be part of it."""
    if isinstance(box, Scripts):
        return any(mark in text(box)[len(text(box.base)) :] for mark in "_^*")
    return isinstance(box, Root) or _role(box) is Role.WORD


def _is_open(box: Box) -> bool:
    items = box.items if isinstance(box, Row) else (box,)
    return any(
        _role(item) in (Role.FUNCTION, Role.OPERATOR) or isinstance(item, Fraction)
        for item in items
    )


def _operand(box: Box) -> str:
    is_product = any(_role(item) is Role.TIMES or item == SLASH for item in parts(box))
    compound = is_sum(box) or _is_open(box) or (isinstance(box, Row) and is_product)
    return f"({text(box)})" if compound else text(box)


def _script(box: Box | None, mark: str, letters: dict[str, str]) -> str:
    if box is None:
        return ""
    written = text(box)
    if written == "*" and mark == "_":
        return "*"
    if all(letter in letters for letter in written.replace(" ", "")):
        return "".join(letters[letter] for letter in written.replace(" ", ""))
    return mark + (written if isinstance(box, Glyph) else f"({written})")
