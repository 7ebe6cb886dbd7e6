from datetime import timedelta

from django.apps import AppConfig

from survey import hooks

ANALYSES = {
    "summary": "analysis.kinds.summary.kind.SUMMARY",
    "effects": "analysis.kinds.effects.kind.EFFECTS",
    "advice": "analysis.kinds.advice.kind.ADVICE_TAKING",
    "metrics": "analysis.kinds.metrics.kind.METRICS",
    "comparisons": "analysis.kinds.comparisons.kind.COMPARISONS",
    "audit": "analysis.kinds.audit.kind.AUDIT",
    "frontier": "analysis.kinds.frontier.kind.FRONTIER",
    "story": "analysis.kinds.story.kind.STORY",
    "moew": "analysis.kinds.moew.kind.MOEW",
    "planning": "analysis.kinds.planning.kind.PLANNING",
    "sensitivity": "analysis.kinds.sensitivity.kind.SENSITIVITY",
}

# The functions in `analysis.prolific`, with their titles.
PROLIFIC = {
    "token": "Checking the token",
    "draft": "Creating the draft on Prolific",
    "link": "Linking the study",
    "update": "Updating the draft on Prolific",
    "signatures": "Requiring signed links",
    "publish": "Publishing on Prolific",
    "move": "Telling Prolific",
    "sync": "Syncing with Prolific",
    "pay": "Paying through Prolific",
    "ask_return": "Asking for a return",
    "reject": "Rejecting a submission",
}


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        # These import models, which are not loaded until now.
        from analysis.jobs.errands import ERRANDS, ErrandKind, await_file, send_errand, send_upload
        from analysis.jobs.kinds import KINDS
        from analysis.jobs.removals import discard_analyses, withdraw_snapshots
        from analysis.kinds.shared.model_scores import model_scores, trained_models
        from survey.domain.fieldwork.choosing import protocols_in_use

        hooks.before_erasure.append(withdraw_snapshots)
        hooks.before_study_deletion.append(discard_analyses)
        hooks.send_errand, hooks.await_file = send_errand, await_file
        hooks.trained_models, hooks.model_scores = trained_models, model_scores
        hooks.send_upload = send_upload
        KINDS.update(ANALYSES)
        for name, title in PROLIFIC.items():
            ERRANDS[f"prolific_{name}"] = ErrandKind(title, f"analysis.prolific.{name}")
        ERRANDS.update(
            syncing=ErrandKind("Syncing", "analysis.prolific.schedule", every=timedelta(minutes=2)),
            freezing=ErrandKind("Freezing the answers", "analysis.jobs.launching.freeze_and_plan"),
            report=ErrandKind("Study report", "analysis.errands.report", makes_file=True),
            package=ErrandKind("Replication package", "analysis.errands.package", makes_file=True),
            workbook=ErrandKind("Excel workbook", "analysis.errands.workbook", makes_file=True),
            removal=ErrandKind("Removing simulated participants", "analysis.errands.removal"),
            deletion=ErrandKind("Deleting the study", "analysis.errands.deletion"),
            importing=ErrandKind("Your upload", "analysis.admin.importing.take_step"),
            undoing=ErrandKind("Undoing the import", "analysis.errands.undoing"),
            flagging=ErrandKind("Working out flags", "analysis.errands.flagging"),
            choosing=ErrandKind(
                "Choosing triplets",
                "analysis.adaptive.errand.choosing",
                every=timedelta(seconds=3),
                is_wanted=lambda: protocols_in_use().exists(),
            ),
            tidying=ErrandKind(
                "Tidying", "analysis.jobs.tidying.tidy", every=timedelta(minutes=10)
            ),
        )
