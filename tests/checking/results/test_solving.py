"""Equations and inequalities that follow from those before them."""

import pytest

SUM = r"\sum_{i=1}^n"
TWINS = {
    "linear": r"$$3y + 1 = 7 \Rightarrow y = ⟨2¦4⟩$$",
    "one of two roots": r"$$x^2 - 5x + 6 = 0 \Rightarrow x = 2 \text{ or } x = ⟨3¦4⟩$$",
    "both signs": r"$$x^2 - 2x - 1 = 0 \Rightarrow x = ⟨1¦-1⟩ \pm \sqrt{2}$$",
    "inverse function": r"$$\log\frac{p}{1-p} = z \iff p = \frac{1}{1+e^{⟨-z¦z⟩}}$$",
    "logarithm of both sides": r"$$c e^{-kT} = c/2 \implies kT = ⟨\ln 2¦-\ln 2⟩$$",
    "multiple": r"$$\frac{m}{t} - \frac{N-m}{1-t} = 0 \Rightarrow m(1-t) = (N⟨-¦+⟩m)t$$",
    "inline": r"The median solves $1 - e^{-a m} = 1/2$, so $m = ⟨\frac{\ln 2}{a}¦a \ln 2⟩$.",
    "rounded root": r"$$3x = 1 \implies x \approx ⟨0.333¦0.313⟩$$",
    "rows": r"$$\begin{aligned} 3(x-2) &= x+4 \\ 3x - 6 &= x + ⟨4¦5⟩ \\ x &= 5 \end{aligned}$$",
    "system": r"Solve $$\begin{cases} 2x + y = 5 \\ x - y = 1 \end{cases}$$"
    r" The solution is $$x = 2, \quad y = ⟨1¦3⟩.$$",
    "moments": r"$$m = \frac{a}{b}, \quad v = \frac{a}{b^2}.$$ Solving,"
    r" $$\hat b = \frac{m}{v}, \quad \hat a = \frac{⟨m^2¦m⟩}{v}.$$",
    "score": rf"$$\ell(a) = n \log a - a {SUM} x_i$$ so $$\ell'(a) = \frac{{n}}{{a}} - {SUM} x_i.$$"
    rf" Setting this to zero gives $$\hat a = ⟨n / {SUM} x_i¦\frac1n {SUM} x_i⟩$$",
    "optimum": r"The bound $$B(t) = \frac{R^2}{2tT} + \frac{t G^2}{2}$$"
    r" is smallest for $$t = \frac{R}{G ⟨\sqrt T¦T⟩}.$$",
    "optimum of a formula": r"Minimising $-ta + s^2t^2/2$ over $t$ gives $t = a/⟨s^2¦s⟩$.",
    "zero of a derivative": r"Let $V(x) = x(12-2x)^2$. Then $V'(x)=0$ when $x=6$ or $x=⟨2¦3⟩$.",
    "normal equations": r"Let $X$ be an $n\times p$ matrix. Then"
    r" $$\nabla_b L = -2X^\top(y - Xb) + 2\lambda b.$$ Setting the gradient to zero,"
    r" $$\hat b = (X^\top X ⟨+¦-⟩ \lambda I)^{-1}X^\top y.$$",
    "sample mean": rf"$$\frac{{\partial S}}{{\partial a}} = -2{SUM} (y_i - a - b x_i) = 0$$"
    r" which gives $$a = \bar y ⟨-¦+⟩ b \bar x.$$",
    "a mean as the unknown": r"$$E[T] = 1 + (1-p) E[T] \implies E[T] = \frac{1}{⟨p¦1-p⟩}$$",
    "a derivative as the unknown": r"$$2x + 2y\frac{dy}{dx} = 0"
    r" \implies \frac{dy}{dx} = ⟨-¦⟩\frac{x}{y}$$",
    "numbered unknowns": r"Each $p_k$ solves $$\begin{aligned} p_1 &= 0.9 p_1 + 0.2 p_2 \\"
    r" p_1 + p_2 &= 1 \end{aligned}$$ which gives $$p_1 = 2/3, \quad p_2 = ⟨1/3¦1/4⟩$$",
    "turned round": r"Let $y = \frac{x}{1+x}$. Then $$x = \frac{y}{1⟨-¦+⟩y}.$$",
    "divided by a square": r"$$-2n s^2 \le -c \iff n \ge \frac{c}{⟨2¦4⟩ s^2}$$",
    "two bounds": r"$$-5 < 2x - 3 < 5 \iff -1 < x < ⟨4¦3⟩$$",
    "two bounds that change places": r"Let $s > 0$."
    r" $$-z \le \frac{m - x}{s} \le z \iff m - z s \le x \le m + z ⟨s¦s^2⟩$$",
    "bound of an inequality": r"$$-2x + 4 < 10 \iff x > ⟨-3¦3⟩$$",
    "cross-multiplied": r"Let $k$ be a positive integer."
    r" $$(2k+1)(k+2) < (2k+3)(k+1) \iff 2k^2+5k+2 < 2k^2+⟨5¦4⟩k+3$$",
}
LEFT_OPEN = {
    "a lost root": r"$$x^2 = 4 \Rightarrow x = ⟨2⟩$$",
    "a root that is divided out": r"$$x^2 = 3x \Rightarrow x = ⟨3⟩$$",
    "a root that is gained": r"$$x + 1 = 3 \iff (x+1)^2 = ⟨9⟩$$",
    "a system": r"$$\begin{aligned} x + y &= 1 \\ x - y &= ⟨1⟩ \end{aligned}$$",
    "a system with a solved row": r"$$\begin{aligned} x + y &= 1 \\ y &= ⟨x + 1⟩ \end{aligned}$$",
    "a measurement": r"$$2m = 10 \implies m = ⟨5 \pm 0.3⟩$$",
    "a premise that never holds": r"$$e^{x} = 0 \implies x^2 + x = ⟨7⟩$$",
    "a premise that always holds": r"$$2(x+1) = 2x + 2 \implies x = ⟨7⟩$$",
    "a derivative along a curve": r"On the curve $$x^2 + xy = 7$$"
    r" this gives $$\frac{d}{dx}(x^2 + xy) = ⟨2x + y⟩$$",
    "the zero that is imposed": r"$$\frac{d}{dx}(x^2 - 4x) = 2x - 4 = ⟨0⟩ \implies x = 2$$",
    "one of two bounds": r"$$|2x - 3| < 5 \iff -5 < 2x - 3 < ⟨5⟩$$",
    "weights that sum to one": r"$$c b = \sum_{i=1}^n p_i \implies c = ⟨1 / b⟩$$",
    "a range": r"Hence $$k^2 + k = 6, \quad k = ⟨0⟩, \dots, n$$",
    "a constant of integration": r"$$\ln y = kt + C \implies y = ⟨C e^{kt}⟩$$",
    "a factor of unknown sign": r"$$a x < b \implies x < ⟨b/a⟩$$",
    "what is to be shown": r"We prove that $$2x = 6y.$$ Hence $$x - 3y = ⟨0⟩$$",
    "a mistake that is shown": r"It is a mistake to write $$2x = 6 \implies x = ⟨4⟩$$",
}


@pytest.mark.parametrize("name", TWINS)
def test_what_follows_is_accepted_and_its_twin_refuted(check_twins, name):
    check_twins(TWINS[name])


@pytest.mark.parametrize("name", LEFT_OPEN)
def test_what_may_not_be_meant_to_follow_is_left_open(check_left_open, name):
    check_left_open(LEFT_OPEN[name])
