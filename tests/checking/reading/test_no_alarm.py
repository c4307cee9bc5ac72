"""True pages of kinds that look like slips, each beside a slip that is still reported."""

import pytest

PAGES = {
    "another formula for the same name": (
        r"One forecast is $$f = x_t$$ and another is $$f = \frac{1}{t} \sum_{i=1}^t x_i$$",
        r"$$f = 2 \sum_{i=1}^t (x_i + a) + b$$ So $$f = 2 \sum_{i=1}^t (x_i - a) + b$$",
    ),
    "an equation that was solved before": (
        r"Solve $a = e^{-t x}$. Next, $1 - e^{-t x} = 1 - \frac{a}{2}$.",
        r"Let $a = e^{-t x}$. Next, $1 - e^{-t x} = 1 - \frac{a}{2}$.",
    ),
    "a hypothesis that something is zero": (
        r"$$t = \frac{u - b}{s}$$ The usual hypothesis is that the slope is zero, i.e. $b = 0$.",
        r"$$t = \frac{u - b}{s}$$ This is zero, i.e. $b = -u$.",
    ),
    "dots for data": (
        r"$$s = 59 + 59 + \cdots + 63 = 789$$",
        r"$$s = 58 + 59 + \cdots + 63 = 789$$",
    ),
    "a change of unit": (
        r"$$s = \frac{14}{30} = 28 \text{ minutes}$$",
        r"$$s = \frac{14}{30} = 29 \text{ minutes}$$",
    ),
    "a complement": (
        r"$$s = p q^2 + p^2 q = p q$$",
        r"Let $p$ and $q$ be real. $$s = p q^2 + p^2 q = p q$$",
    ),
    "a mean of a square": (
        r"Let $a$ be a constant. $$s = \mathbb{E}(aX)^2 = a^2 \mathbb{E}(X^2)$$",
        r"Let $a$ be a constant. $$s = \mathbb{E}(aX)^2 = -a^2 \mathbb{E}(X^2)$$",
    ),
    "a slash before a product": (
        r"$$2 m C = -1$$ So $C = -1/2m$.",
        r"$$2 m C = -1$$ So $C = \frac{1}{2m}$.",
    ),
    "the homogeneous equation": (
        r"$$x^2 - 5 x + 6 y = 2$$ So we first solve $$x^2 - 5 x + 6 y = 0$$",
        r"$$x^2 - 5 x + 6 y = 2$$ So $$x^2 + 5 x + 6 y - 2 = 0$$",
    ),
    "values of an earlier problem": (
        r"Let $B = 3$. $a = 1$. $b = 2$. $c = 3$. $d = 4$. $$B + 2 k = 0 \Rightarrow k = 1$$",
        r"Let $B = 3$. $$B + 2 k = 0 \Rightarrow k = 1$$",
    ),
    "a density that is given in words": (
        r"Let $X$ have density $f$. $$P(1 \le X \le 2) = \int_1^2 f(x) dx = \int_1^2 1 dx$$",
        r"Let $f(x) = 2 x$. $$s = \int_1^2 f(x) dx = \int_1^2 3 x dx$$",
    ),
    "the same equation with another number": (
        r"$$0.25 = P(X \le x) = 1 - e^{-x}$$ $$0.5 = P(X \le x) = 1 - e^{-x}$$"
        r" Solving gives $x = -\log(1 - 0.5)$.",
        r"$$0.5 = P(X \le x) = 1 - e^{-x}$$ Solving gives $x = \log(1 - 0.5)$.",
    ),
    "numbers for entries": (
        r"$$s = \tfrac13 h_{11} + \tfrac23 h_{31} = \tfrac13 \times 1 + \tfrac23 \times 0$$"
        r" where $h_{31} = 0$.",
        r"$$s = \tfrac13 h_{11} + \tfrac23 h_{31} = -\tfrac13 h_{11}$$ where $h_{31} = 0$.",
    ),
    "a formula that is denied": (
        r"It is not true that $$\sqrt{a^2 + b^2} = a + b$$",
        r"It is true that $$\sqrt{a^2 + b^2} = a + b$$",
    ),
    "a binary label": (
        "Each $y$ is either zero or one. $$s = y^2 + y = 2 y$$",
        "$$s = y^2 + y = 2 y$$",
    ),
    "a law with blanks": (
        r"$y \sim Bin(n, p)$, $p \sim Be(a, b)$, so $p \mid y \sim Be(\cdot, \cdot)$",
        r"$y \sim Bin(n, p)$, $p \sim Be(a, b)$, so $p \mid y \sim Be(a + y, b + n + y)$",
    ),
    "a law in numbers after one in letters": (
        r"$$p(\theta \mid y) \propto \theta^{a + y - 1} (1 - \theta)^{b + n - y - 1}$$ So"
        r" $\theta \mid y \sim Be(4, 8)$.",
        r"$$p(\theta \mid y) \propto \theta^{a + y - 1} (1 - \theta)^{b + n - y - 1}$$ So"
        r" $\theta \mid y \sim Be(a - y, b + n - y)$.",
    ),
    "an order of words": (
        "$$p(a, b) > p(b, a)$$",
        "$$E[X^2] < E[X]^2$$",
    ),
    "a bound after a value": (
        "Here $$P(S = 1) = 1$$ There, $$P(S = 1) < 1$$",
        r"$$\frac{3}{2} < 1$$",
    ),
    "cases in the rows of a display": (
        r"\begin{align} \text{if } a < 0, & \text{ then } u = 1 \\ \text{if } b = a > 0, &"
        r" \text{ then } u = 2 \end{align}",
        "Let $a < 0$. $$b = 2 a > 0$$",
    ),
    "a label that is its own inverse": (
        "$$1 - y (w x + b) = 0$$ So $b = y - w x$.",
        "$$1 - u (w x + b) = 0$$ So $b = u - w x$.",
    ),
    "draws that are independent in words": (
        r"The draws are i.i.d. Their sum has the variance $$\mathrm{Var}\left[\sum_{i=1}^m"
        r" X_i\right] = \sum_{i=1}^m \mathrm{Var}[X_i]$$",
        r"The draws are i.i.d. Their sum has the variance $$\mathrm{Var}\left[\sum_{i=1}^m"
        r" X_i\right] = -\sum_{i=1}^m \mathrm{Var}[X_i]$$",
    ),
    "a result in another case": (
        r"$$\sum_i c_i / v = \frac{a + b}{v} + \frac{a}{v}$$ Consider the case when $m = 2$."
        r" We have $$\sum_i c_i / v = \frac{a + b}{v} - \frac{a}{v}$$",
        r"$$\sum_i c_i / v = \frac{a + b}{v} + \frac{a}{v}$$ We have $$\sum_i c_i / v ="
        r" \frac{a + b}{v} - \frac{a}{v}$$",
    ),
    "the empty event": (
        r"$$s = P(\emptyset \cup \emptyset) = P(\emptyset) + P(\emptyset)$$",
        r"$$s = P(A \cup B) = P(A) + P(B) + P(A \cap B)$$",
    ),
    "the steps of a chain beside its stationary law": (
        r"Take a transition matrix. $$s = \pi(y) \sum_x p(y, x) = \pi(y)$$",
        r"$$s = \pi(y) \sum_x p(y, x) = \pi(y)$$",
    ),
    "a lemma in a sentence with when": (
        r"When we meet a positive random variable $W$, we use $$E[\ln W] \le \ln E[W]$$",
        r"When we meet a positive random variable $W$, we use $$E[\ln W] \ge \ln E[W]$$",
    ),
    "an e of the page's own": (
        "Let $e$ be the residual. $$s = e^2 = (7 - 5)^2$$",
        "Let $e$ be Euler's number. $$s = e^2 = (7 - 5)^2$$",
    ),
    "a relation in the argument of an undefined command": (
        r"$$\begin{aligned} m &= \esp{u | D = 1} \\ &= 0 \end{aligned}$$",
        r"$$\begin{aligned} m &= 1 \\ &= 0 \end{aligned}$$",
    ),
    "an inequality that is worked towards a contradiction": (
        r"Let $a > 0$. We would need $$\frac{(a + 2)^2}{2} < \frac{a^2 + 1}{2}$$ Doubling, we"
        " obtain $$(a + 2)^2 < a^2 + 1$$",
        "Let $a > 0$. Doubling, we obtain $$(a + 2)^2 < a^2 + 1$$",
    ),
    "a short list of values": (
        r"$$f = y^2 = y \quad \text{for } y = 0, 1$$",
        r"$$f = y^2 = y \quad \text{for } y = 0, 1, 2$$",
    ),
    "a sorted sample": (
        r"$$s = 2 \sum_{i=1}^n x_{(i)} = 2 \sum_{i=1}^n x_i$$",
        r"$$s = \sum_{i=1}^n (x_{(i)} + a) = \sum_{i=1}^n x_{(i)} - n a$$",
    ),
    "an order of growth": (
        r"$$d = 2 (b + \Theta(n)) = 2b + \Theta(n)$$",
        r"$$d = 2 (b + \Omega(w)) = 2b + \Omega(w)$$",
    ),
    "a dummy and its square": (
        r"Take $1 - D_i$. $$s = \sum_{i=1}^n D_i^2 u_i + c = \sum_{i=1}^n D_i u_i + c$$",
        r"$$s = \sum_{i=1}^n D_i^2 u_i + c = \sum_{i=1}^n D_i u_i + c$$",
    ),
    "an update beside its step size": (
        r"$$\begin{gathered} h = h + \mu (a - b) \\ \Rightarrow \mu = \frac{h}{b}"
        r" \end{gathered}$$",
        r"$$\begin{gathered} h = \mu (a - b) \\ \Rightarrow \mu = \frac{h}{a + b}"
        r" \end{gathered}$$",
    ),
    "a bound that is satisfied": (
        r"Take $0 < g < 1$ and $t \ge 1$. The weights must satisfy $$w = g^{t+1} \ge g^t$$",
        r"Take $0 < g < 1$ and $t \ge 1$. The weights satisfy $$w = g^{t+1} \ge g^t$$",
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_only_the_slip_is_reported(read, name):
    true, false = ([step.verdict for step in read(page).steps] for page in PAGES[name])
    assert "refuted" not in true
    assert "refuted" in false
