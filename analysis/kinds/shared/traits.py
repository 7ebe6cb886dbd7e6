"""Dividing participants into groups by their condition or their background."""

import math

import pandas as pd

from analysis.kinds.shared.groups import MOST_GROUPS, commonest
from analysis.snapshots.answers import Answers
from survey.models import Study
from survey.rules.columns import as_text

CONDITION = "condition"
# Demographics have no schema, so their names are read from this many participants.
PARTICIPANTS_SCANNED = 200


def trait_choices(study: Study) -> dict[str, str]:
    """What is known of participants, and its wording."""
    instrument = study.protocol.instrument
    traits = {CONDITION: "Condition"} if instrument.conditions else {}
    traits |= {q.key: q.text for q in instrument.background_questions if q.type != "text"}
    described = study.participants.exclude(demographics={})[:PARTICIPANTS_SCANNED]
    names = {name for person in described for name in person.demographics}
    return traits | {name: name for name in sorted(names - set(traits))}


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
