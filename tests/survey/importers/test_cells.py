import zoneinfo
from datetime import UTC, datetime

import pytest

from survey.importers.doubts import Undecided
from survey.importers.judgments.answers import AnswerReader
from survey.importers.judgments.times import TimeReader
from survey.rules.definition import read_template
from survey.rules.questions import Scale

LIKELIHOOD, BAIL, _ = read_template("bail").instrument.questions


@pytest.mark.parametrize("cell", ["4", "4.0", "LIKELY", "likely", "4 - Likely"])
def test_an_answer_is_a_label_or_a_key(cell):
    assert AnswerReader(LIKELIHOOD)(cell) == "4"


@pytest.mark.parametrize(
    ("question", "cell"),
    [(LIKELIHOOD, "6"), (LIKELIHOOD, "4.5"), (LIKELIHOOD, "Likley"), (BAIL, "2")],
)
def test_an_unknown_answer_is_not_guessed(question, cell):
    with pytest.raises(ValueError, match="is not an answer"):
        AnswerReader(question)(cell)


def test_once_a_number_has_a_code_no_other_number_is_taken_as_a_key():
    read = AnswerReader(LIKELIHOOD, {"1": "Extremely likely", "-99": ""})

    assert [read("1"), read("-99"), read("Unlikely")] == ["5", None, "2"]
    with pytest.raises(ValueError, match="is not an answer"):
        read("2")


def test_numeric_labels_are_not_mixed_with_other_keys():
    options = [{"key": n + 1, "label": n} for n in range(3)]
    read = AnswerReader(Scale(key="q", text="Q", type="scale", options=options))

    with pytest.raises(ValueError, match="is not an answer"):
        read("0")


@pytest.mark.parametrize(
    ("cell", "zone"),
    [
        ("2024-05-22T14:30:00+00:00", "Asia/Tokyo"),
        ("2024-05-22 16:30+02:00", ""),
        ("2024-05-22 08:30", "America/Denver"),
        ("5/22/24 2:30 PM", ""),
        ("22/05/2024 15:30", "Europe/London"),
        ("22.5.2024 14:30", ""),
        ("45434.6875", "Europe/Berlin"),
        ("22 May 2024 14:30", ""),
        ("2024/05/22 4:30:00 PM GMT+2", ""),
        ("2024/05/22 9:30:00 AM GMT-5", "Asia/Tokyo"),
        ("2024/05/22 8:00:00 PM UTC+5:30", ""),
        ("Wed May 22 2024 16:30:00 GMT+0200 (Mitteleuropäische Sommerzeit)", ""),
        ("Wed, 22 May 2024 14:30:00 GMT", "Asia/Tokyo"),
        ("Wed May 22 07:30:00 PDT 2024", ""),
        ("2024-05-22 16:30 CEST", ""),
        ("2024-05-22 20:00 IST", "Asia/Kolkata"),
    ],
)
def test_times_keep_their_zone(cell, zone):
    read = TimeReader([cell], zone=zone, date_order="")

    assert read(cell) == datetime(2024, 5, 22, 14, 30, tzinfo=UTC)


def test_a_zones_name_that_several_share_is_not_guessed():
    with pytest.raises(ValueError, match="Choose the time zone"):
        TimeReader([], zone="", date_order="")("2024-05-22 20:00 IST")


def test_the_order_of_day_and_month_is_proven_or_chosen():
    cell = "01/02/2024"

    assert TimeReader([cell, "13/02/2024"], zone="", date_order="")(cell).month == 2
    assert TimeReader([cell], zone="", date_order="mdy")(cell).month == 1
    with pytest.raises(Undecided, match="day or the month"):
        TimeReader([cell], zone="", date_order="")(cell)
    with pytest.raises(ValueError, match="not a date"):
        TimeReader([], zone="", date_order="mdy")("13/02/2024 9:00")


def test_a_zone_is_known_on_a_system_that_has_none():
    zoneinfo.reset_tzpath([])
    try:
        assert "Asia/Calcutta" in zoneinfo.available_timezones()
    finally:
        zoneinfo.reset_tzpath()
