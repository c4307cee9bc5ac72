"""Networks with plates, against sums that are written out."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from numerics.densities import DENSITIES
from numerics.expressions import Call, evaluate, padded
from numerics.marginal import MarginalJoint
from numerics.network import Network, Shape
from numerics.statements import Statement

X = np.array([0.0, 3, 9, 1, 7])


def statement(name, family, **arguments):
    arguments = {k: padded(v) if isinstance(v, float | list) else v for k, v in arguments.items()}
    return Statement.of(name, DENSITIES[family], arguments)


def mixture(groups):
    """x[n] ~ Poisson(rate[z[groups[n]]]), so a group's rows share one label."""
    label = Call("add", (Call("rows", ("z", padded(groups, leading=1))), padded(-1.0)))
    statements = (
        statement("w", "Dirichlet", alpha=[2.0, 1.0, 3.0]),
        statement("rate", "Gamma", shape=2.0, rate=0.5),
        statement("z", "Categorical", p="w"),
        statement("x", "Poisson", rate=Call("rows", ("rate", label))),
    )
    shapes = {"w": Shape((), (3,)), "rate": Shape((3,)), "z": Shape((max(groups) + 1,))}
    return Network(statements, shapes | {"x": Shape((5,))}, {"x": X})


def hierarchy():
    statements = (
        statement("tau", "HalfCauchy", scale=2.0),
        statement("theta", "Normal", mean=1.0, sd="tau"),
        statement("x", "Normal", mean="theta", sd=3.0),
    )
    return Network(statements, {"tau": Shape(), "theta": Shape((5,)), "x": Shape((5,))}, {"x": X})


def test_the_log_joint_is_scipys():
    w, rate, z = np.array([0.2, 0.5, 0.3]), np.array([1.0, 4.0, 8.0]), np.array([1, 2, 3, 1, 2])
    expected = stats.dirichlet([2, 1, 3]).logpdf(w) + stats.gamma(2, scale=2).logpdf(rate).sum()
    expected += (np.log(w[z - 1]) + stats.poisson(rate[z - 1]).logpmf(X)).sum()
    point = {"w": w[None], "rate": rate[None], "z": z[None]}
    assert mixture(range(5)).log_joint(point) == pytest.approx([expected])


@pytest.mark.parametrize("groups", [[0, 1, 2, 3, 4], [0, 1, 1, 0, 2], [0] * 5])
def test_labels_are_summed_out(groups):
    network = mixture(groups)
    joint = MarginalJoint(network)
    values = joint.constrain(joint.start[None])
    every = np.array(list(itertools.product([1, 2, 3], repeat=max(groups) + 1)))
    expected = special.logsumexp(network.log_joint({**values, "z": every}))
    assert joint.at_values(values, 1) == pytest.approx([expected])


@pytest.mark.parametrize(
    "network", [mixture([0, 1, 1, 0, 2]), hierarchy(), hierarchy().non_centred()[0]]
)
def test_the_gradient_matches_differences(network):
    joint = MarginalJoint(network)
    points = np.stack([joint.start, -joint.start])
    steps = 1e-6 * np.eye(joint.dimension)
    for point, slope in zip(points, joint.gradient(points), strict=True):
        expected = (joint.log_density(point + steps) - joint.log_density(point - steps)) / 2e-6
        np.testing.assert_allclose(slope, expected, rtol=1e-5, atol=1e-6)


def test_noise_for_a_gaussian_changes_only_the_volume():
    network = hierarchy()
    other, restored = network.non_centred()
    point = {"tau": np.array([0.7]), "theta": np.linspace(-1, 2, 5)[None]}
    theta = evaluate(restored["theta"], other.padded(point)).reshape(1, 5)
    expected = network.log_joint({**point, "theta": theta}) + 5 * np.log(0.7)
    assert other.log_joint(point) == pytest.approx(expected)
