"""The names and marks of LaTeX that several scanners look for."""

from __future__ import annotations

import re

from derivations.checking.document import BlockKind
from derivations.checking.latex.definitions import COPIERS, DEFINERS

DISPLAY_ENVIRONMENT = (
    r"(?:equation|align|x{,2}alignat|flalign|eqnarray|gather|multline|displaymath|dmath"
    r"|IEEEeqnarray|aligned|alignedat|gathered|split|numcases)\*?"
)
UNPRINTED_ENVIRONMENT = (
    r"(?:(?:semi|B|L)?[vV]erbatim|lstlisting|tcblisting|minted|comment|alltt|filecontents"
    r"|S(?:input|output|code)|knitrout|Highlighting|py(?:code|block|console)|asy)\*?"
)
DEFINER = rf"\\(?:{'|'.join(name[1:] for name in sorted({*DEFINERS, *COPIERS}))})(?![A-Za-z@])"
DEFINES = re.compile(DEFINER)
HOLDS_DISPLAY = re.compile(rf"\$\$|(?<!\\)\\\[|\\begin\s*\{{{DISPLAY_ENVIRONMENT}\}}")
COMMAND = r"\\[A-Za-z@]+"
CITING = r"\\(?:eq|[cCv]|[aA]uto|labelc)?ref\*?\s*\{(?P<cited>[^{}]*)\}"
# `\\[2pt]` ends a row, and opens no display.
NOT_A_LENGTH = r"(?!-?[\d.]+\s*[a-z]{2}\])"

# The names of environments, directives and classes, and the prefixes of Quarto's labels.
_BLOCK_NAMES = {
    BlockKind.THEOREM: "theorem thm theo lemma lem proposition prop prp corollary cor claim"
    " conjecture cnj fact property result",
    BlockKind.PROOF: "proof pf prf",
    BlockKind.EXERCISE: "exercise exr exer problem prob question homeworkproblem",
    BlockKind.EXAMPLE: "example exm exmp",
    BlockKind.SOLUTION: "solution sol soln answer",
    BlockKind.DEFINITION: "definition def defn defi dfn",
    BlockKind.REMARK: "remark rem rmk note assumption hypothesis axiom observation",
}
_BLOCK_KINDS = {name: kind for kind, names in _BLOCK_NAMES.items() for name in names.split()}


def block_kind(*names: str) -> BlockKind | None:
    """What the most telling of a block's names makes it."""
    words = (re.match(r"[\W_]*(?:prf:)?([a-z]*)", name.lower()) for name in names)
    kinds = [_BLOCK_KINDS[word[1]] for word in words if word and word[1] in _BLOCK_KINDS]
    return min(kinds, key=lambda kind: kind is BlockKind.REMARK, default=None)
