"""What users of the first release have written down must keep its meaning.

Settings, baselines and model files are held beside the tests of their readers.
"""

import importlib
import json
from pathlib import Path

import pytest
import typer

from derivations.cli import app, main

NAMES = {
    "derivations": """
        Bernoulli Beta BetaBinomial BetaGeometric BetaNegativeBinomial BetaPrime Binomial
        Categorical Chain Derivation Dirichlet DirichletMultinomial Distribution Exponential
        Fit Gamma Geometric HalfNormal InputError InverseGamma InverseWishart Laplace
        LogNormal Lomax Model Multinomial MultivariateNormal MultivariateStudentT
        NegativeBinomial Normal NormalGamma Pareto Poisson Power Rayleigh Report Samples
        StepError StudentT Uniform Verification Weibull Wishart calc check count define
        derive document_text fit load_model make_model observations parse_model positive
        pretty probability real sample_posterior to_latex verify write_document""",
    "derivations.testing": """
        Case assert_matches cases""",
    "numerics": """
        Chains FixedSteps HalfLine Integral Interval PositiveDefinite Simplex Summary
        Unbounded integrate sample summarize""",
}
FLAGS = {
    "check": """
        --format --explain --show-unknown --report --watch --baseline --write-baseline
        --min-decided --stdin-filename --jobs -j --no-cache --as-hook""",
    "derive": """
        --output -o --lang --title --fragment""",
    "fit": """
        --column --set --at --hmc --plots --true --decimal --draws --seed --format""",
    "verify": """
        --format --seed --jobs -j""",
}
KEYS = {
    "summary": "baselined decided given proved refuted tested unknown",
    "steps": "assumptions column left line path reason relation right verdict",
    "diagnostics": "code column help line message notes path severity steps",
}
COMMENTS = {
    "a.md": r"""<!-- derivations: assume x < 0 -->
<!-- derivations: assume \sum_{i=1}^n w_i = 1 -->
<!-- derivations: define P = 2 H -->

$$ \sqrt{x^2} + x = 0 $$

$$ \sum_{i=1}^n w_i (a + 1) = a + 1 $$

$$ P + H = 3 H $$

<!-- derivations: ignore a known slip -->
$$ (a + b)^2 = a^2 + 3 a b + b^2 $$
""",
    "b.tex": r"""% derivations: assume x < 0
% derivations: define P = 2 H
\[ \sqrt{x^2} + x = 0 \]
\begin{align}
P + H &= 3 H \\
&= 4 H % derivations: ignore a known slip
\end{align}
""",
}


@pytest.mark.parametrize("module", NAMES)
def test_names(module):
    assert set(NAMES[module].split()) <= set(importlib.import_module(module).__all__)


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    assert set(FLAGS[command].split()) <= {flag for own in parameters for flag in own.opts}


def test_comments_and_the_keys_of_the_json(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {**COMMENTS, "c.md": "$$ (a + b)^2 = a^2 - 2 a b + b^2 $$"}.items():
        Path(name).write_text(text)
    with pytest.raises(SystemExit, match="1"):
        main(["check", ".", "--format=json", "--jobs=1"])
    found = json.loads(capsys.readouterr().out)
    assert (found["version"], found["ok"], found["unreadable"]) == (1, False, [])
    assert [step["verdict"] for step in found["steps"]] == [
        *("proved", "proved", "proved", "unknown"),
        *("proved", "proved", "unknown"),
        "refuted",
    ]
    assert [own["path"] for own in found["diagnostics"]] == ["c.md"]
    for part, keys in KEYS.items():
        record = found[part] if part == "summary" else found[part][0]
        assert set(keys.split()) <= set(record)
