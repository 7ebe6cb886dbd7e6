from decimal import Decimal

import pytest
from babel.numbers import parse_decimal
from hypothesis import given
from hypothesis import strategies as st

from survey.domain.design.readiness import check_design
from survey.rules.checklist import Design
from survey.rules.columns import Column
from survey.rules.definition import StudyDefinition, read_definition, write_definition
from survey.rules.fitting import fit_to_cases
from survey.rules.instrument import Instrument
from survey.rules.money import format_money
from survey.rules.phrasing import Phrasing
from survey.rules.refusal import Refusal
from survey.rules.vignette import render, show

RATIO = 25 / 104
POUNDS = {"format": "money", "currency": "£"}
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**30), 10**30)


@pytest.mark.parametrize(
    ("value", "phrasing", "language", "reads"),
    [
        (RATIO, {}, "en", "0.24"),
        (RATIO, {}, "de", "0,24"),
        (RATIO / 100, {}, "en", "0.0024"),
        (0.1 + 0.2, {}, "en", "0.3"),
        (1e-7, {}, "en", "0.0000001"),
        (51.50735, {}, "en", "51.50735"),
        (-1234.5, {}, "en", "-1234.5"),
        (2019.0, {}, "de", "2019"),
        (float("inf"), {}, "en", "inf"),
        ("1.50", {}, "de", "1.50"),
        (RATIO, {"format": "plain"}, "de", "0.2403846153846154"),
        (2.675, {"decimals": 2}, "en", "2.68"),
        (2.5, {"decimals": 0}, "en", "3"),
        (-0.01, {"decimals": 1}, "en", "0.0"),
        (52000, {"format": "number"}, "fr", "52\u202f000"),
        (5200000, {"format": "number"}, "en-IN", "52,00,000"),
        (52000, {"format": "number"}, "xx", "52,000"),
        ("52000", {"format": "number"}, "en", "52,000"),
        ("unknown", {"format": "number"}, "en", "unknown"),
        (RATIO, {"format": "percent"}, "en", "24%"),
        (RATIO / 10, {"format": "percent"}, "en", "2.4%"),
        (0.07, {"format": "percent"}, "tr", "%7"),
        (RATIO, {"format": "percent", "decimals": 1}, "de", "24,0\xa0%"),
        (7.25, {"format": "out_of_100"}, "en", "7.25%"),
        (52000, POUNDS, "en", "£52,000"),
        (52000, POUNDS, "de", "52.000\xa0£"),
        (-12.5, POUNDS, "en", "−£12.50"),
        (1000 / 3, POUNDS, "en", "£333.33"),
        (500, {"format": "money", "currency": "usd"}, "en-GB", "US$500"),
        (500, {"format": "money", "currency": "CHF"}, "en", "CHF\xa0500"),
        (1500, {"format": "money", "currency": "kr."}, "da", "1.500\xa0kr."),
        (0, {**POUNDS, "values": {"0": "nothing"}}, "en", "nothing"),
        (None, {**POUNDS, "blank": "not known"}, "en", "not known"),
    ],
)
def test_a_value_reads_in_its_format_and_language(value, phrasing, language, reads):
    assert show(value, Phrasing.parse(phrasing), language) == reads


def test_swiss_thousands_keep_every_separator():
    assert show(5200000, Phrasing(format="number"), "de-CH").replace("’", "'") == "5'200'000"
    assert format_money(520000000, "GBP", "de-CH").replace("’", "'").endswith("5'200'000.00")


@given(NUMBERS, st.sampled_from(["en", "de", "hi"]), st.sampled_from(["auto", "number"]))
def test_a_number_reads_back_as_itself_to_two_digits(number, language, format):
    text = show(number, Phrasing(format=format), language).replace("−", "-")
    value = Decimal(str(number))
    error = abs(parse_decimal(text, language) - value)
    assert error <= abs(value) / 20
    assert error <= max(Decimal("0.005"), abs(value) / 10**14) * Decimal("1.001")


@given(st.integers(-(10**30), 10**30), st.sampled_from(["en", "de", "fr", "ar", "sv"]))
def test_years_and_ids_are_left_alone(number, language):
    assert show(number, None, language) == str(number)


@pytest.mark.parametrize(
    ("value", "decimals", "reads"), [(1.04, 0, "1 year"), (1, 1, "1.0 years"), (1, None, "1 year")]
)
def test_a_word_agrees_with_the_number_as_shown(value, decimals, reads):
    phrasing = {"x": Phrasing(decimals=decimals)}
    assert render("{x} {x|year|years}", {"x": value}, phrasing) == f"<p>{reads}</p>\n"


@pytest.mark.parametrize(
    ("phrasing", "cause"),
    [
        ({"format": "money"}, "needs a currency"),
        ({"currency": "£"}, "needs the format"),
        ({"format": "money", "currency": "£1,000"}, "a sign such as £"),
        ({"format": "plain", "decimals": 2}, "cannot be given decimals"),
        ({"decimals": 11}, "must be 10 or less"),
        ({"format": "pounds"}, "out_of_100 or money"),
    ],
)
def test_a_format_that_cannot_work_is_refused(phrasing, cause):
    with pytest.raises(Refusal, match=cause):
        Phrasing.parse(phrasing)


def test_formats_survive_a_definition_file_and_are_stored_only_where_set():
    text = "title: T\nprotocol:\n  phrasing:\n    x: {format: money, currency: GBP, decimals: 0}"
    definition = read_definition(write_definition(read_definition(text)))
    assert show(52000.4, definition.instrument.phrasing["x"], "en") == "£52,000"
    assert Phrasing().plain() == {"blank": "", "values": {}, "words": {}}


def test_units_give_the_first_formats_unless_the_vignette_is_the_researchers():
    units = {"pay": "£", "rate": "%", "age": "years", "loan": "£1,000"}
    columns = [Column(name=name, type="number", unit=unit) for name, unit in units.items()]
    case = {"pay": 52000, "rate": 7.25, "age": 30, "loan": 5}

    def reads(instrument):
        fitted, _ = fit_to_cases(instrument, columns, [])
        return render(fitted.vignette, case, fitted.phrasing)

    for instrument in (Instrument(), Instrument(vignette="{other}")):
        assert all(f">{each}<" in reads(instrument) for each in ("£52,000", "7.25%", "30", "5"))
    assert reads(Instrument(vignette="£{pay}")) == "<p>£52000</p>\n"


@pytest.mark.parametrize(
    ("vignette", "values", "unit", "phrasing", "advice"),
    [
        ("{x}", [0.5, RATIO], "", {}, "0.2403846153846154, shown as 0.24"),
        ("{x}", [RATIO], "", {"decimals": 2}, ""),
        ("{x|a|b}", [RATIO], "", {}, ""),
        ("{x}", [2019, 0.125, None], "", {}, ""),
        ("{x}", [52000], "", {}, "reads as 52000"),
        ("{x}", [52000], "", {"format": "plain"}, ""),
        ("{x}", [3, 99999], "", {"values": {"99999": "unknown"}}, ""),
        ("{x}", [500], "£", {}, "is in £, but reads as 500"),
        ("£{x}", [500], "£", {}, ""),
        ("£**{x}**", [500], "£", POUNDS, "take the £ beside it out"),
        ("{x} GBP", [500], "£", POUNDS, "take the GBP beside it out"),
        ("{x} %", [0.5], "", {"format": "percent"}, "take the % beside it out"),
        ("{x} £20", [500], "£", POUNDS, ""),
        ("{x}", [24, 50], "", {"format": "percent"}, "up to 5,000%"),
        ("{x}", [0.2, 0.4, 1.5], "", {"format": "percent"}, ""),
    ],
)
def test_the_checklist_advises_on_numbers_that_read_badly(vignette, values, unit, phrasing, advice):
    instrument = Instrument(vignette=vignette, phrasing={"x": {"blank": "?", **phrasing}})
    definition = StudyDefinition(title="T").changed(instrument=instrument)
    columns = [Column(name="x", type="number", unit=unit)]
    items = check_design(Design(definition, columns, [{"x": value} for value in values]))
    said = [item.text for item in items if (item.level, item.part) == ("warning", "vignette")]
    assert [advice in text for text in said] == ([True] if advice else [])
