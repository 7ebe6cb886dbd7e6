from importlib import import_module
from pathlib import Path

from celery import signals
from django.apps import AppConfig


class ToyConfig(AppConfig):
    name = "tests.support.toy"
    path = str(Path(__file__).parent)  # a second checkout would make it ambiguous

    def ready(self):
        from analysis.jobs.kinds import KINDS
        from likewise.celery import app

        KINDS["toy"] = "tests.support.toy.kind.TOY"
        # Redis's hour, cut so that a test can outlast it.
        app.conf.broker_transport_options["visibility_timeout"] = 1


@signals.worker_process_init.connect
def import_early(**_):
    """Or on a busy machine, the imports alone would use up a test's short time limit."""
    import_module("analysis.jobs.running")
