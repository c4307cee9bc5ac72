"""Models with an `observed` line: plates, picked elements, groups and known matrices."""

import pytest
from sympy import IndexedBase, Symbol

from derivations.errors import InputError
from derivations.families import Normal
from derivations.models.bayes import make_model, parse_model
from derivations.printing import pretty

WEIGHTS, RATES = "w ~ Dirichlet(alpha=alpha)", "r[k] ~ Gamma(shape=a, rate=b)"
LABELS, COUNTS = "z[n] ~ Categorical(p=w)", "x[n] ~ Poisson(rate=r[z[n]])"
MIXTURE = ("observed x", WEIGHTS, RATES, LABELS, COUNTS)
STATE = "s ~ MultivariateNormal(mean=0, covariance=P)"


def model(*lines):
    return parse_model("\n".join(lines), "m")


def shapes(found):
    return {v.name: "".join(map(str, v.shape)) for v in found.variables if v.shape}


def test_a_category_points_into_the_plate_that_it_indexes():
    found = model(*MIXTURE, "K = 3")
    variables = {variable.name: variable for variable in found.variables}
    assert [statement.variable.name for statement in found.priors] == ["w", "r", "z"]
    assert variables["z"].choices == variables["r"].plates[0]
    assert shapes(found) == {"w": "K", "alpha": "K"}
    assert {str(size): value for size, value in found.sizes.items()} == {"K": 3}
    assert not found.is_flat


@pytest.mark.parametrize("line", ["observed x", "observed: x", "observed x[n]", "observed\tx # ok"])
def test_spellings_of_the_observed_line(line):
    assert model(*MIXTURE[1:], line) == model(*MIXTURE)


def test_an_observed_line_that_says_what_was_meant_anyway_changes_nothing():
    lines = "t ~ Gamma(shape=a, rate=b)", "x[n] ~ Poisson(rate=t)"
    assert model("observed x", *lines) == model(*lines)


def test_a_group_column_and_an_abbreviation_taken_at_it():
    found = model(
        "observed y",
        "u[j] ~ Normal(mean=0, sd=1)",
        "level[j] = u[j] + c[j]",
        "y[n] ~ Normal(mean=level[g[n]], sd=1)",
    )
    assert pretty(found.observed[0].distribution.mean) == "c_(gₙ) + u_(gₙ)"
    columns = {variable.name: variable for variable in found.covariates}
    assert columns["g"].choices == columns["c"].plates[0] == found.priors[0].variable.plates[0]


def test_two_indices_and_a_concentration_for_lists_of_two_lengths():
    found = model(
        "observed w",
        "theta[d] ~ Dirichlet(alpha=alpha)",
        "phi[k] ~ Dirichlet(alpha=alpha)",
        "z[d][n] ~ Categorical(p=theta[d])",
        "w[d, n] ~ Categorical(p=phi[z[d, n]])",
    )
    assert shapes(found) == {"theta": "K", "phi": "V"}


def test_known_matrices_get_their_shapes_from_use():
    found = model(
        "observed y",
        STATE,
        "u ~ MultivariateNormal(mean=0, precision=c*I)",
        "y ~ MultivariateNormal(mean=A*s + 2*B'*u + b, precision=1)",
    )
    expected = {"y": "D", "b": "D", "s": "M", "P": "MM", "A": "DM", "u": "L", "B": "LD"}
    assert shapes(found) == expected


@pytest.mark.parametrize(("line", "name"), [("Q = 2", "Q"), ("dimension = 2", "M")])
def test_a_spare_capital_names_the_size_that_no_data_show(line, name):
    found = model("observed y", STATE, "y ~ MultivariateNormal(mean=A*s, precision=1)", line)
    assert shapes(found)["s"] == name
    assert {str(size): value for size, value in found.sizes.items()} == {name: 2}


def test_a_size_may_stand_in_an_argument_or_a_default():
    found = model(*MIXTURE[:4], "x[n] ~ Poisson(rate=r[z[n]]/N)", "alpha = 1/K")
    assert [str(constant.default) for constant in found.constants if constant.default] == ["1/K"]
    assert found.observed[0].pdf.has(found.size) and "N" not in [v.name for v in found.variables]


def test_weights_called_pi_make_way_for_the_number():
    lines = "observed x", "pi ~ Dirichlet(alpha=1)", "z[n] ~ Categorical(p=pi)"
    gaussian = model(*lines, "x[n] ~ Normal(mean=m[z[n]], sd=1)")
    assert pretty(gaussian.priors[0].variable.leaf) == "ϖ"
    assert pretty(model(*lines, COUNTS).priors[0].variable.leaf) == "π"


def test_python_statements_may_say_what_is_observed():
    j, n = (Symbol(letter, integer=True, positive=True) for letter in "jn")
    u, y, g = IndexedBase("u"), IndexedBase("y"), IndexedBase("g")
    statements = {u[j]: Normal(mean=0, sd=1), y[n]: Normal(mean=u[g[n]], sd=1)}
    assert make_model(statements, name="m", observed=["y"]) == model(
        "observed y", "u[j] ~ Normal(mean=0, sd=1)", "y[n] ~ Normal(mean=u[g[n]], sd=1)"
    )


@pytest.mark.parametrize(
    ("line", "text", "cause"),
    [
        (1, "observed y", "`y` is not on the left of any `~`"),
        (1, "observed", "the names that are observed"),
        (4, "z[n] ~ Categorical(p=T[z[n-1]])", "A time series or Markov chain is out of reach"),
        (5, "x[n] ~ Poisson(rate=r[k])", "Pick one by a category or a group"),
        (5, "x[n] ~ Poisson(rate=r[1])", "not a number"),
        (5, "x[n] ~ Poisson(rate=r[z[n], n])", "the same number of indices"),
        (5, "x[z[n]] ~ Poisson(rate=r[z[n]])", "the indices are different letters"),
        (5, "x[n, j] ~ Poisson(rate=r[z[n]]*r[z[j]])", "as in a network"),
        (5, "x[n] ~ Poisson(rate=r[z[f[g[h[n]]]]])", "nest at most 3 deep"),
        (3, "r[comp] ~ Gamma(shape=a, rate=b)", "one small letter"),
        (6, "K = 2.5", "must be a whole number from 1"),
        (6, "K = 0", "must be a whole number from 1"),
        (6, "Q = 3", "never used; the sizes are N, K"),
        (6, "y[n] ~ Poisson(rate=r[z[n]])", "add it to the `observed` line"),
    ],
)
def test_bad_input_gets_its_line_and_cause(line, text, cause):
    lines = [*MIXTURE[: line - 1], text, *MIXTURE[line:]]
    with pytest.raises(InputError) as caught:
        model(*lines)
    assert str(caught.value).startswith(f"m:{line}: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (MIXTURE[1:], "needs a line that says which names are data"),
        (("observed x", RATES, "z[n] ~ Bernoulli(p=0.5)", COUNTS), "drawn from Categorical"),
        ((*MIXTURE[:4], "x[n] ~ Poisson(rate=k*r[z[n]])"), "`k` is an index"),
        ((*MIXTURE[:4], "x[n] ~ Poisson(rate=K[n]*r[z[n]])"), "`K` is the size of the plate k"),
        (("observed x", RATES, "z ~ Categorical(p=w)", "x ~ Poisson(rate=r[z])"), "out of reach"),
        (("observed x", "x[n] ~ Normal(mean=x[g[n]], sd=1)"), "a network or a field is out of"),
        (("observed x", "r[k] ~ Normal(mean=0, sd=1)", COUNTS), "Priors that fit"),
    ],
)
def test_what_cannot_be_meant_is_refused(lines, cause):
    with pytest.raises(InputError, match=cause):
        model(*lines)
