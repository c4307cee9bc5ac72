from sympy import Add, Mul, log, sqrt, symbols

from derivations.printing.layout import lay_out
from derivations.printing.lines import broken
from derivations.printing.tex import tex
from derivations.printing.text import text
from derivations.printing.widths import width

a, b, c, d, e = symbols("a:e", positive=True)
LONG = Add(*symbols("x1:25"))


def lines(expr, room):
    return broken(lay_out(expr), width, room, room)


def test_a_break_falls_between_terms_before_it_falls_inside_one():
    expr = log(a + b + c) + log(c + d + e)
    assert [text(line).strip() for line in lines(expr, 11)] == ["ln(a + b + c)", "+ ln(c + d + e)"]


def test_a_broken_product_carries_a_times_sign():
    expr = Mul(a + b + c, c + d + e)
    assert [tex(line) for line in lines(expr, 8)] == ["(a + b + c)", r"\times(c + d + e)"]


def test_nothing_is_lost_inside_brackets():
    expr = log(LONG) ** 2
    assert "".join(map(text, lines(expr, 15))) == text(lay_out(expr))


def test_wide_fractions_and_roots_are_opened_up_to_fit():
    for expr in (LONG / a, a / LONG, sqrt(LONG)):
        assert max(map(width, lines(expr, 15))) <= 15
    assert text(lines(a / LONG, 15)[-1]).endswith(")⁻¹(a)")
