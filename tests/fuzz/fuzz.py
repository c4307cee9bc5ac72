"""Coverage-guided fuzzing of the parsers, with atheris (the extra `fuzz`).

    python tests/fuzz/fuzz.py latex|markdown|tex|page|model|steps -max_total_time=60

Further arguments go to libFuzzer. Each distinct fault is shrunk and printed once, and the search
goes on. Make it a test beside those of the parser.
"""

import contextlib
import random
import re
import sys
import traceback
from pathlib import Path

import atheris

from derivations.errors import InputError

MATH = r"""
    \frac \sqrt \binom \sum_{n=1}^{N} \prod_{k=1}^K \int_0^1 \int \lim_{x\to0} \frac{d}{dx} dx
    \partial \nabla \left( \right) \left| \right| \left. \big \{ \} \| \mid \exp \ln \log_2 \sin
    \Gamma \Sigma \mu \lambda \pi \infty \hat \bar \mathbf{A} \mathbf{x} \mathrm \mathcal{N}
    \mathbb{R} \mathrm{E} \mathrm{Var} \det \operatorname{tr} ^\top ^{-1} ^2 _n _{n+1} x_* p(x|y)
    \text{ \text{const.} const. \propto \le \in \sim := \approx \Rightarrow \cdot \dots \quad \,
    &= \\ \begin{aligned} \end{aligned} \begin{cases} \end{cases} \begin{pmatrix} \end{pmatrix}
    \begin{array} \end{array} \begin \end \label{a} \eqref{a} \tag \overset \underbrace \over
    \substack \phantom \color \limits \not \def \let \newcommand \DeclareMathOperator \f #1 [1]
    \DeclarePairedDelimiter \NewDocumentCommand 0 1.5 10^{9} α ² ₁ ̂ ℝ 𝐱 − ただし ٣ ½
"""
MARKUP = r"""
    $$ $ \[ \] \( \) \\[ ``` ```math ```{note} ```{math} :::{math} ::: :label: --- === <!-- -->
    derivations: {math}` $` <pre> </pre> !!! \begin{align} \end{align} \begin{document} \def\a
    \end{document} \newcommand \let \section \iffalse \else \fi \verb \begin{verbatim} \input
    \end{verbatim} \usepackage \newenvironment{e} \begin{e} \end{e} \begin{equation} (\#eq:a) é
"""
MODEL = """
    ~ x[n] z[n] mu lambda N n k ** 1e9 0.5 -1 exp( log( sqrt( dot( Normal( mean= precision= sd=
    Gamma( shape= rate= scale= Beta( alpha= beta= Binomial( trials= p= Poisson( Uniform( lower=
    upper= Dirichlet( Categorical( MultivariateNormal( covariance= Wishart( df= λ ² ٣
    mu~Normal(mean=m,sd=s) x[n]~Normal(mean=mu,precision= x[n]~Poisson(rate= a=1
"""
# Random text is seldom a model, so it is also put in the place of one part of a valid one.
MODEL_FRAMES = (
    "?",
    "mu ~ Normal(mean=m, sd=s)\nx[n] ~ Normal(mean=mu, precision=?)",
    "mu ~ ?\nx[n] ~ Poisson(rate=mu)",
    "mu ~ Gamma(shape=a, rate=b)\nx[n] ~ Poisson(rate=mu)\n?",
)


def latex():
    from derivations.checking.latex.macros import Macros
    from derivations.checking.latex.rows import read_formula

    def run(text):
        for statement in read_formula(text, Macros()).statements:
            assert len(statement.sides) == len(statement.relations) + 1
            assert all(0 <= sign.start < len(text) for sign in statement.relations)

    return MATH, run


def source(name):
    from derivations.checking.sources import load

    def run(text):
        for passage in load(Path("nowhere", name), text=text).document.passages:
            if not passage.added:
                written = passage.source.text[passage.start :]
                assert all(ours in (written[at], " ") for at, ours in enumerate(passage.text))

    return MARKUP, run


def page():
    """The HTML report, in which a document's text must stay text."""
    from derivations.checking.report.page import as_html
    from derivations.checking.report.result import Report
    from derivations.checking.sources import load

    def run(text):
        for name in ("a.md", "a.tex"):
            loaded = load(Path("nowhere", name), text=f"{text} $${text}$$")
            html = as_html(Report(sources=loaded.sources), [(loaded.document, ())])
            assert not re.search(r"<(?:script|img|a)\b", html)

    return f"{MARKUP} {MATH} <script> <img> [a](b) ![ ]( &#xe000; &#xF0000;", run


def model():
    from derivations.models.bayes import parse_model

    def run(text):
        for frame in MODEL_FRAMES:
            with contextlib.suppress(InputError):
                parse_model(frame.replace("?", text))

    return MODEL, run


def steps():
    """The whole way from a display to its verdicts."""
    from derivations.checking.check import check_document
    from derivations.checking.options import Options
    from derivations.checking.sources import load

    def run(text):
        check_document(load(Path("a.md"), text=f"$${text}$$").document, Options())

    return MATH, run


TARGETS = {
    "latex": latex,
    "markdown": lambda: source("a.md"),
    "tex": lambda: source("a.tex"),
    "page": page,
    "model": model,
    "steps": steps,
}


def fault(run, parts):
    """The kind of exception that the input raises, and the last line of ours that it passed."""
    try:
        with contextlib.suppress(InputError):
            run("".join(parts))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
        return f"{type(error).__name__} at {last.filename}:{last.lineno}"
    return None


def shrunk(run, parts, found):
    for at in reversed(range(len(parts))):
        shorter = parts[:at] + parts[at + 1 :]
        if fault(run, shorter) == found:
            parts = shorter
    return "".join(parts)


def main(target, *arguments):
    with atheris.instrument_imports(include=["derivations"]):
        vocabulary, run = TARGETS[target]()
    # A byte is an ASCII character or a word, so that mutations soon reach whole constructs.
    words = [f"{word} " if word[-1].isalpha() else word for word in vocabulary.split()]
    alphabet = [*map(chr, range(128)), *random.sample(words * (128 // len(words) + 1), 128)]
    seen = set()

    def test_one(data):
        parts = [alphabet[byte] for byte in data]
        if (found := fault(run, parts)) and found not in seen:
            seen.add(found)
            print(f"FAULT {found}: {shrunk(run, parts, found)!r}", flush=True)

    atheris.Setup([sys.argv[0], "-max_len=80", "-timeout=20", *arguments], test_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
