"""Expressions and outcomes as a careful person would write them, in LaTeX or in Unicode.

`layout.py` turns an expression into boxes; `tex.py` and `text.py` write the boxes out.
"""

from derivations.printing.formulas import latex_step, pretty, pretty_step, to_latex
from derivations.printing.notation import Notation
from derivations.printing.outcomes import explain, headline

__all__ = ["Notation", "explain", "headline", "latex_step", "pretty", "pretty_step", "to_latex"]
