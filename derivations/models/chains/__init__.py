"""Derivations in Python: symbols, observations, definitions, and chains that the kernel checks."""

from derivations.models.chains.chain import Chain, Step, StepError, calc
from derivations.models.chains.reasons import Reason
from derivations.models.chains.symbols import (
    Observations,
    count,
    define,
    observations,
    positive,
    probability,
    real,
)

__all__ = [
    "Chain",
    "Observations",
    "Reason",
    "Step",
    "StepError",
    "calc",
    "count",
    "define",
    "observations",
    "positive",
    "probability",
    "real",
]
