"""Families of vectors and matrices, in symbolic dimension."""

from __future__ import annotations

from sympy import Dummy, Expr, Sum, log, loggamma, pi

from derivations.families.continuous import DF, digamma
from derivations.families.domains import Domain
from derivations.families.family import Family, Spelling, parameter, reciprocal
from derivations.kernel.matrices import Determinant, Inverse, Trace, matmul, transpose
from derivations.kernel.nodes import LogMultiGamma

VECTOR, POSITIVE_DEFINITE = Domain.VECTOR, Domain.POSITIVE_DEFINITE
_ROW = Dummy("i", dummy_index=2, integer=True, positive=True)


def _distance(offset: Expr, precision: Expr) -> Expr:
    return matmul(transpose(offset), precision, offset)


def _log_det(value: Expr) -> Expr:
    if isinstance(value, Inverse):
        return -log(Determinant(value.args[0]))
    return log(Determinant(value))


def _log_wishart_volume(df: Expr, size: Expr) -> Expr:
    return df * size / 2 * log(2) + LogMultiGamma(df / 2, size)


def _wishart_log_det(df: Expr, size: Expr) -> Expr:
    """E[ln |X|] for a Wishart distribution whose scale is the identity."""
    return Sum(digamma((df + 1 - _ROW) / 2), (_ROW, 1, size)) + size * log(2)


MultivariateNormal = Family(
    "MultivariateNormal",
    r"\mathcal{N}",
    VECTOR,
    (
        parameter("mean", r"\boldsymbol{\mu}", VECTOR),
        parameter(
            "covariance",
            r"\boldsymbol{\Sigma}",
            POSITIVE_DEFINITE,
            Spelling("precision", r"\boldsymbol{\Lambda}", reciprocal),
        ),
    ),
    lambda x, p: (
        -p.size / 2 * log(2 * pi)
        - _log_det(p.covariance) / 2
        - _distance(x - p.mean, reciprocal(p.covariance)) / 2
    ),
    mean=lambda p: p.mean,
    variance=lambda p: p.covariance,
    mode=lambda p: p.mean,
)

MultivariateStudentT = Family(
    "MultivariateStudentT",
    "St",
    VECTOR,
    (
        parameter("location", r"\boldsymbol{\mu}", VECTOR, Spelling("mean", r"\boldsymbol{\mu}")),
        parameter(
            "precision",
            r"\boldsymbol{\Lambda}",
            POSITIVE_DEFINITE,
            Spelling("scale", r"\boldsymbol{\Sigma}", reciprocal),
        ),
        DF,
    ),
    lambda x, p: (
        loggamma((p.df + p.size) / 2)
        - loggamma(p.df / 2)
        + _log_det(p.precision) / 2
        - p.size / 2 * log(pi * p.df)
        - (p.df + p.size) / 2 * log(1 + _distance(x - p.location, p.precision) / p.df)
    ),
)

Wishart = Family(
    "Wishart",
    r"\mathcal{W}",
    POSITIVE_DEFINITE,
    (DF, parameter("scale", r"\mathbf{W}", POSITIVE_DEFINITE)),
    lambda x, p: (
        (p.df - p.size - 1) / 2 * _log_det(x)
        - Trace(reciprocal(p.scale) * x) / 2
        - p.df / 2 * _log_det(p.scale)
        - _log_wishart_volume(p.df, p.size)
    ),
    requires=lambda p: [p.df > p.size - 1],
    mean=lambda p: p.df * p.scale,
    moments=lambda x, p: {_log_det(x): _wishart_log_det(p.df, p.size) + _log_det(p.scale)},
    mode=lambda p: (p.df - p.size - 1) * p.scale,
)

InverseWishart = Family(
    "InverseWishart",
    "InvWishart",
    POSITIVE_DEFINITE,
    (DF, parameter("scale", r"\boldsymbol{\Psi}", POSITIVE_DEFINITE)),
    lambda x, p: (
        -(p.df + p.size + 1) / 2 * _log_det(x)
        - Trace(p.scale * reciprocal(x)) / 2
        + p.df / 2 * _log_det(p.scale)
        - _log_wishart_volume(p.df, p.size)
    ),
    requires=lambda p: [p.df > p.size - 1],
    moments=lambda x, p: {
        Inverse(x): p.df * reciprocal(p.scale),
        _log_det(x): _log_det(p.scale) - _wishart_log_det(p.df, p.size),
    },
    mode=lambda p: p.scale / (p.df + p.size + 1),
)
