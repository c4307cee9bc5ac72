"""Decimals, to the digits written, and expansions, to the order kept."""

import pytest

TWINS = {
    "rounded": r"$$\frac{\sqrt 2}{2} = ⟨0.707¦0.717⟩$$",
    "approximate": r"$$\frac{0.0099}{0.0594} \approx ⟨0.17¦0.67⟩$$",
    "inline": r"The chance is $1 - (5/6)^4 \approx ⟨0.518¦0.482⟩$.",
    "per cent": r"$$\frac{19}{117} \approx ⟨16.2¦12.6⟩\%$$",
    "rounded terms": r"$$\frac{1}{0.95^2} + \frac{9}{17} = ⟨1.11¦1.31⟩ + 0.53$$",
    "rounded inputs": r"$$1.234 \times 5.678 = ⟨7.009¦7.109⟩$$",
    "a result that is an input too": r"$$\frac{1.11 \times 1.9 + 529.41 \times 1.804}{530.52}"
    r" \approx ⟨1.804¦1.840⟩$$",
    "digits that changed places": r"$$1.5 - \frac{0.25}{3} \approx ⟨1.4167¦1.4617⟩$$",
    "a whole result": r"$$10 (1 \cdot 0.2 + 2 \cdot 0.5 + 3 \cdot 0.3) = ⟨21¦20⟩$$",
    "values from the text": r"With $n = 25$, $m = 2$ and $s = 4$,"
    r" $$t = \frac{m}{s/\sqrt n} = ⟨2.5¦3.5⟩$$",
    "beyond floating point": r"$$2^{2000} \approx ⟨1.148¦1.418⟩ \times 10^{602}$$",
    "interval": r"$$10.2 \pm 1.96 \times 0.5 = (9.22, ⟨11.18¦11.81⟩)$$",
    "margin": r"$$10.2 \pm 1.96 \times 0.50 = 10.2 \pm ⟨0.98¦1.98⟩$$",
    "remainder": r"$$e^x = 1 + x + \frac{x^2}{2} + \frac{x^3}{⟨6¦3⟩} + O(x^4)$$",
    "dots": r"$$\frac{1}{1+x} = 1 - x ⟨+¦-⟩ x^2 - x^3 + \dots$$",
    "truncated": r"For small $x$, $$\ln(1+x) \approx x ⟨-¦+⟩ \frac{x^2}{2}$$",
    "any function": r"$$f(x+h) = f(x) + h f'(x) + ⟨\frac{h^2}{2}¦h^2⟩ f''(x) + O(h^3)$$",
    "a series written out": r"$$e^x = \sum_{k=0}^\infty \frac{x^k}{k!}"
    r" = 1 + x + \frac{x^2}{2} + \frac{x^3}{⟨6¦3⟩} + \cdots$$",
}
LEFT_OPEN = {
    "a round number": r"$$\frac{1000}{37} \approx ⟨25⟩$$",
    "a size that is rounded up": r"$$\frac{9604}{25} \approx ⟨385⟩$$",
    "a result from unrounded inputs": r"$$0.52 \times 1234 = ⟨644.15⟩$$",
    "terms from unrounded inputs": r"$$\frac{9}{0.017} + 1 = ⟨527.41⟩ + 1$$",
    "degrees": r"$$\sin 30 \approx ⟨0.50⟩$$",
    "another base": r"$$\log 2 \approx ⟨0.301⟩$$",
    "per cent without its sign": r"$$\frac{1}{8} = ⟨12.5⟩$$",
    "no expansion": r"$$n! \approx ⟨\sqrt{2 \pi n} (n/e)^n⟩$$",
    "an expansion about an optimum": r"$$f(a+h) = ⟨f(a)⟩ + \frac{h^2}{2} f''(a) + O(h^3)$$",
}


@pytest.mark.parametrize("name", TWINS)
def test_what_agrees_is_accepted_and_its_twin_refuted(check_twins, name):
    check_twins(TWINS[name])


@pytest.mark.parametrize("name", LEFT_OPEN)
def test_what_may_be_meant_otherwise_is_left_open(check_left_open, name):
    check_left_open(LEFT_OPEN[name])
