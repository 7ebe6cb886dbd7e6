"""A type of question and a block, each defined outside the source, go everywhere unaided."""

import copy
import csv
import io
from pathlib import Path

import pytest

from analysis.sharing.package.importing import import_package
from analysis.sharing.package.writing import write_package
from analysis.sharing.report.rendering import render_report
from analysis.snapshots.freezing import take_snapshot
from survey.domain.design.studies import definition_of
from survey.domain.fieldwork.screening import included_participants
from survey.domain.taking_part import blocks
from survey.domain.taking_part.simulation import simulate
from survey.rules.definition import read_definition, write_definition
from survey.rules.questions import question
from survey.rules.sections import SECTIONS
from tests.support import gamble_block
from tests.support.budget_question import Budget
from tests.support.chat import ChatServer, ask, follows_position
from tests.support.design import address, instrument_of, stored, submit, told
from tests.support.imports import run, saved
from tests.support.participants import take_part
from tests.support.templates import exported, send
from tests.support.zips import unzipped

USUAL = {"likelihood": "1", "bail": "yes", "confidence": "1"}


@pytest.fixture(autouse=True)
def registered(settings):
    registries = (question.TYPES, blocks.BLOCKS, blocks.PAGES, SECTIONS)
    before = [dict(registry) for registry in registries]
    (engine,) = copy.deepcopy(settings.TEMPLATES)
    engine["DIRS"].append(Path(gamble_block.__file__).parent / "templates_of_plug_ins")
    settings.TEMPLATES = [engine]

    question.register(Budget)
    blocks.register(gamble_block.Gamble)
    yield
    for registry, own in zip(registries, before, strict=True):
        registry.clear()
        registry.update(own)


@pytest.fixture
def study(make_study):
    return make_study(cases=1, attention_checks=[], instructions="", questions_after=[])


@pytest.fixture
def with_budget(owner_client, study):
    assert "Points to share out" in owner_client.get(address("design-questions", study)).text
    fields = {"text": "What mattered?", "key": "why", "total": 10}
    fields |= {"options-0-label": "Age", "options-1-label": "Record"}
    submit(owner_client, address("design-question-new", study, "questions", "budget"), fields)
    return stored(study)


@pytest.fixture
def with_gamble(owner_client, study):
    editor = address("design-block", study, "gamble")
    assert editor in owner_client.get(address("design", study)).text
    assert "Most offers" in owner_client.get(editor).text
    submit(owner_client, editor, {"is_included": "on", "rounds": 3})
    return stored(study)


def through_a_package(study, owner, other):
    file = io.BytesIO()
    snapshot, _ = take_snapshot(study=study, participants=included_participants(study))
    write_package(snapshot=snapshot, user=owner, file=file, with_personal_data=True)
    rebuilt = import_package(file=io.BytesIO(file.getvalue()), user=other, slug="again")
    assert rebuilt.same_answers
    return unzipped(file.getvalue()), rebuilt.study


def rows_in(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_new_type_of_question_is_built_asked_and_exported(client, owner, with_budget):
    definition = definition_of(with_budget)
    assert read_definition(write_definition(definition)) == definition
    assert definition.instrument.questions[-1].total == 10

    person = take_part(with_budget, stop_after=0)
    refused = send(client, person, **USUAL, why_age="3", why_record="3")
    assert "Share out exactly 10 points." in refused
    assert 'name="why_age" value="3"' in refused
    assert "You have finished" in send(client, person, **USUAL, why_age="3", why_record="7")

    (row,) = exported(with_budget, owner)
    assert (row["why_age"], row["why_record"], "why" in row) == ("3", "7", False)
    described = {row["column"]: row for row in exported(with_budget, owner, "codebook")}
    assert described["why_age"]["type"] == "number"


def test_its_parts_are_simulated_packaged_and_analysed(
    owner, owner_client, make_researcher, run_job, with_budget
):
    simulate(study=with_budget, count=5)
    other = make_researcher("other")
    files, again = through_a_package(with_budget, owner, other)

    for rows in (rows_in(files["data/judgments.csv"]), exported(again, other)):
        assert [int(row["why_age"]) + int(row["why_record"]) for row in rows] == [10] * 5
    summarised = run_job(with_budget, "summary").get_absolute_url()
    assert "What mattered? Record" in owner_client.get(summarised).text


def test_its_parts_are_imported(tmp_path, owner, with_budget):
    (case,) = with_budget.protocol.case_keys
    text = f"participant,case,bail,why_age,why_record\nann,{case},yes,4,6\n"
    run("import_judgments", "trial", saved(tmp_path, text))
    assert [row["why_record"] for row in exported(with_budget, owner)] == ["6"]


def test_a_part_that_has_answers_cannot_go(owner_client, client, with_budget):
    send(client, take_part(with_budget, stop_after=0), **USUAL, why_age="3", why_record="7")
    page = submit(owner_client, address("design-question", with_budget, "why"), {"total": 5})
    assert "must go on taking every number that it took" in page.text


def test_a_new_block_gives_its_next_page_from_the_answers_so_far(client, owner, with_gamble):
    person = take_part(with_gamble, stop_after=0)
    assert "£0, or a gamble?" in send(client, person, **USUAL)
    assert "£1, or a gamble?" in send(client, person, cash_0="no")
    assert "You have finished" in send(client, person, cash_1="yes")

    (row,) = exported(with_gamble, owner, "participants")
    assert [row[f"cash_{n}"] for n in range(3)] == ["no", "yes", ""]
    assert [row["position"] for row in exported(with_gamble, owner, "offers")] == ["2", "3"]


def test_it_is_simulated_by_the_same_rule_and_packaged(owner, make_researcher, with_gamble):
    simulate(study=with_gamble, count=30)
    other = make_researcher("other")
    files, again = through_a_package(with_gamble, owner, other)

    for rows in (rows_in(files["data/participants.csv"]), exported(again, other, "participants")):
        paths = {tuple(row[f"cash_{n}"] for n in range(3)) for row in rows}
        assert paths == {("yes", "", ""), ("no", "yes", ""), ("no", "no", "yes"), ("no",) * 3}
    assert "ever more cash" in render_report(study=with_gamble, user=owner, with_pay=True)


def test_its_editor_checks_its_settings_and_can_take_it_out(owner_client, with_gamble):
    editor = address("design-block", with_gamble, "gamble")
    assert "this must be 10 or less" in submit(owner_client, editor, {"rounds": 11}).text
    assert "One offer tells little." in told(submit(owner_client, editor, {"rounds": 1}))
    submit(owner_client, editor, {"is_included": None})
    assert instrument_of(with_gamble).sections == {}


def test_a_language_model_is_asked_both(owner, with_budget, with_gamble):
    def rater(request):
        if "why_age" in request.properties:
            assert "Share out exactly 10 points." in request.page
            return follows_position(request) | {"why_age": 3, "why_record": 7}
        return "The cash" if "£1" in request.page else "The gamble"

    with ChatServer(rater) as server:
        run = ask(with_gamble, server)

    assert [row["why_record"] for row in exported(with_gamble, owner)] == ["7", "7"]
    offers = run.participants.get().page_answers.values_list("answers", flat=True)
    assert sorted(map(str, offers)) == 2 * ["{'cash_0': 'no'}"] + 2 * ["{'cash_1': 'yes'}"]
