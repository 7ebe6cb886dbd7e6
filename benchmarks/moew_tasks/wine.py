"""Log wine prices, judged by the worst mean relative error over four price bands."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.moew_tasks.dividing import divide
from moew import Split, with_weighting
from moew.estimators import BaseMOEW
from moew.objectives import NegWorstRelativeError

OBJECTIVE = NegWorstRelativeError([17, 25, 42], log=True)
WORDS = (
    "acid,angular,austere,barnyard,bright,butter,cassis,charcoal,cigar,complex,cream,crisp,dense,"
    "earth,elegant,flabby,flamboyant,fleshy,food friendly,grip,hint of,intellectual,jam,juicy,"
    "laser,lees,mineral,oak,opulent,refined,silk,steel,structure,tannin,tight,toast,unctuous,"
    "unoaked,velvet"
)


def load(path: Path) -> Split:
    """Read Kaggle's wine reviews, or a table that already has a 0/1 column for each word."""
    table = pd.read_csv(path).dropna(subset=["price", "points"])
    flags = [
        table[word] if word in table else table["description"].str.contains(word, case=False)
        for word in WORDS.split(",")
    ]
    return Split(np.column_stack([table["points"], *flags]), np.log(table["price"].to_numpy()))


def stretched(
    estimator: BaseMOEW, splits: tuple[Split, Split, Split], seed: int
) -> list[dict[str, Any]]:
    """The unweighted model's predictions, shifted and stretched: is that all that weights do?

    Choosing on the test rows is no method. It shows the most that any such change could give.
    """
    train, validation, test = splits
    plain = with_weighting(estimator, "uniform").set_params(random_state=0)
    plain.fit(train.X, train.y, X_val=validation.X, y_val=validation.y)
    center, grid = (
        train.y.mean(),
        list(product(np.linspace(-0.5, 0.1, 25), np.linspace(0.6, 2, 15))),
    )

    def scores(split: Split) -> np.ndarray:
        spread = plain.predict(split.X) - center
        return np.array([OBJECTIVE(split.y, center + shift + by * spread) for shift, by in grid])

    chosen_by = {"validation": scores(validation), "test": scores(test)}
    return [
        {"weighting": f"stretched to suit {name}"}
        | {key: values[own.argmax()] for key, values in chosen_by.items()}
        for name, own in chosen_by.items()
    ]


def split(data: Split, seed: int) -> tuple[Split, Split, Split]:
    """In the paper's proportions, 85 : 12 : 24."""
    validation, test = len(data) * 12 // 121, len(data) * 24 // 121
    return divide(data, (len(data) - validation - test, validation, test), seed)
