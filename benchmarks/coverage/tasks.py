"""The effect of an attribute that nobody uses, in forced choices between two profiles.

Each of 100 people meets ten pairs, out of a pool so large that pairs are their own, or so small
that many share them. The rival clusters its errors on the participant alone.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.statistics.clustered import ClusteredModel
from analysis.statistics.intervals import ConfidenceInterval

PEOPLE, EACH, ATTRIBUTES = 100, 10, 4


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    raters = pd.Series(np.repeat(np.arange(PEOPLE), 2 * EACH))
    for pool in (20_000, 100, 12):
        met = np.concatenate([random.choice(pool, EACH, replace=False) for _ in range(PEOPLE)])
        pairs = random.normal(size=(pool, 2, ATTRIBUTES))[met]
        appeal = 2 * pairs[:, :, 0] + random.gumbel(size=(len(met), 2))
        chosen = (appeal == appeal.max(axis=1, keepdims=True)).ravel().astype(float)
        X, sets = pairs.reshape(-1, ATTRIBUTES), pd.Series(np.repeat(met, 2))
        for name, told in (("effect", sets), ("rival", sets * 0)):
            model = ClusteredModel(X, chosen, raters=raters, sets=told)
            yield f"{name}, {pool:,} pairs", model.tested(np.eye(ATTRIBUTES)[1]).interval(), 0.0
