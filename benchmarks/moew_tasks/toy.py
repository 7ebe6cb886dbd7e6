"""Two features under covariate shift, judged by precision at 95% recall."""

from typing import Any

import numpy as np
from scipy.special import expit

from moew import Split
from moew.objectives import PrecisionAtRecall

OBJECTIVE = PrecisionAtRecall(0.95, exact=True)  # The paper's measure, of the ranking.


def true_probability(X: np.ndarray) -> np.ndarray:
    return expit(8 * (np.sqrt(X[:, 0]) + X[:, 1] ** 3 - 1.05))


def best_possible(splits: tuple[Split, Split, Split], seed: int) -> list[dict[str, Any]]:
    scores = [OBJECTIVE(split.y, true_probability(split.X)) for split in splits[1:]]
    return [{"weighting": "true probabilities", "validation": scores[0], "test": scores[1]}]


def split(seed: int) -> tuple[Split, Split, Split]:
    rng = np.random.default_rng(seed)

    def draw(rows: int, a: float, b: float) -> Split:
        X = rng.beta(a, b, (rows, 2))
        return Split(X, (rng.random(rows) < true_probability(X)).astype(int))

    return draw(2000, 2, 1), draw(1000, 1, 2), draw(20_000, 1, 2)
