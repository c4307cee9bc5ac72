"""LaTeX drawn as inline SVG, for pages that need no script, font or network."""

from __future__ import annotations

import logging
import re
import xml.etree.ElementTree as ET
from html import escape

import ziamath

_SIZE = 20
_MAX_SOURCE_LENGTH = 4000
# The source may be a user's, so nothing but geometry is copied from the drawing.
_GEOMETRY = ("x", "y", "width", "height", "d", "rx", "ry", "cx", "cy", "stroke-width")
_SHAPES = ("use", "rect", "path", "ellipse")
# Spellings that ziamath draws badly, and their equivalents.
_RESPELLINGS = (
    (r"\\[lr]vert(?![A-Za-z])", "|"),
    (r"\\[lr]Vert(?![A-Za-z])", r"\\|"),
    (r"\\bm(?![A-Za-z])", r"\\boldsymbol"),
    (r"\\ast(?![A-Za-z])", "∗"),
    (r"\\hat(?![A-Za-z])", r"\\overset ˆ "),
    (r"\\binom\{", r"\\binom {"),
    (r"(^|[(\[=&]|(?<!\\),|\\\{|\\propto)\s*-", r"\1 {-}"),
    (r"\\(sum|prod)(?![A-Za-z])", r"\\, \\\1"),
)

logging.getLogger("ziamath").setLevel(logging.ERROR)


class FormulaSheet:
    """The formulas of one HTML page, which share one outline for each glyph."""

    def __init__(self) -> None:
        self._glyphs: dict[str, str] = {}
        self._drawn: dict[tuple[str, bool], str] = {}

    def html(self, source: str, display: bool = False) -> str:
        """One row of LaTeX on the text's baseline, or its source if it cannot be drawn."""
        if (source, display) not in self._drawn:
            self._drawn[source, display] = self._draw(source, display)
        return self._drawn[source, display]

    def glyphs(self) -> str:
        """The outlines of everything drawn so far. Put this anywhere in the page, once."""
        hidden = 'width="0" height="0" style="position:absolute" aria-hidden="true"'
        return f"<svg {hidden}>{''.join(self._glyphs.values())}</svg>"

    def _draw(self, source: str, display: bool) -> str:
        as_text = f"<code>{escape(source)}</code>"
        if len(source) > _MAX_SOURCE_LENGTH:
            return as_text
        try:
            drawing = ziamath.Latex(_respelled(source), size=_SIZE, inline=not display).svgxml()
        except Exception:  # latex2mathml and ziamath raise errors of many unrelated kinds
            return as_text
        for symbol in drawing.iter("symbol"):
            self._glyphs.setdefault(symbol.attrib["id"], ET.tostring(symbol, encoding="unicode"))
        shapes = "".join(_shape(element) for element in _outside_symbols(drawing))
        _, top, width, height = (float(n) / _SIZE for n in drawing.attrib["viewBox"].split())
        style = f"width:{width:.2f}em;height:{height:.2f}em;vertical-align:{-top - height:.2f}em"
        return (
            f'<svg role="img" aria-label="{escape(source)}" viewBox="{drawing.attrib["viewBox"]}" '
            f'fill="currentColor" style="{style};overflow:visible">{shapes}</svg>'
        )


def _respelled(source: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        source = re.sub(pattern, replacement, source)
    return source


def _outside_symbols(parent: ET.Element) -> list[ET.Element]:
    return [
        shape
        for child in parent
        if child.tag != "symbol"
        for shape in ([child] if child.tag in _SHAPES else _outside_symbols(child))
    ]


def _shape(element: ET.Element) -> str:
    kept = {name: value for name, value in element.attrib.items() if name in _GEOMETRY}
    if element.tag == "use":
        kept["href"] = element.attrib["href"]
    if "stroke" in element.attrib or element.get("fill") == "none":
        kept |= {"stroke": "currentColor", "fill": "none"}
    return ET.tostring(ET.Element(element.tag, kept), encoding="unicode")
