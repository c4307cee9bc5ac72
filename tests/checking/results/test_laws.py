"""A stated distribution, against the kernel above it or against the model."""

import pytest

BETA = r"$$p(t \mid y) \propto t^{a+y-1}(1-t)^{b+n-y-1}$$"
GAMMA = r"$$p(\lambda \mid x) \propto \lambda^{a + s - 1} e^{-(b+n)\lambda},$$"
NORMAL = r"$$\log p(\mu \mid y) = -\frac{a}{2} \mu^2 + b \mu + \text{const}.$$"
TWINS = {
    "drawn": BETA + r" so that $t \mid y \sim \mathrm{Beta}(a+y, b+n⟨-y¦⟩)$.",
    "a density": GAMMA
    + r" Hence $$p(\lambda \mid x) = \mathrm{Gam}(\lambda \mid a + s⟨¦-1⟩, b+n)$$",
    "a parameter": GAMMA + r" which is $\mathrm{Gam}(\lambda \mid c, d)$ with"
    r" $$c = a + s, \quad d = b + ⟨n¦1⟩.$$",
    "the only parameter given": GAMMA + r" which is $\mathrm{Gam}(\lambda \mid c, d)$ with"
    r" $$c = a + ⟨s¦s/2⟩.$$",
    "a parameter that is an average": r"$$\ln q(\tau) = (a + \tfrac{N+1}{2} - 1) \ln\tau"
    r" - \tau (b + \mathbb{E}_\mu[(x - \mu)^2]) + \text{const}$$"
    r" which is $\mathrm{Gam}(\tau \mid c, d)$ with $$c = a + \frac{⟨N+1¦N⟩}{2}.$$",
    "a variance": NORMAL + r" So $\mu \mid y \sim N(m, s^2)$, where"
    r" $$m = b/a, \quad s^2 = ⟨1/a¦a⟩$$",
    "in words": NORMAL + r" It is normal, with variance and mean $$v = 1/a, \quad m = ⟨v b¦b⟩.$$",
    "a family in words": BETA + r" This is a beta law with parameters"
    r" $$a' = a + y, \quad b' = b + n ⟨-¦+⟩ y.$$",
    "a square as the variable": r"$$p(\sigma^2 \mid y) \propto (\sigma^2)^{-a-1}"
    r" \exp\left(-\frac{b + S/2}{\sigma^2}\right)$$"
    r" Hence $$\sigma^2 \mid y \sim \mathrm{IG}(a, b + ⟨S/2¦S⟩)$$",
    "a model of draws": r"Let $x_1, \dots, x_n \mid t \overset{iid}{\sim} \mathrm{Poisson}(t)$ and"
    r" $t \sim \mathrm{Gamma}(a, b)$ with rate $b$. Then"
    r" $$t \mid x \sim \mathrm{Gamma}(a + \sum_{i=1}^n x_i, b + ⟨n¦1⟩)$$",
    "a model of densities": r"$$p(x \mid t) = \mathcal{N}(x \mid t, 1)$$"
    r" $$p(t) = \mathcal{N}(t \mid 0, v)$$ Hence $$p(x) = \mathcal{N}(x \mid 0, ⟨v + 1¦v + 2⟩)$$",
}
LEFT_OPEN = {
    "a truncated kernel": r"$$p(t|x) \propto e^{-t^2/2}$$ for $t>0$."
    r" Hence $$p(t|x) = ⟨\mathcal N(t|0,1)⟩$$",
    "draws that may depend on each other": r"Let $x_1, \dots, x_n \mid t \sim \mathrm{Poisson}(t)$"
    r" and $t \sim \mathrm{Gamma}(a, b)$. Then"
    r" $$t \mid x \sim ⟨\mathrm{Gamma}(a + \sum_{i=1}^n x_i, b + n)⟩$$",
    "a conditional beside a marginal": r"$$\ln p(x) = -x^2 + \text{const}$$"
    r" and $$p(x \mid t) = ⟨\mathcal N(x \mid 0, 3)⟩$$",
}


@pytest.mark.parametrize("name", TWINS)
def test_the_right_law_is_accepted_and_its_twin_refuted(check_twins, name):
    check_twins(TWINS[name])


@pytest.mark.parametrize("name", LEFT_OPEN)
def test_a_law_that_the_text_does_not_settle_is_left_open(check_left_open, name):
    check_left_open(LEFT_OPEN[name])
