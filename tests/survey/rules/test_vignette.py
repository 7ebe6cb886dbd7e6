import re
from html import escape, unescape
from xml.etree import ElementTree

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from survey.datasets import compas_cases
from survey.rules.columns import Column
from survey.rules.definition import read_template
from survey.rules.phrasing import Phrasing
from survey.rules.vignette import listing_vignette, render

BAIL = read_template("bail").instrument
DEFENDANT = {
    "sex": "Female",
    "age": 34,
    "c_charge_degree": "F",
    "c_charge_desc": None,
    "priors_count": 1.0,
    "juv_fel_count": 0,
    "juv_misd_count": 2,
}


def test_plurals_and_blanks_read_properly():
    text = render(BAIL.vignette, DEFENDANT, BAIL.phrasing)
    for phrase in ("woman", "not recorded", "1 prior offence<", "0 felonies", "2 misdemeanours"):
        assert phrase in text


@pytest.mark.parametrize(
    ("charge", "words"),
    [
        ("Agg Assault W/dead Weap", "aggravated assault with deadly weapon"),
        ("Obstruct W/O Violence", "obstruct without violence"),
        ("Poss Of  Heroin", "possession of heroin"),
        ("Possession of LSD", "possession of LSD"),
    ],
)
def test_abbreviations_are_expanded_as_whole_words(charge, words):
    assert BAIL.phrasing["c_charge_desc"].phrase(charge) == words


def test_every_real_charge_reads_as_english(public_data):
    phrasing = BAIL.phrasing["c_charge_desc"]
    charges = {case["c_charge_desc"] for case in compas_cases().values()} - {None}
    read = {charge: phrasing.phrase(charge) for charge in charges}

    assert read["Aggravated Battery / Pregnant"] == "aggravated battery on a pregnant person"
    assert charges.issuperset(phrasing.values)
    shorthand = re.compile(
        r"[/<>+#:]| -|- |  |\d(k|g|yr?|st|nd|rd)\b|\b(conveyance$|structure)"
        r"|^(attempt(?! to)|carry|fail|leave|possess|refuse|resist|sell|shoot|solicit|tamper) "
        r"|^(burglary|possession|trespass) (?!of|on|in|or|with)"
    )
    assert [words for words in read.values() if shorthand.search(words)] == []


LINE = st.text(st.characters(exclude_characters="\r\n"))
MARKUP = st.sampled_from(["**bold**", "{other}", "<b>", "[a](b)", "\ue0000\ue000", "&amp;", "# a"])


@given(LINE | MARKUP | st.just("- a"))
def test_a_value_is_only_ever_text(value):
    assert render("*{x}*", {"x": value, "other": "no"}) == f"<p><em>{escape(value)}</em></p>\n"


@given(MARKUP, MARKUP, MARKUP)
def test_long_text_is_only_ever_text(first, second, item):
    html = render("{x}", {"x": f"{first}\n\n{second}\n- {item}", "other": "no"})
    assert (
        html == f"<p>{escape(first)}</p><p>{escape(second)}</p><ul><li>{escape(item)}</li></ul>\n"
    )


@pytest.mark.parametrize(
    ("template", "text", "html"),
    [
        ("{x}", "a\r\nb\r\n\r\n\r\nc\r\n", "<p>a<br>b</p><p>c</p>"),
        ("She said “{x}”.", "a\n\nb", "<p>She said “a</p><p>b”.</p>"),
        ("Jobs: {x}", "• a\n\n• b", "<p>Jobs: </p><ul><li>a</li><li>b</li></ul>"),
        ("{x}", "3. a\n7) b", '<ol><li value="3">a</li><li value="7">b</li></ol>'),
        ("{x}", "- a\n  b\n\t* c\nd", "<ul><li>a<br>b<ul><li>c</li></ul></li></ul><p>d</p>"),
        ("{x}", "-5 degrees\n2019. A year", "<p>-5 degrees<br>2019. A year</p>"),
        ("**{x}**", "a\n\nb", "<p><strong>a</strong></p><p><strong>b</strong></p>"),
        ("- CV: {x}\n- c", "a\n\nb", "<ul><li><p>CV: a</p><p>b</p></li><li>c</li></ul>"),
        ("## {x}", "a\n- b", "<h2>a<br>- b</h2>"),
    ],
)
def test_text_keeps_its_paragraphs_and_lists(template, text, html):
    assert render(template, {"x": text}).replace("\n", "") == html


PLACES = [
    *("{x}", "a {x} b", "{x}{x}", "*a **{x}** ~~{x}~~*", "# {x}", "> {x}", "`{x}`", "    {x}"),
    *("- {x}\n- b", "1. **{x}**\n   - {x}", "|a|\n|-|\n|{x}|", "[*{x}*](/a '{x}') ![{x}](/b)"),
]
BLOCKS = {"p", "ul", "ol"}
STARTS = st.sampled_from(["", "", "- ", "  - ", "    ", "\t* ", "2. ", "   1) "])


@given(st.sampled_from(PLACES), st.lists(st.tuples(STARTS, st.sampled_from(["", "<é>", "é&"]))))
def test_long_text_gives_valid_html_wherever_it_stands_and_loses_nothing(template, lines):
    text = "é\n" + "\n".join(map("".join, lines))
    html = re.sub(r"<(br|img[^>]*)>", r"<\1/>", render(template, {"x": text}))
    page = ElementTree.fromstring(f"<div>{html}</div>")

    for parent in page.iter():
        tags = {child.tag for child in parent}
        assert parent.tag in ("div", "li", "blockquote") or not tags & BLOCKS
        assert (tags == {"li"}) if parent.tag in ("ul", "ol") else ("li" not in tags)
        assert parent.tag != "p" or "".join(parent.itertext()).strip()
    assert html.count("é") == text.count("é") * template.count("{x}")


def test_lists_nested_without_end_are_still_shown():
    text = "\n".join(f"{' ' * depth}- é" for depth in range(1_200))
    assert render("{x}", {"x": text}).count("é") == 1_200


def test_expanding_abbreviations_keeps_the_paragraphs():
    phrasing = {"x": Phrasing(words={"yrs": "years"})}
    assert render("{x}", {"x": "2 Yrs\n\n3  yrs"}, phrasing) == "<p>2 years</p><p>3 years</p>\n"


@pytest.mark.parametrize(
    "template", ["<script>x</script>", "[a](javascript:alert(1))", "[a]({x})", "{x.__class__}"]
)
def test_a_template_runs_nothing(template):
    html = render(template, {"x": "javascript:alert(1)"})
    assert "<script" not in html
    assert 'href="javascript' not in html
    assert "&#x27;str&#x27;" not in html


MARKUP = ["[a](https://x.test)", "![a](b.png)", "<https://x.test>", "{race}", "&amp;", "`a`", "_a_"]
MARKUP += ["# a", "1. a", "- a", "> a", "~~a~~", "*a*", "a\\", "---", "[a]", "a\n\n# b"]


@given(
    st.lists(st.sampled_from(MARKUP) | st.text("a_*[]()!<>&#;`~|\\{}1.-+ "), min_size=1).map(
        "".join
    )
)
def test_a_first_vignette_gives_a_columns_label_as_text(label):
    assume(label.strip())
    column = Column(name="size", type="number", label=label)
    html = render(listing_vignette([column]), {"size": 3, "race": "x"})
    text = re.fullmatch(r"<ul>\n<li>([^<]*): <strong>3</strong></li>\n</ul>\n", html)[1]
    assert unescape(text) == " ".join(label.split())


def test_a_first_vignette_leaves_plain_names_plain_and_lists_none_that_it_cannot_fill():
    columns = [
        Column(name=name, type="number") for name in ("prior_count", "[a|b](https://x.test)")
    ]
    assert listing_vignette(columns) == "- prior_count: **{prior_count}**"
