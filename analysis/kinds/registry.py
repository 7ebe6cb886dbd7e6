"""Every kind of job, in the order that researchers see them."""

from django.utils.module_loading import import_string

from analysis.kinds.kind import Kind
from survey.rules.refusal import Refusal

KINDS = {
    "summary": "analysis.kinds.summary.kind.SUMMARY",
    "effects": "analysis.kinds.effects.kind.EFFECTS",
    "metrics": "analysis.kinds.metrics.kind.METRICS",
    "sensitivity": "analysis.kinds.sensitivity.kind.SENSITIVITY",
    "moew": "analysis.kinds.moew.kind.MOEW",
    "audit": "analysis.kinds.audit.kind.AUDIT",
    "frontier": "analysis.kinds.frontier.kind.FRONTIER",
    "story": "analysis.kinds.story.kind.STORY",
    "planning": "analysis.kinds.planning.kind.PLANNING",
}


def find_kind(key: str) -> Kind:
    if key not in KINDS:
        raise Refusal(f"There is no analysis “{key}”. Choose from {', '.join(KINDS)}.")
    return import_string(KINDS[key])
