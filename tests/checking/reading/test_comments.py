"""The comments that make a step a claim, and that make the reader forget."""

EQUATION = r"$$ 2x + 1 = x^2 $$"
DEFINITION = "Let $a = b + 1$.\n\n{}\n\n$$ 2a - 1 = 2(b + 1) - 1 $$"


def test_a_claim_is_refuted_where_an_equation_is_given(last):
    assert last(EQUATION).verdict == "given"
    assert last(f"<!-- derivations: claim -->\n{EQUATION}").verdict == "refuted"


def test_a_true_claim_is_proved(last):
    assert last("<!-- derivations: claim -->\n$$ 2(x + 1) = 2x + 2 $$").verdict == "proved"


def test_a_claim_covers_one_display(last):
    text = f"<!-- derivations: claim -->\n$$ 2(y + 1) = 2y + 2 $$\n\n{EQUATION}"
    assert last(text).verdict == "given"


def test_a_reset_forgets_the_page(last):
    assert last(DEFINITION.format("")).verdict == "proved"
    assert last(DEFINITION.format("<!-- derivations: reset -->")).verdict == "given"


def test_a_reset_keeps_the_settings(last):
    text = "<!-- derivations: reset -->\n\n$$ 2a - 1 = 2(b + 1) - 1 $$"
    assert last(text, define=("a = b + 1",)).verdict == "proved"
