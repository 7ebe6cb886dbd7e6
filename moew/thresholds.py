"""Setting each candidate's thresholds: by the objective's own rule, or for the best score."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from scipy.special import expit

from moew.decision_rule import DecisionRule, just_below
from moew.objectives import AUC, Objective, Predict, Scorer, SubjectTo, WeightedSum
from moew.objectives.decisions import (
    EVEN_ODDS,
    Coverage,
    Negatives,
    Predictions,
    Rule,
    ShiftedThresholds,
)
from moew.objectives.wrappers import WithTrainingRows, parts_of, with_rows_of
from moew.splits import Array, Split

Tuning = Literal["fixed", "tuned", "by_group"]

COARSE, FINE = 16, 8  # Points on a line, and then between the best one's neighbours.
FALSE_POSITIVE_RATES = expit(np.linspace(-4.5, 2.5, 29))
DRAWS = 12
OFFSET_STEPS = np.geomspace(1.0, 0.05, 300)


def rule_of(objective: Objective) -> Rule:
    """The first rule that a term has as its ``rule``, other than even odds."""
    rules = (getattr(part, "rule", None) for part in parts_of(objective))
    return next((r for r in rules if isinstance(r, Rule) and r != EVEN_ODDS), EVEN_ODDS)


def can_tune(objective: Objective, tuning: Tuning, train: Split) -> bool:
    """Whether this tuning is open to the objective, and could change its score."""
    rule = rule_of(objective)
    if tuning == "by_group":
        is_open = rule == EVEN_ODDS or isinstance(rule, Coverage)
        return is_open and "groups" in train.side and len(np.unique(train.y)) == 2
    neutral = (AUC, WeightedSum, SubjectTo, WithTrainingRows)
    return rule == EVEN_ODDS and not all(isinstance(part, neutral) for part in parts_of(objective))


class Tuner:
    """Gives each candidate its ``DecisionRule``.

    Parameters
    ----------
    scorer : Scorer
        The objective, bound to ``rows``.
    rows : Split
        Those that candidates are scored on.
    pools : bool
        Whether the training rows may join in setting thresholds by group.
    """

    def __init__(
        self,
        tuning: Tuning,
        objective: Objective,
        scorer: Scorer,
        rows: Split,
        train: Split,
        validation: Split,
        pools: bool,
    ) -> None:
        if tuning not in get_args(Tuning):
            raise ValueError(f"threshold must be one of {get_args(Tuning)}, not {tuning!r}.")
        if tuning != "fixed" and not can_tune(objective, tuning, train):
            raise ValueError(
                f"threshold={tuning!r} needs an objective that depends on the threshold and has "
                "no rule of its own. 'by_group' also needs two classes and the side column groups."
            )
        self._tuning, self._objective, self._scorer = tuning, objective, scorer
        self._rows, self._train, self._validation, self._pools = rows, train, validation, pools
        self._classes = 0 if train.classes is None else len(train.classes)
        self.follows = rule_of(objective) if self._classes == 2 else EVEN_ODDS

    @property
    def is_slow(self) -> bool:
        """Offsets for many classes take too long to tune for every candidate."""
        return self._tuning == "tuned" and self._classes > 2

    def predictions(self, output: Predict) -> Predictions:
        return Predictions(output, self._rule(output), self.follows)

    def _rule(self, output: Predict) -> DecisionRule:
        rule = self.follows
        if self._tuning == "by_group" and isinstance(rule, Coverage):
            return ShiftedThresholds(rule.share).fit(output, self._rows, self._train)
        if self._tuning == "by_group":
            return self._group_thresholds(output)
        if self._tuning == "fixed":
            return rule.fit(output, self._rule_rows, self._train)

        def score(candidate: DecisionRule) -> float:
            return float(np.nan_to_num(self._scorer(Predictions(output, candidate)), nan=-np.inf))

        values = output(self._rows)
        if self._classes > 2:
            return _class_offsets(score, self._classes)
        if self._classes:
            return _best_along(values, lambda value: DecisionRule(just_below(value)), score)
        residuals = self._rows.y - values
        return _best_along(residuals, lambda value: DecisionRule(offsets=(value,)), score)

    @cached_property
    def _rule_rows(self) -> Split:
        """A rule is set on the rows that its term is scored on, or a search could game it."""
        pooled = (part for part in parts_of(self._objective) if isinstance(part, WithTrainingRows))
        if self.follows != EVEN_ODDS and self.follows in map(rule_of, pooled):
            return with_rows_of(self._validation, self._train)
        return self._rows

    @cached_property
    def _group_scorer(self) -> tuple[Split, Scorer]:
        if not self._pools:
            return self._rows, self._scorer
        rows = with_rows_of(self._validation, self._train)
        return rows, self._objective.bind(rows, self._train)

    def _group_thresholds(self, output: Predict) -> DecisionRule:
        """One false positive rate for all groups: that with the best score to expect on new rows.

        On the rows that set them the rates are equal, whichever is chosen. On others they differ
        by chance, and by more the higher they are. So each is scored with such differences drawn.
        """
        rows, scorer = self._group_scorer
        negatives = Negatives(output(rows), rows)
        sizes = np.array(list(negatives.sizes.values()), dtype=float)
        # The arcsine of a rate's root has a standard error of 1 / (2√n), whatever the rate.
        errors = 0.5 * np.sqrt((1 + len(rows) / len(self._validation)) / sizes)
        half = np.random.default_rng(0).standard_normal((DRAWS // 2, len(sizes)))
        draws = errors * np.vstack([half, -half]) / np.sqrt((half**2).mean(axis=0))
        if any(isinstance(part, SubjectTo) for part in parts_of(self._objective)):
            draws = np.zeros((1, len(sizes)))  # The surest way to keep a limit is to flag nobody.

        def expected(rate: float) -> float:
            drawn = np.sin(np.clip(np.arcsin(np.sqrt(rate)) + draws, 0, np.pi / 2)) ** 2
            rules = (
                negatives.rule(rate, dict(zip(negatives.sizes, row, strict=True))) for row in drawn
            )
            return float(np.mean([scorer(Predictions(output, rule)) for rule in rules]))

        scores = np.nan_to_num([expected(rate) for rate in FALSE_POSITIVE_RATES], nan=-np.inf)
        return negatives.rule(FALSE_POSITIVE_RATES[scores.argmax()])


def _best_along(
    values: Array, rule_at: Callable[[float], DecisionRule], score: Callable[[DecisionRule], float]
) -> DecisionRule:
    """The best rule at any quantile of ``values``. The plain one wins a tie."""
    ordered, best = np.sort(values), DecisionRule()
    highest, low, high = score(best), 0, len(ordered) - 1
    for count in (COARSE, FINE):
        places = np.linspace(low, high, count + 2).round().astype(int)
        rules = [rule_at(float(ordered[place])) for place in places[1:-1]]
        scores = [score(rule) for rule in rules]
        pick = int(np.argmax(scores))
        if scores[pick] > highest:
            best, highest = rules[pick], scores[pick]
        low, high = places[pick], places[pick + 2]
    return best


def _class_offsets(score: Callable[[DecisionRule], float], classes: int) -> DecisionRule:
    """Random steps that shrink, each on a few classes, and kept if it raises the score."""
    rng, offsets, highest = np.random.default_rng(0), np.zeros(classes), score(DecisionRule())
    for size in OFFSET_STEPS:
        moved = offsets + size * rng.standard_normal(classes) * (rng.random(classes) < 3 / classes)
        if (found := score(DecisionRule(offsets=tuple(moved.tolist())))) > highest:
            offsets, highest = moved, found
    return DecisionRule(offsets=tuple(offsets.tolist()))
