"""The groups whose rates a model is held to. Each must be large enough to split three ways."""

import numpy as np
import pandas as pd

from analysis.kinds.shared.groups import MOST_GROUPS, OTHER
from analysis.metric_learning.features import read_levels
from survey.rules.columns import Column

FEWEST_IN_A_GROUP = 20


def comparable_groups(cases: pd.DataFrame, column: Column) -> tuple[np.ndarray, list[str]]:
    """Each case's group, and those large enough to compare. The rest share one."""
    names = read_levels(cases, column.name).astype(str)
    if column.type == "number" and len(set(names)) > MOST_GROUPS:
        names = quarters(cases[column.name].to_numpy())
    sizes = pd.Series(names[names != ""]).value_counts()
    large = sizes.index[sizes >= FEWEST_IN_A_GROUP]
    # Declared levels come first, unless one alone is declared, which would compare nothing.
    declared = [level for level in column.levels if level in large]
    compared = (declared if len(declared) > 1 else list(large))[:MOST_GROUPS]
    return np.where(np.isin(names, compared), names, OTHER), compared


def quarters(values: np.ndarray) -> np.ndarray:
    """Each number's band, named by its ends. Tied values may leave fewer than four."""
    bands = pd.qcut(values, 4, duplicates="drop", labels=False)
    ends = pd.Series(values).groupby(bands).agg(["min", "max"])
    names = {band: f"{low:.4g} to {high:.4g}" for band, low, high in ends.itertuples()}
    return pd.Series(bands).map(names).fillna("").to_numpy(str)
