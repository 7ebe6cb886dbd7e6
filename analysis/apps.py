from django.apps import AppConfig

from survey import hooks


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        # These import models, which are not loaded until now.
        from analysis.jobs.discarding import discard_analyses
        from analysis.snapshots.withdrawal import withdraw_snapshots

        hooks.before_erasure.append(withdraw_snapshots)
        hooks.before_study_deletion.append(discard_analyses)
