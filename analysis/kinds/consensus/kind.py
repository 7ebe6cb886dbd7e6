"""The `consensus` kind, and its form."""

from typing import Any

from django import forms

from analysis.jobs.kinds import Kind, Stages
from analysis.jobs.parameters import ParametersForm
from analysis.kinds.consensus.dashboard import dashboard
from analysis.kinds.consensus.labels import label_files
from analysis.kinds.consensus.ratings import Ratings, usable_questions
from analysis.kinds.shared import needs
from analysis.kinds.shared.groups import CONDITION, trait_choices
from analysis.snapshots.answers import Answers
from survey.models import Study
from survey.rules.refusal import Refusal

FEWEST_SHARED_CASES = 3
NO_QUESTION = "It needs a question about each case that is answered by a number or an option."


class ConsensusForm(ParametersForm):
    named_by = ("question", "by")

    question = forms.ChoiceField(help_text="Each case gets one answer to this.")
    by = forms.ChoiceField(
        required=False,
        label="Compare raters by",
        help_text=(
            "Their condition, a background question, or an imported demographic. It finds the "
            "cases on which those groups split."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        instrument, traits = self.study.protocol.instrument, trait_choices(self.study)
        titles = {key: one.title for key, one in usable_questions(instrument).items()}
        usual = instrument.measure.key if instrument.measure else next(iter(titles), "")
        self.offer("question", list(titles.items()), usual)
        self.offer(
            "by", [("", "Nothing"), *traits.items()], CONDITION if CONDITION in traits else ""
        )
        if not titles:
            self.fields["question"].error_messages["required"] = NO_QUESTION
        if not traits:
            self.fields["by"].widget = forms.HiddenInput()

    def clean(self) -> None:
        if obstacle := needs.real_cases(self.study):
            raise forms.ValidationError(obstacle)
        if self.cleaned_data.get("condition") and self.cleaned_data.get("by") == CONDITION:
            self.cleaned_data["by"] = ""

    def participants_needed(self) -> int:
        return 2


def a_usable_question(study: Study) -> str:
    return "" if usable_questions(study.protocol.instrument) else NO_QUESTION


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    if parameters["question"] not in usable_questions(answers.instrument):
        raise Refusal("The version that you chose did not ask this question.")
    ratings = Ratings.of(answers, parameters["question"])
    if (shared := ratings.design.shared_cases) < FEWEST_SHARED_CASES:
        raise Refusal(
            f"Raters are weighed against each other, so at least {FEWEST_SHARED_CASES} cases need "
            f"answers to this question from two people or more. So far that is true of {shared}. "
            "Give each participant more cases, or use a smaller sample."
        )
    if ratings.values.min() == ratings.values.max():
        raise Refusal("Every answer to this question is the same, so there is nothing to weigh.")
    return []


CONSENSUS = Kind(
    key="consensus",
    title="Consensus",
    description=(
        "One answer for each case, allowing for lenient and careless raters, to download as "
        "labels. Also the cases on which groups of raters split."
    ),
    question="What is each case’s answer, and where do raters split?",
    needs=[needs.real_cases, a_usable_question, needs.participants, needs.judgments],
    form=ConsensusForm,
    runner="analysis.kinds.consensus.runner",
    plan=plan,
    dashboard=dashboard,
    made_files=label_files,
)
