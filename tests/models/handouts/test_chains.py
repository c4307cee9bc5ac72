import shutil
import subprocess

import pytest
from sympy import Add, expand, log, symbols

from derivations.errors import InputError
from derivations.families import Gamma, Normal
from derivations.kernel.claim import Outcome, Verdict
from derivations.models.chains import StepError, calc, define, observations, positive, real
from derivations.models.handouts import document_text, write_document
from derivations.models.handouts.pdf import compile_pdf
from derivations.models.handouts.wording import LANGUAGES, wording

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no TeX")
mu, y = real("mu y")
lam, a, b = positive("lambda a b")
NASTY = r"50% of $x_1 & {y} \input{z} <script>#^~` *a* [b](c)"


@pytest.fixture(scope="module")
def posterior():
    x = observations("x")
    a_hat = define(r"\hat a", a + x.size / 2)
    b_hat = define(r"\hat b", b + x.sum(lambda xn: (xn - mu) ** 2) / 2)
    likelihood = x.sum(Normal(mean=mu, precision=lam).log_pdf)
    return (
        calc(likelihood + Gamma(shape=a, rate=b).log_pdf(lam), varying=lam)
        .up_to_constant((a_hat - 1) * log(lam) - b_hat * lam, note="collect terms")
        .up_to_constant(Gamma(shape=a_hat, rate=b_hat).log_pdf(lam))
    )


def square(note=""):
    return calc((y + 1) ** 2).equals(y**2 + 2 * y + 1, note=note)


def test_a_chain_comes_with_its_densities_ranges_and_definitions(posterior):
    page = document_text(posterior, "tex")
    assert r"\mathrm{Gam}(" in page.partition("Let")[0]
    assert r"$\lambda>0$" in page
    assert r"\hat{a} &= a + \frac{N}{2}" in page
    assert r"\hat{b} \lambda + \mathrm{const.} \tag*{\footnotesize collect terms}" in page


def test_a_fragment_has_no_preamble(posterior):
    assert r"\documentclass" in document_text(posterior, "tex")
    assert r"\documentclass" not in document_text(posterior, "tex", fragment=True)


def test_a_wrong_step_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("mine")
    with pytest.raises(StepError, match="not equal"):
        write_document(square().equals(y**2 + 1), path)
    assert path.read_text() == "mine"


def test_a_step_that_is_only_tested_is_marked():
    chain = square()
    assert "not proved" not in document_text(chain)
    vars(chain.steps[0])["outcome"] = Outcome(Verdict.TESTED, "equal at 24 points")
    page = document_text(chain)
    assert page.splitlines()[-1].endswith("not proved")
    assert "Each step was proved" not in page


def test_two_symbols_that_look_alike_are_refused():
    one, other = real("x1 x_1")
    with pytest.raises(InputError, match="x₁"):
        document_text(calc(one - other).equals(-(other - one)))


def test_notes_and_titles_stay_text():
    html = document_text(square(NASTY), "html", title=NASTY)
    assert "<script" not in html
    assert "http" not in html
    markdown = document_text(square(NASTY), "md", title=NASTY)
    assert "<script>" not in markdown
    assert r"\input{" not in markdown.partition("```math")[2]


@needs_tex
def test_notes_and_titles_come_out_of_tex_as_they_went_in(tmp_path):
    write_document(square(NASTY), tmp_path / "notes.pdf", title=NASTY)
    assert (tmp_path / "notes.pdf").read_bytes().startswith(b"%PDF")
    if shutil.which("pdftotext"):
        shown = subprocess.check_output(["pdftotext", tmp_path / "notes.pdf", "-"], text=True)
        assert shown.count(r"\input{z} <script>#") == 2


@needs_tex
def test_long_rows_and_notes_stay_out_of_the_margin():
    terms = Add(*symbols("x1:7", real=True))
    chain = calc(terms**3 / a).equals(expand(terms**3) / a, note="expand the cube " * 12)
    _, log_text = compile_pdf(document_text([chain, square("a note")], "tex"), "en")
    assert "Overfull" not in log_text


def test_without_tex_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"lualatex.*apt install .*texlive-lang-japanese"):
        write_document(square(), tmp_path / "notes.pdf", lang="ja")


@pytest.mark.parametrize(
    ("source", "name", "options", "message"),
    [
        (square(), "notes.docx", {}, "must end in .tex"),
        (square(), "notes.md", {"lang": "fr"}, "the languages are en, ja"),
        (square(), "notes.pdf", {"fragment": True}, "cannot be a fragment"),
        (calc(y), "notes.md", {}, "no steps"),
        (y, "notes.md", {}, "made from a derivation"),
    ],
)
def test_bad_input(tmp_path, source, name, options, message):
    with pytest.raises(InputError, match=message):
        write_document(source, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_every_language_has_every_word():
    from derivations.families import FAMILIES
    from derivations.models.chains import Reason

    english, japanese = (set(wording(language).templates) for language in LANGUAGES)
    assert english <= japanese
    assert {f"reason.{reason}" for reason in Reason} <= english
    assert {f"family.{name}" for name in FAMILIES} <= japanese
    assert {f"parameter.{p.name}" for f in FAMILIES.values() for p in f.parameters} <= japanese
