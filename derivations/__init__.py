"""A spell-checker for mathematics. `docs/api.md` lists the public names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derivations.crosscheck.verify import Verification, verify
    from derivations.errors import InputError
    from derivations.fitting.fit import Fit, fit
    from derivations.report.result import Report
    from derivations.runner.run import check

__all__ = ["Fit", "InputError", "Report", "Verification", "check", "fit", "verify"]

# Loaded on first use, so that the command starts without SymPy and SciPy.
_HOMES = {
    "crosscheck.verify": "Verification verify",
    "errors": "InputError",
    "fitting.fit": "Fit fit",
    "report.result": "Report",
    "runner.run": "check",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
