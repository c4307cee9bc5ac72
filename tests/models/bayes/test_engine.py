"""Models that are in no catalogue. Quadrature checks such models in tests/models/crosscheck."""

import re
from pathlib import Path

import pytest
from sympy import Integer, Tuple

from derivations.families import FAMILIES
from derivations.kernel.trees import head, leaves, unfold
from derivations.models import bayes
from derivations.models.bayes import derive, parse_model
from derivations.models.chains import Reason
from derivations.printing import pretty

GAMMA, BETA = "t ~ Gamma(shape=a, rate=b)", "t ~ Beta(alpha=a, beta=b)"
INDEPENDENT = f"{GAMMA}; mu ~ Normal(mean=m, precision=k); x[n] ~ Normal(mean=mu, precision=t)"


def derived(text):
    return derive(parse_model(text, "m")).require_proved()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            f"{GAMMA}; x[n] ~ Poisson(rate=c*t)",
            ["â = a + ∑ₙ₌₁ᴺ xₙ", "b̂ = b + Nc", "p(x* | D) = NB(x* | â, q*)", "q* = b̂/(b̂ + c)"],
        ),
        (
            "t ~ Gamma(shape=k, scale=s); x[n] ~ Exponential(scale=2/t)",
            ["ŝ = 1/(1/s + ½ ∑ₙ₌₁ᴺ xₙ)", "p(x* | D) = Lomax(x* | k̂, b*)", "b* = 2/ŝ"],
        ),
        (
            "t ~ Normal(mean=m, variance=s); x[n] ~ Normal(mean=3 - 2*t, variance=v)",
            ["ŝ = 1/(1/s + 4N/v)", "v* = v + 4ŝ", "μ* = 3 − 2m̂"],
        ),
        (
            "t ~ Normal(mean=0, precision=k); x[n] ~ Normal(mean=t*z[n], variance=v[n])",
            ["k̂ = k + ∑ₙ₌₁ᴺ zₙ²/vₙ", "v_(x, *) = v* + z*²/k̂"],
        ),
        (f"{BETA}; x[n] ~ Bernoulli(p=1 - t)", ["b̂ = b + ∑ₙ₌₁ᴺ xₙ", "q* = b̂/(â + b̂)"]),
        (
            f"{BETA}; x[n] ~ NegativeBinomial(successes=3, p=t)",
            ["â = a + 3N", "p(x* | D) = BetaNB(x* | 3, â, b̂)"],
        ),
        (
            "t ~ Uniform(lower=0, upper=1); x[n] ~ Geometric(p=t)",
            ["p(t | D) = Beta(t | α̂, β̂)", "α̂ = N + 1"],
        ),
        ("t ~ BetaPrime(alpha=a, beta=b, scale=1); x[n] ~ Geometric(p=1/(1 + t))", ["b̂ = b + N"]),
        (f"{GAMMA}; x[n] ~ Beta(alpha=2*t, beta=1)", ["b̂ = b − 2 ∑ₙ₌₁ᴺ ln xₙ"]),
        (
            "t ~ Pareto(shape=a, scale=b); x[n] ~ Uniform(lower=0, upper=(c + 1)*t)",
            ["b̂ = max(b, xₘₐₓ/(c + 1))"],
        ),
        (
            "t ~ Pareto(shape=a, scale=b); x[n] ~ Uniform(lower=-t, upper=t)",
            ["b̂ = max(b, xₘₐₓ, −xₘᵢₙ)"],
        ),
        (
            f"{GAMMA}; x[n] ~ Poisson(rate=t); y[n] ~ Exponential(rate=t)",
            ["â = a + N + ∑ₙ₌₁ᴺ xₙ", "p(y* | D) = Lomax(y* | â, b̂)"],
        ),
        (
            "z ~ Bernoulli(p=r); x[n] ~ Bernoulli(p=z*a + (1 - z)*b)",
            ["p(z | D) = Bern(z | r̂)", "q* = b + r̂(a − b)"],
        ),
        (
            "mu ~ Normal(mean=m, variance=tau2); x[n] ~ Normal(mean=mu, variance=sigma2)",
            ["τ̂² = 1/(N/σ² + 1/τ²)"],
        ),
        (
            "m ~ Normal(mean=0, variance=A); t ~ Normal(mean=m, variance=B);"
            "x[n] ~ Normal(mean=t, variance=C)",
            ["ĉₜ = B̂/B", "v* = B̂ + C + Âĉₜ²"],
        ),
        (
            "w ~ MultivariateNormal(mean=0, precision=k*I); y[n] ~ Normal(mean=w'*x[n], sd=s)",
            ["Λ̂ = kI + (1/s²) ∑ₙ₌₁ᴺ xₙxₙᵀ", "μ* = μ̂ᵀx*"],
        ),
        (
            "L ~ Wishart(df=5, scale=I); x[n] ~ MultivariateNormal(mean=0, precision=L)",
            ["ν̂ = N + 5", "Ŵ = (I + ∑ₙ₌₁ᴺ xₙxₙᵀ)⁻¹"],
        ),
    ],
)
def test_the_closed_forms(text, expected):
    lines = repr(derived(text)).splitlines()
    assert [line for line in expected if line not in lines] == []


def test_large_numbers_are_not_multiplied_out():
    derivation = derived("t ~ Beta(alpha=5000, beta=200000); x[n] ~ Binomial(trials=1000, p=t)")
    results = Tuple(derivation.log_evidence, *(d.value for d in derivation.definitions))
    assert max(results.atoms(Integer)) == 205000
    assert derivation.predictives[0].distribution.arguments["trials"] == 1000


def test_the_steps_are_those_of_a_textbook():
    derivation = derived("t ~ Normal(mean=m, precision=k); x[n] ~ Normal(mean=t, precision=c)")
    posterior, _, predictive, evidence = (
        " ".join(step.reason for step in section.chains[0].steps)
        for section in derivation.sections[:4]
    )
    opening = "bayes model densities"
    assert posterior == f"{opening} drop-constants expand collect define complete-square recognise"
    assert predictive.startswith(f"{opening} drop-constants expand collect substitute absorb")
    assert evidence == f"{opening} expand collect cancel"


def test_no_constant_hides_what_varies():
    """A step is spared only those definitions that are free of its varying names."""
    derivation = derived(INDEPENDENT.replace("precision=k", "precision=k*t"))
    values = {head(d.name): unfold(d.name, derivation.definitions) for d in derivation.definitions}
    spared = [
        (name, step.claim.varying)
        for step in derivation.steps
        for name in leaves(Tuple(step.claim.left, step.claim.right)) & values.keys()
        if step.claim.varying and name not in {head(d.name) for d in step.claim.definitions}
    ]
    assert spared
    assert [name for name, varying in spared if values[name].has(*varying)] == []


def test_the_centred_scatter_is_a_sum_of_squares():
    derivation = derived(INDEPENDENT.replace("precision=k", "precision=k*t"))
    [rate] = [d for d in derivation.centred if derivation.names[d.name] == "b_hat"]
    assert pretty(rate.value) == "b + (k/2)(m̂ − m)² + ½ ∑ₙ₌₁ᴺ (xₙ − m̂)²"


def test_independent_priors_get_their_full_conditionals():
    derivation = derived(INDEPENDENT)
    assert not derivation.conjugate and derivation.log_evidence is None
    assert "the term −∑ₙ₌₁ᴺ (t/2)(xₙ − μ)² of the log joint ties" in derivation.obstacle.message
    assert [pretty(result.density) for result in derivation.conditionals] == [
        "p(t | μ, D)",
        "p(μ | t, D)",
    ]
    assert {"b̂ = b + ½ ∑ₙ₌₁ᴺ (xₙ − μ)²", "k̂ = k + Nt"} <= set(repr(derivation).splitlines())
    assert all(Reason.RECOGNISE is s.chains[0].steps[-1].reason for s in derivation.sections)


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("t ~ Normal(mean=0, sd=1); x[n] ~ Poisson(rate=exp(t))", "−N exp(t)"),
        (f"{GAMMA}; x[n] ~ Gamma(shape=t, rate=r)", "−N ln Γ(t)"),
        (f"{GAMMA}; x[n] ~ Poisson(rate=t + c)", "(∑ₙ₌₁ᴺ xₙ) ln(1 + t/c)"),
        (f"{GAMMA}; x[n] ~ Normal(mean=0, variance=t)", "−(1/(2t)) ∑ₙ₌₁ᴺ xₙ²"),
        (f"{BETA}; x[n] ~ Bernoulli(p=t/2)", "(N − ∑ₙ₌₁ᴺ xₙ) ln(1 − t/2)"),
        ("t ~ Uniform(lower=0, upper=9); x[n] ~ Uniform(lower=0, upper=t)", "−N ln t"),
    ],
)
def test_the_term_in_the_way_is_named(text, term):
    derivation = derived(text)
    assert f"m is not conjugate: the log joint has the term {term} in t" in repr(derivation)
    assert derivation.posterior == ()


def test_jupyter_shows_the_results():
    shown = derived(f"{GAMMA}; x[n] ~ Poisson(rate=t)")._repr_latex_()
    assert r"\hat{b} &= b + N" in shown
    assert re.search(r"\\text\{(\d+) of \1 steps proved\}", shown)


def test_the_engine_names_no_family():
    package = Path(bayes.__file__).parent
    for path in (*package.glob("*.py"), *package.glob("algebra/*.py")):
        code = re.sub(r'""".*?"""|#[^\n]*', "", path.read_text(encoding="utf-8"), flags=re.S)
        assert set(re.findall(r"\w+", code)).isdisjoint(FAMILIES), path.name
