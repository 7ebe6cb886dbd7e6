from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.rules.definition import read_template
from survey.rules.vignette import render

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
        ("Resist/Obstruct W/O Violence", "resist/obstruct without violence"),
        ("Poss Of  Heroin", "possession of heroin"),
        ("Possession of LSD", "possession of LSD"),
    ],
)
def test_abbreviations_are_expanded_as_whole_words(charge, words):
    assert BAIL.phrasing["c_charge_desc"].phrase(charge) == words


@given(st.text() | st.sampled_from(["**bold**", "{other}", "<b>", "[a](b)", "\ue0000\ue000"]))
def test_a_value_is_only_ever_text(value):
    assert render("*{x}*", {"x": value, "other": "no"}) == f"<p><em>{escape(value)}</em></p>\n"


@pytest.mark.parametrize(
    "template", ["<script>x</script>", "[a](javascript:alert(1))", "[a]({x})", "{x.__class__}"]
)
def test_a_template_runs_nothing(template):
    html = render(template, {"x": "javascript:alert(1)"})
    assert "<script" not in html
    assert 'href="javascript' not in html
    assert "&#x27;str&#x27;" not in html
