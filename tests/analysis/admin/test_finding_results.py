"""Jobs have names and findings, sit under what launched them, and can be repeated or deleted."""

import io
from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils.html import escape
from PIL import Image

from analysis.admin import results
from analysis.dashboards.drawing import draw_thumbnail
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.families import asked_for, delete_job, launched_by
from analysis.jobs.kinds import KINDS, find_kind
from analysis.jobs.launching import launch_again, launch_from_form, launch_job
from analysis.jobs.results import Result
from analysis.jobs.tidying import upgrade
from analysis.models import Job
from likewise.backups.files import stored_places
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.taking_part.simulation import simulate
from survey.rules.refusal import Refusal
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.jobs import run_all_jobs
from tests.support.mixed_study import ARMS
from tests.support.raters import add_rater
from tests.support.templates import from_template
from work.errands import enqueue, run_errand


@pytest.fixture
def study(make_study):
    study = make_study(cases=12, conditions=ARMS)
    simulate(study=study, count=4)
    return study


@pytest.fixture
def launch(study, owner):
    return lambda kind, **given: launch_job(study=study, kind=kind, user=owner, parameters=given)


@pytest.fixture
def tally(monkeypatch, launch):
    monkeypatch.setitem(KINDS, "tally", "tests.support.tally_kind.TALLY")
    return lambda **given: launch("tally", numbers=SimpleUploadedFile("n.txt", b"1 2"), **given)


def address(name, job):
    return reverse(f"admin:job-{name}", args=[job.study.slug, job.public_id])


def listing(client, study):
    return client.get(reverse("admin:jobs", args=[study.slug])).text


def predictions(study):
    keys = study.case_set.cases.values_list("key", flat=True)
    rows = "".join(f"{key},{place / 1000}\n" for place, key in enumerate(keys))
    return SimpleUploadedFile("forest.csv", f"case,score\n{rows}".encode())


def finish(study):
    study.jobs.update(state=Job.State.DONE)
    return study.jobs.first()


def test_a_name_says_what_a_job_is_about_and_what_was_changed(study, launch):
    titles = {column.name: column.title for column in study.case_set.columns}
    all_but_age = [name for name in launch("metrics").parameters["features"] if name != "age"]
    question = study.protocol.instrument.question("bail").text
    names = [
        job.name
        for job in (
            launch("metrics"),
            launch("metrics", features=all_but_age, repeats=3),
            launch("effects", question="bail", condition="warned", seed=4),
            launch("audit", scores=[], predictions=predictions(study)),
            launch("sensitivity", sigmas="2,0"),
        )
    ]
    assert names == [
        "Metric learning",
        f"Metric learning · Features: without {titles['age']} · Splits: 3",
        f"Signed effects · {question} · Condition: Warned · Seed: 4",
        "Audit · forest.csv",
        f"Sensitivity to σ · {study.case_set.scores[0].title}",
    ]


def test_a_name_is_short_has_whole_words_and_says_nothing_twice(study, launch):
    long = "Whether the person was arrested again within two years of their release"
    titles = {"score": "AUDIT", "outcome": long}
    study.case_set.columns = [
        column.changed(label=titles.get(column.role, column.label))
        for column in study.case_set.columns
    ]
    assert launch("audit").name == "Audit"
    name = launch("moew", model="network", budget="quick", repeats=3, seed=2).name
    assert "· Whether the person was arrested again… ·" in name
    assert name.endswith(" more settings")
    assert len(name) <= 84


def test_a_new_name_shows_in_lists_and_pickers_as_text(study, launch, owner, owner_client):
    job, name = launch("metrics"), "<b>Figure 2</b>"
    assert "required" in owner_client.post(address("rename", job), {"name": " "}).text
    owner_client.post(address("rename", job), {"name": name})

    audit_form = owner_client.get(reverse("admin:job-launch", args=[study.slug, "audit"])).text
    for page in (listing(owner_client, study), audit_form):
        assert escape(name) in page
        assert name not in page
    assert name not in launch("audit", metric=job.public_id).name
    launch("metrics", seed=1)
    assert f"Learned metric: {name}" in launch("audit", metric=job.public_id).name
    assert launch_again(job=finish(study).sources.get(), user=owner).name == name


def test_the_list_gives_the_dashboards_finding(study, run_job, owner_client):
    job = run_job(study, "summary")
    assert job.finding == find_kind("summary").dashboard(Result(job)).finding
    assert escape(job.finding) in listing(owner_client, study)


def test_the_list_draws_nothing_itself_and_each_thumbnail_is_drawn_once(
    study, run_job, owner, owner_client, monkeypatch
):
    job, drawn = run_job(study, "summary"), []
    monkeypatch.setattr(
        results, "draw_thumbnail", lambda chart: drawn.append(chart) or draw_thumbnail(chart)
    )
    assert address("thumbnail", job) in listing(owner_client, study)
    assert drawn == []

    first, second = (owner_client.get(address("thumbnail", job)).content for _ in range(2))
    assert first == second
    assert len(Image.open(io.BytesIO(first)).getcolors(10_000)) > 2
    assert [chart.name for chart in drawn] == [dashboard_of(Result(job)).main_chart.name]

    study.participants.update(origin="imported")
    erase_participant(participant=study.participants.first(), user=owner)
    owner_client.get(address("thumbnail", job))
    assert len(drawn) == 2


def test_old_jobs_gain_a_name_and_a_finding(study, run_job):
    job = run_job(study, "effects", condition="plain")
    study.jobs.update(name="", finding="")
    run_errand(enqueue(upgrade).pk)
    assert study.jobs.values_list("name", "finding").get() == (job.name, job.finding)


def test_an_erasure_takes_the_stored_finding_too(study, run_job, owner):
    run_job(study, "summary")
    study.participants.update(origin="imported")
    erase_participant(participant=study.participants.first(), user=owner)
    assert study.jobs.get().finding == ""


def test_jobs_sit_under_the_one_that_launched_them(study, launch):
    own, story = launch("metrics"), launch("story")
    parts = launched_by(story)
    later = launch("audit", metric=parts[0].public_id)

    assert [part.kind for part in parts] == ["metrics", "audit", "frontier"]
    assert list(asked_for(study.jobs.all())) == [later, story, own]
    assert launched_by(later) == []


def test_deleting_takes_what_only_it_needed(study, launch, owner, owner_client):
    story = launch("story")
    metric = launched_by(story)[0]
    later = launch("audit", metric=metric.public_id)
    assert "Cancel it first" in owner_client.post(address("delete", story), follow=True).text
    finish(study)
    metric.refresh_from_db()
    with pytest.raises(Refusal, match="needed by “Audit"):
        delete_job(job=metric, user=owner)

    assert "so they go too" in owner_client.get(address("delete", story)).text
    assert study.jobs.count() == 5
    owner_client.post(address("delete", story))
    assert set(study.jobs.all()) == {later, metric}
    assert launched_by(later) == [metric]


def test_a_deleted_jobs_files_go_unless_another_has_them(
    study, tally, owner, django_capture_on_commit_callbacks
):
    def folders_after_deleting(job):
        job.refresh_from_db()
        with django_capture_on_commit_callbacks(execute=True):
            delete_job(job=job, user=owner)
        return sorted(place.partition("/")[0] for place in stored_places())

    first, second = tally(), tally(seed=1)
    run_all_jobs()
    assert folders_after_deleting(first) == ["results", "snapshots", "uploads"]
    assert folders_after_deleting(second) == ["snapshots"]


def test_an_analyst_deletes_only_their_own(study, launch, make_researcher, client_of):
    analyst = make_researcher("ana", study, "analyst")
    owners, theirs = launch("summary"), launch_job(study=study, kind="summary", user=analyst)
    finish(study)
    for job in (owners, theirs):
        client_of(analyst).post(address("delete", job))
    assert list(study.jobs.all()) == [owners]


def test_a_launch_is_refused_if_its_source_goes_meanwhile(make_study, run_job, owner):
    add_rater(study := make_study(cases=40), "a", range(1, 41))
    metric, audit = run_job(study, "metrics", repeats=1, bootstraps=0), find_kind("audit")
    form = audit.form.with_defaults({"metric": metric.public_id}, study=study, user=owner)
    assert form.is_valid()
    delete_job(job=metric, user=owner)
    with pytest.raises(Refusal, match="deleted just now"):
        launch_from_form(kind=audit, form=form)


CHANGED = {
    "summary": {"compare_by": "", "score_threshold": 3},
    "effects": {"question": "bail", "features": "age,race", "log1p": "", "condition": "warned"},
    "metrics": {"learners": "", "repeats": 3, "seed": 7},
    "audit": {"neighbours": 4, "without_protected": True, "condition": "plain"},
    "frontier": {"budget": "quick", "without_protected": False},
    "story": {"condition": "warned"},
    "moew": {"objective": "precision_at_recall", "second": "", "model": "network"},
    "planning": {"effect": 0.4, "seconds_per_case": 9},
    "sensitivity": {"sigmas": "1, 3.5"},
}


def run_another(client, job, **changes):
    page = client.get(job.get_absolute_url()).text
    link = reverse("admin:job-launch", args=[job.study.slug, job.kind]) + f"?like={job.public_id}"
    assert link in page
    form = client.get(link).context["form"]
    posted = {field.name: field.value() for field in form if field.value() is not None}
    response = client.post(link, posted | {"like": job.public_id} | changes)
    assert response.status_code == 302, response.context["form"].errors
    return job.study.jobs.first()


@pytest.mark.parametrize("kind", CHANGED)
def test_run_another_keeps_the_settings(kind, study, launch, owner_client):
    def settings(job):
        launched = {other.public_id: other.kind for other in launched_by(job)}
        return {name: launched.get(str(value), value) for name, value in job.parameters.items()}

    job = launch(kind, **CHANGED[kind])
    study.jobs.update(state=Job.State.FAILED)
    another = run_another(owner_client, job)
    assert another != job
    assert (another.name, settings(another)) == (job.name, settings(job))


def test_run_another_keeps_an_upload_unless_told_not_to(study, launch, owner_client):
    job = launch("audit", predictions=predictions(study))
    study.jobs.update(state=Job.State.FAILED)
    kept = run_another(owner_client, job, keep_files="on")
    assert kept.parameters["predictions"] == job.parameters["predictions"]
    assert kept.name == job.name
    assert "forest.csv, with the hash" in owner_client.get(kept.get_absolute_url()).text
    assert run_another(owner_client, job).parameters["predictions"] is None


@pytest.mark.parametrize("template", ["bail", "advice", "conjoint", "triplets"])
@pytest.mark.parametrize("is_answered", [True, False])
def test_the_questions_on_offer_are_those_that_launch(
    template, is_answered, owner, owner_client, case_set
):
    small = {} if template == "conjoint" else {"sample": {"method": "random", "size": 40}}
    cases = None if template == "conjoint" else case_set
    study = from_template(template, owner, cases, slug="other", **small)
    if is_answered:
        simulate(study=study, count=6)

    page = owner_client.get(reverse("admin:job-choose", args=[study.slug])).text
    offered = {key for key in KINDS if reverse("admin:job-launch", args=["other", key]) in page}
    launched = set()
    for key in KINDS:
        assert escape(find_kind(key).question) in page
        timed = {"seconds_per_case": 9} if key == "planning" else {}
        with suppress(Refusal):
            launched.add(launch_job(study=study, kind=key, user=owner, parameters=timed).kind)
    assert offered == launched
    overview = owner_client.get(study.get_absolute_url()).text
    assert (reverse("admin:job-start", args=["other", "story"]) in overview) == ("story" in offered)


def test_the_pages_suit_a_phone(study, launch, run_job, page, live_server):
    job = run_job(study, "summary")
    launch("story")
    page.set_viewport_size({"width": 360, "height": 740})
    start_session(page, live_server.url, "admin")
    for path in (
        *(reverse(f"admin:{name}", args=[study.slug]) for name in ("jobs", "job-choose")),
        *(address(name, job) for name in ("rename", "delete")),
    ):
        assert page.goto(live_server.url + path).ok
        assert (overflows(page), accessibility_violations(page)) == (False, [])
