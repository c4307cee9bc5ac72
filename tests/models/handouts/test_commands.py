from dataclasses import replace

import pytest

from derivations.cli import main
from derivations.models import bayes
from derivations.models.catalogue import CATALOGUE, ENTRIES
from derivations.models.chains import calc, real


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(list(arguments))
        return exit.value.code, *capsys.readouterr()

    return run


def test_list_names_every_model(run):
    status, out, _ = run("list")
    assert status == 0
    assert [line.split()[0] for line in out.splitlines()] == list(ENTRIES)


def test_the_terminal_gets_the_steps(run):
    status, out, _ = run("derive", "poisson")
    assert status == 0
    assert "ln p(λ | D) = ln p(D | λ) + ln p(λ) + const." in out


def test_a_model_file_in_japanese(run, tmp_path):
    (tmp_path / "m.txt").write_text("q ~ Beta(alpha=a, beta=b)\nx[n] ~ Bernoulli(p=1 - q)\n")
    status, out, _ = run("derive", "m.txt", "--lang", "ja", "--title", "硬貨", "-o", "coin.MD")
    assert (status, out) == (0, "")
    page = (tmp_path / "coin.MD").read_text(encoding="utf-8")
    assert page.startswith("# 硬貨\n")
    assert r"\hat{b} &= b + \sum_{n=1}^N x_n" in page


def test_the_model_file_is_not_written_over(run, tmp_path):
    (tmp_path / "m.txt").write_text(CATALOGUE["poisson"].source)
    assert run("derive", "m.txt", "-o", "m.txt")[0] == 2
    assert (tmp_path / "m.txt").read_text() == CATALOGUE["poisson"].source


def test_a_model_with_no_closed_form_names_the_term_in_the_way(run, tmp_path):
    (tmp_path / "m.txt").write_text("w ~ Normal(mean=0, variance=1)\nx[n] ~ Poisson(rate=exp(w))\n")
    status, out, err = run("derive", "m.txt")
    assert (status, out) == (2, "")
    assert "exp(w)" in err


def test_nothing_is_written_when_a_step_is_not_proved(run, tmp_path, monkeypatch):
    def faulty(model, letters, derive=bayes.derive):
        derivation, y = derive(model), real("y")
        wrong = replace(derivation.sections[0], chains=(calc(y).equals(y + 1),))
        return replace(derivation, sections=(wrong, *derivation.sections[1:]))

    monkeypatch.setattr(bayes, "derive", faulty)
    status, _, err = run("derive", "poisson", "-o", "page.tex")
    assert status == 1
    assert "error[wrong-step]" in err
    assert not (tmp_path / "page.tex").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["poison"], "did you mean `poisson`"),
        (["poisson", "-o", "page.doc"], "must end in"),
        (["poisson", "-o", "nowhere/page.md"], "cannot write"),
        (["poisson", "--lang", "fr"], "'en', 'ja'"),
    ],
)
def test_bad_usage(run, arguments, message):
    status, _, err = run("derive", *arguments)
    assert status == 2
    assert message in err
