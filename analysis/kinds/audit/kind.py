from typing import Any

from analysis.kinds.audit.dashboard import dashboard
from analysis.kinds.audit.parameters import PARTICIPANT_BATCHES, AuditForm
from analysis.kinds.kind import Call, Kind, Stages
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    return [
        [
            Call("audit_learned"),
            Call("audit_euclidean"),
            Call("audit_unprotected"),
            *(Call("audit_personal", batch=batch) for batch in range(PARTICIPANT_BATCHES)),
        ]
    ]


AUDIT = Kind(
    key="audit",
    title="Audit",
    description=(
        "Find where a score or a model treats differently the cases that your participants "
        "treat as alike."
    ),
    form=AuditForm,
    runner="analysis.kinds.audit.runner",
    plan=plan,
    dashboard=dashboard,
)
