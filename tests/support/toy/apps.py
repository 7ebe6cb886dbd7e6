from pathlib import Path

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
