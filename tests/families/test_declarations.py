"""Each declaration against SciPy: a wrong density would pass the kernel."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from derivations.errors import InputError
from derivations.families import FAMILIES, Gamma, MultivariateNormal, Normal
from derivations.families.domains import COMPONENT
from derivations.kernel import matrices
from derivations.kernel.claim import Claim, Definition
from derivations.kernel.decide import agrees
from derivations.kernel.matrices import Determinant, Inverse, Trace

SCALARS = [
    ("Normal", {"mean": 1, "variance": 2.25}, stats.norm(1, 1.5)),
    ("Normal", {"mean": 1, "precision": 4}, stats.norm(1, 0.5)),
    ("Normal", {"mean": 1, "sd": 3}, stats.norm(1, 3)),
    ("HalfNormal", {"sd": 3}, stats.halfnorm(scale=3)),
    ("LogNormal", {"mean": 1, "sd": 0.5}, stats.lognorm(0.5, scale=np.e)),
    ("StudentT", {"location": 1, "scale": 2, "df": 3.5}, stats.t(3.5, 1, 2)),
    ("StudentT", {"mean": 1, "precision": 4, "df": 3.5}, stats.t(3.5, 1, 0.5)),
    ("Cauchy", {"location": 1, "scale": 2}, stats.cauchy(1, 2)),
    ("HalfCauchy", {"scale": 2}, stats.halfcauchy(scale=2)),
    ("Laplace", {"location": 1, "scale": 2}, stats.laplace(1, 2)),
    ("Laplace", {"location": 1, "rate": 2}, stats.laplace(1, 0.5)),
    ("Exponential", {"rate": 4}, stats.expon(scale=0.25)),
    ("Exponential", {"scale": 4}, stats.expon(scale=4)),
    ("Gamma", {"shape": 2.5, "rate": 4}, stats.gamma(2.5, scale=0.25)),
    ("Gamma", {"shape": 2.5, "scale": 4}, stats.gamma(2.5, scale=4)),
    ("InverseGamma", {"shape": 2.5, "scale": 4}, stats.invgamma(2.5, scale=4)),
    ("Rayleigh", {"scale": 3}, stats.rayleigh(scale=3)),
    ("Weibull", {"shape": 2.5, "scale": 4}, stats.weibull_min(2.5, scale=4)),
    ("Pareto", {"shape": 2.5, "scale": 4}, stats.pareto(2.5, scale=4)),
    ("Lomax", {"shape": 2.5, "scale": 4}, stats.lomax(2.5, scale=4)),
    ("BetaPrime", {"alpha": 2.5, "beta": 4, "scale": 3}, stats.betaprime(2.5, 4, scale=3)),
    ("Beta", {"alpha": 2.5, "beta": 4}, stats.beta(2.5, 4)),
    ("Uniform", {"lower": -1, "upper": 4}, stats.uniform(-1, 5)),
    ("Power", {"shape": 2.5, "upper": 4}, stats.powerlaw(2.5, scale=4)),
    ("Bernoulli", {"p": 0.3}, stats.bernoulli(0.3)),
    ("Binomial", {"trials": 7, "p": 0.3}, stats.binom(7, 0.3)),
    ("Poisson", {"rate": 2.5}, stats.poisson(2.5)),
    ("Geometric", {"p": 0.3}, stats.geom(0.3, loc=-1)),
    ("NegativeBinomial", {"successes": 2.5, "p": 0.3}, stats.nbinom(2.5, 0.3)),
    ("BetaGeometric", {"alpha": 2.5, "beta": 4}, stats.betanbinom(1, 2.5, 4)),
    (
        "BetaNegativeBinomial",
        {"successes": 3, "alpha": 2.5, "beta": 4},
        stats.betanbinom(3, 2.5, 4),
    ),
    ("BetaBinomial", {"trials": 7, "alpha": 2.5, "beta": 4}, stats.betabinom(7, 2.5, 4)),
]
P, ALPHA, COUNTS = [0.2, 0.3, 0.5], [1.5, 2, 4], [1, 4, 2]
SEQUENCES = [
    ("Categorical", {"p": P}, 2, np.log(0.3)),
    ("Multinomial", {"trials": 7, "p": P}, COUNTS, stats.multinomial(7, P).logpmf(COUNTS)),
    ("Dirichlet", {"alpha": ALPHA}, P, stats.dirichlet(ALPHA).logpdf(P)),
    (
        "DirichletMultinomial",
        {"trials": 7, "alpha": ALPHA},
        COUNTS,
        stats.dirichlet_multinomial(ALPHA, 7).logpmf(COUNTS),
    ),
]
M, X, S, T = [1, -2], [3, 1], [[3, 1], [1, 2]], [[2, -1], [-1, 4]]
INVERSE = np.linalg.inv(S)
MATRICES = [
    ("MultivariateNormal", {"mean": M, "covariance": S}, X, stats.multivariate_normal(M, S)),
    ("MultivariateNormal", {"mean": M, "precision": S}, X, stats.multivariate_normal(M, INVERSE)),
    ("MultivariateStudentT", {"mean": M, "scale": S, "df": 3}, X, stats.multivariate_t(M, S, 3)),
    ("Wishart", {"df": 3.5, "scale": S}, T, stats.wishart(3.5, S)),
    ("InverseWishart", {"df": 3.5, "scale": S}, T, stats.invwishart(3.5, S)),
]


def test_every_family_is_held_against_scipy():
    assert {case[0] for case in SCALARS + SEQUENCES + MATRICES} == set(FAMILIES)


@pytest.mark.parametrize(("name", "arguments", "reference"), SCALARS)
def test_a_scalar_family(name, arguments, reference):
    distribution = FAMILIES[name](**arguments)
    is_discrete = distribution.family.domain.discrete
    for point in map(float, reference.ppf([0.1, 0.6, 0.95])):
        expected = (reference.logpmf if is_discrete else reference.logpdf)(point)
        assert float(distribution.log_density(point)) == pytest.approx(expected, rel=1e-11)
    where = distribution.support
    assert (float(where.lower), float(where.upper)) == reference.support()
    for moment, expected in [
        (distribution.mean, reference.mean()),
        (distribution.variance, reference.var()),
    ]:
        assert moment is None or float(moment) == pytest.approx(expected)
    x = sp.Symbol("x", positive=True)
    for statistic, moment in distribution.moments(x).items():
        assert float(moment) == pytest.approx(reference.expect(sp.lambdify(x, statistic)))
    if distribution.mode is not None:
        below, at, above = reference.logpdf(float(distribution.mode) + np.array([-1e-4, 0, 1e-4]))
        assert below < at > above


@pytest.mark.parametrize(("name", "arguments", "point", "expected"), SEQUENCES)
def test_a_family_of_categories(name, arguments, point, expected):
    values = {}

    def symbolic(label, value):
        if not isinstance(value, list):
            return value
        base = sp.IndexedBase(label, positive=True)
        values.update({base[k]: component for k, component in enumerate(value, 1)})
        return base[COMPONENT]

    distribution = FAMILIES[name](size=3, **{k: symbolic(k, v) for k, v in arguments.items()})
    formula = distribution.log_density(symbolic("x", point)).doit()
    assert float(formula.xreplace(values)) == pytest.approx(expected, rel=1e-11)


def test_the_moments_and_the_mode_of_a_dirichlet():
    alpha, x = sp.IndexedBase("alpha"), sp.IndexedBase("x")
    distribution = FAMILIES["Dirichlet"](alpha=alpha[COMPONENT], size=3)

    def components(formula):
        summed = formula.xreplace({total: total.doit() for total in formula.atoms(sp.Sum)})
        values = {alpha[k]: value for k, value in enumerate(ALPHA, 1)}
        return np.array([float(summed.subs(COMPONENT, k).xreplace(values)) for k in (1, 2, 3)])

    logs = components(distribution.moments(x[COMPONENT])[sp.log(x[COMPONENT])])
    assert logs == pytest.approx([stats.beta(a, sum(ALPHA) - a).expect(np.log) for a in ALPHA])
    mode, density = components(distribution.mode), stats.dirichlet(ALPHA).logpdf
    for step in 1e-4 * np.array([[1, -1, 0], [-1, 1, 0], [0, 1, -1], [0, -1, 1]]):
        assert density(mode + step) < density(mode)


@pytest.mark.parametrize(("name", "arguments", "point", "reference"), MATRICES)
def test_a_family_of_vectors_or_matrices(name, arguments, point, reference):
    definitions = []

    def symbolic(label, value):
        if not isinstance(value, list):
            return value
        rows = sp.Matrix(value).tolist()
        leaf = matrices.matrix(label, 2, len(rows[0]))
        definitions.append(Definition(leaf, matrices.Block(*(sp.Tuple(*row) for row in rows))))
        return leaf

    distribution = FAMILIES[name](**{k: symbolic(k, v) for k, v in arguments.items()})
    formula = distribution.log_density(symbolic("x", point))

    def is_within(value, tolerance, formula=formula):
        gap = abs(formula - sp.Rational(float(value)))
        return agrees(
            Claim(sp.Max(gap, tolerance, evaluate=False), tolerance, definitions=tuple(definitions))
        )

    tolerance = sp.Rational(1, 10**11)
    assert is_within(reference.logpdf(point), tolerance) is True
    assert is_within(reference.logpdf(point) + 1e-9, tolerance) is False
    if hasattr(reference, "mode"):
        assert is_within(np.linalg.det(reference.mode()), tolerance, Determinant(distribution.mode))
    if name == "Wishart":
        # The log density is linear in the statistics, so their moments give the entropy.
        averaged = formula.xreplace(distribution.moments(definitions[-1].name))
        assert is_within(-reference.entropy(), tolerance, averaged)
    if name == "InverseWishart":
        x, inverted = definitions[-1].name, stats.wishart(arguments["df"], INVERSE)
        moments = distribution.moments(x)
        assert is_within(np.trace(inverted.mean()), tolerance, Trace(moments[Inverse(x)]))
        wishart = FAMILIES["Wishart"](df=arguments["df"], scale=Inverse(definitions[0].name))
        log_det = sp.log(Determinant(x))
        assert is_within(0, tolerance, moments[log_det] + wishart.moments(x)[log_det])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Gamma(1, 2), r"always named: write Gamma\(shape, rate\|scale\)"),
        (lambda: Gamma(shape=1), "needs `rate` or `scale`"),
        (lambda: Gamma(shape=1, rate=2, scale=2), "only one of `rate` and `scale`"),
        (lambda: Gamma(shape=1, rte=2), "did you mean `rate`"),
        (lambda: Normal(loc=0, sd=1), "did you mean `mean`"),
        (lambda: Normal(mean=0, sd=-1), "sd must be positive"),
        (lambda: Normal(mean="0", sd=1), "SymPy expression"),
        (lambda: MultivariateNormal(mean=1, precision=1), "must be a vector"),
    ],
)
def test_mistakes_get_a_plain_error(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_a_family_keeps_its_identity_across_processes():
    assert pickle.loads(pickle.dumps(Gamma(shape=1, rate=2))).family is Gamma


def test_the_manual_lists_every_family_with_its_parameters():
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `([A-Z]\w+\(.*?\))` \|", page.replace("\\|", "|"), re.MULTILINE)
    assert sorted(listed) == sorted(family.signature for family in FAMILIES.values())


def test_a_density_prints_by_name():
    density = Gamma(shape=2, rate=3).pdf(sp.Symbol("y"))
    assert str(density) == "Gamma(shape=2, rate=3).pdf(y)"
    assert sp.latex(density) == r"\mathrm{Gam}(y \mid 2, 3)"
