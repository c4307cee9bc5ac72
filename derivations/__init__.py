"""A spell-checker for mathematics.

The public names stand in `__init__.pyi`, and `docs/api.md` describes them. Each is loaded on first
use, so that the command starts without SymPy and SciPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
