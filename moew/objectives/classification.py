"""Objectives on a classifier's decisions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from moew.objectives.base import MINUS_RATE, RATE, Objective, Predict, Scorer, numbers, positives
from moew.objectives.decisions import EVEN_ODDS, Coverage, Rule
from moew.splits import Array, Split
from moew.tabular import group_names


def predicted_class(output: Array) -> Array:
    return output.argmax(axis=1) if output.ndim == 2 else (output > 0.5).astype(int)


@dataclass(frozen=True)
class Accuracy(Objective):
    """The share of right decisions: the model's own, or for two classes those of ``rule``."""

    rule: Rule | None = None

    score_range = RATE

    def bind(self, split: Split, train: Split) -> Scorer:
        mistakes = _bind_mistakes(self.rule, split, train)
        return lambda predict: 1 - mistakes(predict).mean()


@dataclass(frozen=True)
class PositiveRate(Objective):
    """The share of rows flagged: a measure to watch, or to constrain."""

    rule: Rule = EVEN_ODDS

    score_range = RATE

    def bind(self, split: Split, train: Split) -> Scorer:
        positives(split)
        decide = self.rule.bind(split, train)
        return lambda predict: decide(predict).mean()


@dataclass(frozen=True)
class Precision(Objective):
    """The share of flagged rows that are positive, or 0 if none is flagged."""

    rule: Rule = EVEN_ODDS

    score_range = RATE

    def bind(self, split: Split, train: Split) -> Scorer:
        positive, decide = positives(split), self.rule.bind(split, train)

        def score(predict: Predict) -> float:
            flagged = decide(predict)
            return flagged @ positive / max(flagged.sum(), 1)

        return score


@dataclass(frozen=True)
class TruePositiveRate(Objective):
    """The share of positive rows that are flagged."""

    rule: Rule = EVEN_ODDS

    score_range = RATE

    def bind(self, split: Split, train: Split) -> Scorer:
        positive, decide = positives(split), self.rule.bind(split, train)
        if not positive.any():
            raise ValueError(f"Recall is undefined: the {split.name} data has no positives.")
        return lambda predict: decide(predict)[positive].mean()


@dataclass(frozen=True)
class NegWorstClassError(Objective):
    """Minus the highest error rate of any class that the data holds. ``rule`` is for two."""

    rule: Rule | None = None

    score_range = MINUS_RATE

    def bind(self, split: Split, train: Split) -> Scorer:
        truth = _class_indices(split)
        sizes, mistakes = np.maximum(np.bincount(truth), 1), _bind_mistakes(self.rule, split, train)
        return lambda predict: -(np.bincount(truth, weights=mistakes(predict)) / sizes).max()


@dataclass(frozen=True)
class NegFPRGap(Objective):
    """Minus the highest false positive rate of any group less the lowest. Needs ``groups``.

    ``among`` limits the groups compared; name a crossing of several columns by a tuple. A group
    with no negatives has no rate and is left out.
    """

    rule: Rule = EVEN_ODDS
    among: Sequence[object] | None = None

    score_range = MINUS_RATE

    def bind(self, split: Split, train: Split) -> Scorer:
        groups, counted = split.groups, ~positives(split)
        if self.among is not None:
            counted &= np.isin(groups, group_names(self.among))
        names, codes, sizes = np.unique(groups[counted], return_inverse=True, return_counts=True)
        if len(names) < 2:
            raise ValueError(
                "A gap in false positive rates needs two groups with negative examples, and the "
                f"{split.name} data has {names.tolist() or 'none'}."
            )
        decide = self.rule.bind(split, train)
        rows = np.flatnonzero(counted)
        return lambda predict: -np.ptp(np.bincount(codes, decide(predict)[rows]) / sizes)


@dataclass(frozen=True)
class CostPerWrongImpression(Objective):
    """Cost saved by rightly blocked rows, per impression of wrongly blocked ones.

    The top ``coverage`` is blocked. Needs ``costs`` and ``impressions``. Fewer than one wrongly
    blocked impression counts as one, so that a faultless model has a finite score.
    """

    coverage: float = 0.05

    @property
    def rule(self) -> Rule:
        return Coverage(self.coverage)

    def bind(self, split: Split, train: Split) -> Scorer:
        positive, decide = positives(split), self.rule.bind(split, train)
        saved, lost = numbers(split, "costs") * positive, numbers(split, "impressions") * ~positive

        def score(predict: Predict) -> float:
            blocked = decide(predict)
            return blocked @ saved / max(blocked @ lost, 1.0)

        return score


def _bind_mistakes(rule: Rule | None, split: Split, train: Split) -> Callable[[Predict], Array]:
    if rule is None and (split.classes is None or len(split.classes) > 2):
        truth = _class_indices(split)
        return lambda predict: predicted_class(predict(split)) != truth
    positive, decide = positives(split), (rule or EVEN_ODDS).bind(split, train)
    return lambda predict: np.abs(decide(predict) - positive)


def _class_indices(split: Split) -> Array:
    if split.y.dtype.kind not in "biuf" or (split.y < 0).any() or (split.y % 1).any():
        raise ValueError("This objective needs classes, given as 0, 1, ... in a direct call.")
    return split.y.astype(int)
