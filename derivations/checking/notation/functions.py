"""The functions that the reader knows. One record holds all about each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import sympy
from sympy import Expr

from derivations.checking.terms.trees import ELEMENTARY
from derivations.kernel import matrices, nodes


class Signature(Enum):
    """The shapes that a function takes and gives."""

    NUMBERS = auto()
    SQUARE_TO_NUMBER = auto()
    SAME = auto()
    # From columns of m and n entries, an m-by-n matrix.
    OUTER = auto()
    DIAGONAL = auto()
    TO_COLUMN = auto()
    TO_MATRIX = auto()


@dataclass(frozen=True)
class Function:
    # The text of its `call` node.
    name: str
    lower: Callable[..., Expr]
    # Upright words and Greek letters. With none, it has a notation of its own, such as `n!`.
    spellings: str = ""
    # None if it takes any number of arguments from two up.
    arity: int | None = 1
    signature: Signature = Signature.NUMBERS
    needs_brackets: bool = True
    # Whether it is so large at large numbers that a limit must apply.
    grows: bool = False


def _inert(function: Callable[..., Expr]) -> Callable[..., Expr]:
    return partial(function, evaluate=False)


def _growing(name: str, function: Callable[..., Expr], spellings: str, arity: int) -> Function:
    def lower(*arguments: Expr) -> Expr:
        # A function of numbers is worked out at once, so that the limits see its value.
        return function(*arguments, evaluate=all(value.is_Rational for value in arguments))

    return Function(name, lower, spellings, arity, grows=True)


def _diagonal(entries: Expr) -> Expr:
    is_row = matrices.shape(entries)[0] == 1
    return matrices.Diagonal(matrices.transpose(entries) if is_row else entries)


def _elementary(name: str) -> Function:
    lower = _inert(getattr(sympy, name.replace("arc", "a")))
    return Function(name, lower, "log ln" if name == "log" else name, needs_brackets=False)


_ALL = (
    *map(_elementary, ELEMENTARY),
    _growing("gamma", sympy.gamma, r"\Gamma", 1),
    _growing("uppergamma", sympy.uppergamma, r"\Gamma", 2),
    _growing("lowergamma", sympy.lowergamma, r"\gamma", 2),
    _growing("digamma", partial(sympy.polygamma, 0), r"\psi \Psi", 1),
    _growing("beta", sympy.beta, "B Beta", 2),
    _growing("!", sympy.factorial, "", 1),
    _growing(r"\binom", sympy.binomial, "", 2),
    Function("logmultigamma", nodes.LogMultiGamma, arity=2),
    Function("erf", _inert(sympy.erf), "erf"),
    Function("erfc", _inert(sympy.erfc), "erfc"),
    Function("Phi", lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2, r"\Phi"),
    Function("logit", lambda p: sympy.log(p / (1 - p)), "logit"),
    Function(
        "arcsinh",
        lambda x: sympy.log(x + sympy.sqrt(x**2 + 1)),
        "arcsinh arsinh asinh",
        needs_brackets=False,
    ),
    Function(
        "arctanh",
        lambda x: sympy.log((1 + x) / (1 - x)) / 2,
        "arctanh artanh atanh",
        needs_brackets=False,
    ),
    Function("sech", lambda x: 1 / sympy.cosh(x), "sech", needs_brackets=False),
    Function("sign", _inert(sympy.sign), "sign sgn"),
    Function("floor", _inert(sympy.floor)),
    Function("ceiling", _inert(sympy.ceiling)),
    Function("max", _inert(sympy.Max), "max", None),
    Function("min", _inert(sympy.Min), "min", None),
    Function("delta", sympy.KroneckerDelta, arity=2),
    Function("E", nodes.Expectation, "E", signature=Signature.SAME),
    Function("Var", nodes.Variance, "Var var V Cov cov", signature=Signature.OUTER),
    Function("Cov", nodes.Covariance, "Cov cov", 2, Signature.OUTER),
    Function("det", matrices.determinant, "det Det", 1, Signature.SQUARE_TO_NUMBER, False),
    Function("tr", matrices.trace, "tr Tr trace Trace", 1, Signature.SQUARE_TO_NUMBER, False),
    Function(
        "logdet",
        lambda a: sympy.log(matrices.determinant(a)),
        "logdet",
        1,
        Signature.SQUARE_TO_NUMBER,
        False,
    ),
    Function("diag", _diagonal, "diag Diag", signature=Signature.DIAGONAL),
    Function("vec", matrices.Vectorized, "vec", signature=Signature.TO_COLUMN),
    Function(r"\otimes", matrices.Kronecker, arity=2, signature=Signature.TO_MATRIX),
)
FUNCTIONS = {function.name: function for function in _ALL}
_BY_SPELLING = {
    (spelling, function.arity): function
    for function in _ALL
    for spelling in function.spellings.split()
}


def spelt(word: str, count: int = 1) -> Function | None:
    """The function that is written so, with this many arguments."""
    return _BY_SPELLING.get((word, count)) or (
        _BY_SPELLING.get((word, None)) if count > 1 else None
    )
