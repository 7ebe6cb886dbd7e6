"""Consistency under a learned metric, as an objective for the `moew` library."""

from dataclasses import dataclass

from analysis.fairness.individual import consistency
from analysis.fairness.neighbours import NEIGHBOURS, like_cases
from moew import Split
from moew.objectives import Objective, Predict, Scorer


@dataclass(frozen=True)
class Consistency(Objective):
    """How alike a model scores like cases, among the rows that it is scored on.

    It reads the side column ``points``, which places each row as `Metric.transform` does.

    Examples
    --------
    >>> ages = list(range(100))
    >>> round(Consistency()([0] * 100, ages, points=ages), 2)
    0.96
    """

    n_neighbors: int = NEIGHBOURS

    score_range = (0.0, 1.0)

    def bind(self, split: Split, train: Split) -> Scorer:
        neighbours = like_cases(split.column("points"), self.n_neighbors)

        def score(predict: Predict) -> float:
            output = predict(split)
            if output.ndim > 1:
                raise ValueError(
                    "Consistency needs one score for each row, so at most two classes."
                )
            return consistency(output, neighbours)

        return score
