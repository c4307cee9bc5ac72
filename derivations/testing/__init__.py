"""Test your own code against a model: its closed forms, a sampler, variational Bayes or EM."""

from derivations.testing.assertion import assert_matches
from derivations.testing.methods import assert_em, assert_gibbs, assert_variational
from derivations.testing.strategies import Case, cases

__all__ = ["Case", "assert_em", "assert_gibbs", "assert_matches", "assert_variational", "cases"]
