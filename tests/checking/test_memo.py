"""After any edit, what is remembered must give the findings of a fresh check."""

import random
from pathlib import Path

import pytest

from derivations.checking import explanations
from derivations.checking.check import Options, check_document
from derivations.checking.sources import load
from derivations.errors import OutOfTime
from derivations.kernel import effort

PAGE = r"""$\newcommand{\twice}[1]{2 #1}$

# Definitions

Let $c = a + b$, and let $t > 0$.

$$ d = c + 1 \label{d} $$

$$
\begin{aligned}
c^2 &= a^2 + 2 a b + b^2 \\
&= a (a + b) + b (a - b) \\
&= a (a + b) + b (a + b)
\end{aligned}
$$

$$ (t + 1) \sqrt{t^2} = t (t + 1) = t^2 + t $$

$$ u + u + v = v + \twice{u} = u + v + u $$

<!-- derivations: ignore a known slip -->
$$ (p + q)^2 = (q + p)^2 = p^2 + q^2 $$

# Matrices

Let $A$ and $B$ be symmetric matrices.

$$ (A B)^\top = B^\top A^\top = B A $$

By \eqref{d},

$$ 2 d = d + d = 2 c + 2 $$

# Solving

$$ 2 z + 4 = 10 $$

Hence

$$ \implies z = 3 $$

# A model

Let $\theta \sim \mathrm{Beta}(2, 3)$.

$$ 2 \mathrm{E}[\theta] = \mathrm{E}[2 \theta] = \frac{4}{5} $$

**Theorem.** We have

$$ g = k^2 + 2 k + 1 $$

**Proof.**

$$ g = (k + 1)^2 = k^2 + 2 k + 1 $$
"""


def check(text, memo=None, watch=lambda place: None, **options):
    document = load(Path("page.md"), text=text).document
    return check_document(document, Options(**options), memo=memo, watch=watch)


def lines_decided(text, memo, **options):
    places = []
    assert check(text, memo, places.append, **options) == check(text, **options)
    return {text.split("\n")[place.line - 1] for place in places if place}


@pytest.fixture
def memo():
    check(PAGE, memo := {})
    return memo


def outcomes(text):
    return [(step.verdict, step.reason, step.assumptions) for step in check(text).steps]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("c = a + b", "c = a - b"),
        ("t > 0", "t < 0"),
        ("{2 #1}", "{3 #1}"),
        ("symmetric matrices", "matrices"),
        ("d = c + 1", "d = c + 2"),
        ("2 z + 4", "2 z + 6"),
        ("Beta}(2, 3)", "Beta}(3, 3)"),
        ("(k + 1)^2 = k^2 + 2 k + 1", "(k - 1)^2 = k^2 - 2 k + 1"),
        ("<!-- derivations: ignore a known slip -->", ""),
        ("$$ (t + 1)", "<!-- derivations: reset -->\n$$ (t + 1)"),
    ],
)
def test_an_edit_reaches_the_steps_that_rest_on_it(old, new, memo):
    edited = PAGE.replace(old, new)
    assert outcomes(edited) != outcomes(PAGE)
    assert lines_decided(edited, memo)


def test_an_edit_to_a_row_leaves_other_sections_alone(memo):
    edited = PAGE.replace("b (a - b)", "b (b + a)")
    redone = lines_decided(edited, memo)
    assert r"&= a (a + b) + b (b + a) \\" in redone
    assert not redone & set(edited[edited.index("# Solving") :].split("\n"))


def test_findings_move_with_their_lines(memo):
    assert any(found.fix and "line" in found.notes[0] for found in check(PAGE).diagnostics)
    assert not lines_decided(PAGE, memo)
    assert not lines_decided("\n\n\n" + PAGE, memo)


def test_a_line_that_the_author_names_does_not_move():
    text = "<!-- derivations: ignore as on line 2 -->\n$$ (a + b)^2 = (b + a)^2 = a^2 $$\n"
    check(text, memo := {})
    assert check("\n" + text, memo).steps[-1].reason == "ignored: as on line 2"


def test_only_the_formula_to_be_explained_is_decided_again(memo):
    row = r"$$ u + u + v = v + \twice{u} = u + v + u $$"
    assert lines_decided(PAGE, memo, explain=PAGE.split("\n").index(row) + 1) == {row}
    assert not lines_decided(PAGE, memo)


def test_settings_count(memo):
    assert lines_decided(PAGE, memo, define=("u = 2 v",))


def test_random_edits(memo):
    chance, parts = random.Random(0), PAGE.split("\n\n")
    for _ in range(25):
        at = chance.randrange(len(parts))
        match chance.choice(["drop", "copy", "move", "sign", "cut"]):
            case "drop":
                del parts[at]
            case "copy":
                parts.insert(at, chance.choice(PAGE.split("\n\n")))
            case "move":
                parts.insert(chance.randrange(len(parts)), parts.pop(at))
            case "sign":
                parts[at] = parts[at].replace("+", "-", 1)
            case "cut":
                parts[at] = parts[at][: chance.randrange(len(parts[at]) + 1)]
        text = "\n\n".join(parts)
        assert check(text, memo) == check(text), text


def test_what_was_interrupted_is_not_remembered():
    check(PAGE, memo := {}, watch=lambda place: place is None)
    assert lines_decided(PAGE, memo) == lines_decided(PAGE, {})


@pytest.mark.parametrize("slow", ["error_of", "_assumptions"])
def test_a_refutation_stands_when_its_explanation_runs_out_of_time(slow, monkeypatch):
    def interrupted(*_):
        raise OutOfTime("past the time limit")

    monkeypatch.setattr(explanations, slow, interrupted)
    found = check("$$ (a + b)^2 = (b + a)^2 = a^2 + 3 a b + b^2 $$")
    proved, refuted = found.steps
    assert (refuted.verdict, found.diagnostics[0].steps) == ("refuted", (refuted.place,))
    assert proved.cause == ("lost" if slow == "_assumptions" else None)


def test_a_step_past_the_limit_on_work_is_lost_whatever_was_decided_before(monkeypatch):
    text = "$$ (a + b + c)^6 = (a + b + c)^5 (a + b) + c (a + b + c)^5 $$"
    assert check(text).steps[0].verdict == "proved"
    monkeypatch.setattr(effort, "FOR_A_STEP", 5)
    (step,) = check(text).steps
    assert (step.cause, step.reason) == ("lost", "past a limit: the work that one step may take")
