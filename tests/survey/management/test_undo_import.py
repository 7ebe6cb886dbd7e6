from unittest.mock import Mock

import pytest
from django.urls import reverse

from analysis.models import Snapshot
from survey.domain.design.revisions import revise_study
from survey.domain.design.studies import definition_of
from survey.domain.fieldwork.erasure import erase_participant, withdraw
from survey.models import CaseSet, Identity, ImportChange, Participant, Study
from tests.support.imports import asking, export_bytes, questions_of, refusal, run, saved, stored
from tests.support.jobs import run_all_jobs
from tests.support.participants import take_part
from tests.support.templates import from_template

pytestmark = pytest.mark.postgresql_too

FIRST = "participant,case,bail,submitted_at\na,1,no,2024-06-10 10:00:00.123456\nb,1,yes,\n"
SECOND = f"""\
participant,case,likelihood,bail,minutes,included,sex,PROLIFIC_PID,task,finished_at
a,1,4,no,50,false,F,,,2024-06-10 11:00
a,2,2,yes,50,false,F,,1,2024-06-10 11:00
c,2,1,no,60,true,M,{"c" * 24},,
"""


def everything(slug="new"):
    return [export_bytes(slug, table) for table in ("judgments", "participants", "payments")]


def test_each_import_is_taken_back_whole_and_can_be_made_again(bring, tmp_path):
    bring(FIRST)
    first = everything()
    bring(SECOND, "--rename", "sex=background")
    second = everything()
    run("import_demographics", "new", saved(tmp_path, "participant,sex,age\na,X,30\nb,M,40\n"))
    assert len({*map(tuple, (first, second, everything()))}) == 3

    assert "the demographics of 2 participants" in run("undo_import", "new")
    assert everything() == second
    run("undo_import", "new")
    assert everything() == first
    assert not Identity.objects.exists()
    bring(SECOND, "--rename", "sex=background")
    assert everything() == second


def test_an_import_that_added_nothing_is_not_the_latest(bring):
    bring(FIRST)
    bring(FIRST)
    run("undo_import", "new")

    assert not Participant.objects.exists()
    assert "no import to undo" in refusal("undo_import", "new")


def test_a_wrong_design_is_replaced_by_the_next_import(owner, tmp_path):
    file = saved(tmp_path, "participant,case,age,town,x\na,1,30,A,3\na,2,40,B,6\n")
    command = "import_judgments", "new", file, "--cases", "own", "--case-columns"
    run(*command, "age", *asking(x="choice"))
    run("undo_import", "new")
    run(*command, "age,town", *asking(x="scale"))

    assert questions_of("new")["x"].type == "scale"
    assert (CaseSet.objects.get().name, len(CaseSet.objects.get().columns)) == ("own", 2)
    assert len(stored("new")) == 2


def test_those_who_answered_here_and_the_design_are_untouched(study, tmp_path):
    take_part(study, pid="a" * 24)
    before, design = everything("trial"), study.protocol.pk
    for _ in range(2):
        run("import_judgments", "trial", saved(tmp_path, FIRST))
        run("undo_import", "trial")

    assert (everything("trial"), Study.objects.get().protocol.pk) == (before, design)


def test_a_study_of_choices_still_exports_its_tasks(owner, tmp_path):
    case = from_template("conjoint", owner, slug="pairs").case_set.cases.first().key
    before = export_bytes("pairs", "judgments")
    run("import_judgments", "pairs", saved(tmp_path, f"participant,case,chosen\na,{case},yes\n"))
    run("undo_import", "pairs")

    assert b",task," in before
    assert export_bytes("pairs", "judgments") == before


def test_only_results_that_used_its_answers_are_marked(bring, run_job):
    bring(FIRST)
    earlier = run_job(Study.objects.get(), "summary")
    bring("participant,case,likelihood\na,1,4\n")
    later = run_job(Study.objects.get(), "summary")
    run("undo_import", "new")

    marked = Study.objects.get().jobs.filter(used_erased_answers=True)
    assert list(marked) == [later]
    assert Snapshot.objects.get(withdrawn_at=None) == earlier.snapshot


def test_undoing_brings_back_nothing_that_was_erased_or_revoked(study, owner, tmp_path):
    gone, revoking = (take_part(study, pid=letter * 24) for letter in "ab")
    run("import_judgments", "trial", saved(tmp_path, FIRST))
    for ages in (["30", "40", "50"], ["31", "41", "51"], ["32", "CONSENT_REVOKED", "52"]):
        rows = map(",".join, zip([gone.key, revoking.key, "a"], ages, strict=True))
        run("import_demographics", "trial", saved(tmp_path, "\n".join(["participant,age", *rows])))
    withdraw(participant=gone)
    erase_participant(participant=study.participants.get(key="a"), user=owner)
    assert not any(change.fields for change in ImportChange.objects.all())

    run("undo_import", "trial")
    run("undo_import", "trial")
    assert not study.participants.exclude(demographics={}).exists()


@pytest.mark.parametrize("many", [0, 10_000])
def test_in_the_admin_a_double_click_undoes_one(bring, owner_client, monkeypatch, many):
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", many)
    bring(FIRST)
    bring(SECOND)
    address = reverse("admin:import-undo", args=["new"])
    assert address in owner_client.get(reverse("admin:data", args=["new"])).text
    shown = {"import": owner_client.get(address).context["record"].pk}
    for _ in range(2):
        owner_client.post(address, shown)
        run_all_jobs()

    assert set(stored("new")) == {("a", "1"), ("b", "1")}


@pytest.mark.parametrize("many", [0, 10_000])
def test_a_study_of_imported_people_can_be_deleted(bring, owner_client, run_job, monkeypatch, many):
    bring(SECOND)
    run_job(Study.objects.get(), "summary")
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", many)
    owner_client.post(reverse("admin:design-delete", args=["new"]))
    run_all_jobs()

    assert not any(model.objects.exists() for model in (Study, Participant, Identity))


def test_an_undoing_that_is_cut_short_passes_for_nothing(
    bring, owner_client, monkeypatch, tmp_path
):
    def interrupt(seconds):
        raise KeyboardInterrupt

    bring("participant,case,x\na,1,2\nb,1,3\nc,1,4\n", *asking(x="scale"))
    with monkeypatch.context() as patch:
        patch.setattr("survey.domain.fieldwork.erasure.REMOVED_AT_ONCE", 1)
        patch.setattr("survey.domain.fieldwork.erasure.connection", Mock(in_atomic_block=False))
        patch.setattr("survey.domain.fieldwork.erasure.time", Mock(sleep=interrupt))
        with pytest.raises(KeyboardInterrupt):
            run("undo_import", "new")
    assert len(stored("new")) == 2

    for command in (
        ("analyze", "new", "summary"),
        ("report", "new", tmp_path / "report.html"),
        ("export", "new", "judgments"),
        ("export_package", "new", tmp_path / "package.zip"),
    ):
        assert "only part of an import" in refusal(*command)
    assert "only part of an import" in owner_client.get(reverse("admin:study", args=["new"])).text
    assert "3 judgments" in run("undo_import", "new")
    assert (stored("new"), Study.objects.get().has_partial_import) == ({}, False)


@pytest.mark.parametrize("is_edited_first", [True, False])
def test_an_edit_does_not_bind_the_next_import(owner, tmp_path, is_edited_first):
    def edit():
        study = Study.objects.get()
        definition = definition_of(study)
        edited = definition.changed(instrument=definition.instrument.changed(heading="Flats"))
        revise_study(study=study, definition=edited, user=owner)

    file = saved(tmp_path, "participant,case,age,town,x\na,1,30,A,3\na,2,40,B,6\n")
    command = "import_judgments", "new", file, "--cases", "own", "--case-columns"
    run(*command, "age", *asking(x="choice"))
    steps = [edit, lambda: run("undo_import", "new")]
    for step in steps if is_edited_first else reversed(steps):
        step()
    run(*command, "age,town", *asking(x="scale"))

    assert questions_of("new")["x"].type == "scale"
    assert len(CaseSet.objects.get().columns) == 2


def test_an_undone_imports_result_is_called_so_and_is_not_reported(bring, owner_client, run_job):
    bring("participant,case,x\na,1,2\n", *asking(x="scale"))
    kept = run_job(Study.objects.get(), "summary")
    bring("participant,case,x\nb,1,1\n")
    undone = run_job(Study.objects.get(), "summary")
    run("undo_import", "new")

    rows = owner_client.get(reverse("admin:report-contents", args=["new"])).context["rows"]
    assert [(row["job"], row["is_ticked"]) for row in rows] == [(kept, True), (undone, False)]
    page = owner_client.get(undone.get_absolute_url()).text
    assert "an import that has since been undone" in page
    assert "has since been erased" not in page
