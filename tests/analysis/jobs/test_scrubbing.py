"""Once someone is erased, nothing that is stored or shown names them."""

import io

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from analysis.jobs.removals import scrub_results
from analysis.jobs.results import Result
from analysis.kinds.shared.files import personal_metrics
from analysis.models import Job
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.writing import write_package
from analysis.sharing.report.rendering import render_report
from survey.domain.fieldwork.erasure import erase_participant, withdraw
from tests.support.dashboards import open_dashboard
from tests.support.mixed_study import SMALL_JOBS
from tests.support.raters import add_rater
from tests.support.zips import unzipped

KEYS = ["first-to-go", "second-to-go", "all"]


@pytest.fixture
def analysed(study, run_job, django_capture_on_commit_callbacks):
    for key in KEYS:
        add_rater(study, key, range(1, 31))
    with django_capture_on_commit_callbacks(execute=True):
        metrics = run_job(study, "metrics", **SMALL_JOBS["metrics"])
        audit = run_job(study, "audit", metric=metrics.public_id)
        return [run_job(study, "summary"), metrics, audit]


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_the_erased_leave_every_result_and_the_others_stay(
    study, analysed, owner, owner_client, stored, django_capture_on_commit_callbacks
):
    def everything_stored():
        return b"".join(place.encode() + default_storage.open(place).read() for place in stored())

    summary, metrics, _ = analysed
    assert b"first-to-go" in everything_stored()
    with django_capture_on_commit_callbacks(execute=True):
        erase_participant(participant=study.participants.get(key=KEYS[0]), user=owner)
    assert b"first-to-go" not in everything_stored()
    assert b"second-to-go" in everything_stored()

    # The process dies after the commit, so the stored files are not yet rewritten.
    withdraw(participant=study.participants.get(key=KEYS[1]))
    for name, status in {"metric-participant-second-to-go.json": 404, "result.json": 200}.items():
        file = owner_client.get(reverse("admin:job-file", args=["trial", metrics.public_id, name]))
        assert (file.status_code, b"second-to-go" in file.getvalue()) == (status, False)
    assert "to-go" not in render_report(study=study, user=owner, with_pay=True)
    package = io.BytesIO()
    now = find_snapshot(study=study, name="now")
    write_package(snapshot=now, user=owner, file=package, with_personal_data=True)
    assert b"to-go" not in b"".join(unzipped(package.getvalue()).values())
    with django_capture_on_commit_callbacks(execute=True):
        scrub_results()
    assert b"to-go" not in everything_stored()
    metrics.refresh_from_db()
    assert [*personal_metrics(Result(metrics))] == ["metric-participant-all.json"]

    erase_participant(participant=study.participants.get(key="all"), user=owner)
    assert [row["origin"] for row in Result(Job.objects.get(pk=summary.pk)).tables["accuracy"]] == [
        None
    ]
    for job in Job.objects.all():
        assert "Their own rows and files are gone" in open_dashboard(owner_client, job)
