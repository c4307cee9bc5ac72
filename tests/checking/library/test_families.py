"""Each line of `families.toml`, held against the family's density by the kernel."""

from itertools import pairwise

import pytest

from derivations.checking.facts.library import catalogue
from derivations.checking.facts.library.laws import Law
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.lowering import Lowering
from derivations.checking.terms.trees import ONE, added, call, multiplied, substituted, symbol
from derivations.kernel.claim import Claim
from derivations.kernel.decide import decide

X = symbol("x")
# Values that meet every family's requirements, and hide no slip such as a lost square.
VALUES = {"a": "5", "b": "7", "n": "6", "r": "0.3", "m": "0.4", "v": "0.8", "l": "1.5", "s": "1.3"}
OTHERS = {"B": "2", "R": "0.6", "M": "1.1", "V": "1.7", "L": "2.5"}
SCALAR = [family for family in catalogue.families() if family.support]


def number(text):
    return Node("number", text)


def law_at(family, values, spelt=str):
    return Law(family, {name: number(values[spelt(name)]) for name in family.letters}, True)


def average(law, body, upper=None):
    operator = "sum" if law.family.is_discrete else "int"
    low, high = law.support
    # Quadrature is slow across the kink of a Laplace density.
    ends = [low, *([law.parameters["m"]] if law.family.name == "Laplace" else []), upper or high]
    weighted = multiplied([body, law.density(X)])
    return added(
        *(("+", spanning("ranged", operator, weighted, X, *own)) for own in pairwise(ends))
    )


def results(family):
    law = law_at(family, VALUES)
    logarithm = call("log", law.density(X))
    yield "total", average(law, ONE), ONE
    for latex in family.moments:
        moment = substituted(catalogue.sides_of(latex)[0], {"X": X})
        body = moment[0]
        if moment.text == "Var":
            body = multiplied([added(("+", X), ("-", law.value(family.moments[0])))] * 2)
        yield latex.partition(" =")[0], average(law, body), law.value(latex)
    if family.generating:
        rate = number("0.7")
        body = call("exp", multiplied([rate, X]))
        yield "generating", average(law, body), law.value(family.generating, t=rate)
    if family.below:
        end = number("5.5" if family.name == "uniform" else "0.9")
        yield "below", average(law, ONE, end), law.value(family.below, x=end)
    if family.entropy:
        yield "entropy", average(law, added(("-", logarithm))), law.value(family.entropy)
    if family.divergence:
        other = law_at(family, OTHERS, str.upper)
        capitals = {name.upper(): value for name, value in other.parameters.items()}
        body = added(("+", logarithm), ("-", call("log", other.density(X))))
        yield "divergence", average(law, body), law.value(family.divergence, **capitals)


def is_accepted(left, right):
    return decide(Claim(*Lowering({}, lambda name: False).sides([left, right]))).accepted


@pytest.mark.parametrize(
    ("left", "right"),
    [
        pytest.param(left, right, id=f"{family.name}-{name}")
        for family in SCALAR
        for name, left, right in results(family)
    ],
)
def test_a_result_agrees_with_the_density_and_its_twin_does_not(left, right):
    assert is_accepted(left, right)
    assert not is_accepted(left, added(("+", right), ("+", number("0.01"))))
