"""Every catalogue model is proved, and its document reads back, compiles and fits its page.

Deriving a model is the slow part, so these tests share one derivation of each.
"""

import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from rich.cells import cell_len

from derivations.checking.check import check_document
from derivations.checking.options import Options
from derivations.checking.sources import load
from derivations.errors import InputError
from derivations.models.bayes import derive, parse_model
from derivations.models.bayes.derivation import Topic
from derivations.models.catalogue import CATALOGUE, SCHEME_CATALOGUE, textbook_chains
from derivations.models.catalogue import derive as by_name
from derivations.models.handouts import document_text
from derivations.models.handouts.document import Display, Heading
from derivations.models.handouts.gallery import gallery
from derivations.models.handouts.output import compose
from derivations.models.handouts.pdf import compile_pdf
from derivations.models.handouts.to_latex import to_latex

INDEPENDENT_PRIORS = """
lambda ~ Gamma(shape=a, rate=b)
mu ~ Normal(mean=m, precision=lambda_mu)
x[n] ~ Normal(mean=mu, precision=lambda)
"""
NAMES = [*CATALOGUE, "independent-priors"]
# A range that the prose states twice may be listed, and is no row.
INEQUALITIES = ("<", ">", r"\le", r"\ge")
EDITIONS = [("tex", "en"), ("md", "ja"), ("tex", "ja"), ("md", "en")]


@cache
def derived(name):
    return derive(CATALOGUE[name].model if name in CATALOGUE else parse_model(INDEPENDENT_PRIORS))


def read_back(text, format):
    return check_document(load(Path(f"page.{format}"), text=text).document, Options())


def is_long():
    return settings.default is settings.get_profile("long")


def has_japanese_tex():
    if not (shutil.which("lualatex") and shutil.which("kpsewhich")):
        return False
    return subprocess.run(["kpsewhich", "luatexja.sty"], capture_output=True).returncode == 0


def bound_together(articles):
    """One article with the pages of all, since TeX is slow to start."""
    parts = [re.split(r"\\(?:begin|end)\{document\}", article) for article in articles]
    body = "\\clearpage\n".join(part[1] for part in parts)
    return f"{parts[0][0]}\\begin{{document}}\n{body}\\end{{document}}\n"


def editions():
    """The models take turns at the four editions; the long profile gives each model all four."""
    for at, name in enumerate(NAMES):
        for edition in EDITIONS if is_long() or at == 0 else [EDITIONS[at % len(EDITIONS)]]:
            yield name, *edition


def counted_rows(derivation):
    """How many rows state the densities and the model, how many define, and how many there are."""
    defined = sum(len(s.definitions) for s in derivation.sections if s.topic is not Topic.CENTRED)
    headings, stated, rows = 0, 0, 0
    for block in compose(derivation, "en").blocks:
        headings += isinstance(block, Heading)
        if isinstance(block, Display):
            rows += len(block.equations)
            stated += len(block.equations) * (headings <= 2)
    return stated, defined, rows


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_step_is_proved_and_ends_in_the_textbook_form(name):
    derivation = derived(name).require_proved()
    assert derivation.posterior and derivation.predictives
    for chain in textbook_chains(CATALOGUE[name], derivation):
        chain.require_proved()


@pytest.mark.parametrize(("name", "format", "lang"), list(editions()))
def test_read_back(name, format, lang):
    text = document_text(derived(name), format, lang=lang)
    assert "derivations:" not in text
    findings = read_back(text, format)
    unsettled = [step for step in findings.steps if step.verdict not in ("proved", "given")]
    assert [(step.place.line, step.reason) for step in unsettled] == []
    assert findings.diagnostics == ()
    verdicts = [step.verdict for step in findings.steps if step.relation not in INEQUALITIES]
    stated, defined, rows = counted_rows(derived(name))
    assert (verdicts[stated:].count("given"), len(verdicts)) == (defined, rows)


def scheme_editions():
    yield from [
        ("poisson-mixture", "em", "tex", "en"),
        ("hierarchical-normal", "gibbs", "md", "ja"),
    ]
    for name, entry in SCHEME_CATALOGUE.items() if is_long() else ():
        yield from (
            (name, method, *edition) for method in entry.methods for edition in EDITIONS[:2]
        )


@pytest.mark.parametrize(
    ("name", "method", "format", "lang"), list(dict.fromkeys(scheme_editions()))
)
def test_a_method_reads_back(name, method, format, lang):
    findings = read_back(document_text(by_name(name, method), format, lang=lang), format)
    verdicts = [step.verdict for step in findings.steps]
    assert set(verdicts) == {"proved", "given"} and findings.diagnostics == ()
    assert verdicts.count("proved") > verdicts.count("given")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no TeX")
def test_the_documents_of_methods_compile_within_their_margins():
    names = SCHEME_CATALOGUE if is_long() else ["gaussian-mixture", "kalman-update"]
    schemes = (by_name(name, method) for name in names for method in SCHEME_CATALOGUE[name].methods)
    _, log = compile_pdf(bound_together([document_text(each, "tex") for each in schemes]), "en")
    assert re.findall("Overfull.*|Missing character.*", log) == []


def test_read_back_catches_a_slip():
    text = document_text(derived("poisson"), "md")
    assert r"\hat{b} &= b + N" in text
    findings = read_back(text.replace(r"\hat{b} &= b + N", r"\hat{b} &= b + 2 N"), "md")
    assert "refuted" in {step.verdict for step in findings.steps}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no TeX")
@pytest.mark.parametrize("fragment", [False, True])
def test_english_documents_compile_within_their_margins(fragment):
    texts = [document_text(derived(name), "tex", fragment=fragment) for name in NAMES]
    if fragment:
        opening = "\\documentclass{article}\n\\usepackage{amsmath,amssymb}\n\\allowdisplaybreaks\n"
        texts = [f"{opening}\\begin{{document}}\n{text}\\end{{document}}\n" for text in texts]
    _, log = compile_pdf(bound_together(texts), "en")
    assert re.findall("Overfull.*|Missing character.*", log) == []


@pytest.mark.skipif(not has_japanese_tex(), reason="there is no LuaLaTeX with luatexja")
def test_japanese_documents_compile_within_their_margins():
    names = NAMES if is_long() else ["normal-gamma", "multinomial", "independent-priors"]
    texts = [document_text(derived(name), "tex", lang="ja") for name in names]
    _, log = compile_pdf(bound_together(texts), "ja")
    assert re.findall("Overfull.*|Missing character.*", log) == []


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_terminal_edition_fits_its_columns(lang):
    for name in ("normal-gamma", "multinomial", "normal-wishart"):
        assert max(map(cell_len, document_text(derived(name), lang=lang).splitlines())) <= 100


def test_the_model_states_each_thing_once():
    assert "We write I for the identity" in " ".join(
        document_text(derived("isotropic-precision")).split()
    )
    model = parse_model("z ~ Bernoulli(p=r); x[n] ~ Poisson(rate=1 + z)")
    assert document_text(derive(model), sections=["model"]).count("r < 1") == 1


def test_a_bound_that_moves_is_explained():
    sentence = "Each density is zero outside its range"
    assert sentence in document_text(derived("uniform"), "md")
    assert sentence not in document_text(derived("pareto-shape"), "md")


def test_pi_never_means_two_things_on_a_page():
    prior = "pi ~ Beta(alpha=1/2, beta=1/2); x[n] ~ Bernoulli(p=pi)"
    findings = read_back(document_text(derive(parse_model(prior)), "md"), "md")
    assert {step.verdict for step in findings.steps} == {"proved", "given"}
    with pytest.raises(InputError, match="rename the model's `pi`"):
        document_text(derive(parse_model(f"{prior}; y[n] ~ Normal(mean=0, sd=1)")))


def test_a_summary_taller_than_a_page_goes_on_in_another_table():
    document = compose(derived("normal-gamma"), "en")
    summary = replace(document.blocks[-1], entries=document.blocks[-1].entries * 2)
    assert to_latex(document).count(r"\begin{tabular}") == 1
    assert to_latex(replace(document, blocks=(summary,))).count(r"\begin{tabular}") == 2


def test_html_needs_nothing_from_outside():
    page = document_text(derived("binomial"), "html", lang="ja")
    assert not re.search(r"<code|<script|<link|<img|url\(|https?:", page)
    assert set(re.findall('href="#(.+?)"', page)) == set(re.findall('<symbol id="(.+?)"', page))


def test_the_gallery_is_current():
    page = Path(__file__).parents[3] / "docs" / "gallery.md"
    assert page.read_text(encoding="utf-8") == gallery({name: derived(name) for name in CATALOGUE})
