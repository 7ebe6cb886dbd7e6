from django.apps import AppConfig

from survey import hooks

ANALYSES = {
    "summary": "analysis.kinds.summary.kind.SUMMARY",
    "outcomes": "analysis.kinds.outcomes.kind.OUTCOMES",
    "effects": "analysis.kinds.effects.kind.EFFECTS",
    "advice": "analysis.kinds.advice.kind.ADVICE_TAKING",
    "consensus": "analysis.kinds.consensus.kind.CONSENSUS",
    "metrics": "analysis.kinds.metrics.kind.METRICS",
    "comparisons": "analysis.kinds.comparisons.kind.COMPARISONS",
    "alignment": "analysis.kinds.alignment.kind.ALIGNMENT",
    "audit": "analysis.kinds.audit.kind.AUDIT",
    "frontier": "analysis.kinds.frontier.kind.FRONTIER",
    "story": "analysis.kinds.story.kind.STORY",
    "moew": "analysis.kinds.moew.kind.MOEW",
    "planning": "analysis.kinds.planning.kind.PLANNING",
    "sensitivity": "analysis.kinds.sensitivity.kind.SENSITIVITY",
}


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        # These import models, which are not loaded until now.
        from analysis.jobs.kinds import KINDS
        from analysis.jobs.removals import discard_analyses, require_idle, withdraw_snapshots
        from analysis.kinds.shared.model_scores import model_scores, trained_models

        hooks.before_erasure.append(withdraw_snapshots)
        hooks.study_deletion_checks.append(require_idle)
        hooks.before_study_deletion.append(discard_analyses)
        hooks.trained_models, hooks.model_scores = trained_models, model_scores
        KINDS.update(ANALYSES)
