"""Two-year recidivism, judged by accuracy less half the Black–white gap in false positives."""

from functools import cache

import pandas as pd

from benchmarks.moew_tasks.dividing import divide
from moew import Recipe, Split
from moew.objectives import Accuracy, NegFPRGap, PositiveRate
from survey.datasets import compas_table

GAP = NegFPRGap(among=("Black", "white"))
OBJECTIVE = Accuracy() + 0.5 * GAP
MEASURES = {"accuracy": Accuracy(), "gap": -1 * GAP, "positive rate": PositiveRate()}
PLAIN_SEARCH = Recipe(zoom=1, training_rows=False)  # The default of release 1.0.


@cache
def load() -> Split:
    table = compas_table()
    race = table["race"].map({"African-American": "Black", "Caucasian": "white"}).fillna("other")
    features = pd.concat(
        [
            table[["age", "juv_fel_count", "juv_misd_count", "priors_count"]],
            table["sex"] == "Female",
            table["c_charge_degree"] == "F",
            pd.get_dummies(race),
        ],
        axis=1,
    )
    outcome = table["two_year_recid"].to_numpy(int)
    return Split(features.to_numpy(float), outcome, {"groups": race.to_numpy(str)})


def split(seed: int) -> tuple[Split, Split, Split]:
    return divide(load(), (3172, 1500, 1500), seed)
