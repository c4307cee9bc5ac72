"""Verdicts do not depend on the choice of letters, on idle words, or on other parts of a book."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.checking.check import Options, check_document
from derivations.checking.sources import load

P, R, G, U = "proved", "refuted", "given", "unknown"
# «1», «2» and «3» are letters, and «words» may take a sentence. Then the verdict on each step.
PAGES = [
    (r"«words» $$(«1»+«2»)^2 = «1»^2 + 2«1» «2» + «2»^2 = «1»^2 - «2»(2«1» + «2»)$$", [P, R]),
    (
        r"Let $«3» = «1» - «2»$. «words» $$«3»^2 + 2«1» «2» = «1»^2 + «2»^2 = («1» - «2»)^2$$",
        [P, R],
    ),
    (
        r"«words» $$\sum_{i=1}^n («1»_i - «2») = \sum_{i=1}^n «1»_i - n«2»"
        r" = \sum_{i=1}^n «1»_i - «2»$$",
        [P, R],
    ),
    (
        r"«words» $$\frac{d}{d«1»} \left( «2» «1»^3 + «3» \right) = 3«2» «1»^2 = 2«2» «1»^2$$",
        [P, R],
    ),
    (
        r"Let $«1» > 0$ and $«2» > 0$. «words»"
        r" $$\ln \frac{«1»^2}{«2»} = 2\ln «1» - \ln «2» = \ln «1» - \ln «2»$$",
        [P, R],
    ),
    (
        r"Let $«2» > 0$. «words» $$\int_0^\infty e^{-«2» «1»} \, d«1» = \frac{1}{«2»}"
        r" = \frac{1}{«2»^2}$$",
        [P, R],
    ),
    (r"Let $«1»$ be real. «words» $$1 + |«1»| + «2» = «2» + |«1»| + 1 = 1 + «1» + «2»$$", [P, R]),
    (
        r"Let $«1», «2» \in \mathbb{R}^n$. «words» $$\|«1» - «2»\|^2"
        r" = «1»^\top «1» - 2 «1»^\top «2» + «2»^\top «2» = \|«1»\|^2 + \|«2»\|^2$$",
        [P, R],
    ),
    (r"«words» $$«3» = 2(«1» + 1) = 2«1» + 2 = «2» + «1»^2$$", [G, P, U]),
]
LETTERS = [*"abhqrtuvwxyz", r"\alpha", r"\eta", r"\omega"]
SENTENCES = [
    "This is even simpler.",
    "The Dirichlet prior comes later.",
    "The outlet is complete, and the odds are long.",
    "Readers may wish to pause here.",
    "Gauss wrote it down in 1809.",
    "We now do the algebra.",
    "ここまでは簡単である。",
]
# Each says something else of the same letters.
ELSEWHERE = [
    r"Let $«1» = 1$ and $«2» = 0$. Then $$«1» + «2» = 1.$$",
    r"Define $«2» = «1»^2 + 1$ and $«3» = 0$.",
    r"Assume $«1» < 0$. $$«1» «2» = 1$$",
    r"Let $«1»$ and $«2»$ be symmetric $n \times n$ matrices.",
    r"If $n = 1$, then $$\sum_{i=1}^n «1»_i = «1»_1.$$",
]
FRAMES = ["# Chapter {}\n\n{}\n\n", "## Exercise {}\n\n{}\n\n"]

pages = st.sampled_from(PAGES)
three_letters = st.permutations(LETTERS).map(lambda letters: letters[:3])


def verdicts(text, letters="abu", words=""):
    """Those of the steps in displays, each with its line."""
    for number, letter in enumerate(letters, 1):
        text = text.replace(f"«{number}»", f"{letter} " if len(letter) > 1 else letter)
    text = text.replace("«words»", words).replace(" $ ", "$ ").replace(" $.", "$.")
    document = load(Path("page.md"), text=text).document
    steps = check_document(document, Options()).steps
    return [(step.place.line, step.verdict) for step in steps if not step.optional]


@settings(max_examples=60)
@given(pages, three_letters)
def test_renaming_letters_changes_no_verdict(page, letters):
    assert [verdict for _, verdict in verdicts(page[0], letters)] == page[1]


@settings(max_examples=40)
@given(pages, st.sampled_from(SENTENCES), st.sampled_from(["{}", "{}\n\n", "\n\n{} Hence"]))
def test_a_neutral_sentence_changes_no_verdict(page, sentence, frame):
    found = verdicts(page[0], words=frame.format(sentence))
    assert [verdict for _, verdict in found] == page[1]


@settings(max_examples=60)
@given(pages, st.sampled_from(ELSEWHERE), st.sampled_from(FRAMES), st.booleans())
def test_an_unrelated_chapter_or_exercise_changes_no_verdict(page, other, frame, comes_first):
    texts = [other, page[0]] if comes_first else [page[0], other]
    book = "".join(frame.format(number, text) for number, text in enumerate(texts, 1))
    line = 7 if comes_first else 3
    assert [verdict for at, verdict in verdicts(book) if at == line] == page[1]
