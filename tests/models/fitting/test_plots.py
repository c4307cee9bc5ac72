"""The figures show the numbers of the fit."""

import numpy as np
import pytest
from matplotlib.patches import Circle, FancyBboxPatch

from derivations import InputError, fit, parse_model, plot

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(np.where(RNG.random(100) < 0.3, 12, 2))


@pytest.fixture(scope="module")
def mixture():
    return fit("poisson-mixture", COUNTS, method="variational")


def line(axes, label):
    return next(each for each in axes.lines if each.get_label() == label).get_xydata().T


def test_the_elbo_is_drawn_at_each_iteration(mixture):
    assert plot(mixture, "elbo").axes[0].lines[0].get_ydata() == pytest.approx(mixture.elbo)


def test_a_mixture_adds_up_to_one_and_has_the_mean_of_the_data(mixture):
    x, chances = line(plot(mixture, "mixture").axes[0], "mixture")
    assert (chances.sum(), x @ chances) == pytest.approx((1, COUNTS.mean()), rel=0.06)


def test_prior_and_posterior_peak_at_their_modes():
    [axes] = plot(fit("poisson", [3, 1, 4], {"a": 2, "b": 1}), "prior-posterior").axes
    for label, mode in (("prior", 1), ("posterior", 9 / 4)):
        x, density = line(axes, label)
        assert x[density.argmax()] == pytest.approx(mode, abs=0.03)


def test_a_regression_follows_its_slope():
    x = np.linspace(-1, 1, 50)
    data = {"x": np.column_stack([x**0, x]), "y": 1 + 3 * x + RNG.normal(0, 0.1, 50)}
    [axes] = plot(fit("regression-precision", data), "regression").axes
    assert np.polyfit(*line(axes, "fit"), 1) == pytest.approx([3, 1], abs=0.1)


def test_each_plate_holds_its_own_nodes():
    model = "observed y; m ~ Normal(mean=0, sd=1); t[j] ~ Normal(mean=m, sd=1);"
    [axes] = plot(parse_model(model + "y[j, n] ~ Normal(mean=t[j], sd=1)"), "graph").axes
    nodes = [patch.center for patch in axes.patches if isinstance(patch, Circle)]
    boxes = [patch.get_bbox() for patch in axes.patches if isinstance(patch, FancyBboxPatch)]
    assert sorted(sum(box.contains(*node) for box in boxes) for node in nodes) == [0, 1, 2]


@pytest.mark.parametrize(("suffix", "mark"), [("png", b"PNG"), ("pdf", b"%PDF"), ("svg", b"<svg")])
def test_the_suffix_names_the_format(mixture, tmp_path, suffix, mark):
    plot(mixture, "mixture", path := tmp_path / f"figure.{suffix}")
    assert mark in path.read_bytes()[:400]


def test_the_command_writes_each_figure_that_the_fit_has(run, tmp_path):
    rows = RNG.normal(size=(40, 2)) + 6 * (np.arange(40) % 2)[:, None]
    text = "".join(f"{a:.3f},{b:.3f}\n" for a, b in rows)
    options = "--method gibbs --draws 20 --plots out --plot-format svg"
    assert run("multivariate-mixture", text, *options.split()).status == 0
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"graph.svg", "prior-posterior.svg", "mixture.svg", "traces.svg"}


@pytest.mark.parametrize(
    ("kind", "path", "message"),
    [
        ("traces", None, "needs the method gibbs"),
        ("regression", None, "depends on a covariate"),
        ("mixtur", None, "did you mean `mixture`"),
        ("elbo", "figure.bmp", "is saved as"),
    ],
)
def test_what_cannot_be_drawn_is_refused(mixture, kind, path, message):
    with pytest.raises(InputError, match=message):
        plot(mixture, kind, path)
