"""Objectives on the order in which a model puts the rows."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from moew.objectives.base import RATE, Objective, Predict, Scorer, numbers, positives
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

    Each split is scored at its own threshold, since at a fixed one a model could gain precision by
    missing the recall. The model keeps the threshold of the validation rows.
    """

    recall: float = 0.95

    score_range = RATE

    def __post_init__(self) -> None:
        check_share(self.recall)

    @property
    def rule(self) -> Recall:
        return Recall(self.recall)

    def bind(self, split: Split, train: Split) -> Scorer:
        positive = positives(split)
        if not positive.any():
            raise ValueError(f"Recall is undefined: the {split.name} data has no positives.")
        rule = self.rule

        def score(predict: Predict) -> float:
            output = predict(split)
            return positive[output >= rule.lowest_flagged(output[positive])].mean()

        return score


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
