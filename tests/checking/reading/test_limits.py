"""A formula that is too large or malformed costs one step, and the rest is checked."""

import pytest


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (r"\ln " * 2000 + "a = a + 1", "nesting"),
        ("a" + "/a" * 2000 + " = a + 1", "nesting"),
        ("(" * 20000 + "a" + ")" * 20000 + " = a + 1", "limit"),
        ("+".join(f"x_{{{at}}}" for at in range(3000)) + " = a + b", "length"),
        ("(((a + b = b + a", "never closed"),
        (r"0 &= .\color .0", "not understood"),
        (r"1 + 1 = \begin{matrix}\end{matrix}", "empty"),
        (r"\def\x{\x\x} 1 + \x = 2", "macro expansion"),
    ],
    ids=lambda value: value[:20],
)
def test_one_step_is_unknown_with_its_cause(read, formula, cause):
    first, second = read(f"$${formula}$$\n\n$$a + a = 2a$$").steps
    assert (first.verdict, second.verdict) == ("unknown", "proved")
    assert cause in first.reason


def test_definitions_in_a_circle_are_named(last):
    step = last("Define $u = v + 1$ and $v = u + 1$.\n\n$$2u + v = 3u$$")
    assert (step.verdict, "circle" in step.reason) == ("unknown", True)
