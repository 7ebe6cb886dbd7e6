"""Which of a snapshot's decisions were right."""

import pandas as pd

from analysis.jobs.work import Work
from analysis.snapshots.answers import Answers
from survey.rules.columns import as_text
from survey.rules.pay import mark_decision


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
