"""Communities with much violent crime, in four groups by their share of white residents."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.moew_tasks.dividing import divide
from moew import Split
from moew.objectives import (
    Accuracy,
    Coverage,
    NegFPRGap,
    Objective,
    PositiveRate,
    Rule,
    ShiftedThresholds,
)
from survey.datasets import crime_path

ONE_THRESHOLD, SHIFTED = Coverage(0.278), ShiftedThresholds(0.278)
OBJECTIVE = Accuracy(ONE_THRESHOLD) + 0.5 * NegFPRGap(ONE_THRESHOLD)
FIRST_FEATURE, SHARE_WHITE, VIOLENT_CRIME = 5, 8, 127  # Columns of the UCI file.


def measures(rule: Rule) -> dict[str, Objective]:
    gap = -1 * NegFPRGap(rule)
    return {"accuracy": Accuracy(rule), "gap": gap, "positive rate": PositiveRate(rule)}


@cache
def load() -> Split:
    table = pd.read_csv(crime_path(), header=None, na_values="?")
    features = table.iloc[:, FIRST_FEATURE:VIOLENT_CRIME].dropna(axis=1)
    groups = np.searchsorted([0.63, 0.84, 0.94], table[SHARE_WHITE])
    outcome = (table[VIOLENT_CRIME] > 0.28).to_numpy(int)
    return Split(features.to_numpy(float), outcome, {"groups": groups})


def split(seed: int) -> tuple[Split, Split, Split]:
    return divide(load(), (994, 500, 500), seed)
