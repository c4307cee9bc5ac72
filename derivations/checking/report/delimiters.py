"""The marks around a formula, which its passage leaves out."""

from __future__ import annotations

import re

from derivations.checking.document import Passage

_REACH = 400
_OPENER = re.compile(
    r"(?:\$\$?|\$`|\{math\}`|\\{1,2}[\[(]|\\[A-Za-z]+\{?"
    r"|[`~:]{3,} *\{?math\b.*\n(?:[ \t>]*:[\w-]+:.*\n)*(?:\s*\$\$)?)\Z"
)
_CLOSERS = {"$$": "$$", "$": "$", "$`": "`$", "{math}`": "`"}


def extent(passage: Passage) -> tuple[int, int]:
    """Where a formula begins and ends in its source, with its `$$`, `\\[` or the like.

    A fence counts as an opening mark. Its end is left to whoever reads the Markdown.
    """
    text = passage.source.text
    opener = _OPENER.search(text, max(passage.start - _REACH, 0), passage.start)
    if opener is None:
        return passage.start, passage.end
    mark = opener[0]
    if mark == "$$" and not text.startswith("$$", passage.end):  # as in `$a$$b$`
        return passage.start - 1, passage.end + 1
    closer = _CLOSERS.get(mark) or mark.replace("[", "]").replace("(", ")")
    return opener.start(), passage.end + len(closer) * text.startswith(closer, passage.end)
