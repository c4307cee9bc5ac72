"""Test your own code against a derived result, on inputs that Hypothesis finds and shrinks."""

from derivations.testing.assertion import assert_matches
from derivations.testing.strategies import Case, cases

__all__ = ["Case", "assert_matches", "cases"]
