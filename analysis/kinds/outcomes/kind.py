"""The `outcomes` kind, and its form."""

from collections.abc import Mapping
from typing import Any

from django import forms

from analysis.jobs.kinds import Kind, Stages
from analysis.jobs.parameters import ParametersForm
from analysis.kinds.outcomes.dashboard import dashboard
from analysis.kinds.outcomes.outcome import outcomes_in
from analysis.kinds.shared import needs
from analysis.snapshots.answers import Answers
from survey.models import Study
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal

NOTHING_ASKED = "It needs a question that is asked once, and is not free text. This study has none."


class OutcomesForm(ParametersForm):
    named_by = ("question",)

    question = forms.ChoiceField(
        help_text="Anything that was asked once. A grid gives its score and its reliability."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        instrument = self.study.protocol.instrument
        outcomes = outcomes_in(instrument)
        titles = {
            one.key: one.title
            for one in (*instrument.background_questions, *instrument.background_parts)
        }
        likeliest = min(
            outcomes,
            key=lambda key: (
                outcomes[key].question not in instrument.questions_after,
                outcomes[key].measure != "score",
            ),
            default=None,
        )
        self.offer("question", [(key, titles[key]) for key in outcomes], likeliest)
        if not outcomes:
            self.fields["question"].error_messages["required"] = NOTHING_ASKED


def _needs_a_question(study: Study) -> str:
    return "" if outcomes_in(study.protocol.instrument) else NOTHING_ASKED


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    outcome = outcomes_in(answers.instrument).get(parameters["question"])
    if outcome is None or outcome.values(answers).empty:
        raise Refusal("No included participant answered this question. Choose another.")
    return []


def reads(parameters: Mapping[str, Any], instrument: Instrument) -> list[str]:
    return [part.key for part in outcomes_in(instrument)[parameters["question"]].parts.values()]


OUTCOMES = Kind(
    key="outcomes",
    title="Outcomes",
    description=(
        "The answers to one question that was asked once, or a grid’s score: means by condition, "
        "tests of their differences, and a scale’s reliability."
    ),
    question="How did people answer a questionnaire, and do the conditions differ?",
    needs=[_needs_a_question, needs.participants],
    form=OutcomesForm,
    runner="analysis.kinds.outcomes.runner",
    plan=plan,
    dashboard=dashboard,
    reads=reads,
)
