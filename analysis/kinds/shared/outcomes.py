"""What an outcome column calls for, which value is its event, and which decisions were right."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from django import forms

from analysis.groups import as_levels
from analysis.jobs.parameters import ParametersForm
from analysis.jobs.work import Work
from analysis.snapshots.answers import Answers
from survey.domain.design.case_sets import settle_event
from survey.importers.doubts import Doubt, Undecided, Way
from survey.models import CaseSet
from survey.rules.columns import Column, as_text, plain_event, value_named
from survey.rules.pay import mark_decision

Task = Literal["binary", "multiclass", "regression"]


class OutcomeForm(ParametersForm):
    """The base of a form whose job reads an outcome. It asks for an unclear event, once."""

    positive = forms.CharField(
        required=False,
        max_length=1_000,
        label="The event that scores predict",
        help_text="One of the outcome’s two values. It is kept with the cases, for later analyses.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ask_about(self.study.case_set, self.study.case_set.outcome)

    def ask_about(self, case_set: CaseSet, outcome: Column | None) -> None:
        self._outcome, self._values = outcome, two_values(case_set, outcome) if outcome else ()
        field = self.fields["positive"]
        field.initial = known_event(case_set, outcome) if outcome else ""
        field.widget = forms.HiddenInput()
        if self._values and not field.initial:
            field.widget = forms.RadioSelect(choices=[(value, value) for value in self._values])

    def clean_positive(self) -> str:
        if not (self._outcome and self._values):
            return ""
        named = self.cleaned_data["positive"] or self.fields["positive"].initial
        if not (event := value_named(named, self._values)):
            self.refuse("positive", _which_event(self._outcome, self._values))
        return event

    def remember(self) -> None:
        if self._outcome and not self.fields["positive"].initial:
            event = self.cleaned_data["positive"]
            settle_event(case_set=self.case_set(), column=self._outcome.name, positive=event)


def task_of(case_set: CaseSet, outcome: Column) -> Task:
    """Two values are two classes. More are a quantity in a number column, and otherwise classes."""
    if len(_first_values(case_set.digest, case_set, outcome.name)) <= 2:
        return "binary"
    return "regression" if outcome.type == "number" else "multiclass"


def two_values(case_set: CaseSet, outcome: Column) -> tuple[str, ...]:
    """Empty unless the column has just two."""
    values = _first_values(case_set.digest, case_set, outcome.name)
    return values if len(values) == 2 else ()


@lru_cache(maxsize=64)
def _first_values(digest: str, case_set: CaseSet, column: str) -> tuple[str, ...]:
    """Up to three. Kept by the cases' hash: to find only two it reads them all, for each form."""
    seen: set[str] = set()
    for values in case_set.cases.values_list("values", flat=True).iterator():
        seen |= {as_text(values.get(column)).strip()} - {""}
        if len(seen) > 2:
            break
    return tuple(sorted(seen))


def has_binary_outcome(case_set: CaseSet) -> bool:
    return case_set.outcome is not None and task_of(case_set, case_set.outcome) == "binary"


def known_event(case_set: CaseSet, outcome: Column) -> str:
    """The stored event, or else the plain one. Empty if it has to be asked for, or has none."""
    return outcome.positive or plain_event(two_values(case_set, outcome))


def positive_of(work: Work, outcome: Column) -> str:
    """The event of the outcome that a job reads, or "" unless that has two values."""
    case_set = work.job.case_set
    if not (values := two_values(case_set, outcome)):
        return ""
    # A job that an earlier release queued was never asked.
    if not (event := work.parameters.get("positive") or known_event(case_set, outcome)):
        raise _which_event(outcome, values)
    return event


def _which_event(outcome: Column, values: tuple[str, ...]) -> Undecided:
    question = (
        f"Which value of “{outcome.title}” is the event that scores predict: “{values[0]}” or "
        f"“{values[1]}”? Choose it in the analysis’s settings. You are asked only once."
    )
    ways = [Way(f"“{value}”", "positive", [value]) for value in values]
    return Undecided(Doubt("event", question, ways))


def in_class_order(labels: Iterable[str], positive: str) -> list[str]:
    """In alphabetical order, but the event comes last."""
    return sorted(labels, key=lambda label: (label == positive, label.casefold(), label))


def outcomes_of(work: Work) -> pd.Series:
    """As text, for the cases that have one."""
    outcome = work.job.case_set.outcome
    return work.cases[outcome.name].dropna().map(as_text) if outcome else pd.Series(dtype=str)


def marks_of(answers: Answers, outcomes: pd.Series) -> pd.Series:
    """For each judgment: 1 if its decision was right, 0 if wrong, and NaN if that is unknown."""
    shown = answers.judgments
    if (decision := answers.instrument.with_role("decision")) is None:
        return pd.Series(float("nan"), shown.index)
    marks = {
        (option.key, outcome): mark_decision(decision, option.key, outcome)
        for option in decision.options
        for outcome in outcomes.unique()
    }
    pairs = zip(shown[decision.key], shown["case"].map(outcomes), strict=True)
    return pd.Series([marks.get(pair) for pair in pairs], shown.index, dtype=float)


def targets_of(work: Work, cases: pd.DataFrame, outcome: Column) -> tuple[np.ndarray, list[str]]:
    """Each case's place among the classes, and the classes; or its quantity, and none."""
    labels = as_levels(cases[outcome.name])
    sizes = labels.value_counts()
    if outcome.type == "number" and len(sizes) > 2:
        return cases[outcome.name].to_numpy(), []
    classes = in_class_order(sizes.index, positive_of(work, outcome))
    return labels.map(classes.index).to_numpy(int), classes


def binary_outcomes(work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the cases with an outcome, and with the event. Empty unless it has two values."""
    outcome = work.job.case_set.outcome
    if not (outcome and (event := positive_of(work, outcome))):
        return np.zeros(len(work.cases), dtype=bool), np.zeros(len(work.cases), dtype=bool)
    labels = as_levels(work.cases[outcome.name]).to_numpy()
    return labels != "", labels == event
