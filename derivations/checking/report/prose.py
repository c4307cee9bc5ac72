"""A source's text as HTML, with a slot for each formula. No HTML of its own is kept."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from derivations.checking.document import BlockKind, Kind, Passage, Source
from derivations.checking.report.delimiters import extent

# Holds the number of a passage, between two private characters.
SLOT = re.compile("\ue000(\\d+)\ue001")
_PRIVATE = re.compile("[\ue000\ue001]|&#(?:x0*e00[01]|0*5734[45]);?", re.IGNORECASE)
_MATH = (Kind.DISPLAY, Kind.INLINE)

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n[\w#\"'].*?\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"^title: *[\"']?(.*?)[\"']? *$", re.MULTILINE)
# Template tags, attribute lists, and the lines that open and close a block.
_SCAFFOLDING = re.compile(r"\{%[^{}\n]*%\}|\{[#:][^{}\n]*\}|^[ \t]*:{3,}.*", re.MULTILINE)
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|</?\w[^<>]*>", re.DOTALL)
_MAX_FENCE_DEPTH = 8

_TEX_MARKUP = re.compile(
    r"(?P<paragraph>\n[ \t]*\n\s*|\\par\b|\\\\|\\(?:begin|end)\s*\{[^{}]*\}(?:\[[^\[\]]*\])?)"
    r"|(?P<item>\\item\b(?:\[(?P<label>[^\[\]]*)\])?)"
    r"|(?P<citation>\\\w*(?:ref|cite)\w*\*?(?:\[[^\[\]]*\])*\{(?P<key>[^{}]*)\})"
    r"|(?P<unprinted>\\(?:label|index|includegraphics|[vh]space|set(?:length|counter)|color"
    r"|bibliography\w*)\*?(?:\[[^\[\]]*\])?\{[^{}]*\})"
    r"|(?P<group>(?:\\(?P<command>[A-Za-z@]+)\*?(?:\[[^\[\]]*\])?)?\{)|(?P<end>\})"
    r"|(?P<control>\\(?:[A-Za-z@]+|(?P<escaped>[%&$#_{}])|.))|(?P<ligature>``|''|---?|~)",
    re.DOTALL,
)
_TEX_STYLES = {"emph": "em", "textit": "em", "textbf": "strong", "texttt": "code"}
_TEX_LIGATURES = {"``": "“", "''": "”", "--": "–", "---": "—", "~": "\u00a0"}
_UNTITLED = (BlockKind.ITEM, BlockKind.FRAME, BlockKind.FILE, BlockKind.FOOTNOTE, BlockKind.REMARK)


def markdown_html(source: Source, passages: Sequence[Passage]) -> str:
    parts: list[str] = []
    at = 0
    for number, passage in sorted(enumerate(passages), key=lambda pair: pair[1].start):
        start, end = _span(passage)
        if passage.kind in (*_MATH, Kind.MACROS) and passage.start >= at:
            parts += (
                _PRIVATE.sub("", source.text[at:start]),
                _slot(number) * (passage.kind in _MATH),
            )
            at = end
    text = "".join([*parts, _PRIVATE.sub("", source.text[at:])])
    if front_matter := _FRONT_MATTER.match(text):
        title = _TITLE.search(front_matter[0])
        text = (f"# {title[1]}\n" if title else "") + text[front_matter.end() :]
    return str(_markdown().render(_SCAFFOLDING.sub(_slots_in, text), {"depth": 0}))


def _span(passage: Passage) -> tuple[int, int]:
    start, end = extent(passage) if passage.kind in _MATH else (passage.start, passage.end)
    if passage.source.text.startswith(("```", "~~~"), start):  # the fence and its margin stay
        margin = len(passage.text) - len(passage.text.lstrip())
        return passage.start + margin, passage.start + len(passage.text.rstrip())
    return start, end


def _slot(number: int) -> str:
    return f"\ue000{number}\ue001"


def _slots_in(dropped: re.Match[str]) -> str:
    return "".join(slot[0] for slot in SLOT.finditer(dropped[0]))


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])

    def code(_: Any, tokens: Sequence[Token], at: int, options: Any, state: dict[str, int]) -> str:
        content = tokens[at].content
        if SLOT.search(content) and state["depth"] < _MAX_FENCE_DEPTH:  # a block of prose or math
            content = re.sub(r"^:[\w-]+:.*\n", "", content, flags=re.MULTILINE)
            return str(parser.render(content, {"depth": state["depth"] + 1}))
        return f"<pre>{html.escape(content)}</pre>" if content.strip() else ""

    def markup(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
        text = html.escape(html.unescape(_HTML.sub(_slots_in, tokens[at].content)))
        return f'<div class="paragraph">{text}</div>' if tokens[at].block and text.strip() else text

    def paragraph(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
        # A `<p>` could not hold a display's notes.
        tag = '<div class="paragraph">' if tokens[at].nesting > 0 else "</div>"
        return "" if tokens[at].hidden else tag

    rules = {
        **dict.fromkeys(("fence", "code_block"), code),
        **dict.fromkeys(("html_block", "html_inline", "image"), markup),
        **dict.fromkeys(("paragraph_open", "paragraph_close"), paragraph),
        **dict.fromkeys(("link_open", "link_close"), lambda *_: ""),
    }
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


def tex_html(passages: Sequence[Passage]) -> str:
    blocks: list[str] = []
    text, opened = "", 0
    for number, passage in enumerate(passages):
        for block in passage.within:
            if block.number > opened and block.kind not in _UNTITLED:
                text += rf"\par\textbf{{{_PRIVATE.sub('', block.name or block.kind).title()}.}} "
                opened = block.number
        if passage.kind is Kind.HEADING:
            level = min(max(passage.level, 1), 4)
            title = "".join(_tex_paragraphs(_PRIVATE.sub("", passage.title or passage.text)))
            blocks += _tex_block(text), f"<h{level}>{title}</h{level}>"
            text = ""
        elif passage.kind is Kind.PROSE:
            text += _PRIVATE.sub("", passage.text)
        elif passage.kind in _MATH:
            text += _slot(number)
    return "".join([*blocks, _tex_block(text)])


def _tex_block(text: str) -> str:
    paragraphs = (paragraph for paragraph in _tex_paragraphs(text) if paragraph.strip())
    return "".join(f'<div class="paragraph">{paragraph}</div>' for paragraph in paragraphs)


def _tex_paragraphs(text: str) -> Iterator[str]:
    """The words, with emphasis. Other commands are dropped, and their arguments kept."""
    paragraph, at = "", 0
    # For each open brace, the tag that it opened, if any.
    groups: list[str] = []
    for mark in _TEX_MARKUP.finditer(text):
        paragraph += html.escape(text[at : mark.start()])
        at, kind = mark.end(), mark.lastgroup
        if kind in ("paragraph", "item"):
            yield paragraph + "".join(f"</{tag}>" for tag in reversed(groups) if tag)
            paragraph, groups = html.escape(f"{mark['label'] or '•'} " if mark["item"] else ""), []
        elif kind == "group":
            groups.append(_TEX_STYLES.get(mark["command"], ""))
            paragraph += f"<{groups[-1]}>" if groups[-1] else ""
        elif kind == "end":
            paragraph += f"</{tag}>" if groups and (tag := groups.pop()) else ""
        elif kind == "citation":
            paragraph += f"[{html.escape(mark['key'])}]"
        else:
            paragraph += html.escape(mark["escaped"] or _TEX_LIGATURES.get(mark[0], " "))
    yield (
        paragraph + html.escape(text[at:]) + "".join(f"</{tag}>" for tag in reversed(groups) if tag)
    )
