from importlib import import_module

from django.apps import AppConfig

# Each of these registers a recruiter as it is imported.
RECRUITER_MODULES = ["survey.prolific.models"]


class SurveyConfig(AppConfig):
    name = "survey"

    def ready(self) -> None:
        for module in RECRUITER_MODULES:
            import_module(module)
