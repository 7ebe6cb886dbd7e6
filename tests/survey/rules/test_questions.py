import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.rules.questions import Number
from survey.rules.vignette import show

NUMBER = Number(key="amount", text="How much?", type="number")


@pytest.mark.parametrize(
    ("typed", "english", "german"),
    [
        (".5", "0.5", "0.5"),
        ("-,5", "-0.5", "-0.5"),
        ("50.", "50", "50"),
        ("37,5", "37.5", "37.5"),
        ("−3", "-3", "-3"),
        ("５０．５", "50.5", "50.5"),
        ("٣٧٫٥", "37.5", "37.5"),
        ("0,125", "0.125", "0.125"),
        ("1,500", None, "1.5"),
        ("1.500", "1.5", None),
        (".", None, None),
        ("1.2.3", None, None),
        ("1e3", None, None),
        ("2²", None, None),
        ("9" * 400, None, None),
    ],
)
def test_a_number_is_read_unless_it_could_mean_two_things(typed, english, german):
    assert [NUMBER.read_answer(typed, language) for language in ("en", "de")] == [english, german]


@given(st.integers(-(10**7), 10**7), st.sampled_from(["en", "de", "fr", "de-CH", "ar", "xx"]))
def test_a_number_reads_back_as_a_page_writes_it(thousandths, language):
    number = thousandths / 1000
    assert float(NUMBER.read_answer(show(number, None, language), language)) == number
