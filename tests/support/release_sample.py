"""A small installation of made-up data, and all that it can write."""

import json

from django.core.management import call_command

from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.kinds.metrics.files import POOLED_FILE
from analysis.kinds.registry import KINDS
from analysis.metric_learning import load_metric
from likewise.accounts.models import User
from likewise.accounts.tokens import create_token
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.domain.design.studies import definition_of
from survey.exports.catalogue import EXPORTS
from survey.exports.exporting import export_table
from survey.rules.definition import write_definition
from tests.support import made_up
from tests.support.browser import PASSWORD
from tests.support.jobs import run_all_jobs
from tests.support.mixed_study import mixed_study, small_job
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
    results = {kind: _run(study, kind, owner) for kind in KINDS}

    (folder / "study.yaml").write_text(write_definition(definition_of(study)), encoding="utf-8")
    (folder / "metric.json").write_bytes(results["metrics"].file(POOLED_FILE))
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
        "metric_distances": load_metric(folder / "metric.json").distances(measured).tolist(),
    }
    (folder / "recorded.json").write_text(json.dumps(recorded) + "\n")
    _write_package(study, folder / "package.zip")
    call_command("backup", folder / "backup.zip")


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
