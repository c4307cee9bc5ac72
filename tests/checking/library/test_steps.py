"""Every kind of standard result, through the checker: a true step, and its false twins."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.facts.outline import outline_of
from derivations.checking.facts.scope import Scope
from derivations.checking.policy.rules import ablation
from derivations.checking.sources import load

ACCEPTED = ("proved", "tested")


@dataclass(frozen=True)
class Case:
    name: str
    origin: str
    text: str
    left: str
    right: str

    @property
    def document(self):
        sign = "" if self.right.startswith((r"\le ", r"\ge ", r"\propto ")) else "= "
        rows = f"J &= {self.left} \\\\\n&{sign}{self.right}"
        return f"{self.text}\n\n$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n$$\n"

    def step(self):
        document = load(Path("page.md"), text=self.document).document
        return check_document(document, Options()).steps[-1]


def cases(marks):
    blocks = Path(__file__).with_name("steps.txt").read_text(encoding="utf-8").split("\n=== ")
    for block in blocks[1:]:
        title, *lines = block.rstrip().split("\n")
        name, origin = (part.strip() for part in title.split("|"))
        start = next(at for at, line in enumerate(lines) if line.startswith(": "))
        text, left, true = "\n".join(lines[:start]), lines[start][2:], lines[start + 1][2:]
        for at, line in enumerate(lines[start + 1 :]):
            if line[0] in marks:
                said, right = (line[2:], true) if line[0] in "+~" else (text, line[2:])
                case = Case(name, "" if at else origin, said, left, right)
                yield pytest.param(case, id=f"{name}-{at}")


@pytest.mark.parametrize("case", list(cases("=+")))
def test_a_true_step_is_accepted_and_names_its_result(case):
    step = case.step()
    assert step.verdict in ACCEPTED
    assert case.origin in " ".join(step.assumptions)


@pytest.mark.parametrize("case", list(cases("!~")))
def test_a_false_or_unsupported_step_is_not_accepted(case):
    # The search for a fix takes most of the time, and only tells `refuted` from `unknown`.
    with ablation("sign-or-number", "one-edit", "standard-result"):
        assert case.step().verdict not in ACCEPTED


@pytest.mark.parametrize("case", list(cases("x")))
def test_a_slip_under_a_standard_result_is_refuted(case):
    assert case.step().verdict == "refuted"


@pytest.mark.parametrize(
    ("body", "hidden"),
    [("E[X]", "c"), ("P(X = 0)", "c"), ("E[Y]", None), (r"P(X = 0 \mid c)", None)],
)
def test_a_law_shows_which_letter_a_mean_depends_on(body, hidden):
    text = rf"Let $X \sim \mathrm{{Poisson}}(c)$. $$\frac{{d}}{{dc}} {body} = 0$$"
    scope = Scope(outline_of(load(Path("page.md"), text=text).document, Options(), {}).items)
    chain = scope.chains[-1]
    assert scope.library.hidden_parameter(tuple(row.term for row in chain.rows), chain) == hidden
