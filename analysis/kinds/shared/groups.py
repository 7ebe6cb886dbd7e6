"""Dividing cases into groups by a column, and participants by a trait."""

from collections.abc import Container, Iterable

import pandas as pd

from analysis.groups import MOST_GROUPS, Groups
from analysis.snapshots.answers import Answers
from survey.models import Study
from survey.rules.columns import Column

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
    """Each case's group, however small, for a description."""
    return Groups.of_column(cases, column, fewest=1).place(cases[column.name])


def grouped(values: pd.Series) -> pd.Series:
    """The same for values of no known type. Many different numbers make a quantity."""
    numbers = pd.to_numeric(values, errors="coerce")
    if is_number := numbers.nunique() > MOST_GROUPS:
        values = numbers
    return Groups.of(values, is_number).place(values)


def trait_choices(study: Study) -> dict[str, str]:
    """What is known of participants, and its wording."""
    instrument = study.protocol.instrument
    traits = {CONDITION: "Condition"} if instrument.conditions else {}
    traits |= {q.key: q.text for q in instrument.background_parts if not q.is_free_text}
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
        asked = (question for question in instrument.background_parts if question.key == trait)
        labels = {option.key: option.label for question in asked for option in question.options}
    if not labels:
        return grouped(values)
    return values.map(labels).astype(pd.CategoricalDtype(list(dict.fromkeys(labels.values()))))
