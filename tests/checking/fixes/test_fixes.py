"""Which row is blamed, how the fix reads, and when it is safe."""

from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.sources import load


def chain(*rows, before=""):
    return f"{before} $$\\begin{{aligned}}" + r" \\ &= ".join(rows) + r"\end{aligned}$$"


def fixed(text):
    """The text after the one fix that is offered, and whether that is safe."""
    findings = check_document(load(Path("page.md"), text=text).document, Options())
    [error] = [found for found in findings.diagnostics if found.severity == "error"]
    [edit] = error.fix.edits
    return text[: edit.column - 1] + edit.text + text[edit.end_column - 1 :], error.fix.safe


@pytest.mark.parametrize(
    ("left", "wrong", "right"),
    [
        ("(a+b)^2", "a^2 - 2ab + b^2", "a^2 + 2ab + b^2"),
        ("(a+b)^2", "a^2 + 3ab + b^2", "a^2 + 2ab + b^2"),
        ("(a+b)^2", "a^2 + 2ab + b", "a^2 + 2ab + b^2"),
        ("-a (b + c)", r"+ a \cdot (c + b)", r"- a \cdot (c + b)"),
        (r"\frac{a}{2} + \frac{b}{2}", r"\frac{a + b}{4}", r"\frac{a + b}{2}"),
        (r"\ln (a b^2)", r"\ln a + 2 b", r"\ln a + 2 \ln b"),
        (r"\sum_z p(z) (z + a)^2", r"\sum_z (a - z)^2 p(z)", r"\sum_z (a + z)^2 p(z)"),
        (r"\frac{d}{dx} \frac{x^3}{y}", r"\frac{2 x^2}{y}", r"\frac{3 x^2}{y}"),
    ],
)
def test_a_row_between_two_that_agree_is_mended_as_its_author_would(left, wrong, right):
    assert fixed(chain("S", left, wrong, left)) == (chain("S", left, right, left), True)


def test_the_earlier_row_is_blamed_if_that_mends_the_step_before_it_too():
    rows = "(a-b)(a-b)", "(a+b)^2", "a^2 - 2ab + b^2"
    assert fixed(chain("S", *rows))[0] == chain("S", rows[0], "(a-b)^2", rows[2])


def test_the_later_row_is_blamed_but_not_safely_if_either_could_be_wrong():
    text = chain("S", "(a+b)^2", "a^2 - 2ab + b^2")
    assert fixed(text) == (chain("S", "(a+b)^2", "a^2 + 2ab + b^2"), False)


def test_a_fix_that_would_break_the_next_step_is_not_safe():
    rows = ["S", "(a+b)(a+b)", "(a+b)^2", "a^2 - 2ab + b^2", "a(a - 2b) + b^2"]
    text, is_safe = fixed(chain(*rows))
    assert text == chain(*rows[:3], "a^2 + 2ab + b^2", rows[4])
    assert not is_safe


def test_a_fix_is_not_safe_if_the_earlier_row_could_be_mended_where_it_has_a_value():
    before = r"Let $X$ be an $n \times p$ matrix and $Z$ an $n \times q$ matrix."
    block = r"Z^T Z @ Z^T X (X^T X)^{-1} X^T Z"
    rows = f"(({block})^{{-1}})^{{-1}}".replace("@", "+"), block.replace("@", "-")
    assert not fixed(chain("S", *rows, before=before))[1]


def test_a_slip_is_found_in_a_row_that_should_cancel():
    before = r"Let $X$ be an $n \times p$ matrix and $y \in \mathbb{R}^n$."
    hat = r"X (X^\top X)^{-1} X^\top"
    rows = "S", rf"X^\top (I - {hat}) y", rf"X^\top y + X^\top {hat} y", r"X^\top y - X^\top y"
    text = chain(*rows, before=before)
    assert fixed(text)[0] == text.replace("y + X", "y - X")


def test_a_wrong_number_is_given_its_digits_but_never_safely():
    assert fixed(r"$$\sqrt{1/530.52} \approx 0.034$$") == (
        r"$$\sqrt{1/530.52} \approx 0.043$$",
        False,
    )


def test_an_inequality_that_points_the_wrong_way_is_turned_round(read):
    [found] = read(r"$$ \mathrm{E}[\log W] \geq \log \mathrm{E}[W] $$").diagnostics
    assert [(edit.replaces, edit.text) for edit in found.fix.edits] == [(r"\geq", r"\leq")]
    assert not found.fix.safe
