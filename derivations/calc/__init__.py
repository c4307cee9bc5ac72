"""Derivations in Python: symbols, observations, definitions, and chains that the kernel checks."""

from derivations.calc.chain import Chain, Step
from derivations.calc.reasons import Reason

__all__ = ["Chain", "Reason", "Step"]
