import pytest
from celery.exceptions import SoftTimeLimitExceeded
from django.db.models import F

from analysis.jobs import launching
from analysis.jobs.ending import cancel_job
from analysis.jobs.results import Result
from analysis.jobs.running import run_unit
from analysis.models import Job, Unit
from survey.rules.refusal import Refusal
from tests.support.jobs import run_all_jobs
from tests.support.toy import runner


def finished(job):
    run_all_jobs()
    job.refresh_from_db()
    return job


def test_a_job_leaves_its_result_and_nothing_else(
    launch, stored, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        job = finished(launch(stages=2))
    assert (job.state, job.progress()) == (Job.State.DONE, 1)
    assert job.started_at <= job.finished_at
    assert {"python", "numpy", "likewise"} <= set(job.versions)
    assert (stored(), Unit.objects.count()) == ([job.result_files["result.json"]], 0)


def test_numbers_depend_on_the_seed_and_not_on_the_order_of_units(launch):
    backwards = launch(seed=1)
    for unit in backwards.units.filter(stage=0).order_by("-pk"):
        run_unit(unit.pk)
    tables = Result(finished(backwards)).tables
    assert tables == Result(finished(launch(seed=1))).tables
    assert tables != Result(finished(launch(seed=2))).tables


def test_a_repeated_message_runs_nothing(launch, tmp_path):
    unit = launch(folder=str(tmp_path)).units.earliest("pk")
    run_unit(unit.pk)
    run_unit(unit.pk)
    assert len((tmp_path / "starts").read_text().splitlines()) == 1


@pytest.mark.parametrize("function", ["draw", "conclude"])
@pytest.mark.parametrize("fails", [False, True])
def test_a_worker_that_lost_its_claim_changes_nothing(launch, stored, monkeypatch, function, fails):
    job, original = launch(units=int(function == "draw")), getattr(runner, function)

    def overtaken(work, **arguments):
        job.units.update(attempt=F("attempt") + 1)
        return 1 / 0 if fails else original(work, **arguments)

    monkeypatch.setattr(runner, function, overtaken)
    run_unit(job.units.get(function=function).pk)
    job.refresh_from_db()
    assert (job.state, job.progress(), stored()) == (Job.State.RUNNING, 0, [])


@pytest.mark.parametrize(
    ("mischief", "note"),
    [
        ("refuse", "Too few ratings differ."),
        ("bug", "unexpected error (KeyError: 'age')"),
        ("exhaust memory", "ran out of memory"),
        ("overrun", "ran past the limit of 900 seconds"),
    ],
)
def test_a_failure_says_why_and_spares_other_jobs(launch, monkeypatch, mischief, note):
    monkeypatch.setitem(runner.MISCHIEF, "overrun", runner.raising(SoftTimeLimitExceeded()))
    healthy, job = launch(), finished(launch(mischief=mischief))
    assert job.state == Job.State.FAILED
    assert note in job.note
    assert finished(healthy).state == Job.State.DONE


def test_losing_the_database_is_not_the_jobs_fault(launch, lapse, monkeypatch):
    job = launch(units=1, mischief="lose database")
    run_unit(job.units.earliest("pk").pk)
    monkeypatch.setitem(runner.MISCHIEF, "lose database", lambda work: None)
    lapse()
    assert finished(job).state == Job.State.DONE


def test_cancelling_mid_unit_is_final(
    launch, owner, stored, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setitem(
        runner.MISCHIEF, "cancel", lambda work: cancel_job(job=work.job, user=owner)
    )
    with django_capture_on_commit_callbacks(execute=True):
        job = finished(launch(mischief="cancel", from_unit=2))
    assert (job.state, stored(), Unit.objects.count()) == (Job.State.CANCELLED, [], 0)


def test_a_job_that_has_ended_cannot_be_cancelled(launch, owner):
    job = finished(launch())
    with pytest.raises(Refusal, match="already ended"):
        cancel_job(job=job, user=owner)
    assert finished(job).state == Job.State.DONE


def test_a_job_of_too_many_steps_is_refused(launch):
    with pytest.raises(Refusal, match="20,001 steps, and the limit is 20,000"):
        launch(units=launching.MAX_UNITS)
    assert not Job.objects.exists()


def test_a_study_cannot_queue_jobs_without_end(launch, monkeypatch):
    monkeypatch.setattr(launching, "MAX_UNFINISHED_JOBS", 1)
    first = launch()
    with pytest.raises(Refusal, match="unfinished jobs"):
        launch()
    finished(first)
    assert launch().state == Job.State.QUEUED
