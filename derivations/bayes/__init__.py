"""From a model's statements to its posterior, predictive and evidence, step by step."""

from derivations.bayes.derivation import Derivation
from derivations.bayes.engine import derive
from derivations.bayes.model import Model
from derivations.bayes.statements import make_model, parse_model

__all__ = ["Derivation", "Model", "derive", "make_model", "parse_model"]
