import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from analysis.jobs.files import read_file
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.models import Job, Unit
from likewise.accounts.tokens import create_token
from likewise.backups import files, saving
from likewise.backups.layout import LEFT_OUT_TABLES
from likewise.backups.restoring import restore_backup
from likewise.backups.saving import save_backup
from survey.domain.asking.servers import save_server
from survey.domain.fieldwork.erasure import erase_participant
from survey.models import ModelRequest, ModelRun, ModelServer, Participant
from survey.rules.refusal import Refusal
from tests.support.chat import ChatServer, ask
from tests.support.jobs import run_all_jobs
from tests.support.mixed_study import mixed_study
from tests.support.participants import take_part
from tests.support.pictures import import_pictures, swatches
from tests.support.raters import add_rater
from tests.support.zips import rewritten, unzipped
from work.files import delete_loose_files, write_file

pytestmark = pytest.mark.django_db(transaction=True)


def backup():
    file = io.BytesIO()
    save_backup(file=file)
    return file.getvalue()


def everything():
    tables = {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.label_lower not in LEFT_OUT_TABLES
    }
    return tables, {place: read_file(place) for place in files.stored_places()}


def elsewhere(action):
    """Run it on another connection to the database, as a request would."""

    def run():
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result(timeout=15)


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_restores_every_row_and_file_exactly(case_set, owner, run_job):
    study, _ = mixed_study(case_set=case_set, owner=owner)
    create_token(user=owner, name="Laptop")
    import_pictures(owner, swatches(2))
    run_job(study, "summary")
    before, content = everything(), backup()

    erase_participant(participant=study.participants.get(key="007"), user=owner)
    write_file("results/later/result.json", b"{}")
    with pytest.raises(Refusal, match=r"has studies \(mixed\).*--replace"):
        restore_backup(file=io.BytesIO(content))
    assert everything() != before
    restore_backup(file=io.BytesIO(content), replace=True)
    assert everything() == before
    assert take_part(study).status == "finished"


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_unfinished_jobs_start_again_and_transient_things_stay_behind(
    study, owner, owner_client, run_job
):
    add_rater(study, "first", range(1, 7))
    undisturbed = Result(run_job(study, "summary")).tables
    job = launch_job(study=study, kind="summary", user=owner)
    Job.objects.filter(pk=job.pk).update(state="running")
    job.units.update(state=Unit.State.DONE, output=write_file("units/partial.npz", b"partial"))
    write_file("pending/upload", b"unconfirmed")
    content = backup()
    assert not [name for name in unzipped(content) if "session" in name or "units/" in name]
    assert "files/pending/upload" not in unzipped(content)

    restore_backup(file=io.BytesIO(content), replace=True)
    run_all_jobs()
    assert Result(Job.objects.get(pk=job.pk)).tables == undisturbed


def test_a_participant_who_answers_meanwhile_neither_waits_nor_is_half_in(study, monkeypatch):
    take_part(study)
    dump_rows = saving.dump_rows

    def answer_between_tables(model):
        if model._meta.label == "survey.Participant":
            elsewhere(lambda: take_part(study))
        return dump_rows(model)

    monkeypatch.setattr(saving, "dump_rows", answer_between_tables)
    saved = unzipped(backup())
    assert Participant.objects.filter(status="finished").count() == 2
    assert saved["tables/survey.participant.jsonl"].count(b"\n") == 1
    assert saved["tables/survey.judgment.jsonl"].count(b"\n") == 6


def test_starts_again_when_an_erasure_takes_a_file_that_it_needs(
    study, owner, run_job, monkeypatch
):
    add_rater(study, "first", range(1, 7))
    run_job(study, "summary")

    def erase_then_list():
        if person := study.participants.first():
            elsewhere(lambda: erase_participant(participant=person, user=owner))
        return files.stored_places()

    monkeypatch.setattr(saving, "stored_places", erase_then_list)
    assert unzipped(backup())["tables/survey.judgment.jsonl"] == b""


def test_a_crash_in_an_erasure_leaves_nothing_of_theirs_to_back_up(
    study, owner, run_job, monkeypatch
):
    for key in ("to-be-erased", "stays"):
        add_rater(study, key, range(1, 7))
    run_job(study, "summary")
    with monkeypatch.context() as crash:
        crash.setattr(transaction, "on_commit", lambda *_, **__: None)
        erase_participant(participant=study.participants.get(key="to-be-erased"), user=owner)
    assert [place for place in files.stored_places() if place.startswith("snapshots/")]

    saved = unzipped(backup())

    assert not [name for name in saved if name.startswith("files/snapshots/")]
    assert b"to-be-erased" not in b"".join(saved.values())
    delete_loose_files()
    assert not [place for place in files.stored_places() if place.startswith("snapshots/")]


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_rows_that_do_not_fit_change_nothing(study):
    take_part(study)
    before, content = everything(), backup()
    manifest = json.loads(unzipped(content)["manifest.json"])
    manifest["tables"]["survey.participant"]["rows"] = 0
    orphans = rewritten(
        content, {"tables/survey.participant.jsonl": b""}, tables=manifest["tables"]
    )
    with pytest.raises(Refusal, match="its rows cannot be stored"):
        restore_backup(file=io.BytesIO(orphans), replace=True)
    later = rewritten(content, migrations=[*manifest["migrations"], ["survey", "9999_later"]])
    with pytest.raises(Refusal, match=r"later release of Likewise \(survey.9999_later\)"):
        restore_backup(file=io.BytesIO(later), replace=True)
    assert everything() == before


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_a_full_disk_changes_nothing(study, monkeypatch):
    for name in "abc":
        write_file(f"uploads/{name}", b"old")
    content = backup()
    for name in "abc":
        default_storage.delete(f"uploads/{name}")
    write_file("uploads/b", b"new")
    take_part(study)
    before, store = everything(), files._store

    def fill_up(place, file):
        if place == "uploads/c":
            raise OSError("No space left on device")
        store(place, file)

    monkeypatch.setattr(files, "_store", fill_up)
    with pytest.raises(OSError, match="No space"):
        restore_backup(file=io.BytesIO(content), replace=True)
    assert everything() == before


def test_the_command_writes_a_private_file_or_keeps_the_old_one(tmp_path, settings, monkeypatch):
    file = tmp_path / "backup.zip"
    call_command("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    kept = file.read_bytes()
    for path, cause in [
        (tmp_path, "is not a file"),
        (tmp_path / "missing" / "backup.zip", "There is no folder"),
        (settings.MEDIA_ROOT / "backup.zip", "own files"),
    ]:
        with pytest.raises(CommandError, match=cause):
            call_command("backup", path)
    monkeypatch.setattr(saving, "applied_migrations", list)
    with pytest.raises(CommandError, match="has not been set up"):
        call_command("backup", file)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [kept]


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_a_models_replies_are_kept_but_not_its_key_or_leave_to_go_on(study, owner):
    owner.is_superuser = True
    save_server(name="Lab", url="https://models.example/v1", key="sk-1", is_shared=True, user=owner)
    with ChatServer() as server:
        ask(study, server, max_requests=2)
    ModelRun.objects.update(state="running")
    requests = list(ModelRequest.objects.order_by("pk").values())

    restore_backup(file=io.BytesIO(backup()), replace=True)

    assert list(ModelRequest.objects.order_by("pk").values()) == requests
    assert not ModelServer.objects.exists()
    run = ModelRun.objects.get()
    assert (run.state, run.note, run.participants.count()) == (
        "failed",
        "A backup was restored.",
        1,
    )
