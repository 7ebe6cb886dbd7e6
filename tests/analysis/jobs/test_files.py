"""No file outlives its row, and a row whose file has gone says so."""

import errno
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from analysis.jobs.launching import launch_job
from analysis.jobs.tidying import upgrade
from analysis.sharing.package.choosing import Selection
from analysis.sharing.report.rendering import render_report
from analysis.snapshots import freezing
from survey.domain.design.deletion import delete_study
from survey.domain.taking_part.simulation import simulate
from survey.models import Judgment
from survey.rules.refusal import Refusal
from tests.support.api import api_client
from tests.support.jobs import run_all_jobs
from work.errands import enqueue, run_errand
from work.files import delete_loose_files, write_file
from work.models import LooseFile


@pytest.fixture
def done(study, run_job):
    simulate(study=study, count=3)
    return run_job(study, "summary")


@pytest.fixture
def full_disk(monkeypatch):
    save = FileSystemStorage._save

    def cut_short(self, name, content):
        save(self, name, ContentFile(b"half"))
        raise OSError(errno.ENOSPC, "No space left on device")

    return lambda: monkeypatch.setattr(FileSystemStorage, "_save", cut_short)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_a_lost_snapshot_is_made_again(done, run_job, settings, owner, damage):
    content = freezing.snapshot_content(done.snapshot)
    damage(settings.MEDIA_ROOT / done.snapshot.file.name)
    assert run_job(done.study, "effects").state == "done"
    simulate(study=done.study, count=1, seed=1)
    done.snapshot.refresh_from_db()
    damage(settings.MEDIA_ROOT / done.snapshot.file.name)
    assert freezing.snapshot_content(done.snapshot) == content
    default_storage.delete(done.snapshot.file.name)
    address = reverse("api:snapshot-file", args=[done.snapshot.public_id])
    assert api_client(owner).get(address).status_code == 200


def test_a_lost_snapshot_whose_answers_changed_is_named(done):
    default_storage.delete(done.snapshot.file.name)
    Judgment.objects.first().delete()
    with pytest.raises(Refusal, match=f"snapshot {done.snapshot} is missing or damaged"):
        freezing.read_snapshot(done.snapshot)


def test_a_lost_result_is_named_and_stops_nothing_else(done, run_job, owner, owner_client):
    other = run_job(done.study, "effects")
    default_storage.delete(place := done.result_files["result.json"])
    page = owner_client.get(done.get_absolute_url()).text
    assert f"{place} is missing" in page
    assert "Run it again" in page
    described = api_client(owner).get(reverse("api:job", args=[done.public_id])).json()
    assert place in described["note"]
    report = render_report(study=done.study, user=owner, with_pay=False)
    assert "“Summary” is left out" in report
    assert other.public_id in report
    assert Selection.of(done.snapshot, owner).left_out == [(done, "one of its files is missing")]


def test_a_backup_names_what_is_missing(transactional_db, done, tmp_path, capsys):
    default_storage.delete(place := done.result_files["result.json"])
    call_command("backup", tmp_path / "backup.zip")
    assert f"{place} is missing" in capsys.readouterr().err


def test_a_full_disk_leaves_no_part_of_a_file(study, owner, launch, stored, full_disk):
    simulate(study=study, count=2)
    job = launch()
    full_disk()
    with pytest.raises(OSError, match="No space"):
        launch_job(study=study, kind="summary", user=owner)
    run_all_jobs()
    job.refresh_from_db()
    assert (job.note[:16], stored(), LooseFile.objects.count()) == ("The disk is full", [], 0)


def test_a_study_deleted_during_a_launch_leaves_no_snapshot(study, owner, stored, monkeypatch):
    def write_then_delete(*arguments):
        place = write_file(*arguments)
        delete_study(study=type(study).objects.get(), user=owner)
        return place

    simulate(study=study, count=2)
    monkeypatch.setattr(freezing, "write_file", write_then_delete)
    with pytest.raises(Refusal, match="just been deleted"):
        launch_job(study=study, kind="summary", user=owner)
    assert stored() == []


def test_what_a_dead_process_left_is_deleted_once_it_cannot_be_in_use(done, stored):
    write_file("snapshots/0-orphan", b"answers")
    delete_loose_files()
    assert "snapshots/0-orphan" in stored()
    LooseFile.objects.update(since=timezone.now() - timedelta(hours=2))
    delete_loose_files()
    assert stored() == [done.result_files["result.json"], done.snapshot.file.name]


def test_the_upgrade_deletes_a_snapshot_that_the_first_release_left(
    done, stored, django_capture_on_commit_callbacks
):
    default_storage.save(f"snapshots/{'a' * 64}.json.gz", ContentFile(b"answers"))
    with django_capture_on_commit_callbacks(execute=True):
        run_errand(enqueue(upgrade).pk)
    assert stored() == [done.result_files["result.json"], done.snapshot.file.name]
