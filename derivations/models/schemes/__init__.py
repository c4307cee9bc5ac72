"""Gibbs samplers, variational Bayes and EM, derived by sufficient statistics."""

from derivations.models.schemes.engine import derive_scheme
from derivations.models.schemes.scheme import Method, Scheme

__all__ = ["Method", "Scheme", "derive_scheme"]
