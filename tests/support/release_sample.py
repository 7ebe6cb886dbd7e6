"""A small installation of made-up data, and all that it can write."""

import json
import tempfile
from base64 import b64encode
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
from django.apps import apps
from django.core.management import call_command
from django.test import override_settings

from analysis.jobs.launching import launch_job
from analysis.jobs.naming import rename_job
from analysis.jobs.results import Result
from analysis.kinds.shared.files import MODEL_FILE, POOLED_FILE
from analysis.metric_learning import load_metric
from analysis.sharing.package.comparing import compare_tables
from analysis.trained import load_model
from likewise.accounts.models import User
from likewise.accounts.tokens import create_token
from likewise.backups.layout import LEFT_OUT_TABLES
from moew import MOEWClassifier, Split
from moew.objectives import AUC
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.domain.design.pictures import read_picture
from survey.domain.design.studies import definition_of
from survey.domain.design.vectors import store_vectors
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.simulation import simulate
from survey.exports.catalogue import all_exports
from survey.exports.exporting import export_table
from survey.models import Picture, Study, Vector
from survey.prolific.paying import pay_all
from survey.rules.definition import write_definition
from survey.rules.recruiters import Recruit
from tests.support import made_up
from tests.support.browser import PASSWORD
from tests.support.chat import ChatServer, ask
from tests.support.fieldwork import rightly
from tests.support.imports import run, saved
from tests.support.jobs import run_all_jobs
from tests.support.mixed_study import BAIL_KINDS, mixed_study, small_job
from tests.support.participants import carry_on, take_part
from tests.support.pictures import pictured_study, swatch
from tests.support.prolific import StandIn
from tests.support.surveyed import surveyed
from tests.support.templates import from_template, short_advice_study
from tests.support.texts import cv_study, cvs
from tests.support.zips import rewritten, unzipped, zipped

FEW_CASES = {"method": "random", "size": 20}
# One of each family that a trained model's file can hold.
MODELS = (MODEL_FILE, "model-trees.json", "model-smoothed.json")
NEW_CVS = pd.DataFrame(
    {"cv": ["A baker with 2 jobs.", "A nurse.", "A nurse."], "years": [3, 3, 20]}
)


def exported_rows(study, table, user):
    download = export_table(study=study, table=table, user=user, format="jsonl")
    return [json.loads(line) for line in b"".join(download.content).splitlines()]


def stored_files():
    """The hash of each picture and vector, which no export holds."""
    pictures = map(read_picture, Picture.objects.order_by("pk"))
    vectors = Vector.objects.order_by("pk").values_list("numbers", flat=True)
    return [sha256(content).hexdigest() for content in (*pictures, *vectors)]


def columns_of(tables):
    return {(name, column) for name, rows in tables.items() for row in rows for column in row}


def _replication_in(tables):
    """A `metrics` result's figures for the paper's learners, which no correction has changed.

    They share their tables with rows that were corrected, so a rerun excuses those tables whole.
    Intervals are left out, since 1.0 let them pass the ends of their scale.
    """
    return {
        name: [
            {key: value for key, value in row.items() if not key.endswith(("low", "high"))}
            for row in tables[name]
            if row["learner"] in ("euclidean", "ordinal")
        ]
        for name in ("fits", "skipped", "losses", "differences")
    }


def assert_replicates(then, now):
    match = compare_tables(_replication_in(then), _replication_in(now))
    assert match.matches, match.differences
    assert match.values > 100, match


def write_sample(folder):
    folder.mkdir(parents=True, exist_ok=True)
    call_command("migrate", verbosity=0)
    owner = User.objects.create_superuser("admin", password=PASSWORD)
    cases = made_up.defendants(150)
    case_set = store_case_set(name="made-up", owner=owner, columns=made_up.COLUMNS, cases=cases)
    mixed, unfinished = mixed_study(case_set=case_set, owner=owner)
    results = {kind: _run(mixed, kind, owner, **small_job(mixed, kind)) for kind in BAIL_KINDS}
    rename_job(job=results["summary"].job, name="Table 1", user=owner)
    unfinished = [unfinished, *_other_designs(case_set, owner)]
    _pay_through_prolific(case_set, owner)
    _import_comparisons()
    unfinished += [_questionnaire(case_set, owner), _pictures(owner)]
    _ask_a_model(case_set, owner)
    from_texts = _texts(owner)

    measured = case_frame(case_set).head(4)
    (folder / "metric.json").write_bytes(results["metrics"].file(POOLED_FILE))
    (folder / "metric-texts.json").write_bytes(from_texts.file(POOLED_FILE))
    for name in MODELS:
        (folder / name).write_bytes(results["frontier"].file(name))
    recorded = {
        "password": PASSWORD,
        "token": create_token(user=owner, name="Release sample"),
        "studies": {
            study.slug: _write_study(study, folder, owner) for study in Study.objects.all()
        },
        "unfinished": {person.resume_path: person.pages_done for person in unfinished},
        "metric_cases": [cases[key] for key in measured.index],
        "metric_distances": load_metric(folder / "metric.json").distances(measured).tolist(),
        "text_distances": load_metric(folder / "metric-texts.json").distances(NEW_CVS).tolist(),
        "stored_files": stored_files(),
        "model_outputs": {
            name: load_model(folder / name).output(measured).tolist() for name in MODELS
        },
        "run_score": _write_run(folder),
        "rows": {
            model._meta.label_lower: model._base_manager.count()
            for model in apps.get_models()
            if model._meta.app_label in ("accounts", "analysis", "survey", "work")
            and model._meta.label_lower not in LEFT_OUT_TABLES
        },
    }
    (folder / "recorded.json").write_text(json.dumps(recorded) + "\n")
    call_command("backup", folder / "backup.zip")


def start_run(state=None):
    """A search of the library's own. Its data comes from no generator, since those may change."""
    X = np.column_stack([np.sin(np.arange(120)), np.cos(np.arange(120) * 0.7)])
    y = X[:, 0] + np.sin(np.arange(120) * 2.3) > 0
    estimator = MOEWClassifier(AUC(), n_batches=2, random_state=0)
    return estimator.start(Split(X[:80], y[:80]), Split(X[80:], y[80:]), state=state)


def _other_designs(case_set, owner):
    """A study of each, with its analysis. Yields someone who is part of the way through each."""
    comparing = {"triplets": 12, "pairs": 4, "adaptive": True}
    advice = short_advice_study(owner, case_set, slug="advice", sample=FEW_CASES, cases_each=8)
    conjoint = from_template("conjoint", owner, slug="conjoint", cases_each=6)
    triplets = from_template(
        "triplets", owner, case_set, slug="triplets", sample=FEW_CASES, comparisons=comparing
    )
    for study, kind, parameters in [
        (advice, "advice", {}),
        (conjoint, "effects", {}),
        (triplets, "comparisons", {"bootstraps": 20}),
    ]:
        simulate(study=study, count=5)
        for _ in range(3):
            take_part(study)
        yield take_part(study, stop_after=2)  # in the advice study, between a case's two pages
        _run(study, kind, owner, **parameters)


def _pay_through_prolific(case_set, owner):
    study = made_up.bail_study(
        slug="paid", case_set=case_set, owner=owner, cases=2, attention_checks=[], repeated_cases=0
    )
    with StandIn() as prolific, override_settings(PROLIFIC_URL=prolific.url):
        link = prolific.link(study, owner)
        submission = prolific.add_submission(link.remote_id)
        recruit = Recruit(submission["participant"], link.remote_id, submission["id"])
        carry_on(enrol(study=study, recruit=recruit), rightly)
        with prolific.client() as api:
            list(pay_all(link=link, api=api, user=owner))
    assert study.batches.get().transfers.exists()


def _questionnaire(case_set, owner):
    """Every type of question, under an institution's logo. Returns someone unfinished."""
    logo = f"data:image/png;base64,{b64encode(swatch('navy')).decode()}"
    make_study = partial(made_up.bail_study, slug="asked", case_set=case_set, owner=owner, cases=2)
    study, _ = surveyed(
        make_study,
        size=5,
        institution={"name": "A made-up university", "logo": logo},
        recruiter="link",
        link={"return_url": "https://school.example/credit?code={id}"},
    )
    _run(study, "outcomes", owner)
    return take_part(study, stop_after=2)


def _pictures(owner):
    """Triplets of pictures, with vectors that the researcher gave. Returns someone unfinished."""
    study = pictured_study(
        owner, count=12, slug="pictures", questions=[], comparisons={"triplets": 20}
    )
    vectors = {str(case): np.array([case, np.sin(case), np.cos(case)]) for case in range(12)}
    store_vectors(case_set=study.case_set, column="photo", model="mine", vectors=vectors)
    simulate(study=study, count=4)
    _run(study, "comparisons", owner, bootstraps=0)
    return take_part(study, stop_after=2)


def _texts(owner):
    study = cv_study(owner, cvs(40), judged=40, favoured="nurse")
    return _run(study, "metrics", owner, embeddings="tfidf", repeats=1, bootstraps=0)


def _ask_a_model(case_set, owner):
    study = made_up.bail_study(slug="model", case_set=case_set, owner=owner, cases=12)
    simulate(study=study, count=4)
    with ChatServer() as server:
        assert ask(study, server).state == "done"
    _run(study, "alignment", owner, features="age,priors_count")


def _import_comparisons():
    rows = "participant,anchor,left,right,chosen\n1,oak,elm,rye,elm\n2,rye,oak,elm,left\n"
    with tempfile.TemporaryDirectory() as folder:
        run("import_comparisons", "imported", saved(Path(folder), rows))


def _write_study(study, folder, owner):
    definition = write_definition(definition_of(study))
    (folder / f"{study.slug}.yaml").write_text(definition, encoding="utf-8")
    if study.jobs.exists():
        _write_package(study, folder / f"{study.slug}.zip")
    # The codebook's wording may improve, and most of the studies share their cases.
    left_out = ["codebook"] if study.slug in ("mixed", "conjoint") else ["codebook", "cases"]
    tables = [table for table in all_exports() if table not in left_out]
    return {
        "jobs": {job.public_id: [job.kind, job.name] for job in study.jobs.all()},
        "exports": {table: exported_rows(study, table, owner) for table in tables},
    }


def _write_run(folder):
    """Stopped half way. Its state holds a `Search` and a `DenseModel`, in their own formats."""
    run = start_run()
    run.step()
    np.savez_compressed(folder / "run.npz", **run.state())
    return run.best_score


def _write_package(study, path):
    """Without its figures, which are most of its size and which nothing reads back."""
    call_command("export_package", study.slug, path, "--pictures")
    files = unzipped(path.read_bytes())
    kept = {name: content for name, content in files.items() if "/figures/" not in name}
    path.write_bytes(rewritten(zipped(kept)))


def _run(study, kind, owner, **parameters):
    job = launch_job(study=study, kind=kind, user=owner, parameters=parameters)
    run_all_jobs()
    job.refresh_from_db()
    assert job.state == "done", f"{kind}: {job.note}"
    return Result(job)
