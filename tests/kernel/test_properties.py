"""Random expressions, judged by mpmath's evaluation of a tree that the kernel never sees."""

import itertools

import mpmath
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derivations.kernel.claim import Claim, Verdict
from derivations.kernel.decide import decide, is_provable

SYMBOLS = {
    "x": sympy.Symbol("x", real=True),
    "y": sympy.Symbol("y", real=True),
    "a": sympy.Symbol("a", positive=True),
    "N": sympy.Symbol("N", integer=True, positive=True),
}
DATA = sympy.IndexedBase("d", real=True)
many = settings(max_examples=settings().max_examples * 6)

# Every operator is defined on all real arguments, so that two trees have one domain.
UNARY = {
    "negate": lambda lib, u: -u,
    "square": lambda lib, u: u * u,
    "abs": lambda lib, u: abs(u),
    "exp": lambda lib, u: lib.exp(u / (1 + u * u)),
    "log": lambda lib, u: lib.log(1 + u * u),
    "root": lambda lib, u: lib.sqrt(abs(u)),
    "reciprocal": lambda lib, u: 1 / (1 + abs(u)),
    "gamma": lambda lib, u: lib.gamma(1 + 1 / (1 + u * u)),
    "sine": lambda lib, u: lib.sin(u),
}
BINARY = {
    "add": lambda u, v: u + v,
    "subtract": lambda u, v: u - v,
    "multiply": lambda u, v: u * v,
    "power": lambda u, v: (2 + u * u) ** (v / (1 + v * v)),
}
trees = st.recursive(
    st.sampled_from([*SYMBOLS, "datum", 1, 2, 3]),
    lambda inner: (
        st.tuples(st.sampled_from([*UNARY, "sum", "product"]), inner)
        | st.tuples(st.sampled_from(list(BINARY)), inner, inner)
    ),
    max_leaves=5,
)


def value(tree, lib, at, index):
    """In SymPy if `lib` is SymPy, else as a number at the point `at`."""
    if isinstance(tree, int):
        return sympy.Integer(tree) if lib is sympy else mpmath.mpf(tree)
    if isinstance(tree, str):
        return at["data"][index] if tree == "datum" else at[tree]
    name, *parts = tree
    if name in UNARY:
        return UNARY[name](lib, value(parts[0], lib, at, index))
    if name in BINARY:
        return BINARY[name](*(value(part, lib, at, index) for part in parts))
    if lib is sympy:
        n = sympy.Dummy("n", integer=True)
        operator = sympy.Sum if name == "sum" else sympy.Product
        return operator(value(parts[0], lib, at, n), (n, 1, at["N"]))
    terms = [value(parts[0], lib, at, n) for n in range(1, int(at["N"]) + 1)]
    return mpmath.fsum(terms) if name == "sum" else mpmath.fprod(terms)


def symbolic(tree):
    return value(tree, sympy, {**SYMBOLS, "data": DATA}, 1)


def differ(left, right):
    with mpmath.workdps(60):
        data = [mpmath.mpf(own) / 7 for own in (0, -9, 4, 15)]
        for x, y, a, size in itertools.product((-1.75, 0.625), (-0.375, 2.5), (0.25, 3), (1, 2, 3)):
            at = dict(zip(SYMBOLS, map(mpmath.mpf, (x, y, a, size)), strict=True), data=data)
            one, other = (value(tree, mpmath, at, 1) for tree in (left, right))
            if abs(one - other) > 1e-20 * (1 + abs(one)):
                return True
    return False


def rewritten(tree, other, choose):
    """The same value, by an identity applied at every level."""
    if not isinstance(tree, tuple):
        return tree
    name, *parts = tree
    u, *rest = (rewritten(part, other, choose) for part in parts)
    v = rest[0] if rest else None
    options = [(name, u, *rest), ("subtract", ("add", (name, u, *rest), other), other)]
    if name == "multiply":
        squares = ("subtract", ("square", ("add", u, v)), ("add", ("square", u), ("square", v)))
        options += [("subtract", squares, ("multiply", v, u))]
    if name == "abs":
        options += [("root", ("square", u)), ("square", ("root", u))]
    if name == "sum":
        options += [("subtract", ("sum", ("add", u, other)), ("sum", other))]
    if name == "square":
        options += [("add", ("multiply", ("add", u, 1), ("subtract", u, 1)), 1)]
    return choose(options)


def changed(tree, other, choose):
    """One subtree replaced, or one operator."""
    if not isinstance(tree, tuple):
        return other
    name, *parts = tree
    at = choose(range(len(parts)))
    deeper = (name, *parts[:at], changed(parts[at], other, choose), *parts[at + 1 :])
    swapped = (choose(list(BINARY) if len(parts) == 2 else [*UNARY, "sum"]), *parts)
    return choose([deeper, deeper, swapped, parts[0]])


@many
@given(trees, trees, st.randoms(use_true_random=False))
def test_a_rewrite_that_keeps_the_value_is_never_refuted(tree, other, rng):
    same = rewritten(tree, other, rng.choice)
    assert not differ(tree, same)
    outcome = decide(Claim(symbolic(tree), symbolic(same)))
    assert outcome.verdict is not Verdict.REFUTED
    assert "internal" not in outcome.method


@many
@given(trees, trees, st.randoms(use_true_random=False))
def test_a_change_that_alters_the_value_is_never_accepted(tree, other, rng):
    altered = rewritten(changed(tree, other, rng.choice), other, rng.choice)
    assume(differ(tree, altered))
    claim = Claim(symbolic(tree), symbolic(altered))
    assert not decide(claim).accepted
    assert not is_provable(claim)
