"""Grids, lists, rankings and “prefer not to say”, as people's files hold them."""

import pytest
from django.urls import reverse

from survey.domain.fieldwork.background import background_answers
from survey.domain.taking_part.simulation import simulate
from tests.support.imports import export_bytes, refusal, run, saved, stored, upload
from tests.support.questionnaire import INCOME, JOB, ORDER, TRUST, USED, WHY, options

QUESTIONS = [TRUST | {"may_decline": True}, USED, ORDER, WHY, JOB, INCOME]
AGE_AND_RECORD = {"used_age": "1", "used_record": "1", "used_other": "0", "used_none": "0"}
COST_FIRST = {"order_cost": "1", "order_speed": "2", "order_fairness": "3"}
BAIL = {"key": "bail", "text": "Bail?", "type": "yes_no", "options": options("Yes", "No")}


@pytest.fixture
def asking(make_study):
    def make(slug="trial", questions=(BAIL,), once=()):
        plain = {"attention_checks": [], "questions_before": [], "screening_questions": []}
        asked = {"questions": list(questions), "questions_after": list(once)}
        return make_study(slug, cases=2, screening={}, pay={}, **plain, **asked)

    return make


@pytest.fixture
def row(asking, tmp_path):
    """The command for a file with one judgment, to a study that asks everything about a case."""
    years = {"key": "age", "label": "Age, in years"}
    commas = USED | {"key": "why_so", "text": "Why?", "options": [years, *options("Luck")]}
    asking(questions=[*QUESTIONS, commas])
    return lambda header, cells: (
        *("import_judgments", "trial"),
        saved(tmp_path, f"participant,case,{header}\na,1,{cells}\n"),
    )


def told(study):
    answers = background_answers(study.participants.all(), study.protocol.instrument)
    return {person.key: dict(answers[person.pk]) for person in study.participants.all()}


def test_each_way_of_saving_an_answer(row):
    ways = [
        ("used", '"Age,Record"', AGE_AND_RECORD),
        ("Which did you use?", '"record; AGE;"', AGE_AND_RECORD),
        ("used", '"[""Age"", ""Record""]"', AGE_AND_RECORD),
        ("used_age,used_record,used_other,used_none", "Age,x,,0", AGE_AND_RECORD),
        ("used_age,used_record", "1,", {"used_age": "1", "used_record": "0"}),
        ("why_so", '"Age, in years, Luck"', {"why_so_age": "1", "why_so_luck": "1"}),
        ("order", "Cost;Speed;Fairness", COST_FIRST),
        ("order_speed,order_fairness,Put these in order [Cost]", "2,3,1", COST_FIRST),
        ("income", "Prefer not to say", {"income_declined": "1"}),
        ("income", "Fully", {"income": "3", "income_declined": "0"}),
        (
            "I relied on it,How far do you agree? [I doubted it],trust",
            "Fully,prefer not to say,3",
            {"relied": "3", "relied_declined": "0", "doubted_declined": "1"},
        ),
    ]
    for header, cells, answers in ways:
        run(*row(header, cells))
        assert stored("trial") == {("a", "1"): answers}, header
        assert "nothing new" in run(*row(header, cells))
        run("undo_import", "trial")


def test_numbers_take_codes(row):
    command = row("used,income,relied", '"1,0",9,2')
    assert "is not an answer to used" in refusal(*command)

    codes = ("used:1=Age", "used:0=record", "income:9=Prefer not to say")
    run(*command, *(f"--code={code}" for code in codes))

    others = {"income_declined": "1", "relied": "2", "relied_declined": "0"}
    assert stored("trial") == {("a", "1"): AGE_AND_RECORD | others}


def test_what_cannot_be_so_is_refused(row):
    for header, cells, why in [
        ("used", "Age;my gut", "is not an answer to used"),
        ("used,used_age", "Record,1", "disagrees with the column for used_age"),
        ("order", "Cost;Cost", "ranks an option twice"),
        ("order_cost,order_speed", "1,1", "the same place"),
        ("income,income_declined", "2,1", "disagrees with the column for income_declined"),
    ]:
        message = refusal(*row(header, cells))
        assert (why in message, "Row 2" in message) == (True, True), message
    assert not stored("trial")


def test_a_qualtrics_export_answers_what_is_asked_once(asking, tmp_path):
    study = asking(once=QUESTIONS)
    text = (
        "ResponseId,Case_1_bail,Q2_1,Q3,Q3_3_TEXT,Q4,job\n"
        "Response ID,Bail?,How far do you agree? - I relied on it,"
        "Which did you use? - Selected Choice,Which did you use? - Other - Text,Well off?,Title\n"
        'R_1,Yes,Somewhat,"Age,Other",My gut,Prefer not to say,Plumber\n'
    )

    said = run("import_judgments", "trial", saved(tmp_path, text))

    ticks = {"used_age": "1", "used_record": "0", "used_other": "1", "used_none": "0"}
    grid = {"relied": "2", "relied_declined": "0", "trust": "2"}
    assert told(study) == {"R_1": ticks | grid | {"used_text": "My gut", "income_declined": "1"}}
    assert "Columns left out: “job”" in said


def test_a_later_file_says_that_it_cannot_add_what_is_asked_once(asking, tmp_path):
    asking(once=[USED])
    judgments = saved(tmp_path, "participant,case,bail\na,1,yes\n")
    run("import_judgments", "trial", judgments)
    people = saved(tmp_path, "participant,used\na,Age\n", "people.csv")

    said = run("import_judgments", "trial", judgments, "--participants", people)

    assert "stored only for new participants" in said


@pytest.mark.parametrize("place", ["questions", "once"])
def test_our_own_exports_import_to_the_same_answers(asking, tmp_path, place):
    asked = {place: [QUESTIONS[0] | {"shuffle_rows": True}, *QUESTIONS[1:]]}
    simulate(study=(study := asking(**asked)), count=6)
    files = {}
    for table in ("judgments", "judgments_wide", "participants"):
        files[table] = saved(tmp_path, export_bytes("trial", table).decode(), f"{table}.csv")
    assert "why_shown" in files["participants" if place == "once" else "judgments"].read_text()

    for table in ("judgments", "judgments_wide"):
        copy = asking(table, **asked)
        said = run("import_judgments", table, files[table], "--participants", files["participants"])

        assert "looks like an answer" not in said
        assert (stored(table), told(copy)) == (stored("trial"), told(study))
        assert not any(copy.participants.values_list("demographics", flat=True))


def test_the_admin_asks_what_each_item_of_a_list_means(asking, owner_client):
    asking(questions=[USED])
    form = {"judgments": upload('participant,case,used\na,1,"Age,Priors"\nb,1,Age\n')}

    page = owner_client.post(reverse("admin:import", args=["trial"]), form, follow=True)

    rows = page.context["form"].codes["used"]
    assert [(row.name, row.about, row.field.value()) for row in rows] == [
        ("Priors", "1", ""),
        ("Age", "2", "age"),
    ]
