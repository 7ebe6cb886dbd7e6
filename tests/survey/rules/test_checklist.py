from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.datasets.loans import LOANS_COLUMNS, made_up_loans
from survey.domain.design.readiness import check_design
from survey.rules.checklist import Design
from survey.rules.columns import Column
from survey.rules.definition import read_template
from tests.support import made_up

CASES = list(made_up.defendants(200).values())
TEMPLATE = read_template("bail")
BAIL = TEMPLATE.instrument.changed(codes={"completed": "DONE"})
LIKELIHOOD, DECISION, _ = BAIL.questions
JUROR = {
    "key": "juror",
    "text": "Juror?",
    "type": "yes_no",
    "options": [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No", "screens_out": True}],
}


def said(level, columns=made_up.COLUMNS, cases=CASES, quota=20, **changes):
    definition = TEMPLATE.changed(quota=quota, instrument=BAIL.changed(**changes))
    items = check_design(Design(definition, columns, cases))
    return " ".join(item.text for item in items if item.level == level)


def arms(**own):
    return [{"key": "a", "label": "A"}, {"key": "b", "label": "B", **own}]


def decision(*right):
    options = zip(DECISION.options, right, strict=True)
    return DECISION.changed(options=[one.changed(correct_for=value) for one, value in options])


def test_the_bail_template_has_no_fault():
    assert not said("fault")


def test_the_loans_template_has_not_even_a_warning():
    design = Design(read_template("loans"), LOANS_COLUMNS, list(made_up_loans().values())[:120])
    assert {item.level for item in check_design(design)} == {"passed"}


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"consent": " "}, "no consent text"),
        ({"vignette": "The same for all."}, "no placeholder"),
        ({"vignette": "{age} {agee}"}, "uses {agee}"),
        ({"vignette": "{age} { two_year_recid }"}, "gives away the outcome"),
        ({"vignette": "{age} {two_year_recid|did|did not}"}, "gives away the outcome"),
        ({"conditions": arms(vignette="{decile_score}")}, "“B” gives away the score"),
        ({"conditions": arms(instructions="{age}")}, "instructions of “B” can use"),
        ({"debrief": "{two_year_recid}"}, "but not {two_year_recid}"),
        ({"wording": {"progress": "Seite {nummer}"}}, "cannot use {nummer}"),
        ({"wording": {"attention_check": "Pass auf."}}, "must say what to choose"),
        ({"questions": [], "attention_checks": []}, "no question about the cases"),
        ({"codes": {}}, "no completion code"),
        ({"codes": {"completed": "X", "no_consent": "X"}}, "the same code"),
        (
            {"codes": {"completed": "X", "no_consent": "Y", "failed_attention": "y"}},
            "the same code",
        ),
        ({"expected_minutes": None}, "Give the expected time"),
        ({"expected_minutes": 86}, "£5.93 an hour, under Prolific’s floor of £6.00"),
        ({"pay": {"currency": "USD", "base": "8.50"}}, "floor of $8.00. Pay at least $9.47"),
        ({"pay": {"currency": "EUR", "base": "20"}}, "pounds or US dollars"),
        ({"questions": [LIKELIHOOD], "attention_checks": []}, "marked as the decision"),
        ({"questions": [decision(None, None)], "attention_checks": []}, "No case has a right"),
        ({"questions": [decision("no", "yes")], "attention_checks": []}, "No case has a right"),
        ({"columns": made_up.COLUMNS[:-1]}, "no outcome column"),
        ({"cases": CASES * 26}, "5,000 is the most"),
    ],
)
def test_faults(changes, fault):
    assert fault in said("fault", **changes)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({}, "£7.18 an hour"),
        ({"quota": None, "recruiter": "anonymous"}, "cost has no limit"),
        ({"quota": 50}, "turns the replacement away"),
        ({"codes": {"completed": "X"}}, "no code for those who decline"),
        ({"wording": {"language": "de", "agree": "Ja"}}, "phrases still in English"),
        ({"phrasing": {}}, "“Charge” is blank"),
        ({"conditions": arms()}, "show the same things"),
        ({"cases_each": 15, "conditions": arms()}, "too small to have all 200 cases judged"),
        ({"expected_minutes": 30}, "under 45 minutes is excluded"),
        ({"recruiter": "anonymous"}, "no id to pay"),
        ({"screening_questions": [JUROR]}, "no completion code for those who are screened out"),
        ({"questions": [decision("0", None)], "attention_checks": []}, "no right answer"),
        ({"questions": [DECISION], "attention_checks": []}, "marked as the rating"),
        ({"sample": {"method": "random", "size": 999}}, "has only 200"),
    ],
)
def test_warnings_do_not_stop_a_study(changes, warning):
    assert warning in said("warning", **changes)
    assert not said("fault", **changes)


def test_the_outcome_under_another_name_is_noticed():
    columns = [*made_up.COLUMNS, Column(name="rearrested", type="category")]
    cases = [{**case, "rearrested": "ny"[case["two_year_recid"]]} for case in CASES]
    warnings = said("warning", columns, cases, vignette="{sex} {age} {rearrested}")
    assert warnings.count("tells the outcome") == 1
    assert "“rearrested” tells the outcome" in warnings


def test_the_most_it_can_cost_has_every_decision_right_and_no_bonus_for_repeats():
    assert "£28.50, so 20 can cost up to £570.00" in said("passed")
    assert "£9.50, so 20 can cost up to £190.00" in said("passed", cases_each=10, repeated_cases=5)


@given(minutes=st.integers(1, 600), pence=st.integers(1, 7_000))
def test_the_floor_is_exact(minutes, pence):
    faults = said("fault", expected_minutes=minutes, pay={"base": Decimal(pence) / 100})
    assert ("floor" in faults) == (pence < 10 * minutes)
