"""What kind of prediction an outcome column calls for, and which decisions it shows right."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import pandas as pd

from analysis.jobs.work import Work
from analysis.snapshots.answers import Answers
from survey.models import CaseSet
from survey.rules.columns import Column, as_text
from survey.rules.pay import mark_decision

Task = Literal["binary", "multiclass", "regression"]
# Of two classes the positive one sorts last, unless it is one of these.
POSITIVE_WORDS = ("yes", "y", "true", "positive", "high")


def task_of(case_set: CaseSet, outcome: Column) -> Task:
    """Two values are two classes. More are a quantity in a number column, and otherwise classes."""
    return _task_of(case_set.digest, case_set, outcome)


@lru_cache(maxsize=64)
def _task_of(digest: str, case_set: CaseSet, outcome: Column) -> Task:
    """Kept by the cases' hash: to find only two values it reads them all, for each form."""
    seen: set[str] = set()
    for values in case_set.cases.values_list("values", flat=True).iterator():
        seen.add(as_text(values.get(outcome.name)).strip())
        if len(seen - {""}) > 2:
            return "regression" if outcome.type == "number" else "multiclass"
    return "binary"


def has_binary_outcome(case_set: CaseSet) -> bool:
    return case_set.outcome is not None and task_of(case_set, case_set.outcome) == "binary"


def in_class_order(labels: Iterable[str], outcome: Column) -> list[str]:
    """Of two, the positive one comes last."""
    if outcome.type == "number":
        return sorted(labels, key=float)
    return sorted(labels, key=word_order)


def word_order(label: str) -> tuple[bool, str, str]:
    return label.casefold() in POSITIVE_WORDS, label.casefold(), label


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
