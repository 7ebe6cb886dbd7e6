"""A choice among several real cases or profiles, or of none."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from survey.domain.design.readiness import checklist_of
from survey.domain.taking_part.simulation import simulate
from survey.rules.definition import read_template
from survey.rules.meaning import changes_of_meaning
from survey.rules.refusal import Refusal
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.design import address, instrument_of, stored, submit
from tests.support.imports import export_bytes, run
from tests.support.participants import take_part
from tests.support.templates import (
    AMONG_THREE,
    CHOSEN,
    WHY,
    WHY_NOT,
    audit,
    exported,
    from_template,
    send,
)

CONJOINT = read_template("conjoint").instrument
PROFILES = CONJOINT.factorial.changed(draws="profile")


@pytest.fixture
def among_three(owner, case_set):
    return lambda **changes: from_template("conjoint", owner, case_set, **AMONG_THREE | changes)


def test_a_follow_up_is_about_the_chosen_case_or_about_choosing_none(client, owner, among_three):
    study = among_three()
    person = take_part(study, stop_after=1)
    first = client.get(person.resume_path).text
    assert "Page 2 of" in send(client, person, chosen="3", **{"why-1": "no"})
    send(client, person, chosen="3", why_not="unasked", **{"why-1": "no", "why-3": "yes"})
    send(client, person, chosen="neither", why_not="All can wait", **{"why-3": "yes"})

    rows = exported(study, owner)
    names = ("task", "profile", "chosen", "chosen_neither", "why", "why_not")
    assert [tuple(row[name] for name in names) for row in rows] == [
        ("1", "1", "no", "0", "", ""),
        ("1", "2", "no", "0", "", ""),
        ("1", "3", "yes", "0", "yes", ""),
        *[("2", place, "no", "1", "", "All can wait") for place in "123"],
    ]
    for key in ("why", "why_not"):
        assert [row[f"{key}_shown"].lower() in ("1", "true") for row in rows] == [
            bool(row[key]) for row in rows
        ]
    age = study.case_set.cases.get(key=rows[2]["case"]).values["age"]
    assert f"Profile C: Is that because they are {age}?" in first


def test_an_export_of_choices_can_be_imported_again(owner, among_three, tmp_path):
    study, again = among_three(), among_three(slug="again", is_open=False)
    simulate(study=study, count=4)
    path = tmp_path / "choices.csv"
    path.write_bytes(export_bytes(study.slug))
    run("import_judgments", "again", path)
    names = ("case", "task", "profile", "chosen", "chosen_neither", "why", "why_not_shown")
    ours, theirs = ([[row[n] for n in names] for row in exported(s, owner)] for s in (study, again))
    assert ours == theirs


def test_a_follow_up_to_a_rating_is_about_the_same_case(client, owner):
    reason = WHY_NOT | {"show_if": {"question": "suitability", "answers": ["1"]}}
    study = from_template(
        "conjoint", owner, questions=[*CONJOINT.questions, reason], attention_checks=[]
    )
    typed = {"suitability-1": "4", "suitability-2": "1", "why_not-1": "a", "why_not-2": "b"}
    send(client, take_part(study, stop_after=1), chosen="1", **typed)
    assert [row["why_not"] for row in exported(study, owner)] == ["", "b"]


def test_real_cases_are_used_equally_often_and_in_new_company(among_three):
    study = among_three()
    people = [take_part(study, stop_after=1) for _ in range(6)]
    pages = [slot for one in people for slot in one.order.slots if slot["kind"] == "profiles"]
    tasks = [(slot["case"], slot["other_case"], slot["third_case"]) for slot in pages]
    assert list(Counter(case for task in tasks for case in task).values()) == [3] * 12
    assert len(set(map(frozenset, tasks))) > 7


def test_simulated_people_choose_one_of_five_different_profiles_or_none(owner):
    choice = {"among": 5, "neither": True}
    questions = [*CONJOINT.questions, WHY, WHY_NOT]
    study = from_template("conjoint", owner, factorial=PROFILES, choice=choice, questions=questions)
    simulate(study=study, count=8)
    rows = exported(study, owner)
    tasks = [rows[start : start + 5] for start in range(0, 400, 5)]
    assert all(len({row["case"] for row in task}) == 5 for task in tasks)
    chosen = {
        (sum(r["chosen"] == "yes" for r in task), task[0]["chosen_neither"]) for task in tasks
    }
    assert chosen == {(1, "0"), (0, "1")}
    assert all(bool(row["why"]) == (row["chosen"] == "yes") for row in rows)


def test_the_builder_sets_the_cases_on_a_page(owner_client, owner):
    study = from_template("conjoint", owner, is_open=False)
    submit(owner_client, address("design-cases", study), {"among": "4", "neither": "on"})
    instrument = instrument_of(study)
    assert (instrument.cases_per_page, instrument.offers_neither) == (4, True)
    for part in ("attributes", "cases"):
        assert submit(owner_client, address(f"design-{part}", study)).status_code == 302
    assert instrument_of(study) == instrument

    new = address("design-question-new", study, "questions", "text")
    assert "None was chosen" in owner_client.get(new).text
    submit(owner_client, address("design-attributes", study), {"draws": "profile"})
    assert (instrument_of(study).has_tasks, stored(study).has_tasks) == (False, False)


@pytest.mark.parametrize(
    ("changes", "level", "said"),
    [
        ({"cases_each": 7}, "warning", "Each participant gets only 6 cases, to fill pages of 3."),
        ({"cases_each": 2}, "fault", "Each participant needs at least 3 cases, for one page."),
        ({"practice": {"count": 2}}, "fault", "The practice cases must fill pages of 3."),
    ],
)
def test_the_checklist_sees_cases_that_fill_no_page(among_three, changes, level, said):
    items = checklist_of(among_three(is_open=False, **changes))
    assert (level, said) in [(item.level, item.text) for item in items]


RIGHT = [{"key": key, "label": key, "correct_for": key} for key in ("yes", "no")]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"choice": {"among": 3}}, "must be able to choose none"),
        ({"choice": {"among": 6}}, "5"),
        ({"factorial": CONJOINT.factorial, "sample": {}}, "not a “pair”"),
        ({"repeated_cases": 1}, "cannot have advice, feedback or repeats"),
        ({"questions": [CHOSEN | {"options": RIGHT}]}, "no one case’s outcome"),
        ({"questions": [CHOSEN, WHY | {"key": "chosen_neither"}]}, "used twice"),
    ],
)
def test_what_a_choice_cannot_have_is_refused(changes, fault):
    with pytest.raises(Refusal, match=fault):
        CONJOINT.changed(**AMONG_THREE | changes)


@pytest.mark.parametrize(
    ("choice", "effects"),
    [({"among": 2}, []), ({"among": 3}, ["breaks"]), ({"among": 2, "neither": True}, ["breaks"])],
)
def test_once_answered_a_case_keeps_its_number_of_rivals(choice, effects):
    changes = changes_of_meaning(CONJOINT, CONJOINT.changed(factorial=PROFILES, choice=choice))
    assert [change.effect for change in changes] == effects


@pytest.mark.slow
def test_five_profiles_fit_a_phone(live_server, owner, page):
    named = audit()
    attributes = [
        *named["attributes"],
        *CONJOINT.factorial.attributes[:3],
        CONJOINT.factorial.by_name["age"],
    ]
    study = from_template(
        "conjoint",
        owner,
        factorial=named | {"attributes": attributes},
        choice={"among": 5, "neither": True},
        questions=[CHOSEN, WHY, WHY_NOT],
        attention_checks=[],
        wording={},
    )
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(live_server.url + take_part(study, stop_after=1).resume_path)
    # The second profile begins below the whole of the first.
    last = page.locator("tbody tr").last.locator("td").first.bounding_box()
    assert page.get_by_role("columnheader", name="Profile B").bounding_box()["y"] > last["y"]
    assert last["width"] > 250
    page.get_by_label("Profile D", exact=True).check()
    expect(page.get_by_text("Profile D: Is that because")).to_be_visible()
    expect(page.get_by_text("Profile A: Is that because")).to_be_hidden()
    assert (accessibility_violations(page), overflows(page)) == ([], False)
    page.get_by_label("None of these").check()
    page.get_by_label("Why nobody?").fill("All can wait")
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()
    assert [row["why_not"] for row in exported(study, owner)] == ["All can wait"] * 5

    start_session(page, live_server.url, owner.username)
    for part in ("cases", "wordings"):
        page.goto(live_server.url + address(f"design-{part}", study))
        assert (accessibility_violations(page), overflows(page)) == ([], False)
