"""What each release since 1.1 stored must open in every later one. Never write its files again.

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
from tests.support.release_sample import (
    NEW_CVS,
    assert_replicates,
    columns_of,
    exported_rows,
    start_run,
    stored_files,
)

HERE = Path(__file__).parent
RECORDED = {
    release: json.loads((HERE / release / "recorded.json").read_text())
    for release in ("1.1", "2.0")
}
STUDIES = {
    (release, slug): then
    for release, recorded in RECORDED.items()
    for slug, then in recorded["studies"].items()
}
MOVED = {"analysis.errand": "work.errand", "analysis.loosefile": "work.loosefile"}
# Estimates by a wrong method, for which the changelog names the column to read instead.
DROPPED = {("influence", f"corrected_weight{end}") for end in ("", "_low", "_high")}


def with_columns(rows, columns):
    return [{column: row[column] for column in columns} for row in rows]


@pytest.mark.slow
@pytest.mark.postgresql_too
@pytest.mark.parametrize("release", RECORDED)
def test_the_backup_opens_whole(release, transactional_db, settings):
    recorded, studies = RECORDED[release], RECORDED[release]["studies"]
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    with (HERE / release / "backup.zip").open("rb") as file:
        restore_backup(file=file)
    owner, researcher = User.objects.get(username="admin"), Client()
    models = {label: apps.get_model(MOVED.get(label, label)) for label in recorded["rows"]}
    rows = {label: model._base_manager.count() for label, model in models.items()}
    if release == "1.1":
        # Pay that is never owed is no longer stored: it took a base and a bonus entry each.
        paid = [row["payout"] for then in studies.values() for row in then["exports"]["payments"]]
        rows["survey.ledgerentry"] += 2 * paid.count("notional")
        rows["analysis.errand"] -= 1  # the repairs that the upgrade queues
    assert rows == recorded["rows"]
    assert stored_files() == recorded.get("stored_files", [])

    researcher.post("/admin/login/", {"username": "admin", "password": recorded["password"]})
    for slug, then in studies.items():
        study = Study.objects.get(slug=slug)
        for table, rows in then["exports"].items():
            # A later release may add columns, and a restore puts unpaid money in doubt.
            kept = set(rows[0] if rows else ()) - {"in_doubt"}
            now = exported_rows(study, table, owner)
            assert with_columns(now, kept) == with_columns(rows, kept), table
        assert {job.public_id: [job.kind, job.name] for job in study.jobs.all()} == then["jobs"]
        for job in study.jobs.all():
            dashboard = researcher.get(job.get_absolute_url()).context["dashboard"]
            assert dashboard.finding
            for chart in dashboard.charts.values():
                assert b"<svg" in draw_chart(chart, "svg", mark="")

    program = Client(headers={"Authorization": f"Token {recorded['token']}"})
    assert {row["slug"] for row in program.get("/api/v1/studies/").json()["results"]} == {*studies}

    for path, pages_done in recorded["unfinished"].items():
        person = Participant.objects.get(token=path.split("/")[-2])
        assert (person.pages_done, Client().get(path).status_code) == (pages_done, 200)
        assert carry_on(person).status == "finished"
    assert amount_owed(Study.objects.get(slug="paid")) == 0
    undo_import(study=Study.objects.get(slug="imported"), user=owner)
    assert not Participant.objects.filter(study__slug="imported").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("release", "slug"), [key for key in STUDIES if STUDIES[key]["jobs"]])
def test_a_package_imports_and_its_jobs_give_every_table_and_column(release, slug, owner):
    with (HERE / release / f"{slug}.zip").open("rb") as file:
        rebuilt = import_package(file=file, user=owner)
        reruns = list(launch_reruns(rebuilt=rebuilt, user=owner))
        assert [rerun.obstacle for rerun in reruns] == [""] * len(STUDIES[release, slug]["jobs"])
        run_all_jobs()
        for rerun in reruns:
            rerun.job.refresh_from_db()
            then = json.loads(rebuilt.archive.read(f"{rerun.folder}files/result.json"))["tables"]
            assert columns_of(then) - columns_of(Result(rerun.job).tables) <= DROPPED, rerun.name
            assert not rerun.compare().differences, rerun.name
            if (release, rerun.job.kind) == ("1.1", "metrics"):
                assert_replicates(then, Result(rerun.job).tables)
        recorded_hash = hashlib.sha256(rebuilt.archive.read("frozen/snapshot.json")).hexdigest()
    assert rebuilt.study.snapshots.get(of_models=False).digest == recorded_hash


@pytest.mark.parametrize(("release", "slug"), STUDIES)
def test_a_definition_loses_no_line(release, slug):
    then = (HERE / release / f"{slug}.yaml").read_text(encoding="utf-8")
    now = write_definition(read_definition(then))
    assert set(then.splitlines()[1:]) <= set(now.splitlines())


@pytest.mark.parametrize("release", RECORDED)
def test_the_metric_file_gives_the_same_distances(release):
    cases = pd.DataFrame(RECORDED[release]["metric_cases"])
    distances = load_metric(HERE / release / "metric.json").distances(cases)
    assert distances.max() > 0
    np.testing.assert_allclose(distances, RECORDED[release]["metric_distances"], atol=1e-6)


def test_the_metric_file_of_texts_gives_the_same_distances():
    distances = load_metric(HERE / "2.0/metric-texts.json").distances(NEW_CVS)
    assert distances[0, 1] > 0  # which differ in their text alone
    np.testing.assert_allclose(distances, RECORDED["2.0"]["text_distances"], atol=1e-6)


@pytest.mark.parametrize("release", RECORDED)
def test_the_trained_models_give_the_same_outputs(release):
    cases = pd.DataFrame(RECORDED[release]["metric_cases"])
    for name, outputs in RECORDED[release]["model_outputs"].items():
        model = load_model(HERE / release / name)
        np.testing.assert_allclose(model.output(cases), outputs, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("release", RECORDED)
def test_a_saved_search_goes_on(release):
    run = start_run(state=np.load(HERE / release / "run.npz"))
    score = run.evaluate(run.objective, run.validation)
    assert score == pytest.approx(RECORDED[release]["run_score"])
    run.step()
    assert (run.done, len(run.history)) == (True, 10)
