"""Heavy work leaves the request, and comes back as a job, a file or a note."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import openpyxl
import pytest
from django.db import connections
from django.urls import reverse
from django.utils import timezone

from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.models import Job, Snapshot
from likewise.worker import work_through
from survey.domain.design.case_sets import store_case_set
from survey.domain.errands import send_errand
from survey.domain.fieldwork.erasure import erase_participant, remove_many_simulated
from survey.domain.taking_part.simulation import simulate
from survey.models import Judgment, Role, Study
from survey.rules.columns import Column
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.api import api_client, followed, launch
from tests.support.installation import wait_until
from tests.support.jobs import fetch_when_ready, run_all_jobs
from tests.support.participants import take_part
from tests.support.raters import add_rater
from work.errands import KINDS, ErrandKind, schedule_recurring
from work.models import Errand
from work.workers import note_alive


@pytest.fixture
def answered(study):
    for key in "ab":
        add_rater(study, key, range(1, 7))
    return study


def ask_for_workbook(client, study):
    return client.get(reverse("admin:export", args=[study.slug, "judgments", "xlsx"]))


def test_a_large_study_is_frozen_by_a_worker_to_the_same_result(answered, owner, run_job, request):
    small = run_job(answered, "summary")
    request.getfixturevalue("large")
    job = launch_job(study=answered, kind="summary", user=owner)
    assert (job.snapshot, job.units.count()) == (None, 0)
    run_all_jobs()
    job.refresh_from_db()
    assert (job.snapshot, Result(job).tables) == (small.snapshot, Result(small).tables)


def test_a_commands_own_worker_freezes_its_job_and_takes_no_other_errand(answered, owner, large):
    other = send_errand(remove_many_simulated, study=answered, user=owner)
    job = launch_job(study=answered, kind="summary", user=owner)
    work_through([job.pk])
    job.refresh_from_db()
    assert (job.state, Errand.objects.unfinished().get()) == ("done", other)


def test_what_a_large_study_cannot_support_fails_with_the_cause(answered, large, run_job):
    job = run_job(answered, "effects", question="bail")
    assert (job.state, job.note[:29]) == ("failed", "Everyone gave the same answer")


def test_the_api_does_not_wait_for_the_snapshot(answered, owner, large):
    note_alive("elsewhere")
    launched = launch(api := api_client(owner))
    assert (launched.status_code, launched.json()["snapshot"]) == (201, None)
    run_all_jobs()
    assert api.get(launched["Location"]).json()["snapshot"] == Snapshot.objects.get().public_id


def test_a_double_click_launches_once(answered, owner_client):
    address = reverse("admin:job-start", args=[answered.slug, "story"])
    first, second, another = (
        owner_client.post(address, {"csrfmiddlewaretoken": shown}).url for shown in "aab"
    )
    assert first == second != another
    assert Job.objects.filter(kind="story").count() == 2
    assert not Job.objects.filter(state="cancelled")


def test_too_many_features_are_refused_at_launch(owner, make_study):
    extra = [Column(name=f"x{number}", type="category") for number in range(15)]
    cases = made_up.defendants(40)
    for number, case in enumerate(cases.values()):
        case |= {column.name: f"level {number}" for column in extra}
    wide = store_case_set(name="wide", owner=owner, columns=[*made_up.COLUMNS, *extra], cases=cases)
    add_rater(study := make_study(case_set=wide, cases=40), "a", cases)
    with pytest.raises(Refusal, match="324 features, and the limit is 200"):
        launch_job(study=study, kind="metrics", user=owner)


def test_a_large_workbook_is_made_once_with_progress(answered, owner_client, large):
    asked = ask_for_workbook(owner_client, answered)
    assert ask_for_workbook(owner_client, answered).url == asked.url
    assert "Waiting to start" in owner_client.get(asked.url).text
    download = fetch_when_ready(owner_client, asked)
    assert download.filename == "trial-judgments.xlsx"
    assert openpyxl.load_workbook(io.BytesIO(download.getvalue())).active.max_row == 13
    assert 0.9 < Errand.objects.get().progress < 1


def test_the_api_gives_an_address_for_a_large_workbook(answered, owner, large):
    note_alive("elsewhere")
    api = api_client(owner)
    asked = api.get(reverse("api:export", args=["trial", "judgments", "xlsx"]))
    assert (asked.status_code, api.get(asked["Location"]).status_code) == (202, 202)
    response = followed(api, asked)
    assert response["Content-Type"].endswith("spreadsheetml.sheet")
    assert openpyxl.load_workbook(io.BytesIO(response.getvalue())).active.max_row == 13


def test_a_file_is_for_whoever_asked_while_they_keep_their_role(
    answered, large, make_researcher, client_of, owner_client
):
    analyst = make_researcher("analyst", answered, Role.ANALYST)
    asked = ask_for_workbook(client := client_of(analyst), answered)
    assert fetch_when_ready(client, asked).status_code == 200
    assert owner_client.get(f"{asked.url}file/").status_code == 404
    answered.memberships.filter(user=analyst).update(role=Role.VIEWER)
    assert client.get(f"{asked.url}file/").status_code == 403


def test_an_erasure_takes_back_the_files_that_were_made(
    answered, owner, owner_client, large, stored, django_capture_on_commit_callbacks
):
    fetch_when_ready(owner_client, made := ask_for_workbook(owner_client, answered))
    waiting = owner_client.post(reverse("admin:report", args=[answered.slug]))
    with django_capture_on_commit_callbacks(execute=True):
        erase_participant(participant=answered.participants.first(), user=owner)
    run_all_jobs()
    assert stored() == []
    assert all("were erased" in owner_client.get(asked.url).text for asked in (made, waiting))


def test_a_file_is_deleted_after_an_hour(
    answered, owner_client, large, stored, django_capture_on_commit_callbacks
):
    fetch_when_ready(owner_client, asked := ask_for_workbook(owner_client, answered))
    Errand.objects.update(finished_at=timezone.now() - timedelta(minutes=61))
    schedule_recurring()
    with django_capture_on_commit_callbacks(execute=True):
        run_all_jobs()
    assert stored() == []
    assert "kept for an hour" in owner_client.get(asked.url).text


def test_many_simulated_participants_are_removed_in_turns(
    answered, owner_client, large, monkeypatch
):
    monkeypatch.setattr("survey.domain.fieldwork.erasure.REMOVED_AT_ONCE", 12)
    simulate(study=answered, count=5)
    asked = owner_client.post(reverse("admin:simulated-remove", args=[answered.slug]))
    assert answered.participants.count() == 7
    run_all_jobs()
    assert (answered.participants.count(), Judgment.objects.count()) == (2, 12)
    assert "Removed 5 simulated participants" in owner_client.get(asked.url).text


def test_a_large_rehearsal_is_deleted_by_a_worker_unless_someone_real_came(
    make_study, owner_client, large
):
    pages = {}
    for slug in ("rehearsal", "real"):
        simulate(study=make_study(slug), count=2)
        pages[slug] = owner_client.post(reverse("admin:design-delete", args=[slug])).url
    take_part(Study.objects.get(slug="real"), stop_after=0)
    run_all_jobs()
    assert Study.objects.get().participants.count() == 3
    assert "has real participants" in owner_client.get(pages["real"]).text
    assert "has been deleted" in owner_client.get(pages["rehearsal"]).text


def test_progress_is_shown_while_others_write_in_the_middle_of_a_read(
    transactional_db, answered, owner, settings, monkeypatch
):
    def elsewhere(work):
        def run():
            with closing(connections["default"]):
                return work()

        with ThreadPoolExecutor(1) as pool:
            return pool.submit(run).result()

    def read(errand, study):
        rows = Judgment.objects.iterator(chunk_size=1)
        next(rows)
        elsewhere(lambda: note_alive("elsewhere"))
        errand.report(0.5)
        wait_until(lambda: elsewhere(Errand.objects.filter(progress=0.5).exists), seconds=10)
        rows.close()

    settings.UNIT_LEASE_SECONDS = 0.5
    monkeypatch.setitem(KINDS, "reading", kind := ErrandKind("reading", "Reading", read))
    errand = send_errand(kind, study=answered, user=owner)
    run_all_jobs()
    errand.refresh_from_db()
    assert errand.state == Job.State.DONE
