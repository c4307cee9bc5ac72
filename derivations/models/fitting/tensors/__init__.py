"""Formulas with free indices, compiled once and then evaluated on arrays many times."""

from derivations.models.fitting.tensors.compiler import Compiler, Formula
from derivations.models.fitting.tensors.graph import State

__all__ = ["Compiler", "Formula", "State"]
