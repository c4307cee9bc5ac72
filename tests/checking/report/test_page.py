import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from derivations.checking.document import Place
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.report.page import as_html
from derivations.checking.report.result import Report
from derivations.checking.sources import load


class Page(HTMLParser):
    """The page for a text in which each `=` has the next of `verdicts`."""

    def __init__(self, name, text, *verdicts, said="why"):
        super().__init__()
        loaded = load(Path(name), text=text)
        signs = [
            Place(name, number, sign.start() + 1)
            for number, line in enumerate(text.split("\n"), start=1)
            for sign in re.finditer("(?<=[ &])=", line)
        ]
        steps = [
            Step(place, "=", verdict, said, assumptions=(said,))
            for place, verdict in zip(signs, verdicts, strict=False)
        ]
        wrong = [step.place for step in steps if step.verdict == "refuted"]
        errors = [
            Diagnostic("error", "code", said, place, notes=(said,), help=said, steps=tuple(wrong))
            for place in wrong[:1]
        ]
        report = Report(tuple(steps), tuple(errors), sources=loaded.sources)
        self.html = as_html(report, [(loaded.document, [r"\def\half{\frac12}"])])
        self.main = self.html.partition("<main>")[2]
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(self.html.partition("</style>")[2])

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


ROWS = r"\sq{a} &= \half \\ &= c"
MACRO = r"\newcommand{\sq}[1]{#1^2}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"# Top\n\n${MACRO}$ So *very* $x$:\n$$\n{ROWS}\n$$\nEnd <!-- hid -->"),
        ("a.md", f"# Top\n\n{MACRO} So *very* \\(x\\):\n\n> ```math\n> {ROWS}\n> ```\n\nEnd"),
        (
            "a.tex",
            rf"{MACRO}\section{{Top}} So \emph{{very}} $x$: "
            rf"\begin{{align}}{ROWS}\end{{align}} End % hid",
        ),
    ],
)
def test_the_page_is_the_document_with_each_sign_marked(name, text):
    page = Page(name, text, "proved", "refuted")
    parts = [
        r"Top</h\d>",
        r"So <em>very</em> <math><mrow><mrow><mi>x</mi></mrow></mrow></math>:",
        "<msup><mi>a</mi><mn>2</mn></msup>",
        '<mover class="proved"><mo class="sign">=',
        "<mfrac>",
        '<mover class="refuted">',
        'class="step proved"',
        'class="step refuted"',
        'id="finding-1"',
        "End",
    ]
    assert re.search(".*".join(parts), page.main, re.DOTALL)
    assert not re.search(r"hid|newcommand|\$|```", re.sub("<code>.*?</code>", "", page.main))


def test_the_page_needs_no_other_file_and_filters_by_each_verdict_that_it_has():
    page = Page("a.md", "[a](b.md) ![c](d.png) $$a = b = c = d$$", "given", "refuted", "refuted")
    links = {value for name, value in page.attributes if name in ("href", "src")}
    assert links == {"#finding-1"}
    assert "See the cause" in page.text
    assert re.findall(r'value="(\w+)"(?: checked)?>', page.html) == ["all", "given", "refuted"]


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
def test_users_text_stays_text(name):
    markup = '"><script>alert(1)</script><img src=x onerror=alert(1)>'
    formulas = [
        rf"\text{{{markup}}}",
        rf"\href{{{markup}}}{{x}}",
        rf"\hspace{{{markup}}}",
        "\\left",
    ]
    text = "\n\n".join([markup, f"`{markup}`", *(f"$${one} {markup} = 1$$" for one in formulas)])
    page = Page(name, text, "refuted", "unknown", "given", "given", said=markup)
    assert not page.tags & {"script", "img"}
    assert not {"onerror", "src"} & dict(page.attributes).keys()
    assert markup in page.text


def test_a_formula_that_cannot_be_set_is_shown_as_its_source():
    deep = r"\left(" * 2000 + "a" + r"\right)" * 2000
    assert deep in Page("a.md", f"$${deep} = a$$", "unknown").text


def test_no_step_is_lost_to_markup():
    page = Page("a.md", "[text](<$$a = b$$>) `c = d`", "unknown", "given")
    assert re.findall(r'class="step (\w+)"', page.main) == ["unknown", "given"]


def test_japanese_is_marked_so_that_its_letters_take_their_japanese_forms():
    assert ("lang", "ja") in Page("a.md", "よって $$a = b$$", "given").attributes
