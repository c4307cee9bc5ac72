"""Schemes: the catalogue against its textbooks, and models that are in no catalogue."""

from dataclasses import replace

import pytest
from hypothesis import settings
from sympy import log

from derivations.errors import InputError
from derivations.families import Gamma, Normal
from derivations.kernel.claim import Verdict
from derivations.kernel.decide import decide
from derivations.kernel.facts import Every, Independent
from derivations.kernel.nodes import Expectation
from derivations.models.bayes import Derivation, parse_model
from derivations.models.catalogue import SCHEME_CATALOGUE, derive
from derivations.models.catalogue.scheme_entry import scheme_chains
from derivations.models.chains import Reason, StepError
from derivations.printing import pretty

IS_LONG = settings.default is settings.get_profile("long")
GAMMA, WEIGHTS = "Gamma(shape=a, rate=b)", "w ~ Dirichlet(alpha=1); z[n] ~ Categorical(p=w)"
# Each brings a way of indexing or averaging that the catalogue lacks.
OTHERS = {
    "groups in clusters": (
        f"w ~ Dirichlet(alpha=1); r[k] ~ {GAMMA}; z[j] ~ Categorical(p=w);"
        "y[n] ~ Exponential(rate=r[z[g[n]]])"
    ),
    "crossed effects": (
        f"t ~ {GAMMA}; u[j] ~ Normal(mean=0, sd=1); v[i] ~ Normal(mean=0, sd=1);"
        "y[n] ~ Normal(mean=u[g[n]] + v[h[n]]*x[n], precision=t)"
    ),
    "outliers": (
        "m ~ Normal(mean=0, sd=10); o[n] ~ Bernoulli(p=0.05);"
        "y[n] ~ Normal(mean=m, variance=1 + 99*o[n])"
    ),
    "noisy labels": (
        f"{WEIGHTS}; T[k] ~ Dirichlet(alpha=0.5); s[n] ~ Categorical(p=T[z[n]]);"
        f"r[k] ~ {GAMMA}; y[n] ~ Poisson(rate=r[s[n]])"
    ),
    "random slopes": (
        "S ~ InverseWishart(df=nu, scale=Psi); b[j] ~ MultivariateNormal(mean=0, covariance=S);"
        "y[n] ~ Normal(mean=dot(b[g[n]], x[n]), sd=1)"
    ),
    "mixed model": (
        f"t ~ {GAMMA}; u ~ MultivariateNormal(mean=0, precision=t);"
        "beta ~ MultivariateNormal(mean=0, covariance=I);"
        "y ~ MultivariateNormal(mean=X*beta + Z*u, precision=1)"
    ),
    "table": f"u[i] ~ {GAMMA}; v[j] ~ Exponential(rate=1); y[i, j] ~ Poisson(rate=u[i]*v[j])",
}


def model(text):
    return parse_model(f"observed y; {text}", "m")


def definitions(scheme):
    return {pretty(known) for update in scheme.updates for known in update.definitions}


def entries():
    for name, entry in SCHEME_CATALOGUE.items():
        for method in entry.methods if IS_LONG else entry.methods[:1]:
            yield name, method


@pytest.mark.parametrize(("name", "method"), list(entries()))
def test_every_step_is_proved(name, method):
    assert derive(name, method).require_proved().steps


@pytest.mark.parametrize("name", SCHEME_CATALOGUE)
def test_every_method_ends_in_the_textbook_form(name):
    entry = SCHEME_CATALOGUE[name]
    for method in entry.methods:
        chains = scheme_chains(entry, derive(name, method))
        assert chains and all(chain.require_proved() for chain in chains)


def with_textbook(name, method, change):
    entry = SCHEME_CATALOGUE[name]
    wrong = replace(entry, textbook=lambda s: change(entry.textbook(s), s))
    return scheme_chains(wrong, derive(name, method))


def with_factor(name, value):
    return lambda book, s: replace(book, factors={**book.factors, name: value(s)})


@pytest.mark.parametrize(
    ("method", "change"),
    [
        ("gibbs", with_factor("rate", lambda s: Gamma(shape=s.a, rate=s.b + s.N))),
        ("variational", with_factor("z", lambda s: log(Expectation(s.w)))),
        ("em", lambda book, s: replace(book, estimates={**book.estimates, "w": 1 / s.K})),
    ],
)
def test_a_wrong_textbook_update_is_refuted(method, change):
    chains = with_textbook("poisson-mixture", method, change)
    assert Verdict.REFUTED in {chain.steps[0].outcome.verdict for chain in chains}


def test_a_textbook_update_of_another_family_is_refused():
    with pytest.raises(StepError, match="rate was not derived in the textbook's family"):
        with_textbook(
            "poisson-mixture", "gibbs", with_factor("rate", lambda s: Normal(mean=0, sd=1))
        )


@pytest.mark.parametrize("name", OTHERS)
def test_a_model_from_no_catalogue(name):
    for method in ("variational", "gibbs") if IS_LONG else ("variational",):
        scheme = derive(model(OTHERS[name]), method).require_proved()
        assert all(update.distribution for update in scheme.updates)


def test_no_row_holds_once_it_is_doubled():
    for step in derive("poisson-mixture", "variational").steps:
        if step.reason is not Reason.BAYES:
            doubled = replace(step.claim, right=2 * step.claim.right)
            assert decide(doubled, may_test=False).verdict is not Verdict.PROVED


@pytest.mark.parametrize(
    ("reason", "premise"), [(Reason.INDICATORS, Every), (Reason.INDEPENDENCE, Independent)]
)
def test_a_row_rests_on_its_premise(reason, premise):
    steps = derive("poisson-mixture", "variational").steps[::-1]
    step = next(s for s in steps if s.reason is reason and "xₙ" in pretty(s.left))
    kept = tuple(fact for fact in step.claim.hypotheses if not isinstance(fact, premise))
    without = decide(replace(step.claim, hypotheses=kept))
    assert step.proved and without.verdict is not Verdict.PROVED


@pytest.mark.parametrize("name", ["gaussian-mixture", "hierarchical-normal"])
def test_a_factor_starts_from_the_collected_row_with_its_coefficients_averaged(name):
    for update in derive(name, "variational").updates:
        collected, averaged = update.chains
        bare = averaged.start.replace(Expectation, lambda body: body)
        claim = replace(collected.steps[-1].claim, left=collected.end, right=bare)
        assert decide(claim).verdict is Verdict.PROVED


@pytest.mark.parametrize(
    ("name", "latent"),
    [
        ("gaussian-mixture", ["z"]),
        ("hierarchical-normal", ["theta"]),
        ("regression-precision", ["w"]),
        ("probabilistic-pca", ["z"]),
        ("mean-field-gaussian", []),
    ],
)
def test_what_em_averages_over(name, latent):
    assert [variable.name for variable in derive(name, "em").latent] == latent


def test_em_averages_over_what_it_is_told():
    scheme = derive("semi-conjugate-gaussian", "em", latent=["tau"])
    assert [update.estimate is None for update in scheme.updates] == [True, False]
    assert "λ̂ = λ + N E[τ]" in definitions(scheme)


def test_a_conditional_with_no_family_keeps_its_kernel():
    [update] = [u for u in derive("eight-schools").updates if u.distribution is None]
    assert update.variable.name == "tau" and "HalfCauchy prior" in update.obstacle.message
    assert "ln(τ²/25 + 1)" in pretty(update.log_kernel)


def test_a_statistic_that_differs_by_observation_stays_under_its_sum():
    assert derive(model(f"r[j] ~ {GAMMA}; s ~ {GAMMA}; y[n] ~ Poisson(rate=r[g[n]] + s)")).proved


def test_the_usual_method_is_exact_where_it_can_be():
    groups = derive(model("t[j] ~ Beta(alpha=a, beta=b); y[n] ~ Bernoulli(p=t[g[n]])"))
    assert groups.method == "exact" and groups.require_proved().log_evidence is not None
    assert derive(model(OTHERS["table"])).method == "gibbs"
    assert isinstance(derive("poisson", "exact"), Derivation)


def test_the_kalman_update_has_its_gain():
    gain, evidence = derive("kalman-update").further
    assert list(map(pretty, gain.definitions)) == ["S = R + HPHᵀ", "K = PHᵀS⁻¹"]
    assert [pretty(chain.end) for chain in gain.chains] == ["P − KHP", "m + K(y − Hm)"]
    assert pretty(evidence.chains[0].end) == "ln N(y | Hm, S)"


def test_the_users_letters():
    scheme = derive("poisson-mixture", "gibbs", letters={"a_hat": "A", "r_hat": "gamma"})
    assert {"Aₖ", "γ_(n, k)"} <= {known.split(" =")[0] for known in definitions(scheme)}
    assert pretty(derive("poisson", letters={"b_hat": "b_N"}).definitions[1]) == "b_N = b + N"


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("poisson-mixture", {"method": "exact"}, "exact is out of reach .* ties"),
        ("semi-conjugate-gaussian", {"method": "exact"}, "is not conjugate"),
        ("eight-schools", {"method": "variational"}, "HalfCauchy prior does not take in"),
        ("poisson-mixture", {"method": "em", "latent": ["w"]}, "averages over every discrete"),
        ("poisson-mixture", {"method": "em", "latent": ["z", "w"]}, "E step has no closed form"),
        ("poisson-mixture", {"method": "em", "latent": ["zz"]}, "did you mean `z`"),
        ("poisson-mixture", {"method": "gibbs", "latent": ["z"]}, "only the method em"),
        ("poisson-mixture", {"method": "vb"}, "the methods are exact, gibbs, variational, em"),
        ("poisson", {"letters": {"c_hat": "c"}}, "there are a_hat, b_hat"),
        ("poisson", {"letters": {"a_hat": "b"}}, "has another meaning"),
        ("poisson", {"letters": {"a_hat": "N"}}, "has another meaning"),
        ("poisson", {"letters": {"a_hat": "c", "b_hat": "c"}}, "has another meaning"),
        ("poisson", {"letters": {"a_hat": r"\input{x}"}}, "is no name"),
        (
            "s[j] ~ Normal(mean=0, sd=1); y[n] ~ Normal(mean=s[home[n]] - s[away[n]], sd=1)",
            {},
            "paired comparisons",
        ),
        (f"{WEIGHTS}; y[n] ~ Uniform(lower=0, upper=u[z[n]])", {}, "support .* moves with z"),
        (f"{WEIGHTS}; y[n] ~ Normal(mean=z[n], sd=1)", {}, "can only be an index"),
    ],
)
def test_what_is_out_of_reach_is_refused_by_name(source, options, cause):
    with pytest.raises(InputError, match=cause):
        derive(model(source) if "~" in source else source, **options)


def test_tied_unknowns_behind_a_design_matrix_have_an_exact_posterior():
    lines = f"t ~ {GAMMA}; y ~ MultivariateNormal(mean=X*w, precision=t);"
    joint = derive(model(f"{lines} w ~ MultivariateNormal(mean=0, precision=t*L)")).require_proved()
    assert "L̂ = L + XᵀX" in map(pretty, joint.definitions)
    assert joint.marginals[0].distribution.family.name == "MultivariateStudentT"
    assert derive(model(f"{lines} w ~ MultivariateNormal(mean=0, precision=L)")).method == "gibbs"
