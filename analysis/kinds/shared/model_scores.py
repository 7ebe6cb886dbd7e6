"""Trained models as a source of advice. It reads stored predictions, and so runs in a request."""

import csv
import io
import json

from django.db.models import QuerySet

from analysis.jobs.kinds import superseded_notice
from analysis.jobs.parameters import label_of
from analysis.jobs.results import Result
from analysis.kinds.shared.files import OUT_OF_FOLD, PREDICTIONS_FILE, UNIFORM_FILE
from analysis.models import Job
from survey.models import CaseSet, Researcher, Role
from survey.rules.columns import plain_event
from survey.rules.formulas import unguard_formula
from survey.rules.refusal import Refusal

TRAINING_KINDS = ("moew", "frontier")


def trained_models(*, user: Researcher, case_set: CaseSet) -> dict[str, str]:
    """A label for each job's public id, the newest first."""
    return {
        job.public_id: f"{label_of(job)}, in {job.study.slug}"
        for job in _jobs(user, case_set)
        if not superseded_notice(job)
    }


def model_scores(*, user: Researcher, case_set: CaseSet, model: str) -> dict[str, float]:
    """The main model's output for each case: a probability from 0 to 1, or a quantity.

    It is out of fold. A model is much too good on the cases that it was trained on.
    """
    if (job := _jobs(user, case_set).filter(public_id=model).first()) is None:
        raise Refusal(
            f"There is no trained model “{model}” for the case set “{case_set.name}”. Give the id "
            "of a finished moew or frontier job on it, in a study that you may analyse."
        )
    if superseded_notice(job):
        raise Refusal(f"The job {model} is superseded. Run it again, and use the new one.")
    rows = csv.DictReader(io.StringIO(Result(job).file(PREDICTIONS_FILE).decode(), newline=""))
    if OUT_OF_FOLD not in (rows.fieldnames or ()):
        raise Refusal(f"The model {model} has more than two classes, so it gives no single score.")
    _require_same_event(job)
    return {unguard_formula(row["case"]): float(row[OUT_OF_FOLD]) for row in rows}


def _require_same_event(job: Job) -> None:
    """A job may have been told to take the other outcome for the event."""
    classes = json.loads(Result(job).file(UNIFORM_FILE))["classes"]
    (outcome,) = (one for one in job.case_set.columns if one.name == job.parameters["outcome"])
    if classes and classes[1] != (outcome.positive or plain_event(classes)):
        raise Refusal(
            f"The model {job.public_id} gives the chance that “{outcome.title}” is “{classes[1]}”, "
            "which is not stored as its event. Run that job again, and use the new one."
        )


def _jobs(user: Researcher, case_set: CaseSet) -> QuerySet[Job]:
    return case_set.jobs.filter(
        kind__in=TRAINING_KINDS,
        state=Job.State.DONE,
        used_erased_answers=False,
        study__memberships__user=user,
        study__memberships__role__in=[role for role in Role if role.covers(Role.ANALYST)],
    ).select_related("study")
