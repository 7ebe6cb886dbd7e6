"""Choosing what a report or a package holds, and being told what it leaves out."""

import io
import json
import re

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from analysis.jobs.launching import launch_again
from analysis.jobs.naming import rename_job
from analysis.models import Job
from analysis.sharing import contents
from analysis.sharing.package import choosing
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from survey.domain.taking_part.simulation import simulate
from tests.support.jobs import fetch_when_ready, run_all_jobs
from tests.support.mixed_study import ARMS, SMALL_JOBS
from tests.support.raters import add_rater
from tests.support.zips import unzipped
from work.models import Errand

pytestmark = pytest.mark.usefixtures("charts_left_blank")

ONE_CONDITION = "It covers only the condition “Warned”, not the whole study."
NO_SIMULATED = "It leaves out the study’s 4 simulated participants."


@pytest.fixture
def study(make_study):
    study = make_study(conditions=ARMS, cases=12)
    simulate(study=study, count=4)
    return study


@pytest.fixture
def rated(study):
    """With enough answers to learn a metric from."""
    for key in "abcdef":
        add_rater(study, key, study.protocol.case_keys)


@pytest.fixture
def command(study, tmp_path, capsys):
    def run(name, *jobs, options=()):
        flags = [f"--job={job.public_id}" for job in jobs]
        call_command(name, study.slug, tmp_path / name, *flags, *options)
        return (tmp_path / name).read_bytes(), capsys.readouterr().err

    return run


def ids(*jobs):
    return {job.public_id for job in jobs}


def reported(html):
    return set(re.findall(r'<article id="job-(\w+)"', html.decode()))


def packed(content):
    files = unzipped(content)
    return {json.loads(files[name])["id"] for name in files if name.endswith("/job.json")}


def ticked(page):
    return set(re.findall(r'name="job" value="(\w+)" checked', page))


@pytest.mark.slow
def test_an_audits_own_metric_never_stands_in_for_the_researchers(
    study, rated, owner, owner_client, run_job, command
):
    mine, audit = run_job(study, "metrics", **SMALL_JOBS["metrics"]), run_job(study, "audit")
    quick = audit.sources.get()
    rename_job(job=audit, name="Figure 2", user=owner)

    def download(name, **fields):
        asked = owner_client.post(reverse(f"admin:{name}", args=[study.slug]), fields)
        return fetch_when_ready(owner_client, asked).getvalue()

    for name in ("report-contents", "package"):
        page = owner_client.get(reverse(f"admin:{name}", args=[study.slug])).text
        assert (ticked(page), quick.public_id in page) == (ids(mine, audit), True)
    assert "What it builds on comes along, ticked or not: Metric learning" in page

    bookmarked = owner_client.get(reverse("admin:report", args=[study.slug]))
    assert reported(fetch_when_ready(owner_client, bookmarked).getvalue()) == ids(mine, audit)
    assert reported(download("report", job=quick.public_id)) == ids(quick)
    assert reported(download("report", has_boxes="true")) == set()
    assert reported(command("report", quick, audit)[0]) == ids(quick, audit)

    assert packed(download("package")) == ids(mine, quick, audit)
    assert packed(download("package", job=mine.public_id)) == ids(mine)
    assert packed(download("package", has_boxes="true")) == set()
    package, said = command("export_package", audit)
    assert packed(package) == ids(quick, audit)
    assert f"Holds {quick}, which another builds on." in said
    assert f"Not chosen: {mine}." in said

    rebuilt = import_package(file=io.BytesIO(package), user=owner, slug="copy")
    reruns = list(launch_reruns(rebuilt=rebuilt, user=owner))
    run_all_jobs()
    assert [job.name for job in contents.reported_by_default(rebuilt.study)] == ["Figure 2"]
    assert reruns[-1].job.name == "Figure 2"

    second_audit = run_job(study, "audit")
    assert contents.reported_by_default(study) == [mine, second_audit]


def test_only_a_run_with_the_same_settings_replaces_one_in_the_report(study, owner, run_job):
    whole, part = run_job(study, "summary"), run_job(study, "summary", condition="warned")
    assert contents.reported_by_default(study) == [whole, part]
    del whole.parameters["group"]  # as if a later release had added that setting
    whole.save()
    again = launch_again(job=whole, user=owner)
    assert contents.reported_by_default(study) == [whole, part]
    run_all_jobs()
    assert contents.reported_by_default(study) == [part, again]


@pytest.mark.slow
def test_a_metric_renewed_for_an_audit_stays_the_researchers_own(
    study, rated, owner, owner_client, run_job
):
    mine = run_job(study, "metrics", **SMALL_JOBS["metrics"])
    audit = run_job(study, "audit", metric=mine.public_id)
    study.jobs.update(used_erased_answers=True)
    audit.refresh_from_db()

    again = launch_again(job=audit, user=owner)
    run_all_jobs()

    renewed = again.sources.get()
    assert renewed != mine
    assert contents.reported_by_default(study) == [renewed, again]
    form = reverse("admin:job-launch", args=[study.slug, "audit"])
    another = owner_client.get(form, {"like": again.public_id}).context["form"]
    assert another["metric"].value() == renewed.public_id


def test_one_condition_is_the_default_package_only_for_want_of_the_whole_study(
    study, owner_client, run_job
):
    def highlighted():
        page = owner_client.get(reverse("admin:package", args=[study.slug])).text
        (name,) = re.findall(r'class="btn primary" name="snapshot" value="(\w+)"', page)
        return name

    assert highlighted() == "now"
    part = run_job(study, "summary", condition="warned").snapshot
    assert (highlighted(), choosing.find_snapshot(study=study)) == (part.digest, part)
    whole = run_job(study, "summary").snapshot
    run_job(study, "summary", condition="plain")
    assert (highlighted(), choosing.find_snapshot(study=study)) == (whole.digest, whole)


@pytest.mark.parametrize(
    ("narrowing", "notice"),
    [({"condition": "warned", "leave_out_simulated": False}, ONE_CONDITION), ({}, NO_SIMULATED)],
)
def test_part_of_a_study_says_so_everywhere(
    study, owner_client, run_job, command, narrowing, notice
):
    def places(job):
        report, of_report = command("report", job)
        package, of_package = command("export_package", job)
        pages = (
            owner_client.get(reverse(f"admin:{name}", args=[study.slug])).text
            for name in ("report-contents", "package")
        )
        readme = unzipped(package)["README.md"].decode()
        return [report.decode(), of_report, readme, of_package, *pages]

    add_rater(study, "person", study.protocol.case_keys)
    whole = places(run_job(study, "summary", leave_out_simulated=False))
    assert not any("It covers only" in text or "It leaves out" in text for text in whole)
    part = places(run_job(study, "summary", **narrowing))
    assert [notice in text for text in part] == [True] * 6
    assert "not exactly those included now" not in part[0]


def test_a_choice_that_cannot_be_met_is_refused(study, owner_client, run_job, command):
    whole, part = run_job(study, "summary"), run_job(study, "summary", condition="warned")
    for name in ("report", "export_package"):
        with pytest.raises(CommandError, match=f"“nonsense” is not the id.*{whole.public_id}"):
            command(name, Job(public_id="nonsense"))
    with pytest.raises(CommandError, match="these analyses used several"):
        command("export_package", whole, part)
    with pytest.raises(CommandError, match="because it used another snapshot"):
        command("export_package", part, options=[f"--snapshot={whole.snapshot}"])
    assert f"{part}, because it used the snapshot {part.snapshot}" in command("export_package")[1]

    address = reverse("admin:report", args=[study.slug])
    assert "is not the id" in owner_client.post(address, {"job": "gone"}, follow=True).text
    assert not Errand.objects.exists()


def test_a_full_package_never_parts_a_job_from_its_sources(study, owner, run_job, monkeypatch):
    monkeypatch.setattr(choosing, "MAX_JOBS", 2)
    first, source, dependent = (run_job(study, "summary") for _ in range(3))
    dependent.sources.add(source)
    selection = choosing.Selection.of(first.snapshot, owner, [first, dependent])
    assert selection.jobs == [first]
    assert selection.left_out == [(dependent, "a package holds up to 2 analyses")]
