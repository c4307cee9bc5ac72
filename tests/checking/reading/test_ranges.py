"""A formula holds only within the range that is stated with it."""

import pytest

RAMP = "Let $f(x) = 2x$ for $0 < x < 1$."
DECAY = r"The density is $$f(x) = \lambda e^{-\lambda x}, \quad x > 0$$"
TWO_PIECES = r"$$f(x) = x^2 \quad (x \ge 0)$$ $$f(x) = -x \quad (x < 0)$$"
TRIALS = r"$$p(k) = q^{k-1}(1-q), \quad k = 1, 2, \ldots$$ Let $0 < q < 1$."
EVERYWHERE = r"\int_{-\infty}^\infty"

# The context, a true step, and a false one that the formula would give outside its range.
TWINS = {
    "inline": (RAMP, r"\int_0^1 f(x) dx = 1", r"\int_0^2 f(x) dx = 4"),
    "range first": (
        "For $0 < x < 1$ we have $$f(x) = 2x$$",
        r"\int_0^1 f(x) dx = 1",
        r"\int_0^2 f(x) dx = 4",
    ),
    "pieces": (TWO_PIECES, "f(2) = 4", "f(2) = -2"),
    "mirrored": (DECAY, r"f(2x) = \lambda e^{-2\lambda x}", r"f(-x) = \lambda e^{\lambda x}"),
    "list": (TRIALS, r"\sum_{k=1}^\infty p(k) = 1", r"\sum_{k=0}^\infty p(k) = 1/q"),
    "list past nine": (
        r"$$p(k) = 2^{8-k}, \quad k = 9, 10, \ldots$$",
        r"\sum_{k=9}^\infty p(k) = 1",
        r"\sum_{k=8}^\infty p(k) = 2",
    ),
    "density by its name": (
        r"$$p(x) = e^{-x}, \quad x > 0$$",
        rf"{EVERYWHERE} p(x) dx = 1",
        r"\int_{-1}^\infty p(x) dx = e",
    ),
    "stated domain": (
        RAMP + " Let $0 < y < 1$ and $z > 0$.",
        r"\int_0^y f(x) dx = y^2",
        r"\int_0^z f(x) dx = z^2",
    ),
    "zero elsewhere": (
        DECAY,
        rf"{EVERYWHERE} x f(x) dx = \int_0^\infty \lambda x e^{{-\lambda x}} dx",
        r"\int_{-1}^\infty f(x) dx = e^\lambda",
    ),
    "support": ("", r"\mathrm{Exp}(1|l) = l e^{-l}", r"\mathrm{Exp}(-1|l) = l e^l"),
    "standard density": (
        "",
        r"\int_0^2 \mathrm{Uniform}(x|0,1) dx = 1",
        r"\int_0^2 \mathrm{Uniform}(x|0,1) dx = 2",
    ),
    "two supports": (
        "",
        rf"{EVERYWHERE} \mathrm{{Exp}}(x|l) \mathrm{{Uniform}}(x|-1,1) dx = (1 - e^{{-l}})/2",
        rf"{EVERYWHERE} \mathrm{{Uniform}}(x|a,b) \mathrm{{Uniform}}(x|c,k) dx = 1/(k - c)",
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_formula_is_used_in_its_range_alone(last, name):
    context, true, false = TWINS[name]
    assert last(f"{context}\n\n$$S = {true}$$").verdict == "proved"
    assert last(f"{context}\n\n$$S = {false}$$").verdict in ("unknown", "refuted")


@pytest.mark.parametrize("value", ["1", "2"])
def test_only_a_density_is_zero_outside_its_range(last, value):
    step = last(rf"{RAMP} Extend it. $$S = \int_{{-1}}^1 f(x) dx = {value}$$")
    assert (step.verdict, "beyond the range" in step.reason) == ("unknown", True)


def test_a_density_in_pieces_is_not_cut_down_to_one(last):
    pieces = r"$$p(x) = x, \quad 0 < x < 1$$ $$p(x) = 2 - x, \quad 1 < x < 2$$"
    assert last(rf"{pieces} $$S = {EVERYWHERE} p(x) dx = 1/2$$").verdict == "refuted"


def test_an_open_bound_is_listed(last):
    step = last(r"$$S = \int_{-\infty}^y \mathrm{Uniform}(x|a,b) dx = \frac{y-a}{b-a}$$")
    assert step.verdict == "proved"
    assert {"y ≥ a (not stated)", "y ≤ b (not stated)"} <= set(step.assumptions)
