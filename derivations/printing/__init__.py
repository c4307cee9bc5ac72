"""Expressions and outcomes as a careful person would write them, in LaTeX or in Unicode.

`layout.py` turns an expression into boxes; `tex.py` and `text.py` write the boxes out.
"""

from derivations.printing.formulas import latex, latex_step, pretty, pretty_step
from derivations.printing.notation import Notation
from derivations.printing.outcomes import explain, headline

__all__ = ["Notation", "explain", "headline", "latex", "latex_step", "pretty", "pretty_step"]
