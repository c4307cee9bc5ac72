"""The entries themselves. The tests of the handouts derive and prove each of them."""

from dataclasses import replace

import pytest

from derivations.errors import InputError
from derivations.families import Normal
from derivations.models.catalogue import CATALOGUE, ENTRIES, derive, load_model, textbook_chains
from derivations.models.chains import StepError
from derivations.models.handouts.wording import wording


def test_the_models_differ():
    assert len({entry.source for entry in CATALOGUE.values()}) == len(CATALOGUE) >= 30


def test_every_model_has_a_japanese_title():
    assert {key for key in wording("ja").templates if key.startswith("catalogue.")} == {
        f"catalogue.{name}" for name in ENTRIES
    }


def with_textbook(name, change):
    entry = CATALOGUE[name]
    wrong = replace(entry, textbook=lambda s: change(entry.textbook(s), s), theorems=())
    return textbook_chains(wrong, derive(name))


@pytest.mark.parametrize(
    "change",
    [
        lambda book, s: replace(book, updated={**book.updated, "a_hat": s.a + s.N}),
        lambda book, s: replace(book, predictive=book.predictive.map(lambda value: 2 * value)),
        lambda book, s: replace(book, log_evidence=book.log_evidence + s.N),
    ],
)
def test_a_wrong_textbook_form_is_refuted(change):
    chains = with_textbook("gaussian-precision", change)
    assert "refuted" in {step.outcome.verdict for chain in chains for step in chain.steps}


def test_a_textbook_form_of_another_family_is_refused():
    with pytest.raises(StepError, match="not derived as a Normal"):
        with_textbook("poisson", lambda book, s: replace(book, predictive=Normal(mean=0, sd=1)))


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean `normal-gamma`"):
        load_model("normal_gama")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.replace(" ", "\u00a0").encode(),
        lambda text: text.replace("\n", "  # 注\n\n").encode(),
        lambda text: text.replace("\n", "; ").encode(),
        lambda text: text.replace(", ", ",\n    ").encode(),
        lambda text: text.replace("~", "∼").replace("*", "·").encode(),
        lambda text: text.replace("(", "（").replace("=", "＝").encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_model(saved, tmp_path):
    entry, path = CATALOGUE["normal-gamma"], tmp_path / "normal-gamma.txt"
    path.write_bytes(saved(entry.source))
    assert load_model(path) == entry.model
