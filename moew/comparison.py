"""MOEW beside uniform and importance weights, judged on data that chose nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.base import clone
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from moew.estimators import BaseMOEW, objective_of
from moew.objectives.base import MINUS_RATE, RATE, UNBOUNDED, ObjectiveLike, Range, as_objective
from moew.recipe import as_recipe
from moew.run import Run
from moew.splits import Split
from moew.tabular import fingerprints

WEIGHTINGS = ("uniform", "importance", "moew")
REUSED_SHARE = 0.25  # Independent samples of discrete data have a few equal rows too.


@dataclass(frozen=True)
class Interval:
    """A mean over repeats and its 95% interval. One repeat gives no interval."""

    mean: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Comparison:
    """The scores of each weighting in each repeat, and their means with intervals.

    Parameters
    ----------
    rows : list of dict
        A ``repeat``, a ``weighting`` and the scores of one finished search.
    overlap : float
        Test rows over the other rows, where the repeats redivide one data set. It widens the
        intervals to allow for the luck of that one sample. 0 suits independent repeats.
    ranges : dict
        The lowest and highest possible value of each measure, which no interval passes. Without
        one, scores that all lie between 0 and 1, or between −1 and 0, are taken for rates.
    """

    rows: list[dict[str, Any]]
    overlap: float = 0.0
    ranges: Mapping[str, Range] = field(default_factory=dict)

    def score(self, weighting: str, measure: str = "test") -> Interval:
        """One weighting's mean score."""
        values = list(self._by_repeat(weighting, measure).values())
        return repeat_interval(values, self.overlap, self._range(measure))

    def gain(
        self, weighting: str = "moew", over: str = "uniform", measure: str = "test"
    ) -> Interval:
        """The difference between two weightings, paired by repeat."""
        ours, theirs = self._by_repeat(weighting, measure), self._by_repeat(over, measure)
        low, high = self._range(measure)
        differences = [ours[repeat] - theirs[repeat] for repeat in ours]
        return repeat_interval(differences, self.overlap, (low - high, high - low))

    def summary(self) -> list[dict[str, Any]]:
        """A row for each weighting: its mean scores, and its paired test gain over uniform."""
        table = []
        for weighting in dict.fromkeys(row["weighting"] for row in self.rows):
            test, gain = self.score(weighting), self.gain(weighting)
            table.append(
                {"weighting": weighting, "validation": self.score(weighting, "validation").mean}
                | {"test": test.mean, "test_low": test.low, "test_high": test.high}
                | {"gain": gain.mean, "gain_low": gain.low, "gain_high": gain.high}
            )
        return table

    def _range(self, measure: str) -> Range:
        if measure in self.ranges:
            return self.ranges[measure]
        values = np.array([row[measure] for row in self.rows if measure in row])
        fitting = (r for r in (RATE, MINUS_RATE) if ((r[0] <= values) & (values <= r[1])).all())
        return next(fitting, UNBOUNDED)

    def _by_repeat(self, weighting: str, measure: str) -> dict[int, float]:
        values = {row["repeat"]: row[measure] for row in self.rows if row["weighting"] == weighting}
        if not values:
            raise ValueError(f"The comparison has no results for {weighting!r}.")
        return values


def with_weighting(estimator: BaseMOEW, weighting: str) -> BaseMOEW:
    """A copy with the same model and budget. The two baselines keep their weights fixed."""
    if weighting not in WEIGHTINGS:
        raise ValueError(f"weighting must be one of {WEIGHTINGS}, not {weighting!r}.")
    copy = clone(estimator)
    if weighting != "moew":
        copy.set_params(recipe=replace(as_recipe(estimator.recipe), radius=0.0))
    return copy.set_params(importance=None) if weighting == "uniform" else copy


def final_scores(run: Run, test: Split, measures: Mapping[str, ObjectiveLike]) -> dict[str, float]:
    """The winner's objective on validation and on test, and each measure on test."""
    test = replace(test, name="test")
    scores = {"validation": run.evaluate(run.objective, run.validation)}
    scores["test"] = run.evaluate(run.objective, test)
    for name, measure in measures.items():
        scores[name] = run.evaluate(measure, test)
    return scores


def compare(
    estimator: BaseMOEW,
    splits: Iterable[tuple[Split, Split, Split]],
    *,
    measures: Mapping[str, ObjectiveLike] | None = None,
    weightings: Sequence[str] = WEIGHTINGS,
) -> Comparison:
    """Run each weighting on each (training, validation, test) triple.

    Every weighting trains the same number of models and keeps the best on validation. Only
    that one meets the test rows, where it is scored by the objective and by ``measures``.

    Parameters
    ----------
    estimator : MOEWClassifier or MOEWRegressor
    splits : iterable of (Split, Split, Split)
        As ``random_splits`` gives. If later repeats test on rows that the first one held, the
        intervals allow for that overlap.
    measures : dict or None
        Further objectives to score the winners by, under their names.
    weightings : sequence of {"uniform", "importance", "moew"}

    Returns
    -------
    Comparison
    """
    rng, rows = check_random_state(estimator.random_state), []
    first_rows, overlap = np.empty(0), 0.0
    for repeat, (train, validation, test) in enumerate(
        tqdm(splits, unit="repeat", disable=not estimator.progress)
    ):
        if repeat == 0:
            first_rows = np.concatenate(
                [fingerprints(split.given, split.y) for split in (train, validation, test)]
            )
        elif np.isin(fingerprints(test.given, test.y), first_rows).mean() > REUSED_SHARE:
            overlap = len(test) / (len(train) + len(validation))
        seed = rng.randint(2**31 - 1)
        for weighting in weightings:
            contender = with_weighting(estimator, weighting).set_params(random_state=seed)
            run = contender.start(train, validation)
            while not run.done:
                run.step()
            scores = final_scores(run, test, measures or {})
            rows.append({"repeat": repeat, "weighting": weighting, **scores})
    return Comparison(rows, overlap, known_ranges(objective_of(estimator), measures or {}))


def known_ranges(
    objective: ObjectiveLike, measures: Mapping[str, ObjectiveLike]
) -> dict[str, Range]:
    """The range of each of ``final_scores``, where its objective declares one."""
    named = {"validation": objective, "test": objective, **measures}
    ranges = {name: as_objective(each).score_range for name, each in named.items()}
    return {name: ends for name, ends in ranges.items() if ends != UNBOUNDED}


def repeat_interval(values: ArrayLike, overlap: float, ends: Range) -> Interval:
    """Student's interval, with Nadeau and Bengio's correction for repeats that share rows.

    The variance of the mean is that between repeats times ``1 / repeats + overlap``.
    """
    sample = np.asarray(values, dtype=float)
    mean, count = float(sample.mean()), len(sample)
    if count < 2:
        return Interval(mean, None, None)
    margin = float(stdtrit(count - 1, 0.975) * sample.std(ddof=1) * np.sqrt(1 / count + overlap))
    low, high = np.clip([mean - margin, mean + margin], *ends).tolist()
    return Interval(mean, min(low, mean), max(high, mean))
