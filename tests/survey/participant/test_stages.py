"""Advice, feedback, practice and comprehension, as a participant without JavaScript meets them."""

import pytest

from survey.domain.design.case_sets import store_case_set
from survey.domain.design.readiness import checklist_of
from survey.domain.pay.ledger import IS_BASE
from survey.models import Status, Study
from survey.rules.definition import read_template
from survey.rules.refusal import Refusal
from tests.support.made_up import COLUMNS, defendants
from tests.support.participants import take_part
from tests.support.templates import (
    RACE,
    UNDERSTOOD,
    current_page,
    exported,
    send,
    short_advice_study,
)

ADVICE = read_template("advice").instrument
BY_DECILE = ADVICE.advice.values


def advice_on(page):
    return f"{BY_DECILE[str(page.case.values['decile_score'])]:g}"


def bonus_of(person):
    return person.ledger.exclude(IS_BASE).get().amount


def test_the_first_answer_is_stored_before_the_advice_is_sent_and_cannot_change(
    client, owner, case_set
):
    said = {"text": "You said {answer:first}, and the tool {advice} (decile {score})."}
    study = short_advice_study(owner, case_set, advice=ADVICE.advice.changed(**said))
    person = take_part(study, stop_after=1)
    page = current_page(person)
    assert "the tool" not in client.get(person.resume_path).text

    advised = send(client, person, first="12,5 %", final="99")
    decile = page.case.values["decile_score"]
    assert f"You said 12.5, and the tool {advice_on(page)} (decile {decile})." in advised
    assert person.judgments.get().answers == {"first": "12.5"}

    again = client.post(person.resume_path, {"_page": 2, "first": "70"}, follow=True)
    assert "out of date" in again.text
    send(client, person, first="70", final="40")
    for position, answers in ((2, {"first": "12.5"}), (3, {"final": "40"})):
        doubled = client.post(person.resume_path, {"_page": position, **answers}, follow=True)
        assert "out of date" not in doubled.text

    (row,) = exported(study, owner)
    assert (row["first"], row["final"], row["position"]) == ("12.5", "40", "2")
    assert float(row["shown_advice"]) == float(advice_on(page))
    assert float(row["advice_seconds"]) >= 0


def test_conditions_show_the_advice_between_first_or_never(client, owner, case_set):
    study = short_advice_study(owner, case_set, conditions=ADVICE.conditions, cases_each=1)
    seen = {}
    for _ in ADVICE.conditions:
        person, pages = take_part(study, stop_after=1), []
        html = client.get(person.resume_path).text
        while "<form" in html:
            pages.append(("risk tool" in html, 'name="first"' in html, 'name="final"' in html))
            html = send(client, person, first="10", final="20")
        judgment = person.judgments.get()
        seen[person.condition] = (pages, judgment.answers, bool(judgment.shown))
    assert seen == {
        "revise": (
            [(False, True, False), (True, False, True)],
            {"first": "10", "final": "20"},
            True,
        ),
        "advice_first": ([(True, False, True)], {"final": "20"}, True),
        "alone": ([(False, True, False)], {"first": "10"}, False),
    }


def test_the_outcome_is_given_only_by_feedback_after_the_last_answer(client, owner, case_set):
    study = short_advice_study(owner, case_set, feedback="They {outcome}. You said {answer:final}.")
    person = take_part(study, stop_after=1)
    truth = ["was not charged again", "was charged again"]
    told = f"They {truth[current_page(person).case.values['two_year_recid']]}. You said 30."
    assert "They was" not in send(client, person, first="20")
    assert told in send(client, person, final="30")
    assert "They was" not in send(client, person)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"advice": {"text": "{advice}", "column": "two_year_recid"}}, "is no such column"),
        ({"advice": {"text": "{two_year_recid}"}}, "cannot use {two_year_recid}"),
        ({"advice": {"text": "{outcome}"}}, "cannot use {outcome}"),
        ({"advice": {"text": "{answer:final}"}}, "cannot use {answer:final}"),
        ({"feedback": "{decile_score}"}, "cannot use {decile_score}"),
        ({"vignette": "{age} {decile_score}"}, "gives away the score"),
    ],
)
def test_a_leak_keeps_the_study_shut_and_would_show_nothing(
    client, owner, case_set, changes, fault
):
    with pytest.raises(Refusal, match=fault):
        short_advice_study(owner, case_set, **changes)
    study = short_advice_study(owner, case_set, slug="forced", is_open=False, **changes)
    study.state = "open"
    study.save()
    person = take_part(study, stop_after=2)
    page = current_page(person)
    remark = page.remark() if "advice" in changes else page.word(changes.get("feedback", ""))
    assert not any(character.isdigit() for character in remark)
    assert "charged again" not in remark
    assert ("{decile_score}" in page.vignette()) == ("vignette" in changes)


def test_a_practice_case_needs_its_advice_and_outcome_too(owner):
    cases = defendants(6)
    *sample, practice = cases
    cases[practice] |= {"decile_score": None, "two_year_recid": None}
    design = {
        "sample": {"method": "listed", "cases": sample},
        "practice": ADVICE.practice.changed(count=0, cases=[practice]),
    }
    gappy = store_case_set(name="gappy", owner=owner, columns=COLUMNS, cases=cases)
    with pytest.raises(Refusal, match="has no value for 1 of the cases"):
        short_advice_study(owner, gappy, **design)
    said = [item.text for item in checklist_of(Study.objects.get())]
    assert "1 of the practice cases have no outcome to give as feedback." in said


def test_practice_and_comprehension_count_for_nothing(client, owner, case_set):
    parts = {name: getattr(ADVICE, name) for name in ("practice", "comprehension_questions")}
    study = short_advice_study(owner, case_set, cases_each=1, **parts)
    assert len(study.protocol.practice_keys) == 2
    assert not set(study.protocol.practice_keys) & set(study.protocol.case_keys)
    person = take_part(study, stop_after=0)
    assert "up to £0.05 for each case" in client.get(person.resume_path).text
    assert "Page 2 of 10" in send(client, person)
    html = send(client, person, **UNDERSTOOD)
    assert "Page 3 of 10" in html
    for _ in range(2):
        assert "for practice" in html
        send(client, person, first="100")
        assert "within two years. From the third case" in send(client, person, final="100")
        html = send(client, person)
    assert "for practice" not in html
    happened = current_page(person).case.values["two_year_recid"]
    send(client, person, first="50")
    assert "You have finished" in send(client, person, final=str(100 * happened))

    person.refresh_from_db()
    assert (person.cases_judged, bonus_of(person)) == (1, 4)  # 5p × the mean of 0.75 and 1
    assert len(exported(study, owner)) == 1
    assert not UNDERSTOOD.keys() & exported(study, owner, "participants")[0].keys()
    practice = exported(study, owner, "practice")
    assert [(row["page"], row["question"]) for row in practice] == [
        *[("comprehension", "best"), ("comprehension", "meaning")],
        *[("practice", "first"), ("practice", "final")] * 2,
    ]
    assert {row["case"] for row in practice[2:]} == set(study.protocol.practice_keys)


@pytest.mark.parametrize(("ends", "status"), [(True, Status.SCREENED_OUT), (False, Status.STARTED)])
def test_comprehension_allows_two_tries_with_the_instructions_at_hand(
    client, owner, case_set, ends, status
):
    quiz = {"comprehension_questions": ADVICE.comprehension_questions}
    study = short_advice_study(owner, case_set, comprehension_screens_out=ends, **quiz)
    person, wrong = take_part(study, stop_after=1), UNDERSTOOD | {"best": "extreme"}
    retry = send(client, person, **wrong)
    assert all(words in retry for words in ("try once more", "Broward County", "Page 2 of 6"))
    send(client, person, **wrong)
    person.refresh_from_db()
    assert (person.status, person.checks_failed) == (status, 0)


def test_numbers_and_text_are_required_or_optional_and_checked(client, owner, case_set):
    questions = [
        {"key": "months", "text": "Months?", "type": "number", "minimum": 0, "maximum": 60},
        {"key": "chance", "text": "Chance?", "type": "probability", "required": False},
        {"key": "why", "text": "Why?", "type": "text", "long": True, "required": False},
    ]
    study = short_advice_study(owner, case_set, questions=questions, advice=None, pay={"base": 3})
    person, reason = take_part(study, stop_after=1), "=1+1 </textarea>\r\nand more"
    refused = send(client, person, months="61", chance="101", why=reason)
    assert "from 0 to 60" in refused
    assert "from 0 to 100" in refused
    assert "=1+1 &lt;/textarea&gt;" in refused
    send(client, person, months="6", why=reason)
    send(client, person, months="0", chance="0")
    assert [(row["months"], row["chance"], row["why"]) for row in exported(study, owner)] == [
        ("6", "", "'=1+1 </textarea>\nand more"),
        ("0", "0", ""),
    ]


def test_a_drawn_attribute_replaces_the_real_one_on_every_page_of_a_case(client, owner, case_set):
    study = short_advice_study(
        owner,
        case_set,
        vignette="Race: {race}.",
        factorial={"draws": "attributes", "attributes": [RACE]},
        cases_each=12,
        repeated_cases=2,
    )
    person, shown = take_part(study, stop_after=1), []
    html = client.get(person.resume_path).text
    while "<form" in html:
        shown.append(html.partition("Race: ")[2].partition(".")[0])
        html = send(client, person, first="1", final="2")
    rows = exported(study, owner)
    assert shown[::2] == shown[1::2] == [row["drawn_race"] for row in rows]
    assert set(shown) <= set(RACE["levels"])
    assert len({(row["case"], row["drawn_race"]) for row in rows}) == 12


def test_two_failed_tries_are_followed_by_the_right_answers(client, owner, case_set):
    asked = ADVICE.comprehension_questions
    study = short_advice_study(owner, case_set, comprehension_questions=asked)
    failing, passing = (take_part(study, stop_after=1) for _ in range(2))
    wrong = UNDERSTOOD | {"best": "extreme"}
    send(client, failing, **wrong)
    page = send(client, failing, **wrong)
    assert "The chances that I really believe" in page
    assert "About 8 in 10" not in page, "which they had right"
    assert "right answers" not in send(client, failing, first="50")

    send(client, passing, **wrong)
    assert "right answers" not in send(client, passing, **UNDERSTOOD)


def test_someone_screened_out_for_comprehension_is_told_why(client, owner, case_set):
    terms = {"comprehension_questions": ADVICE.comprehension_questions}
    study = short_advice_study(owner, case_set, **terms, comprehension_screens_out=True)
    person = take_part(study, stop_after=1)
    for _ in range(2):
        page = send(client, person, meaning="guilty", best="extreme")
    assert "not all right after two tries" in page


def test_a_german_page_writes_numbers_as_german_does(client, owner, case_set):
    hours = {"key": "hours", "text": "Stunden?", "type": "number", "slider": True}
    study = short_advice_study(
        owner,
        case_set,
        advice=ADVICE.advice.changed(text="Sie sagten {answer:first} %."),
        questions_before=[hours | {"minimum": 0.5, "maximum": 7.5}],
        wording={"language": "de"},
    )
    person = take_part(study, stop_after=0)
    refused = send(client, person, hours="1.500")
    assert "from 0,5 to 7,5" in refused
    assert ">7,5</span>" in refused
    send(client, person, hours="1,500")
    send(client, person)
    assert "Sie sagten 37,5 %" in send(client, person, first="37,5")
