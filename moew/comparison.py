"""MOEW beside uniform and importance weights, judged on data that chose nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.base import clone
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from moew.estimators import BaseMOEW
from moew.objectives.base import ObjectiveLike
from moew.recipe import as_recipe
from moew.run import Run
from moew.splits import Split

WEIGHTINGS = ("uniform", "importance", "moew")


@dataclass(frozen=True)
class Interval:
    """A mean over repeats and its 95% t interval. One repeat gives no interval."""

    mean: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Comparison:
    """``rows`` has a ``repeat``, a ``weighting`` and the scores of one finished search."""

    rows: list[dict[str, Any]]

    def score(self, weighting: str, measure: str = "test") -> Interval:
        return _interval(list(self._by_repeat(weighting, measure).values()))

    def gain(
        self, weighting: str = "moew", over: str = "uniform", measure: str = "test"
    ) -> Interval:
        """The difference between two weightings, paired by repeat."""
        ours, theirs = self._by_repeat(weighting, measure), self._by_repeat(over, measure)
        return _interval([ours[repeat] - theirs[repeat] for repeat in ours])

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
    """
    rng, rows = check_random_state(estimator.random_state), []
    for repeat, (train, validation, test) in enumerate(
        tqdm(splits, unit="repeat", disable=not estimator.progress)
    ):
        seed = rng.randint(2**31 - 1)
        for weighting in weightings:
            contender = with_weighting(estimator, weighting).set_params(random_state=seed)
            run = contender.start(train, validation)
            while not run.done:
                run.step()
            scores = final_scores(run, test, measures or {})
            rows.append({"repeat": repeat, "weighting": weighting, **scores})
    return Comparison(rows)


def _interval(values: ArrayLike) -> Interval:
    sample = np.asarray(values, dtype=float)
    mean, count = float(sample.mean()), len(sample)
    if count < 2:
        return Interval(mean, None, None)
    margin = float(stdtrit(count - 1, 0.975) * sample.std(ddof=1) / np.sqrt(count))
    return Interval(mean, mean - margin, mean + margin)
