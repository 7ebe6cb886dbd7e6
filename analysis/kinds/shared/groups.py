"""Dividing cases into groups by a column, and participants by a trait."""

import math
from collections.abc import Container, Iterable

import pandas as pd

from analysis.snapshots.answers import Answers
from survey.models import Study
from survey.rules.columns import Column, as_text

MOST_GROUPS = 6
OTHER = "All others"
CONDITION = "condition"
EVERYONE = "all"
# Demographics have no schema, so their names are read from this many participants.
PARTICIPANTS_SCANNED = 200


def group_choices(columns: Iterable[Column], first: Container[str] = ()) -> list[tuple[str, str]]:
    """The columns to group by, the likeliest first, and then none."""
    usable = [column for column in columns if column.type == "category" and not column.is_hidden]
    usable.sort(
        key=lambda column: (column.name not in first, not column.protected, not column.levels)
    )
    return [*((column.name, column.title) for column in usable), ("", "None")]


def groups_of(cases: pd.DataFrame, column: Column) -> pd.Series:
    """Each case's group: the column's chosen levels or else its commonest, and then the rest."""
    return commonest(cases[column.name], column.levels)


def commonest(values: pd.Series, levels: Iterable[str] = ()) -> pd.Series:
    ranked = list(values.value_counts().index)
    # A single value left over is better named than called "all others".
    kept = list(levels) or (ranked if len(ranked) == MOST_GROUPS + 1 else ranked[:MOST_GROUPS])
    grouped = values.where(values.isin(kept) | values.isna(), OTHER)
    order = pd.CategoricalDtype(list(dict.fromkeys([*kept, OTHER])))
    return grouped.astype(order).cat.remove_unused_categories()


def trait_choices(study: Study) -> dict[str, str]:
    """What is known of participants, and its wording."""
    instrument = study.protocol.instrument
    traits = {CONDITION: "Condition"} if instrument.conditions else {}
    traits |= {q.key: q.text for q in instrument.background_questions if q.type != "text"}
    described = study.participants.exclude(demographics={})[:PARTICIPANTS_SCANNED]
    names = {name for person in described for name in person.demographics}
    wording = study.trait_wording
    return traits | {name: wording.get(name, name) for name in sorted(names - set(traits))}


def groups_by_trait(answers: Answers, trait: str) -> pd.Series:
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
        return halves(values)
    return values.map(labels).astype(pd.CategoricalDtype(list(dict.fromkeys(labels.values()))))


def halves(values: pd.Series) -> pd.Series:
    """Many numbers are cut at their median. Of anything else, the commonest values are kept."""
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.nunique() > MOST_GROUPS:
        median = numbers.median()
        labels = [f"Up to {median:g}", f"Over {median:g}"]
        return pd.cut(numbers, [-math.inf, median, math.inf], labels=labels)
    return commonest(values.map(as_text, na_action="ignore"))
