"""Conventions that lead to `proved`, each beside a page where its guard must refuse the step."""

import pytest

WEIGHTED = r"Let $g = 3m$. {} $$ s = \frac{{\partial}}{{\partial m}} (g m^2) = 2 g m $$"
SQUARED = r"Let $X \sim \mathrm{{Wald}}({0}, \alpha)$. $$ s = \sqrt{{{0}^2}} = {0} $$"
LOG_DENSITY = r"{} $$ \log q(\mu) = -(\mu - a)^2 + C = -\mu^2 + 2a\mu + C $$"
CLASSES = r"{} $$ s = \sum_{{k=1}}^K \mathbb{{1}}(y = k) \, x = x $$"

PAGES = {
    "names that are held fixed": (WEIGHTED.format("We hold it fixed."), WEIGHTED.format("")),
    "a law's parameter is positive": (SQUARED.format(r"\gamma"), SQUARED.format(r"\mu")),
    "a letter for the constant": (LOG_DENSITY.format(""), LOG_DENSITY.format("Let $C = 1$.")),
    "a label names a class": (CLASSES.format(""), CLASSES.format("Let $y$ be real.")),
    "a sign squares to one": (
        r"Let $y \in \{-1, 1\}$. $$ s = (y - f)^2 = (1 - y f)^2 $$",
        r"Let $y \in \{0, 1\}$. $$ s = (y - f)^2 = (1 - y f)^2 $$",
    ),
    "a factor is free of what is left": (
        r"$$ s = c \, t^2 (1 - t) \propto t^2 (1 - t) $$",
        r"$$ s = c \, t^2 (1 - t) \propto t^2 $$",
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_convention(last, name):
    true, false = PAGES[name]
    assert last(true).verdict == "proved"
    assert last(false).verdict not in ("proved", "tested")
