from importlib import import_module

from django.apps import AppConfig

# Each registers its blocks or recruiter as it is imported.
PLUG_INS = [
    "survey.blocks.texts",
    "survey.blocks.questionnaires",
    "survey.blocks.comprehension",
    "survey.blocks.cases.block",
    "survey.blocks.comparisons",
    "survey.prolific.recruiter",
    "survey.links",
]


class SurveyConfig(AppConfig):
    name = "survey"

    def ready(self) -> None:
        for module in PLUG_INS:
            import_module(module)
