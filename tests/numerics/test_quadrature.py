import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln

from numerics import integrate

LOG_2PI = np.log(2 * np.pi)


@given(widths=st.floats(-1e4, 1e4), decades=st.integers(-9, 9), height=st.floats(-1e5, 1e5))
def test_a_gaussian_is_found_wherever_it_is(widths, decades, height):
    sd = 10.0**decades
    result = integrate(lambda u: height - (u[:, 0] / sd - widths) ** 2 / 2, 1)
    assert result.log_value == pytest.approx(height + np.log(sd) + LOG_2PI / 2, abs=1e-9)
    assert result.error < 1e-8


@pytest.mark.parametrize("shape", [0.02, 0.5, 3, 1e5])
@pytest.mark.parametrize("rate", [1e-12, 1, 1e12])
def test_a_skewed_density_with_a_wall(shape, rate):
    result = integrate(lambda u: shape * u[:, 0] - rate * np.exp(u[:, 0]), 1)
    assert result.log_value == pytest.approx(gammaln(shape) - shape * np.log(rate), abs=1e-9)


def test_tails_that_fall_as_a_power():
    result = integrate(lambda u: -np.log1p(u[:, 0] ** 2), 1)
    assert result.log_value == pytest.approx(np.log(np.pi), abs=1e-10)


def test_a_funnel():
    def funnel(u):
        return -(u[:, 0] ** 2) / 18 - u[:, 0] / 2 - u[:, 1] ** 2 * np.exp(-u[:, 0]) / 2

    assert integrate(funnel, 2).log_value == pytest.approx(LOG_2PI + np.log(3), abs=1e-10)


def test_a_narrow_ridge_in_three_dimensions():
    root = np.array([[1e3, 0, 0], [999.0, 1, 0], [3, -2, 1e-3]])
    result = integrate(lambda u: -(((u - [5, -7, 1e3]) @ root.T) ** 2).sum(axis=1) / 2, 3)
    assert result.log_value == pytest.approx(1.5 * LOG_2PI, abs=1e-9)


@pytest.mark.parametrize(
    "log_density",
    [
        lambda u: np.where(u[:, 0] > -1.3, -(u[:, 0] ** 2), -np.inf),
        lambda u: -np.log1p(np.abs(u[:, 0])),
        lambda u: 0.001 * np.log(np.exp(u[:, 0])) - np.exp(u[:, 0]),
    ],
    ids=["a jump", "infinite mass", "mass beyond the smallest float"],
)
def test_what_cannot_be_integrated_has_a_large_error(log_density):
    assert integrate(log_density, 1).error > 1e-6


def test_too_many_dimensions_are_refused():
    with pytest.raises(ValueError, match="up to 3 dimensions"):
        integrate(lambda u: -(u**2).sum(axis=1), 4)
