"""What a correction to a kind's method means for the jobs that came before it."""

from dataclasses import replace

import pytest
from django.urls import reverse

from analysis.jobs.kinds import BUILT_ON, Correction, superseded_notice
from analysis.jobs.results import Result
from analysis.jobs.running import run_unit
from analysis.models import Job
from analysis.sharing.package.comparing import compare_tables
from tests.support.api import api_client
from tests.support.jobs import run_all_jobs
from tests.support.toy import kind as toy

NOTICE = "Its draws were biased."


@pytest.fixture
def correct(monkeypatch):
    corrected = replace(toy.TOY, corrections=[Correction(NOTICE, ["draws"])])
    return lambda: monkeypatch.setattr(toy, "TOY", corrected)


def finished(job):
    run_all_jobs()
    job.refresh_from_db()
    return job


def test_an_earlier_result_is_marked_wherever_it_is_shown(launch, correct, owner, owner_client):
    job = finished(launch())
    assert "uperseded" not in owner_client.get(job.get_absolute_url()).text
    correct()
    page = owner_client.get(job.get_absolute_url()).text
    assert NOTICE in page
    assert "Run it again</button>" in page
    assert "Superseded" in owner_client.get(reverse("admin:jobs", args=[job.study.slug])).text
    assert api_client(owner).get(f"/api/v1/jobs/{job.public_id}/").json()["superseded"] == NOTICE
    assert superseded_notice(finished(launch())) == ""


def test_a_superseded_result_keeps_its_tables_but_states_no_finding(launch, correct, owner_client):
    job = finished(launch())
    pages = [job.get_absolute_url(), reverse("admin:jobs", args=[job.study.slug])]
    assert all(job.finding in owner_client.get(page).text for page in pages)
    correct()
    assert not any(job.finding in owner_client.get(page).text for page in pages)
    dashboard = owner_client.get(pages[0]).context["dashboard"]
    assert (set(dashboard.tables), dashboard.charts) == (set(Result(job).tables), {})
    assert [link.file for link in dashboard.sections[0].links] == Result(job).file_names


def test_running_again_keeps_the_settings_and_renews_what_is_superseded(
    launch, correct, owner_client
):
    source = finished(launch(units=2, seed=7))
    correct()
    job = finished(launch(units=4, source=source.public_id))
    assert superseded_notice(job) == BUILT_ON

    address = reverse("admin:job-again", args=[job.study.slug, job.public_id])
    first, second = owner_client.post(address), owner_client.post(address)
    assert first.url == second.url
    again = finished(Job.objects.latest("pk"))
    assert (first.url, Job.objects.count()) == (again.get_absolute_url(), 4)
    assert (again.state, superseded_notice(again), again.parameters["units"]) == ("done", "", 4)
    assert again.sources.get().parameters == source.parameters


def test_an_unfinished_job_starts_over_with_the_new_method(launch, correct):
    job = launch(units=2)
    run_unit(job.units.earliest("pk").pk)
    job.units.update(function="a_step_that_is_gone")
    Job.objects.update(parameters={"seed": 0, "units": 2})
    correct()
    job = finished(job)
    assert (job.state, job.revision, job.parameters["stages"]) == ("done", 1, 1)
    assert Result(job).tables == Result(finished(launch(units=2))).tables


def test_only_what_was_corrected_is_excused_in_a_rerun():
    recorded = {"shares": [{"share": 0.4}], "judges": [{"right": 0.6, "low": 0.5}]}
    rerun = {"shares": [{"share": 0.1}, {"share": 0.9}], "judges": [{"right": 0.6, "low": 0.4}]}
    corrected = {"shares", "judges.low"}.__contains__
    comparison = compare_tables(recorded, rerun, corrected)
    assert (comparison.differences, comparison.superseded) == ([], ["shares", "judges"])
    rerun["judges"][0]["right"] = 0.7
    assert not compare_tables(recorded, rerun, corrected).matches
