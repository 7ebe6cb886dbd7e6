"""Grids, lists, rankings, page breaks and questions that follow from answers."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.sharing.package.importing import import_package
from analysis.sharing.package.writing import write_package
from analysis.snapshots.freezing import take_snapshot
from likewise.accounts.tokens import create_token
from survey.domain.design.readiness import warnings_of
from survey.domain.design.revisions import WouldRescore, revise_study
from survey.domain.design.studies import definition_of
from survey.domain.fieldwork.screening import included_participants
from survey.domain.taking_part.simulation import simulate
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.refusal import Refusal
from tests.support.browser import accessibility_violations, overflows
from tests.support.design import revise, stored
from tests.support.participants import take_part
from tests.support.questionnaire import ALMOST_DONE, INCOME, JOB, ORDER, POINTS, TRUST, USED, WHY
from tests.support.templates import exported
from tests.support.zips import unzipped

RANKED = {"order_speed": 2, "order_fairness": 1, "order_cost": 3}
USUAL = {"likelihood": "1", "bail": "yes", "confidence": "1"}


@pytest.fixture
def asking(make_study):
    """A study that asks these after its one case, and someone who has got that far."""

    def make(*questions, **changes):
        bare = {"cases": 1, "attention_checks": [], "instructions": ""}
        study = make_study(questions_after=questions, **bare | changes)
        return study, take_part(study, stop_after=1)

    return make


def post(client, person, **answers):
    """With nothing but the page's number, so that no hidden field is taken for seen."""
    number = re.search(r'name="_page" value="(\d+)"', client.get(person.resume_path).text)[1]
    return client.post(person.resume_path, {"_page": number, **answers}, follow=True).text


def cells(study, owner, *columns, table="participants"):
    return [tuple(row[name] for name in columns) for row in exported(study, owner, table)]


def test_a_grid_has_a_column_for_each_row_and_one_for_its_score(client, owner, asking):
    study, person = asking(TRUST)
    refused = post(client, person, relied=3)
    assert "Choose an answer in each row." in refused
    assert refused.count("question row invalid") == 1
    assert 'name="relied" value="3" checked' in refused

    assert "You have finished" in post(client, person, relied=3, doubted=2)
    assert cells(study, owner, "relied", "doubted", "trust") == [("3", "2", "2.5")]
    described = dict(cells(study, owner, "column", "description", table="codebook"))
    assert "with these turned round: doubted" in described["trust"]


def test_a_grids_key_gives_each_number_once(client, asking):
    labels = ["1 = Never", "2", "3 days", "Often (4)", "5 Always"]
    options = [{"key": key, "label": label} for key, label in enumerate(labels, 1)]
    _, person = asking(TRUST | {"options": options})
    key = re.findall(r"<b>(\d)</b> (.*?)</span>", client.get(person.resume_path).text)
    assert key == [("1", "Never"), ("2", ""), ("3", "3 days"), ("4", "Often"), ("5", "Always")]


@given(
    st.integers(-3, 3),
    st.lists(st.tuples(st.sampled_from("123"), st.booleans()), min_size=1, max_size=6),
)
def test_a_score_is_the_mean_with_reversed_rows_mirrored(first, rows):
    grid = Question.parse(
        TRUST
        | {"first_point": first}
        | {"rows": [{"key": f"r{n}", "text": n, "reversed": one[1]} for n, one in enumerate(rows)]}
    )
    places = [3 - int(answer) if turned else int(answer) - 1 for answer, turned in rows]
    score = grid.scores({f"r{n}": answer for n, (answer, _) in enumerate(rows)})["trust"]
    assert float(score) == pytest.approx(first + np.mean(places), abs=1e-6)
    assert grid.parts[-1].could_store(score)


def test_a_row_that_should_have_been_reversed_can_be_mended_afterwards(client, owner, asking):
    rows = [{**row, "reversed": False} for row in TRUST["rows"]]
    study, person = asking(TRUST | {"rows": rows})
    post(client, person, relied=3, doubted=1)
    assert cells(study, owner, "trust") == [("2",)]

    with pytest.raises(WouldRescore):
        revise(study, owner, questions_after=[TRUST])
    study = stored(study)
    mended = study.protocol.instrument.changed(questions_after=[TRUST])
    definition = definition_of(study).changed(instrument=mended)
    revise_study(study=study, user=owner, definition=definition, may_rescore=True)
    assert cells(study, owner, "trust") == [("3",)]
    with pytest.raises(Refusal, match="must stay, with its key “doubted”"):
        revise(study, owner, questions_after=[TRUST | {"rows": rows[:1]}])


def test_shuffled_rows_keep_their_order_on_a_reload_and_the_export_gives_it(client, owner, asking):
    rows = [{"key": f"item{n}", "text": f"Statement {n}"} for n in range(9)]
    study, first = asking(TRUST | {"rows": rows, "shuffle_rows": True})
    people = [first, take_part(study, stop_after=1)]

    def seen(person):
        names = re.findall(r'name="(item\d)" value="1"', client.get(person.resume_path).text)
        return "; ".join(names)

    orders = [seen(person) for person in people]
    assert orders[0] != orders[1]
    assert orders == [seen(person) for person in people]
    assert [order for (order,) in cells(study, owner, "trust_order")] == orders


def test_declining_is_no_point_of_the_scale(client, owner, asking):
    study, person = asking(INCOME, TRUST | {"may_decline": True})
    post(client, person, income="-", relied="-", doubted=1)
    columns = (
        "income",
        "income_declined",
        "relied",
        "relied_declined",
        "doubted_declined",
        "trust",
    )
    assert cells(study, owner, *columns) == [("", "1", "", "1", "0", "3")]


def test_a_scale_that_does_not_offer_it_cannot_be_declined(client, asking):
    _, person = asking(INCOME | {"may_decline": False})
    assert "Choose an answer" in post(client, person, income="-")


@pytest.mark.parametrize(
    ("answers", "why"),
    [
        ({}, "Tick at least one answer."),
        ({"used_age": 1, "used_none": 1}, "“None of these” cannot be ticked with another answer."),
        ({"used_other": 1, "used_text": " "}, "Please say what, in up to"),
    ],
)
def test_ticks_that_do_not_fit_come_back_as_they_were(client, asking, answers, why):
    _, person = asking(USED)
    page = post(client, person, **answers)
    assert why in page
    assert page.count(" checked") == sum(value == 1 for value in answers.values())


def test_ticks_and_own_words_each_have_a_column(client, owner, asking):
    study, person = asking(USED, JOB)
    post(client, person, used_age=1, used_other=1, used_text="Instinct", job="work", job_text="x")
    columns = ("used_age", "used_record", "used_other", "used_text", "job", "job_text")
    assert cells(study, owner, *columns) == [("1", "0", "1", "Instinct", "work", "")]


def test_a_ranking_needs_every_place_once(client, owner, asking):
    study, person = asking(ORDER)
    for wrong in ({"order_cost": 2}, {"order_cost": ""}, {"order_cost": 4}):
        assert "Give each a different place." in post(client, person, **RANKED | wrong)
    post(client, person, **RANKED)
    assert cells(study, owner, *RANKED) == [("2", "1", "3")]


def test_a_hidden_question_stores_nothing_and_is_told_from_a_skipped_one(client, owner, asking):
    study, hidden = asking(TRUST, WHY | {"required": False})
    skipped, answered = (take_part(study, stop_after=1) for _ in range(2))
    post(client, hidden, relied=2, doubted=2, why="Typed, and then hidden", _seen_why=1)
    post(client, skipped, relied=1, doubted=2, _seen_why=1)
    post(client, answered, relied=1, doubted=2, why="It was wrong")

    assert hidden.page_answers.get().answers == {"relied": "2", "doubted": "2"}
    assert cells(study, owner, "why", "why_shown") == [
        ("", "false"),
        ("", "true"),
        ("It was wrong", "true"),
    ]


def test_without_a_script_the_page_comes_back_with_the_follow_up(client, asking):
    _, person = asking(TRUST, WHY | {"required": False})
    assert "hidden disabled" in client.get(person.resume_path).text
    again = post(client, person, relied=1, doubted=2)
    assert "Your answer above adds this." in again
    assert "hidden disabled" not in again


def test_a_page_with_nothing_to_show_is_passed_over(client, asking):
    after_age = WHY | {"new_page": True, "show_if": {"question": "used", "answers": ["age"]}}
    study, one = asking(USED, after_age, ALMOST_DONE | {"new_page": True})
    other = take_part(study, stop_after=1)

    assert "Why not?" in post(client, one, used_age=1)
    assert "Why not?" in post(client, one)
    for page in (post(client, one, why="So"), post(client, other, used_record=1)):
        assert "Just <strong>one</strong> more." in page
        assert "Why not?" not in page
    assert "You have finished" in post(client, other)


def test_a_note_can_go_after_people_have_read_it(client, owner, asking):
    study, person = asking(INCOME, ALMOST_DONE)
    post(client, person, income=1)
    assert revise(study, owner, questions_after=[INCOME]).protocol.version == 2


def test_a_double_click_on_such_a_page_is_no_clash(client, asking):
    _, person = asking(INCOME, USED, ALMOST_DONE | {"new_page": True})
    sent = {"_page": 2, "income": "-", "used_age": 1}
    assert {client.post(person.resume_path, sent).url for _ in range(2)} == {person.resume_path}
    assert "stale" in client.post(person.resume_path, sent | {"income": 1}).url


def with_case_questions(study, owner, *more):
    return revise(study, owner, questions=[*study.protocol.instrument.questions, *more])


def test_a_question_about_a_case_can_name_it_and_follow_from_its_answers(client, owner, make_study):
    study = make_study(cases=1, attention_checks=[], instructions="", questions_after=[])
    refused = {"question": "bail", "answers": ["no"]}
    why = WHY | {"text": "Why not, at {age}? {two_year_recid}", "show_if": refused}
    study = with_case_questions(study, owner, TRUST, why)
    person = take_part(study, stop_after=0)
    age = study.case_set.cases.get(key=study.protocol.case_keys[0]).values["age"]

    assert f"Why not, at {age}? {{two_year_recid}}" in client.get(person.resume_path).text
    assert any("cannot show {two_year_recid}" in warning for warning in warnings_of(study))
    post(client, person, **USUAL, relied=3, doubted=1)
    assert cells(study, owner, "trust", "why", "why_shown", table="judgments") == [
        ("3", "", "false")
    ]
    headers = {"Authorization": f"Token {create_token(user=owner, name='test')}"}
    (listed,) = client.get("/api/v1/studies/trial/judgments/", headers=headers).json()["results"]
    assert listed["answers"]["trust"] == "3"


@pytest.mark.parametrize(
    ("design", "why"),
    [
        ({"questions_after": [WHY, TRUST]}, "options of an earlier question that is asked once"),
        ({"questions_after": [TRUST | {"options": POINTS[1:]}, WHY]}, "answers 1 to “relied”"),
        ({"questions_before": [TRUST], "questions": [WHY]}, "about the same case"),
        ({"questions": [TRUST | {"new_page": True}]}, "cannot start a page"),
        ({"questions_after": [TRUST, WHY | {"key": "relied"}]}, "“relied” is used twice"),
        ({"questions_after": [ORDER | {"options": USED["options"]}]}, "no option of a ranking"),
        ({"screening_questions": [USED]}, "must be a required choice"),
    ],
)
def test_a_design_that_could_not_be_followed_is_refused(design, why):
    with pytest.raises(Refusal, match=why):
        Instrument.parse(design)


def test_simulated_people_answer_by_the_same_rules_and_a_package_keeps_it_all(
    owner, make_researcher, make_study
):
    every = [TRUST, WHY, USED, ORDER | {"new_page": True}, JOB, INCOME, ALMOST_DONE]
    study = make_study(cases=2, questions_after=every)
    fair = {"key": "fair", "text": "Fair?", "type": "scale", "options": POINTS}
    because = WHY | {"key": "because", "show_if": {"question": "fair", "answers": [1]}}
    study = with_case_questions(
        study, owner, fair, fair | {"key": "kind", "text": "Kind?"}, because
    )
    simulate(study=study, count=60)

    people, judged = exported(study, owner, "participants"), exported(study, owner)
    assert {(row["relied"] == "1", bool(row["why"])) for row in people} == {
        (True,) * 2,
        (False,) * 2,
    }
    assert all(sorted(row[name] for name in RANKED) == ["1", "2", "3"] for row in people)
    assert all(bool(row["job_text"]) == (row["job"] == "other") for row in people)
    relied, doubted = ([int(row[name]) for row in people] for name in ("relied", "doubted"))
    assert -0.95 < np.corrcoef(relied, doubted)[0, 1] < -0.4
    assert 0.2 < np.mean([row["fair"] != row["kind"] for row in judged]) < 0.7

    file, other = io.BytesIO(), make_researcher("other")
    snapshot, _ = take_snapshot(study=study, participants=included_participants(study))
    write_package(snapshot=snapshot, user=owner, file=file, with_personal_data=True)
    rebuilt = import_package(file=io.BytesIO(file.getvalue()), user=other, slug="again")
    assert rebuilt.same_answers
    for table, own, names in (
        ("participants", people, ("trust", "why_shown", "used_age")),
        ("judgments", judged, ("fair", "because_shown")),
    ):
        text = unzipped(file.getvalue())[f"data/{table}.csv"].decode("utf-8-sig")
        for rows in (csv.DictReader(io.StringIO(text)), exported(rebuilt.study, other, table)):
            picked = [sorted([row[name] for name in names] for row in each) for each in (rows, own)]
            assert picked[0] == picked[1]


NINE = TRUST | {
    "options": [{"key": n, "label": f"Point number {n}"} for n in range(1, 8)],
    "rows": [TRUST["rows"][0], *({"key": f"r{n}", "text": f"I trusted it, {n}"} for n in range(8))],
}


def test_a_phone_shows_them_compactly_and_follow_ups_come_at_once(page, live_server, owner, asking):
    study, person = asking(NINE, WHY, USED, ORDER, JOB, INCOME, ALMOST_DONE)
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(live_server.url + person.resume_path)
    assert page.locator(".grid").bounding_box()["height"] < 1_150
    assert not page.get_by_label("Why not?").is_visible()

    page.keyboard.type("123456712")
    page.get_by_label("Why not?").fill("Hunch")
    page.get_by_label("Age", exact=True).check()
    page.get_by_label("None of these").check()
    assert not page.get_by_label("Age", exact=True).is_checked()
    page.get_by_role("radio", name="Other").check()
    page.get_by_label("Prefer not to say").check()
    for label, place in (("Speed", "1"), ("Fairness", "2"), ("Cost", "3")):
        page.get_by_label(label).select_option(place)
    page.get_by_role("button", name="Continue").click()

    page.get_by_text("Please say what, in up to").wait_for()
    assert (accessibility_violations(page), overflows(page)) == ([], False)
    page.locator("[name=job_text]").fill("Retired")
    page.get_by_role("button", name="Continue").click()
    page.get_by_text("You have finished").wait_for()
    columns = ("relied", "r7", "why", "used_none", "job_text", "income_declined")
    assert cells(study, owner, *columns) == [("1", "2", "Hunch", "1", "Retired", "1")]


def test_they_work_without_javascript(browser, live_server, owner, asking):
    study, person = asking(TRUST, WHY, JOB)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(live_server.url + person.resume_path)
        for key in ["Tab", "Space", "Tab", "Space", "Tab", "ArrowUp", "Tab"]:
            page.keyboard.press(key)
        page.keyboard.type("Retired\n")
        page.get_by_label("Why not?").fill("Hunch")
        page.keyboard.press("Enter")
        page.get_by_text("You have finished").wait_for()
    assert cells(study, owner, "trust", "why", "job_text") == [("2", "Hunch", "Retired")]
