"""What a family declares, and a distribution: a family with its parameters filled in."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from types import SimpleNamespace
from typing import Any

from sympy import Basic, Expr, Indexed, Mul, Rational, Tuple, exp, log, sympify
from sympy.core.symbol import Str

from derivations.errors import InputError
from derivations.families.domains import COMPONENT, Domain, Kind, Support, support
from derivations.kernel.matrices import Identity, Inverse, shape
from derivations.kernel.nodes import ScalarNode
from derivations.printing import Notation, to_latex

# What other software calls a parameter. These are suggested, never accepted: they are not safe.
_OTHER_WORDS = {
    "alpha": ("a", "shape1", "concentration"),
    "beta": ("b", "shape2"),
    "covariance": ("cov", "variance"),
    "df": ("dof", "degrees"),
    "location": ("loc",),
    "lower": ("low", "min", "a"),
    "mean": ("loc", "location", "meanlog"),
    "p": ("prob", "probability", "theta"),
    "precision": ("tau",),
    "rate": ("lambda",),
    "sd": ("std", "scale", "stddev"),
    "shape": ("alpha", "k"),
    "successes": ("n", "size"),
    "trials": ("n", "size"),
    "upper": ("high", "max", "b"),
}


@dataclass(frozen=True)
class Spelling:
    """One way to give a parameter: its name, its usual letter, and how to get the printed one."""

    name: str
    letter: str
    to_printed: Callable[[Expr], Expr] = lambda value: value


@dataclass(frozen=True)
class Parameter:
    """A parameter with its spellings. The first is the one that a named density shows."""

    domain: Domain
    spellings: tuple[Spelling, ...]

    @property
    def name(self) -> str:
        return self.spellings[0].name

    def spelling(self, name: str) -> Spelling | None:
        return next((spelling for spelling in self.spellings if spelling.name == name), None)


def parameter(name: str, letter: str, domain: Domain, *others: Spelling) -> Parameter:
    return Parameter(domain, (Spelling(name, letter), *others))


def reciprocal(value: Expr) -> Expr:
    """The inverse of a scalar or a matrix, with scalar factors and double inverses taken out."""
    if value.is_commutative:
        return 1 / value
    scalars, matrices = value.args_cnc()
    result = 1 / Mul(*scalars)
    for factor in reversed(matrices):
        if isinstance(factor, Identity):
            result *= factor
        else:
            result *= factor.args[0] if isinstance(factor, Inverse) else Inverse(factor)
    return result


@dataclass(frozen=True, eq=False, repr=False)
class Family:
    """A family of distributions. Call it with named parameters to get one of them.

    Each function takes `p`, which holds the parameters in their first spelling and the
    dimension `p.size`. A sequence is given by its component `COMPONENT`.
    """

    name: str
    symbol: str
    domain: Domain
    parameters: tuple[Parameter, ...]
    log_density: Callable[[Expr, Any], Expr]
    # The keywords of `support`, where it is less than the whole domain.
    limits: Callable[[Any], Mapping[str, Any]] = lambda p: {}
    # What the parameters must meet beyond their domains.
    requires: Callable[[Any], Iterable[Basic]] = lambda p: ()
    # The one parameter from the coefficient of the one statistic, where no chain of inverse
    # functions leads from one to the other. It takes the coefficient and the dimension.
    from_coefficient: Callable[[Expr, Expr], Expr] | None = None
    mean: Callable[[Any], Expr] | None = None
    variance: Callable[[Any], Expr] | None = None
    # The expectation of each sufficient statistic of x, other than x and its square.
    moments: Callable[[Expr, Any], Mapping[Expr, Expr]] = lambda x, p: {}
    # Where the density is highest, if that is inside the support.
    mode: Callable[[Any], Expr] | None = None

    def __call__(self, *unnamed: Any, size: Expr | int | None = None, **named: Any) -> Distribution:
        if unnamed:
            raise InputError(f"parameters are always named: write {self.signature}")
        self.check_names(named)
        arguments = {
            spelling.name: as_expression(named[spelling.name], f"{self.name}'s {spelling.name}")
            for parameter in self.parameters
            for spelling in parameter.spellings
            if spelling.name in named
        }
        for name, value in arguments.items():
            domain = self.parameter(name).domain
            shaped = domain.kind in (Kind.VECTOR, Kind.MATRIX)
            if value.is_commutative == shaped and not (domain is Domain.VECTOR and value == 0):
                raise InputError(f"{self.name}'s {name} must be {domain.description}")
            if value.is_Rational and domain.kind is Kind.SCALAR and not domain.holds(value):
                raise InputError(f"{self.name}'s {name} must be {domain.description}, not {value}")
            if not value.is_commutative:
                size = shape(value)[0]
        if size is None and self.sized:
            raise InputError(f"{self.name} needs size=, the number of components")
        return Distribution(self, arguments, sympify(size, strict=True) if self.sized else None)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared, (self.name,)

    @property
    def sized(self) -> bool:
        return any(parameter.domain.kind is not Kind.SCALAR for parameter in self.parameters)

    @property
    def signature(self) -> str:
        names = ("|".join(s.name for s in parameter.spellings) for parameter in self.parameters)
        return f"{self.name}({', '.join(names)})"

    def parameter(self, name: str) -> Parameter:
        for parameter in self.parameters:
            if parameter.spelling(name):
                return parameter
        spellings = [s for parameter in self.parameters for s in parameter.spellings]
        known = {s.letter.lstrip("\\"): s.name for s in spellings}
        known |= {word: s.name for s in spellings for word in _OTHER_WORDS.get(s.name, ())}
        known |= {s.name: s.name for s in spellings}
        raise InputError(
            f"{self.name} has no parameter `{name}`{suggestion(name, known)} "
            f"The parameters are {self.signature}"
        )

    def check_names(self, names: Iterable[str]) -> None:
        given = [(name, self.parameter(name)) for name in names]
        for parameter in self.parameters:
            used = [f"`{name}`" for name, meant in given if meant is parameter]
            if len(used) > 1:
                raise InputError(f"{self.name} takes only one of {' and '.join(used)}")
            if not used:
                choices = " or ".join(f"`{s.name}`" for s in parameter.spellings)
                raise InputError(f"{self.name} needs {choices}: write {self.signature}")

    def generic(self, size: Expr | None = None, *, prefix: str = "") -> Distribution:
        """The family in its usual letters, as a table of densities shows it."""
        values = {}
        for parameter in self.parameters:
            leaf = parameter.domain.leaf(prefix + parameter.spellings[0].letter, size)
            is_sequence = parameter.domain.kind is Kind.SEQUENCE
            values[parameter.name] = leaf[COMPONENT] if is_sequence else leaf
        return Distribution(self, values, size if self.sized else None)


@dataclass(frozen=True, repr=False)
class Distribution:
    family: Family
    # By the names that they were given under, in the family's order.
    arguments: Mapping[str, Expr] = field(hash=False)
    size: Expr | None = None

    @property
    def parameters(self) -> dict[str, Expr]:
        """The arguments in their first spelling: a variance, even if a precision was given."""
        found = {}
        for name, value in self.arguments.items():
            parameter = self.family.parameter(name)
            found[parameter.name] = next(
                s.to_printed(value) for s in parameter.spellings if s.name == name
            )
        return found

    @property
    def _p(self) -> SimpleNamespace:
        return SimpleNamespace(size=self.size, **self.parameters)

    @property
    def support(self) -> Support:
        return support(self.family.domain, **self.family.limits(self._p))

    @property
    def requirements(self) -> tuple[Basic, ...]:
        return tuple(self.family.requires(self._p))

    @property
    def mean(self) -> Expr | None:
        return self.family.mean(self._p) if self.family.mean else None

    @property
    def variance(self) -> Expr | None:
        return self.family.variance(self._p) if self.family.variance else None

    @property
    def mode(self) -> Expr | None:
        return self.family.mode(self._p) if self.family.mode else None

    def moments(self, value: Expr) -> dict[Expr, Expr]:
        """The known expectations, each under the function of `value` that it is of."""
        mean = {} if self.mean is None else {value: self.mean}
        return {**mean, **self.family.moments(value, self._p)}

    def pdf(self, value: Any) -> Expr:
        """The named density at `value`, such as N(x | μ, λ⁻¹)."""
        return Pdf(
            Str(self.family.name),
            as_expression(value, "the value"),
            Tuple(*(Tuple(Str(name), argument) for name, argument in self.arguments.items())),
            self.size or 1,
        )

    def log_pdf(self, value: Any) -> Expr:
        return log(self.pdf(value))

    def log_density(self, value: Any) -> Expr:
        """The formula for the log density, valid on the support."""
        return self.family.log_density(as_expression(value, "the value"), self._p)

    def map(self, change: Callable[[Expr], Expr]) -> Distribution:
        arguments = {name: change(value) for name, value in self.arguments.items()}
        return Distribution(self.family, arguments, self.size)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"{self.family.name}({arguments})"


class Pdf(ScalarNode):
    """`Pdf(family, value, arguments, size)`: a named density, from `Distribution.pdf`."""

    is_positive = True

    @property
    def value(self) -> Expr:
        return self.args[1]

    @property
    def distribution(self) -> Distribution:
        family = _declared(str(self.args[0]))
        arguments = {str(name): value for name, value in self.args[2]}
        return Distribution(family, arguments, self.args[3] if family.sized else None)

    def _sympystr(self, printer: Any) -> str:
        return f"{self.distribution}.pdf({printer.doprint(self.value)})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return to_latex(self) + (f"^{{{exp}}}" if exp else "")

    def notation(self) -> Notation:
        distribution = self.distribution
        given = tuple(map(whole, distribution.parameters.values()))
        family, name, size = distribution.family, distribution.family.symbol, self.args[3]
        # A page may have several sizes, so any but the usual one stands by the name.
        has_list = any(parameter.domain.kind is Kind.SEQUENCE for parameter in family.parameters)
        if size.is_Symbol and size.name.isupper() and size.name != ("K" if has_list else "D"):
            name = f"{name}_{size.name}"
        return Notation(name, of=(whole(self.value),), given=given)


def whole(value: Expr) -> Expr:
    """A sequence as a whole: `alpha` for `alpha[k]`, and `x[n]` for `x[n, k]`."""
    if isinstance(value, Indexed) and value.indices[-1] == COMPONENT:
        return value.base[value.indices[:-1]] if value.indices[:-1] else value.base
    if isinstance(value, ScalarNode) or not (value.is_Add or value.is_Mul or value.is_Pow):
        return value
    return value.func(*map(whole, value.args)) if value.has(COMPONENT) else value


def written_out(expr: Basic) -> Basic:
    """`expr` with each named density replaced by its formula."""
    if not expr.has(Pdf):
        return expr
    if isinstance(expr, log) and isinstance(expr.args[0], Pdf):
        return written_out(expr.args[0].distribution.log_density(expr.args[0].value))
    if isinstance(expr, Pdf):
        return exp(written_out(log(expr)), evaluate=False)
    return expr.func(*map(written_out, expr.args))


def as_expression(value: Any, role: str) -> Expr:
    """A SymPy expression from one, or from a Python number. Text is never evaluated."""
    if isinstance(value, float) and value - value == 0:
        return Rational(repr(float(value)))
    if isinstance(value, Expr):
        return value
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Rational(int(value.numerator), int(value.denominator))
    raise InputError(f"{role} must be a finite number or a SymPy expression, not {value!r}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a sentence about an unknown name: the nearest known one, or a full stop.

    A mapping gives, for each word that people may write, the name to suggest.
    """
    meant = known if isinstance(known, Mapping) else {}
    by_lower = {
        word.lower(): own if isinstance(own := meant.get(word), str) else word for word in known
    }
    nearest = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.5)
    return f"; did you mean `{by_lower[nearest[0]]}`?" if nearest else "."


def _declared(name: str) -> Family:
    from derivations.families import FAMILIES

    return FAMILIES[name]
