"""A small installation of made-up data, and all that it can write."""

import json

import numpy as np
from django.core.management import call_command

from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.kinds.shared.files import MODEL_FILE, POOLED_FILE
from analysis.metric_learning import load_metric
from analysis.trained import TrainedModel
from likewise.accounts.models import User
from likewise.accounts.tokens import create_token
from moew import MOEWClassifier, Split
from moew.objectives import AUC
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.domain.design.studies import definition_of
from survey.exports.catalogue import EXPORTS
from survey.exports.exporting import export_table
from survey.rules.definition import write_definition
from tests.support import made_up
from tests.support.browser import PASSWORD
from tests.support.jobs import run_all_jobs
from tests.support.mixed_study import BAIL_KINDS, mixed_study, small_job
from tests.support.zips import rewritten, unzipped, zipped


def exported_rows(study, table, user):
    download = export_table(study=study, table=table, user=user, format="jsonl")
    return [json.loads(line) for line in b"".join(download.content).splitlines()]


def write_sample(folder):
    folder.mkdir(parents=True, exist_ok=True)
    call_command("migrate", verbosity=0)
    owner = User.objects.create_superuser("admin", password=PASSWORD)
    cases = made_up.defendants(150)
    case_set = store_case_set(name="made-up", owner=owner, columns=made_up.COLUMNS, cases=cases)
    study, unfinished = mixed_study(case_set=case_set, owner=owner)
    results = {kind: _run(study, kind, owner) for kind in BAIL_KINDS}

    (folder / "study.yaml").write_text(write_definition(definition_of(study)), encoding="utf-8")
    (folder / "metric.json").write_bytes(results["metrics"].file(POOLED_FILE))
    (folder / "model.json").write_bytes(model_file := results["moew"].file(MODEL_FILE))
    measured = case_frame(case_set).head(4)
    # The codebook is left out, since its wording may improve.
    tables = [table for table in EXPORTS if table != "codebook"]
    recorded = {
        "study": study.slug,
        "password": PASSWORD,
        "token": create_token(user=owner, name="Release sample"),
        "resume_path": unfinished.resume_path,
        "pages_done": unfinished.pages_done,
        "jobs": dict(study.jobs.values_list("public_id", "kind")),
        "exports": {table: exported_rows(study, table, owner) for table in tables},
        "metric_cases": [cases[key] for key in measured.index],
        "model_outputs": TrainedModel.from_json(model_file).output(measured).tolist(),
        "run_score": _write_run(folder),
        "metric_distances": load_metric(folder / "metric.json").distances(measured).tolist(),
    }
    (folder / "recorded.json").write_text(json.dumps(recorded) + "\n")
    _write_package(study, folder / "package.zip")
    call_command("backup", folder / "backup.zip")


def start_run(state=None):
    """A search of the library's own. Its data comes from no generator, since those may change."""
    X = np.column_stack([np.sin(np.arange(120)), np.cos(np.arange(120) * 0.7)])
    y = X[:, 0] + np.sin(np.arange(120) * 2.3) > 0
    estimator = MOEWClassifier(AUC(), n_batches=2, random_state=0)
    return estimator.start(Split(X[:80], y[:80]), Split(X[80:], y[80:]), state=state)


def _write_run(folder):
    """Stopped half way. Its state holds a `Search` and a `DenseModel`, in their own formats."""
    run = start_run()
    run.step()
    np.savez_compressed(folder / "run.npz", **run.state())
    return run.best_score


def _write_package(study, path):
    """Without its figures, which are most of its size and which nothing reads back."""
    call_command("export_package", study.slug, path)
    files = unzipped(path.read_bytes())
    kept = {name: content for name, content in files.items() if "/figures/" not in name}
    path.write_bytes(rewritten(zipped(kept)))


def _run(study, kind, owner):
    job = launch_job(study=study, kind=kind, user=owner, parameters=small_job(study, kind))
    run_all_jobs()
    job.refresh_from_db()
    assert job.state == "done", f"{kind}: {job.note}"
    return Result(job)
