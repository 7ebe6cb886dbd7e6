from typing import Any

from django.http import Http404, HttpRequest, HttpResponseRedirect
from django.urls import reverse

from analysis.jobs.kinds import Call, Correction, Kind, Stages, Topic, superseded_notice
from analysis.jobs.results import Result
from analysis.kinds.moew.dashboard import can_be_audited, dashboard
from analysis.kinds.moew.finding import recommended
from analysis.kinds.shared import needs
from analysis.kinds.training.parameters import BUDGETS, MoewForm
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    """A unit for each repeat or, in a slow search, for each batch of each repeat."""
    batches = BUDGETS[parameters["budget"]][0]
    stride = 1 if parameters["stepwise"] else batches
    return [
        [
            Call("search", repeat=repeat, start=start, stop=start + stride)
            for repeat in range(parameters["repeats"])
        ]
        for start in range(0, batches, stride)
    ]


def open_audit(request: HttpRequest, result: Result) -> HttpResponseRedirect:
    """The audit's form, filled in for the recommended model."""
    job = result.job
    if superseded_notice(job) or not can_be_audited(result):
        raise Http404
    query = {"model": job.public_id, "model_file": recommended(result)["file"]}
    if metric := job.parameters.get("metric"):
        query["metric"] = metric
    return HttpResponseRedirect(
        reverse("admin:job-launch", args=[job.study.slug, "audit"], query=query)
    )


MOEW = Kind(
    key="moew",
    title="Train with MOEW",
    description=(
        "Search for the example weights that make a model do best by an objective you choose, "
        "such as accuracy with equal false positive rates, and test them against simpler ways."
    ),
    question="Can a model do better by an objective of my own?",
    topic=Topic.MODELS,
    needs=[needs.real_cases],
    form=MoewForm,
    runner="analysis.kinds.moew.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"audit": open_audit},
    corrections=[
        Correction(
            notice=(
                "Its intervals took overlapping splits for independent samples, so they were too "
                "narrow, and some passed the ends of their scale. The search for weights by group "
                "has also become finer."
            ),
            tables=("comparison", "measures", "repeats", "search", "candidates", "weights"),
        ),
        Correction(
            notice=(
                "Its gap left some groups out, so it could say that MOEW helped while they fared "
                "worse. It could call a real gain chance, or a limit that was nearly met no help. "
                "Its model files lack the thresholds behind their figures. Its advice was too good "
                "on the training cases, and it could take an outcome in words the wrong way round. "
                "Its objective of consistency let a proxy for a protected column pass. Its "
                "intervals were too wide on some changes and too narrow on others, and its "
                "precision at a recall was not that of the model’s own decisions."
            ),
            tables=(
                *("comparison", "measures", "thresholds", "repeats"),
                *("search", "candidates", "weights"),
            ),
            resets=("without_protected",),
        ),
    ],
)
