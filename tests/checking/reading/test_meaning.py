"""Random formulas mean what they say. The judge is Python's arithmetic on the same tree."""

import math

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import read_formula
from derivations.checking.notation.lowering import Lowering, scalar
from derivations.checking.notation.resolver import Resolver
from derivations.checking.notation.vocabulary import Vocabulary

VALUES = {"a": 0.75, "b": 1.25, r"\mu": 0.5, "x_{1}": 2.0}
# All keep a positive value positive and modest.
FORMS = [
    (r"\left({} + {}\right)", lambda a, b: a + b),
    (r"({}) \cdot ({})", lambda a, b: a * b),
    (r"\{{{}\}} [{}]", lambda a, b: a * b),
    (r"\frac{{{}}}{{{}}}", lambda a, b: a / b),
    (r"({}) / ({})", lambda a, b: a / b),
    (r"\sqrt{{{} + {}}}", lambda a, b: math.sqrt(a + b)),
    (
        r"\left(\frac{{{}}}{{2\pi}}\right)^{{1/(1 + {})}}",
        lambda a, b: (a / 2 / math.pi) ** (1 / (1 + b)),
    ),
    (
        r"exp\{{-\frac{{1}}{{1 + {}}} - \frac12\}} \, ({})",
        lambda a, b: math.exp(-1 / (1 + a) - 0.5) * b,
    ),
    (r"\ln(2 + ({} - ({}))^2)", lambda a, b: math.log(2 + (a - b) ** 2)),
]
LEAVES = st.sampled_from([*VALUES.items(), ("3", 3.0), ("0.1", 0.1), (r"\frac23", 2 / 3)])


def combined(form, first, second):
    return form[0].format(first[0], second[0]), form[1](first[1], second[1])


FORMULAS = st.recursive(
    LEAVES, lambda own: st.builds(combined, st.sampled_from(FORMS), own, own), max_leaves=8
)


@settings(max_examples=150)
@given(FORMULAS)
def test_a_formula_is_read_as_its_value(formula):
    text, value = formula
    parsed = read_formula(text, Macros())
    vocabulary = Vocabulary()
    vocabulary.learn(parsed, is_display=True)
    [side] = parsed.statements[0].sides
    expr = Lowering({}, lambda _: False)(Resolver(vocabulary).term(side.tree))
    function = sympy.lambdify([scalar(name) for name in VALUES], expr, "math", dummify=True)
    assert function(*VALUES.values()) == pytest.approx(value, rel=1e-9)
