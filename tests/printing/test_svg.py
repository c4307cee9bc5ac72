import re

from derivations.printing.svg import FormulaSheet


def test_formulas_share_their_glyphs():
    sheet = FormulaSheet()
    drawn = sheet.html(r"\frac{x}{2}") + sheet.html(r"\binom{x_{1}}{2}", display=True)
    outlines = re.findall(r'<symbol id="(.+?)"', sheet.glyphs())
    assert "<code>" not in drawn
    assert sorted(set(re.findall(r'href="#(.+?)"', drawn))) == sorted(outlines)


def test_a_users_source_stays_text():
    sheet = FormulaSheet()
    for source in (r"\text{<script>}", r'\color{red" onload="x}{y}', r"\frac{<script>"):
        page = sheet.html(source)
        assert "<script" not in page
        assert 'onload="' not in page
