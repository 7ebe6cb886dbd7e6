"""What release 1.1 stored must open in every later one. Never write its files again.

They were made from made-up data by `python -m tests.support.make_release_sample`.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from django.apps import apps
from django.conf import global_settings
from django.test import Client

from analysis.dashboards.drawing import draw_chart
from analysis.jobs.results import Result
from analysis.metric_learning import load_metric
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from analysis.trained import load_model
from likewise.accounts.models import User
from likewise.backups.restoring import restore_backup
from survey.domain.imports.undoing import undo_import
from survey.domain.pay.ledger import amount_owed
from survey.models import Participant, Study
from survey.rules.definition import read_definition, write_definition
from tests.support.jobs import run_all_jobs
from tests.support.participants import carry_on
from tests.support.release_sample import assert_replicates, columns_of, exported_rows, start_run

FOLDER = Path(__file__).parent / "1.1"
RECORDED = json.loads((FOLDER / "recorded.json").read_text())
STUDIES = RECORDED["studies"]
CASES = pd.DataFrame(RECORDED["metric_cases"])
MOVED = {"analysis.errand": "work.errand", "analysis.loosefile": "work.loosefile"}
# Estimates by a wrong method, for which the changelog names the column to read instead.
DROPPED = {("influence", f"corrected_weight{end}") for end in ("", "_low", "_high")}


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_the_backup_opens_whole(transactional_db, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    with (FOLDER / "backup.zip").open("rb") as file:
        restore_backup(file=file)
    owner, researcher = User.objects.get(username="admin"), Client()
    models = {label: apps.get_model(MOVED.get(label, label)) for label in RECORDED["rows"]}
    rows = {label: model._base_manager.count() for label, model in models.items()}
    # Pay that is never owed is no longer stored: it took a base and a bonus entry each.
    payouts = [row["payout"] for then in STUDIES.values() for row in then["exports"]["payments"]]
    rows["survey.ledgerentry"] += 2 * payouts.count("notional")
    rows["analysis.errand"] -= 1  # the repairs that the upgrade queues
    assert rows == RECORDED["rows"]

    researcher.post("/admin/login/", {"username": "admin", "password": RECORDED["password"]})
    for slug, then in STUDIES.items():
        study = Study.objects.get(slug=slug)
        for table, rows in then["exports"].items():
            # A later release may add columns.
            now = exported_rows(study, table, owner)
            assert [{column: row[column] for column in rows[0]} for row in now] == rows, table
        assert {job.public_id: [job.kind, job.name] for job in study.jobs.all()} == then["jobs"]
        for job in study.jobs.all():
            dashboard = researcher.get(job.get_absolute_url()).context["dashboard"]
            assert dashboard.finding
            for chart in dashboard.charts.values():
                assert b"<svg" in draw_chart(chart, "svg", mark="")

    program = Client(headers={"Authorization": f"Token {RECORDED['token']}"})
    assert {row["slug"] for row in program.get("/api/v1/studies/").json()["results"]} == {*STUDIES}

    for path, pages_done in RECORDED["unfinished"].items():
        person = Participant.objects.get(token=path.split("/")[-2])
        assert (person.pages_done, Client().get(path).status_code) == (pages_done, 200)
        assert carry_on(person).status == "finished"
    assert amount_owed(Study.objects.get(slug="paid")) == 0
    undo_import(study=Study.objects.get(slug="imported"), user=owner)
    assert not Participant.objects.filter(study__slug="imported").exists()


@pytest.mark.slow
@pytest.mark.parametrize("slug", [slug for slug in STUDIES if STUDIES[slug]["jobs"]])
def test_a_package_imports_and_its_jobs_give_every_table_and_column(slug, owner):
    with (FOLDER / f"{slug}.zip").open("rb") as file:
        rebuilt = import_package(file=file, user=owner)
        reruns = list(launch_reruns(rebuilt=rebuilt, user=owner))
        assert [rerun.obstacle for rerun in reruns] == [""] * len(STUDIES[slug]["jobs"])
        run_all_jobs()
        for rerun in reruns:
            rerun.job.refresh_from_db()
            then = json.loads(rebuilt.archive.read(f"{rerun.folder}files/result.json"))["tables"]
            assert columns_of(then) - columns_of(Result(rerun.job).tables) <= DROPPED, rerun.name
            assert not rerun.compare().differences, rerun.name
            if rerun.job.kind == "metrics":
                assert_replicates(then, Result(rerun.job).tables)
        recorded_hash = hashlib.sha256(rebuilt.archive.read("frozen/snapshot.json")).hexdigest()
    assert list(rebuilt.study.snapshots.values_list("digest", flat=True)) == [recorded_hash]


@pytest.mark.parametrize("slug", STUDIES)
def test_a_definition_loses_no_line(slug):
    then = (FOLDER / f"{slug}.yaml").read_text(encoding="utf-8")
    now = write_definition(read_definition(then))
    assert set(then.splitlines()[1:]) <= set(now.splitlines())


def test_the_metric_file_gives_the_same_distances():
    distances = load_metric(FOLDER / "metric.json").distances(CASES)
    assert distances.max() > 0
    np.testing.assert_allclose(distances, RECORDED["metric_distances"], atol=1e-6)


@pytest.mark.parametrize(("name", "outputs"), RECORDED["model_outputs"].items())
def test_a_trained_model_gives_the_same_outputs(name, outputs):
    np.testing.assert_allclose(load_model(FOLDER / name).output(CASES), outputs, atol=1e-9)


def test_a_saved_search_goes_on():
    run = start_run(state=np.load(FOLDER / "run.npz"))
    assert run.evaluate(run.objective, run.validation) == pytest.approx(RECORDED["run_score"])
    run.step()
    assert (run.done, len(run.history)) == (True, 10)
