"""Transforms, expressions, and the log joint that they make up."""

import numpy as np
import pytest
from scipy import stats

from numerics import HalfLine, Interval, PositiveDefinite, Simplex, Unbounded, integrate
from numerics.densities import DENSITIES
from numerics.expressions import OPERATIONS, Call, differentiate, evaluate, padded
from numerics.joint import Joint
from numerics.statements import Statement

TRANSFORMS = [
    Unbounded((3,)),
    HalfLine(2.0),
    HalfLine(2.0, -1),
    Interval(-1, 4),
    Simplex(4),
    PositiveDefinite(3),
]


def differences(function, points):
    steps = 1e-6 * np.eye(points.shape[1])
    return np.stack([(function(points + h) - function(points - h)) / 2e-6 for h in steps], axis=-1)


def statement(name, family, **arguments):
    lowered = {k: v if isinstance(v, str | Call) else padded(v) for k, v in arguments.items()}
    return Statement.of(name, DENSITIES[family], lowered)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=repr)
def test_a_transform_has_the_right_jacobian_and_gradient(transform):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(5, transform.size))
    values, log_jacobian = transform.constrain(points)

    def free_entries(u):
        x = transform.constrain(u)[0]
        return x[:, *np.tril_indices(3)] if x.ndim == 3 else x.reshape(5, -1)[:, : transform.size]

    determinant = np.linalg.slogdet(differences(free_entries, points))[1]
    np.testing.assert_allclose(log_jacobian, determinant, atol=1e-6)

    np.testing.assert_allclose(transform.unconstrain(values), points, atol=1e-9)
    weights = rng.normal(size=values.shape)

    def total(u):
        x, term = transform.constrain(u)
        return (weights * x).reshape(5, -1).sum(axis=1) + term

    expected = differences(total, points)
    np.testing.assert_allclose(transform.pull_back(points, weights), expected, atol=1e-6)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_each_operation_has_the_right_derivative(operation):
    rng = np.random.default_rng(0)
    expression = Call(operation, ("a", "b")[: len(OPERATIONS[operation]) - 1])
    values = {
        "a": rng.uniform(0.2, 1, (3, 1, 2, 2)) + np.eye(2),
        "b": rng.uniform(0.2, 2, (1, 4, 2, 2)),
    }
    if operation in ("rows", "component"):  # their second argument holds positions
        expression = Call(operation, ("a", np.reshape([1.0, 0, 1, 1], (1, 4, 1, 1))))
        values = {"a": rng.uniform(0.2, 1, (3, 4, 2, 1))}
    result, pull_back = differentiate(expression, values)
    weights, totals = rng.normal(size=result.shape), dict.fromkeys(values, 0.0)
    pull_back(weights, totals)
    for name, value in values.items():
        step = 1e-6 * rng.normal(size=value.shape)
        above, below = (evaluate(expression, {**values, name: value + h}) for h in (step, -step))
        expected = (weights * (above - below)).sum() / 2
        assert (totals[name] * step).sum() == pytest.approx(expected, rel=1e-5)


def regression():
    rng = np.random.default_rng(0)
    prediction = Call("matmul", (Call("transpose", ("w",)), "z"))
    statements = [
        statement("S", "Wishart", df=4, scale=np.eye(2)),
        statement("s", "Gamma", shape=2, scale=3),
        statement("w", "MultivariateNormal", mean=[1, 2], covariance=Call("multiply", ("s", "S"))),
        statement("y", "Normal", mean=prediction, sd="s"),
    ]
    data = {"z": rng.normal(size=(7, 2)), "y": rng.normal(size=7)}
    return Joint(statements, {}, data), data, rng.normal(size=(4, 6)) / 2


def test_the_log_joint_adds_the_densities_and_the_jacobians():
    joint, data, points = regression()
    S, s, w = (value[0] for value in joint.constrain(points).values())
    expected = (
        stats.wishart(4, np.eye(2)).logpdf(S)
        + stats.gamma(2, scale=3).logpdf(s)
        + stats.multivariate_normal([1, 2], s * S).logpdf(w)
        + stats.norm(data["z"] @ w, s).logpdf(data["y"]).sum()
        + PositiveDefinite(2).constrain(points[:1, :3])[1][0]
        + np.log(s)
    )
    assert joint.log_density(points)[0] == pytest.approx(expected, rel=1e-12)


def test_the_gradient_is_that_of_the_log_joint():
    joint, _, points = regression()
    expected = differences(joint.log_density, points)
    np.testing.assert_allclose(joint.gradient(points), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "prior",
    [
        statement("a", "Dirichlet", alpha=[2, 0.9, 4]),
        statement("a", "Wishart", df=4, scale=[[2, 0.5], [0.5, 1]]),
        statement("a", "InverseWishart", df=5, scale=[[2, 0.5], [0.5, 1]]),
        statement("a", "Pareto", shape=0.5, scale=3),
        statement("a", "Uniform", lower=-2, upper=5),
    ],
    ids=lambda prior: prior.family.__name__,
)
def test_a_prior_alone_integrates_to_one(prior):
    joint = Joint([prior], {}, {})
    assert integrate(joint.log_density, joint.dimension).log_value == pytest.approx(0, abs=1e-9)


def test_data_that_bound_an_unknown_move_the_end_of_its_range():
    statements = [
        statement("t", "Pareto", shape=2, scale=1),
        statement("x", "Uniform", lower=0, upper=Call("multiply", (padded(2), "t"))),
    ]
    joint = Joint(statements, {}, {"x": np.array([1.0, 7.0, 3.0])})
    assert joint.constrain(np.array([-800.0]))["t"] == 3.5
    expected = np.log(2 / 2**3 / 5 / 3.5**5)
    assert integrate(joint.log_density, 1).log_value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("family", ["Poisson", "Exponential"])
def test_blocks_and_merged_rows_lose_no_observation(family):
    x = np.random.default_rng(0).poisson(3, 150_001).astype(float)
    statements = [statement("r", "Exponential", rate=1), statement("x", family, rate="r")]
    joint, origin = Joint(statements, {}, {"x": x}), np.zeros((1, 1))
    each = stats.poisson(1).logpmf(x) if family == "Poisson" else -x
    assert joint.log_density(origin)[0] == pytest.approx(each.sum() - 1, rel=1e-12)
    assert abs(joint.gradient(origin).item()) == pytest.approx((x - 1).sum(), rel=1e-12)
