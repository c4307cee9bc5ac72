"""From a model's statements to its posterior, predictive and evidence, step by step."""

from derivations.models.bayes.derivation import Derivation
from derivations.models.bayes.engine import derive
from derivations.models.bayes.model import Model
from derivations.models.bayes.statements import make_model, parse_model

__all__ = ["Derivation", "Model", "derive", "make_model", "parse_model"]
