"""What participants were asked once, or what an import says of them, a value for each person."""

import numpy as np
import pandas as pd

from analysis.snapshots.answers import Answers
from survey.rules.questions import Question


def given_for(answers: Answers, key: str) -> pd.Series:
    """As stored, for those who have one."""
    given = answers.participants["background"].map(lambda known: known.get(key) or None)
    return given.dropna().astype(str)


def answers_to(answers: Answers, part: Question) -> pd.Series:
    """Those that fit the question, which a demographic of the same name may not."""
    given = given_for(answers, part.key)
    if part.is_typed_number:  # whose range an old release could narrow
        return given[as_numbers(given).notna()]
    return given[given.map(part.could_store).astype(bool)]


def values_for(answers: Answers, part: Question) -> pd.Series:
    return answers_to(answers, part).map(part.value).astype(float)


def as_numbers(given: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(given, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))
