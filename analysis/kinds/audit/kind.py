from typing import Any

from analysis.jobs.kinds import Call, Correction, Kind, Stages, Topic
from analysis.kinds.audit.dashboard import dashboard
from analysis.kinds.audit.parameters import PARTICIPANT_BATCHES, AuditForm
from analysis.kinds.shared import needs
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    return [
        [Call("gather")],
        [
            Call("match_groups"),
            Call("flip_groups"),
            Call("change_groups"),
            Call("audit_pairs"),
            Call("audit_learned"),
            Call("audit_euclidean"),
            Call("audit_unprotected"),
            *(Call("audit_personal", batch=batch) for batch in range(PARTICIPANT_BATCHES)),
        ],
    ]


AUDIT = Kind(
    key="audit",
    title="Audit",
    description=(
        "Find whether a score or a model treats like cases differently, between groups or at all. "
        "Your participants’ judgments say which cases are alike."
    ),
    question="Does a score or a model treat like cases differently?",
    topic=Topic.MODELS,
    needs=[needs.real_cases, needs.a_metric],
    form=AuditForm,
    runner="analysis.kinds.audit.runner",
    plan=plan,
    dashboard=dashboard,
    reads_models=lambda parameters: bool(parameters.get("raters")),
    corrections=[
        Correction(
            notice=(
                "This audit’s consistency rewards ties and can miss discrimination between groups, "
                "and it may compare scorers on different cases. Its metric misdescribes the raters."
            ),
            tables=(
                "consistency",
                "by_group",
                "gap_by_distance",
                "accuracy",
                "by_participant",
                "worst_pairs",
                "leaning",
                "without_protected",
            ),
        ),
        Correction(
            notice=(
                "This audit let any column with any weight decide who is alike, so it can clear a "
                "score that penalises a stand-in for race, and overstate consistency. Its "
                "intervals are too narrow. If the outcome is written in words, its AUC and error "
                "rates may be inverted."
            ),
            tables=(
                *("matched_gaps", "matched_pairs", "consistency", "by_group", "gap_by_distance"),
                *("by_participant", "worst_pairs", "leaning", "without_protected", "flips"),
                *("accuracy", "error_rates", "calibration", "called_alike"),
            ),
            resets=("without_protected",),
        ),
    ],
)
