import pytest
from sympy import Rational

from derivations.errors import InputError
from derivations.families import Gamma, Normal
from derivations.models.bayes import make_model, parse_model
from derivations.models.chains import observations, positive, real
from derivations.printing import pretty

PRIOR, DATA = "t ~ Gamma(shape=a, rate=b)", "x[n] ~ Poisson(rate=t)"


def model(*lines):
    return parse_model("\n".join(lines), "m")


def densities(*lines):
    return [pretty(statement.pdf) for statement in model(*lines).statements]


def test_each_name_gets_its_role_and_domain():
    found = model(
        "y[i] ~ Binomial(trials=M[i], p=q)",
        "x[i] ~ Normal(mean=c + z[i], precision=k*q)",
        "q ~ Beta(alpha=a, beta=2)",
        "a = 1/2",
    )
    assert [s.variable.name for s in found.statements] == ["q", "y", "x"]
    assert {v.name: v.domain for v in found.covariates} == {"M": "count", "z": "real"}
    assert {v.name: (v.domain, v.default) for v in found.constants} == {
        "a": ("positive", Rational(1, 2)),
        "c": ("real", None),
        "k": ("positive", None),
    }


@pytest.mark.parametrize(
    ("argument", "printed"),
    [
        ("3 - 2*t", "3 − 2t"),
        ("-t^2", "−t²"),
        ("2**-1 * t", "t/2"),
        ("t/2/c", "t/(2c)"),
        ("t - c - 1", "t − c − 1"),
        ("1e-3*t", "t/1000"),
        ("2.718*t", "2.718t"),
        ("t²", "t²"),
    ],
)
def test_arithmetic(argument, printed):
    found = densities("t ~ Normal(mean=0, sd=1)", f"x[n] ~ Normal(mean={argument}, variance=1)")
    assert found[1] == f"N(xₙ | {printed}, 1)"


def test_an_abbreviation_is_written_out():
    assert densities(PRIOR, "r[n] = t*e[n]", "x[n] ~ Poisson(rate=r[n])")[1] == "Poi(xₙ | teₙ)"


@pytest.mark.parametrize(
    ("left", "spread", "name"),
    [
        ("sigma^2", "variance=sigma^2", "sigma2"),
        ("sigma**2", "sd=sigma", "sigma2"),
        ("σ²", "variance=σ²", "σ2"),
        ("sigma2", "variance=sigma2", "sigma2"),
    ],
)
def test_a_variance_may_be_named_as_a_square(left, spread, name):
    lines = f"{left} ~ InverseGamma(shape=a, scale=b)", f"x[n] ~ Normal(mean=0, {spread})"
    assert densities(*lines) == ["InvGam(σ² | a, b)", "N(xₙ | 0, σ²)"]
    assert model(*lines).priors[0].variable.name == name


def test_the_second_of_two_is_no_square():
    lines = "m ~ Normal(mean=0, sd=sigma1)", "x[n] ~ Normal(mean=m, sd=sigma2)"
    assert densities(*lines)[1] == "N(xₙ | m, σ₂²)"


@pytest.mark.parametrize("name", ["lambda", "λ", "lam", "lambda_"])
def test_spellings_of_lambda(name):
    lines = f"{name} ~ Gamma(shape=a, rate=b)", f"x[visitor] ~ Poisson(rate={name})"
    assert densities(*lines)[1] == "Poi(xₙ | λ)"


def test_python_statements_make_the_same_model():
    a, b, beta, lam = positive(r"a b \beta \lambda")
    m, mu = real(r"m \mu")
    made = make_model(
        {
            observations("x"): Normal(mean=mu, precision=lam),
            lam: Gamma(shape=a, rate=b),
            mu: Normal(mean=m, precision=beta * lam),
        },
        name="m",
        defaults={a: 1.5},
    )
    assert made == model(
        "lambda ~ Gamma(shape=a, rate=b)",
        "mu ~ Normal(mean=m, precision=beta*lambda)",
        "x[n] ~ Normal(mean=mu, precision=lambda)",
        "a = 1.5",
    )


@pytest.mark.parametrize(
    ("prior", "data", "line", "cause"),
    [
        ("t ~ Gama(shape=a, rate=b)", DATA, 1, "no family `Gama`; did you mean `Gamma`?"),
        ("t ~ Gaussian(mean=0, sd=1)", DATA, 1, "did you mean `Normal`?"),
        ("t ~ ChiSquared(df=2)", DATA, 1, "write it as Gamma(shape=df/2, rate=1/2)"),
        ("t ~ Gamma(shape=a, rte=b)", DATA, 1, "no parameter `rte`; did you mean `rate`?"),
        (PRIOR, "x[n] ~ Poisson(lambda=t)", 2, "did you mean `rate`?"),
        ("t ~ Gamma(a, b)", DATA, 1, "always named"),
        ("t ~ Gamma(shape=a)", DATA, 1, "needs `rate` or `scale`"),
        ("t ~ Gamma(shape=a, shape=b, rate=1)", DATA, 1, "given twice"),
        ("t ~ Gamma(shape=1,5, rate=b)", DATA, 1, "A decimal has a point"),
        ("t ~ Gamma(shape=-1, rate=b)", DATA, 1, "shape must be positive"),
        ("t ~ Gamma(shape=a, rate=1/0)", DATA, 1, "divides by zero"),
        ("t ~ Gamma(shape=a, rate=t)", DATA, 1, "cycle: `t` depends on `t`"),
        ("t ~ Gamma(shape=a, rate=b", DATA, 1, "expected `,` or `)`"),
        ("t = Gamma(shape=a, rate=b)", DATA, 1, "A distribution follows `~`"),
        (r"\theta ~ Gamma(shape=a, rate=b)", DATA, 1, "no backslash"),
        ("t ~ Normal(mean=0, sd=1)", DATA, 2, "allows -0.5. Priors that fit: "),
        (PRIOR, "x[n] ~ Bernoulli(p=t)", 2, "Priors that fit: Beta"),
        ("t ~ Beta(alpha=1, beta=1)", "x[n] ~ Bernoulli(p=2*t)", 2, "between 0 and 1"),
        (PRIOR, "x[n] ~ Poisson(rate=tt)", 1, "never used; did you mean `tt`?"),
        ("λ ~ Gamma(shape=a, rate=b)", "x[n] ~ Poisson(rate=lambda)", 1, "spell both the same"),
        (PRIOR, "x[n] ~ Poisson(rate=1 + 0*t)", 1, "cancels wherever it is used"),
        (PRIOR, "x[n] ~ Poisson(rate=2 t)", 2, "a product is written with `*`"),
        (PRIOR, "x[n] ~ Poisson(rate=sqr(t))", 2, "did you mean `sqrt`?"),
        (PRIOR, "x[n] ~ Poisson(rate=__import__(t))", 2, "expected a number"),
        (PRIOR, "x_i ~ Poisson(rate=t)", 2, "as in `x[i]`"),
        (PRIOR, "x[n] | t ~ Poisson(rate=t)", 2, "Leave out `|`"),
        (PRIOR, f"{DATA}, n = 1..N", 2, "needs no range or loop"),
        (PRIOR, "x[n] ~ Poisson(rate=t*x[n-1])", 2, "cannot depend on another"),
        (PRIOR, "x[n] ~ Poisson(rate=t*z[i])", 2, "the same index"),
        (PRIOR, f"{DATA}\nb = -2", 3, "`b` must be positive"),
        (PRIOR, f"{DATA}\n{PRIOR}", 3, "already on the left at m:1"),
        ("t ~ Dirichlet(alpha=[1, 2])", "x[n] ~ Categorical(p=t)", 1, "A list is not written out"),
        (
            "t ~ Dirichlet(alpha=a)",
            "x[n] ~ Multinomial(trials=k, p=t)",
            2,
            "numbers the categories",
        ),
        (
            "t ~ MultivariateNormal(mean=0, precision=I)",
            "x[n] ~ MultivariateNormal(mean=A*t, precision=I)",
            2,
            "`A` may be a matrix",
        ),
    ],
)
def test_bad_input_gets_its_line_and_cause(prior, data, line, cause):
    with pytest.raises(InputError) as caught:
        model(prior, data)
    assert str(caught.value).startswith(f"m:{line}: ")
    assert cause in str(caught.value)
