"""Comparing groups of participants. The participant is the unit, since their answers are linked."""

import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.summary.descriptives import MOST_GROUPS, OTHER
from analysis.kinds.summary.parameters import CONDITION
from analysis.snapshots.answers import Answers
from analysis.statistics.means import difference_with_interval, mean_with_interval

MEASURES = {"rating": "rating", "yes": "decision", "right": "accuracy"}


def compare_participants(judgments: pd.DataFrame, answers: Answers, trait: str) -> list[Row]:
    """Each group's means, and their difference from the first group's."""
    if not trait:
        return []
    own = judgments.groupby("participant")[list(MEASURES)].mean().rename(columns=MEASURES)
    groups = dict(list(own.groupby(_groups(answers, trait), observed=True)))
    rows = []
    for measure in own.columns[own.notna().any()]:
        for place, (group, members) in enumerate(groups.items()):
            mean = mean_with_interval(members[measure])
            row = {"measure": measure, "group": group, "participants": members[measure].count()}
            row |= {"mean": mean.value, "low": mean.low, "high": mean.high}
            gap = difference_with_interval(members[measure], next(iter(groups.values()))[measure])
            names = ("difference", "difference_low", "difference_high")
            rows.append(row | dict(zip(names, gap if place else [None] * 3, strict=True)))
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
        numbers = pd.to_numeric(values, errors="coerce")
        if numbers.nunique() > MOST_GROUPS:
            median = numbers.median()
            values = (numbers > median).where(numbers.notna())
            labels = {False: f"Up to {median:g}", True: f"Over {median:g}"}  # type: ignore[dict-item]
        else:
            common = values.value_counts().index[:MOST_GROUPS]
            labels = {
                value: str(value) if value in common else OTHER
                for value in values.value_counts().index
            }
    return values.map(labels).astype(pd.CategoricalDtype(list(dict.fromkeys(labels.values()))))
