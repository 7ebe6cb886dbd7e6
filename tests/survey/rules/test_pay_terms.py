from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.rules.definition import read_template
from survey.rules.money import format_money, to_major, to_minor
from survey.rules.pay import PayTerms, mark_decision
from survey.rules.questions import Probability, YesNo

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


CHANCE = Probability(key="p", text="Will it?", type="probability", chance_of="Yes")


@given(st.integers(1, 100), st.integers(0, 100), st.integers(0, 100))
def test_nothing_earns_more_on_average_than_the_chance_one_believes(pence, belief, said):
    terms = PayTerms(brier_bonus=Decimal(pence) / 100)

    def earned(answer):
        outcomes = ["yes"] * belief + ["no"] * (100 - belief)
        return terms.bonus_for([CHANCE], [({"p": str(answer)}, one) for one in outcomes])

    assert 0 <= earned(said) <= earned(belief) <= terms.most_bonus(100)


def test_the_brier_bonus_is_what_participants_are_told_and_is_rounded_once():
    def earned(pounds, *judged):
        return PayTerms(brier_bonus=pounds).bonus_for([CHANCE], [({"p": p}, o) for p, o in judged])

    told = [earned("1", one) for one in (("80", "yes"), ("80", "no"), ("50", "no"), ("80", None))]
    assert told == [96, 36, 75, 0]
    assert earned("0.01", *[("80", "no")] * 25) == 9
    assert earned("0.02", ("50", "no")) == 2


def test_a_penalty_for_wrong_decisions_never_eats_the_brier_bonus():
    options = [{"key": key, "label": key, "correct_for": key} for key in ("yes", "no")]
    decision = YesNo(key="d", text="So?", type="yes_no", role="decision", options=options)
    terms = PayTerms(bonus_per_right="0.10", penalty_per_wrong="5", brier_bonus="1")
    earned = [
        terms.bonus_for([decision, CHANCE], [({"d": d, "p": "80"}, "yes")]) for d in ("yes", "no")
    ]
    assert earned == [106, 96]
