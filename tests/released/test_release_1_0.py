"""What release 1.0 stored must open in every later one. Never write its files again.

They were made from made-up data by `python -m tests.support.make_release_sample`.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from django.conf import global_settings
from django.test import Client
from django.urls import reverse

from analysis.dashboards.drawing import draw_chart
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.results import Result
from analysis.metric_learning import load_metric
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from analysis.snapshots.freezing import read_snapshot
from analysis.trained import TrainedModel
from likewise.accounts.models import User
from likewise.backups.restoring import restore_backup
from survey.domain.design.studies import create_study
from survey.models import Participant, Study
from survey.rules.definition import read_definition
from tests.support.jobs import run_all_jobs
from tests.support.participants import filled_in, take_part
from tests.support.release_sample import assert_replicates, columns_of, exported_rows, start_run
from tests.survey.domain.taking_part.test_allocation import recounted, tallied

FOLDER = Path(__file__).parent / "1.0"


@pytest.fixture
def recorded():
    return json.loads((FOLDER / "recorded.json").read_text())


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_the_backup_opens_whole(transactional_db, settings, recorded):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    with (FOLDER / "backup.zip").open("rb") as file:
        restore_backup(file=file)
    study, owner = Study.objects.get(slug=recorded["study"]), User.objects.get(username="admin")

    for table, rows in recorded["exports"].items():
        # A later release may add columns.
        now = exported_rows(study, table, owner)
        assert [{column: row[column] for column in rows[0]} for row in now] == rows, table

    researcher = Client()
    researcher.post("/admin/login/", {"username": "admin", "password": recorded["password"]})
    assert dict(study.jobs.values_list("public_id", "kind")) == recorded["jobs"]
    for job in study.jobs.all():
        dashboard = dashboard_of(Result(job))
        page = researcher.get(job.get_absolute_url())
        assert page.context["dashboard"].finding == dashboard.finding != ""
        assert ("Run it again" in page.text) == bool(superseded_notice(job)), job.kind
        if job.kind in ("audit", "frontier", "story"):
            assert find_kind(job.kind).corrections[0].notice in page.text
        for chart in dashboard.charts.values():
            assert b"<svg" in draw_chart(chart, "svg", mark="")
    old = study.jobs.filter(kind="metrics").earliest("pk")
    assert "superseded" in researcher.get(old.get_absolute_url()).text
    again = researcher.post(reverse("admin:job-again", args=[study.slug, old.public_id]))
    run_all_jobs()
    assert Result(study.jobs.latest("pk")).tables["against_baselines"]
    assert "superseded" not in researcher.get(again.url).text

    snapshot = study.snapshots.earliest("pk")
    assert len(read_snapshot(snapshot).showings) == snapshot.judgment_count
    assert researcher.get(reverse("admin:pay", args=[study.slug])).status_code == 200
    assert study.batches.get().paid_at

    program = Client(headers={"Authorization": f"Token {recorded['token']}"})
    assert [row["slug"] for row in program.get("/api/v1/studies/").json()["results"]] == ["mixed"]

    path, browser = recorded["resume_path"], Client()
    browser.post(path, filled_in(browser.get(path).text))
    resumed = Participant.objects.get(token=path.split("/")[-2])
    assert resumed.pages_done == recorded["pages_done"] + 1
    finishers = study.participants.filter(origin="live", status="finished")
    assert sum(tally.people for tally in study.tallies.all()) == finishers.count() > 0
    take_part(study, stop_after=0)
    assert tallied(study) == recounted(study)


@pytest.mark.slow
def test_the_package_imports_and_its_jobs_give_every_table_and_column(owner, recorded):
    with (FOLDER / "package.zip").open("rb") as file:
        rebuilt = import_package(file=file, user=owner)
        reruns = list(launch_reruns(rebuilt=rebuilt, user=owner))
        assert [rerun.obstacle for rerun in reruns] == [""] * len(recorded["jobs"])
        run_all_jobs()
        for rerun in reruns:
            rerun.job.refresh_from_db()
            then = json.loads(rebuilt.archive.read(f"{rerun.folder}files/result.json"))["tables"]
            assert columns_of(then) - columns_of(Result(rerun.job).tables) == set(), rerun.name
            if rerun.job.kind == "metrics":
                assert_replicates(then, Result(rerun.job).tables)
        compared = {rerun.job.kind: rerun.compare() for rerun in reruns}
        assert {kind: one.differences for kind, one in compared.items() if one.differences} == {}
        assert "importance" in compared["metrics"].superseded
        recorded_hash = hashlib.sha256(rebuilt.archive.read("frozen/snapshot.json")).hexdigest()
    assert list(rebuilt.study.snapshots.values_list("digest", flat=True)) == [recorded_hash]
    included = {
        row["participant"] for row in recorded["exports"]["participants"] if row["included"]
    }
    assert set(rebuilt.study.participants.values_list("key", flat=True)) == included


def test_the_definition_makes_a_study(case_set, owner):
    definition = read_definition((FOLDER / "study.yaml").read_text(encoding="utf-8"))
    study = create_study(slug="again", definition=definition, case_set=case_set, owner=owner)
    instrument = study.protocol.instrument
    assert [question.key for question in instrument.questions] == [
        "likelihood",
        "bail",
        "confidence",
    ]
    assert [arm.key for arm in instrument.conditions] == ["plain", "warned"]
    assert (study.policy.min_minutes, len(study.protocol.case_keys)) == (5, 12)


def test_the_metric_file_gives_the_same_distances(recorded):
    with pytest.warns(UserWarning, match="superseded"):
        metric = load_metric(FOLDER / "metric.json")
    distances = metric.distances(pd.DataFrame(recorded["metric_cases"]))
    assert distances.max() > 0
    np.testing.assert_allclose(distances, recorded["metric_distances"], atol=1e-6)


def test_the_trained_model_gives_the_same_outputs(recorded):
    model = TrainedModel.from_json((FOLDER / "model.json").read_bytes())
    outputs = model.output(pd.DataFrame(recorded["metric_cases"]))
    np.testing.assert_allclose(outputs, recorded["model_outputs"], atol=1e-9)


def test_a_saved_search_goes_on(recorded):
    run = start_run(state=np.load(FOLDER / "run.npz"))
    assert run.evaluate(run.objective, run.validation) == pytest.approx(recorded["run_score"])
    run.step()
    assert (run.done, len(run.history)) == (True, 10)
