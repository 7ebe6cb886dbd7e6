"""Comparing groups of participants. The participant is the unit, since their answers are linked."""

import math

import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.shared.groups import MOST_GROUPS, commonest
from analysis.kinds.summary.parameters import CONDITION
from analysis.snapshots.answers import Answers
from analysis.statistics.intervals import UNKNOWN, difference_interval, mean_interval

MEASURES = {"rating": "rating", "yes": "decision", "right": "accuracy"}


def compare_participants(judgments: pd.DataFrame, answers: Answers, trait: str) -> list[Row]:
    """Each group's means, and their difference from the first group's."""
    if not trait:
        return []
    own = judgments.groupby("participant")[list(MEASURES)].mean().rename(columns=MEASURES)
    groups = dict(list(own.groupby(_groups(answers, trait), observed=True)))
    rows = []
    for measure in own.columns[own.notna().any()]:
        values = {group: members[measure] for group, members in groups.items()}
        for place, group in enumerate(values):
            first = next(iter(values.values()))
            gap = difference_interval(values[group], first) if place else UNKNOWN
            rows.append(
                {"measure": measure, "group": group, "participants": values[group].count()}
                | mean_interval(values[group]).columns("mean")
                | gap.columns("difference")
            )
    return rows


def _groups(answers: Answers, trait: str) -> pd.Series:
    """Each participant's group, as an ordered category."""
    people, instrument = answers.participants, answers.instrument
    if trait == CONDITION:
        values = people["condition"]
        labels = {arm.key: arm.label for arm in instrument.conditions}
    else:
        values = people["background"].map(lambda known: known.get(trait))
        asked = (question for question in instrument.background_questions if question.key == trait)
        labels = {option.key: option.label for question in asked for option in question.options}
    if not labels:
        return _bands(values)
    return values.map(labels).astype(pd.CategoricalDtype(list(dict.fromkeys(labels.values()))))


def _bands(values: pd.Series) -> pd.Series:
    """Many numbers are cut at their median. Of anything else, the commonest values are kept."""
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.nunique() > MOST_GROUPS:
        median = numbers.median()
        labels = [f"Up to {median:g}", f"Over {median:g}"]
        return pd.cut(numbers, [-math.inf, median, math.inf], labels=labels)
    return commonest(values)
