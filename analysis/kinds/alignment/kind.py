"""The `alignment` kind, and its form."""

from typing import Any

from django import forms

from analysis.jobs.kinds import Call, Kind, Stages, Topic
from analysis.kinds.alignment.dashboard import dashboard
from analysis.kinds.alignment.responses import Responses, questions_of
from analysis.kinds.shared import needs
from analysis.kinds.shared.contrasts_form import ContrastsForm
from analysis.snapshots.answers import Answers
from survey.domain.fieldwork.screening import model_names
from survey.models import Study
from survey.rules.refusal import Refusal

NO_QUESTION = "It needs comparisons, or a question about each case with a number or an option."
NO_MODEL = "It needs a language model’s answers. Ask one from the Overview, or import some."


class AlignmentForm(ContrastsForm):
    field_order = ["models", "question", "epsilon", "features"]
    named_by = ("models",)
    features_help = "The columns whose weights are compared. With none, only the answers are."

    models = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        label="Language models",
        error_messages={"required": "Choose at least one model."},
    )
    question = forms.ChoiceField(error_messages={"required": NO_QUESTION})
    epsilon = forms.FloatField(
        initial=0.1,
        min_value=0,
        max_value=0.5,
        label="Allowance for a model’s lower cost (ε)",
        help_text=(
            "The share of cases by which a person may beat a model that still stands in for them. "
            "The test’s authors suggest 0.1 for crowd workers, and 0.2 for experts."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        instrument, names = self.study.protocol.instrument, model_names(self.study)
        self.offer("models", [(name, name) for name in names], names)
        if not names:
            self.fields["models"].error_messages["required"] = NO_MODEL
        words = questions_of(instrument)
        decision = instrument.with_role("decision") if self.study.has_tasks else None
        usual = decision or instrument.measure
        self.offer("question", list(words.items()), usual.key if usual else next(iter(words), ""))
        self.fields["features"].required = False
        if not self.offered_columns():
            for name in ("features", "log1p", "linear"):
                self.fields[name].widget = forms.MultipleHiddenInput()
            self.fields["references"].widget = forms.HiddenInput()
        if self.study.has_tasks and not instrument.has_tasks:
            # In an imported conjoint, each number has the one slope that such studies report.
            numbers = [one.name for one in self.offered_columns() if one.type == "number"]
            self.fields["linear"].initial, self.fields["log1p"].initial = numbers, []


def a_model(study: Study) -> str:
    return "" if model_names(study) else NO_MODEL


def a_question(study: Study) -> str:
    return "" if questions_of(study.protocol.instrument) else NO_QUESTION


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    given = Responses.of_people(answers, parameters["question"]).rows["value"].nunique()
    if given < 2:
        fault = "Everyone gave the same answer to" if given else "No included participant answered"
        raise Refusal(f"{fault} that question, so there is nothing to compare a model with.")
    return [[Call("learn_people"), *(Call("compare", name=name) for name in parameters["models"])]]


ALIGNMENT = Kind(
    key="alignment",
    title="Language models and people",
    description=(
        "See how well each language model agrees with your participants, whether it could stand in "
        "for one, and what it weighs differently."
    ),
    question="Does a language model judge as people do?",
    topic=Topic.MODELS,
    needs=[a_model, a_question, needs.participants],
    form=AlignmentForm,
    runner="analysis.kinds.alignment.runner",
    plan=plan,
    dashboard=dashboard,
    reads_models=lambda parameters: True,
)
