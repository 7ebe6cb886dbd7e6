from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.rules.definition import read_template
from survey.rules.money import format_money, to_major, to_minor
from survey.rules.pay import mark_decision

BAIL = read_template("bail").instrument


@given(st.lists(st.sampled_from([True, False, None]), max_size=200))
def test_the_bonus_is_floored_once_on_the_total(marks):
    assert BAIL.pay.bonus(marks) == max(0, 10 * (marks.count(True) - marks.count(False)))


@given(st.integers(-(10**7), 10**7))
def test_no_penny_is_lost_in_conversion(minor):
    assert to_minor(Decimal(str(to_major(minor)))) == minor


def test_money_reads_as_people_write_it():
    assert [format_money(minor, "GBP") for minor in (5, 123450, -10)] == [
        "£0.05",
        "£1,234.50",
        "−£0.10",
    ]


@pytest.mark.parametrize(
    ("answer", "outcome", "mark"),
    [
        ("yes", 0, True),
        ("no", 1.0, True),
        ("yes", "1", False),
        ("yes", None, None),
        (None, 1, None),
    ],
)
def test_a_decision_is_marked_only_where_the_outcome_is_known(answer, outcome, mark):
    assert mark_decision(BAIL.with_role("decision"), answer, outcome) is mark


@pytest.mark.parametrize(
    ("language", "written"),
    [("de", "1.234,50\xa0€"), ("en-IE", "€1,234.50"), ("zzz", "€1,234.50"), ("de-x1", "€1,234.50")],
)
def test_participants_read_money_in_the_studys_language(language, written):
    instrument = BAIL.changed(pay={"currency": "EUR"}, wording={"language": language})
    assert instrument.money(123450) == written
