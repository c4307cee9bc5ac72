"""Why a step holds, as a key that a document words in its own language."""

from enum import StrEnum


class Reason(StrEnum):
    BAYES = "bayes"  # Bayes' theorem or the product rule, on abstract densities
    MODEL = "model"  # the model's densities, and those already derived, put in by name
    DENSITIES = "densities"  # named densities written out
    DROP_CONSTANTS = "drop-constants"
    EXPAND = "expand"  # squares and logarithms expanded
    COLLECT = "collect"  # terms collected by sufficient statistic
    DEFINE = "define"  # the coefficients get names
    COMPLETE_SQUARE = "complete-square"
    CANCEL = "cancel"  # the variables in `Step.about` drop out, by the definitions
    ABSORB = "absorb"  # their terms are free of what varies, so the constant takes them in
    SUBSTITUTE = "substitute"  # definitions put in
    SIMPLIFY = "simplify"
    DETERMINANT_LEMMA = "determinant-lemma"
    WOODBURY = "woodbury"  # the square completed, with Woodbury's identity for the inverse
    CASES = "cases"  # an indicator is 0 or 1, and the rows agree in both cases
    RECOGNISE = "recognise"  # the row is a family's log density
    INDICATORS = "indicators"  # a picked element, as a sum of indicators times elements
    INDEPENDENCE = "independence"  # an expectation, in the moments of independent unknowns
    CENTRE = "centre"  # the same value, written around the posterior mean
    TEXTBOOK = "textbook"  # the form that a textbook states
