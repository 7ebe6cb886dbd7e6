"""Which outcome an answer gives the chance of, and for which cases it came about."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from django import forms

from analysis.jobs.work import Work
from analysis.kinds.shared.outcomes import OutcomeForm, outcomes_of, positive_of
from survey.rules.columns import as_text
from survey.rules.questions import Question


class ChanceForm(OutcomeForm):
    chance_of = forms.CharField(
        required=False,
        max_length=200,
        label="The outcome that a high answer, or a yes, predicts",
        help_text="A value of the outcome. Empty means the question’s own, or else its event.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.study.case_set.outcome:
            self.fields["chance_of"].widget = forms.HiddenInput()

    def clean_chance_of(self) -> str:
        value, outcome = self.cleaned_data["chance_of"], self.study.case_set.outcome
        rows = self.study.case_set.cases.values_list("values", flat=True).iterator()
        held = (as_text(row.get(outcome.name)).casefold() for row in rows) if outcome else ()
        if value and value.casefold() not in held:
            raise forms.ValidationError(f"No case has the outcome “{value}”.")
        return value


@dataclass(frozen=True)
class Event:
    """`happened` is 1 or 0 for each case with an outcome.

    `sign` is 1 if a higher score predicts it, −1 if a lower one does, and 0 among several classes.
    """

    outcome: str
    value: str
    happened: pd.Series
    sign: int
    is_assumed: bool

    @property
    def facts(self) -> dict[str, Any]:
        return {"outcome": self.outcome, "value": self.value, "is_assumed": self.is_assumed}


def event_of(work: Work, question: Question) -> Event | None:
    """None if the cases have no outcome, or nothing says which of several values is meant."""
    if (outcome := work.job.case_set.outcome) is None:
        return None
    outcomes, stated = outcomes_of(work), work.parameters["chance_of"] or question.predicts
    positive = positive_of(work, outcome)
    if not (value := stated or positive):
        return None
    happened = (outcomes.str.casefold() == value.casefold()).astype(float)
    sign = 0 if not positive else 1 if positive.casefold() == value.casefold() else -1
    return Event(outcome.title, value, happened, sign, is_assumed=not stated)


def assumed_event(event: Mapping[str, Any] | None, answer: str = "A high answer") -> Iterator[str]:
    """A caution, from an `Event`'s facts."""
    if event and event["is_assumed"]:
        yield (
            f"{answer} is taken to predict that “{event['outcome']}” is {event['value']}. If "
            "the question asked about the other outcome, run this again and name that one."
        )
