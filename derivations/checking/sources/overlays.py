"""beamer's overlays. Parts of a formula that replace one another must not be read side by side."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator

_OVERLAY = re.compile(
    r"\\(?P<command>only|uncover|visible|onslide|alert|action)\s*<(?P<slides>[^<>\n]{0,60})>\s*"
)


def hidden_at_last(
    text: str, start: int, end: int, group_end: Callable[[int], int | None]
) -> Iterator[tuple[re.Match[str], int]]:
    """Each `\\only<…>` that is gone on the formula's last slide, and where its argument ends."""
    last, step, shown_until = 1, 0, []
    for overlay in _OVERLAY.finditer(text, start, end):
        slides = overlay["slides"].partition("|")[0].strip()
        step += "+" in slides
        numbers = [int(number) for number in re.findall(r"\d+", re.sub(r"[+.]", str(step), slides))]
        if numbers and not slides[0].isalpha():
            last = max(last, *numbers)
            shown_until.append((overlay, math.inf if slides.endswith("-") else max(numbers)))
    for overlay, until in shown_until:
        closing = group_end(overlay.end())
        if overlay["command"] == "only" and until < last and closing and closing <= end:
            yield overlay, closing
