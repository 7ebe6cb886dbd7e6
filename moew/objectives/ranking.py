"""Objectives on the order in which a model puts the rows."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from moew.objectives.base import RATE, Objective, Predict, Scorer, numbers, positives
from moew.objectives.classification import Precision
from moew.objectives.decisions import Coverage, Recall, Rule, check_share
from moew.splits import Split


@dataclass(frozen=True)
class AUC(Objective):
    """The area under the ROC curve: how often a positive outranks a negative, ties being half."""

    score_range = RATE

    def bind(self, split: Split, train: Split) -> Scorer:
        positive = positives(split)
        count, pairs = positive.sum(), positive.sum() * (~positive).sum()
        if not pairs:
            raise ValueError(f"AUC is undefined: the {split.name} data has only one class.")
        lowest = count * (count + 1) / 2
        return lambda predict: (rankdata(predict(split))[positive].sum() - lowest) / pairs


@dataclass(frozen=True)
class PrecisionAtRecall(Objective):
    """Precision at the highest threshold that finds ``recall`` of the positives.

    The model keeps the threshold of the validation rows, and all rows are scored by its decisions.
    On new rows their recall may be lower or higher. With ``exact``, each split is cut where it has
    just that recall: a measure of the ranking, as AUC is, and not of any model's decisions.
    """

    recall: float = 0.95
    exact: bool = False

    score_range = RATE

    def __post_init__(self) -> None:
        check_share(self.recall)

    @property
    def rule(self) -> Recall:
        return Recall(self.recall)

    def bind(self, split: Split, train: Split) -> Scorer:
        if not positives(split).any():
            raise ValueError(f"Recall is undefined: the {split.name} data has no positives.")
        precision = Precision(self.rule).bind(split, train)
        if self.exact:  # A bare function of the rows brings no thresholds with it.
            return lambda predict: precision(lambda rows: predict(rows))
        return precision


@dataclass(frozen=True)
class TopShareGrade(Objective):
    """The mean graded score of the ``share`` of rows ranked highest. Needs ``grades``."""

    share: float = 0.4

    def __post_init__(self) -> None:
        check_share(self.share)

    @property
    def rule(self) -> Rule:
        return Coverage(self.share)

    def bind(self, split: Split, train: Split) -> Scorer:
        if split.classes is not None:
            positives(split)
        grades, decide = numbers(split, "grades"), self.rule.bind(split, train)

        def score(predict: Predict) -> float:
            flagged = decide(predict)
            return np.average(grades, weights=flagged) if flagged.any() else grades.min()

        return score
