"""MOEW beside its baselines and simple rivals, judged on data that chose nothing."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.base import is_classifier
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from moew.estimators import BaseMOEW, objective_of
from moew.objectives import SubjectTo
from moew.objectives.base import MINUS_RATE, RATE, UNBOUNDED, ObjectiveLike, Range, as_objective
from moew.rivals import SIMPLEST_FIRST, weightings_for, with_weighting
from moew.run import Run
from moew.splits import Split, hold_out
from moew.tabular import fingerprints

# Nadeau and Bengio's correction suits a fixed model. Much of a paired difference's spread comes
# from the search instead, and averages out over repeats. This share was set by simulation.
SHARED_BY_DIFFERENCES = 0.5
HELD_BACK_SHARE = 1 / 3
SURE_ENOUGH = 0.9  # That the best beats uniform weights, for any change to be recommended.
CLOSE_ENOUGH = 0.5  # Standard errors behind the best, for a simpler weighting to be preferred.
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

    @property
    def weightings(self) -> list[str]:
        return list(dict.fromkeys(row["weighting"] for row in self.rows))

    def recommended(self, among: Iterable[str] | None = None) -> str:
        """The best weighting on validation rows, or a simpler one that is all but as good.

        A search flatters itself on the rows that it chose by, and the more so the more it tries. So
        this goes by the ``held_back`` scores, unless there are none. Test rows play no part.
        """
        names = sorted(among or self.weightings, key=SIMPLEST_FIRST.index)
        frame = pd.DataFrame(self.rows)
        for measure in ("held_back", "validation"):
            if measure in frame:
                scores = frame.pivot(index="repeat", columns="weighting", values=measure)
                if len(scores := scores[names].dropna().astype(float)):
                    break
        shortfalls = scores.rsub(scores[scores.mean().idxmax()], axis=0)
        allowed = pd.Series(CLOSE_ENOUGH, names)
        if "uniform" in names:
            allowed["uniform"] = stdtrit(len(scores) - 1, SURE_ENOUGH)
        return str((shortfalls.mean() <= (allowed * shortfalls.sem()).fillna(0)).idxmax())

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
        return self.difference(differences, (low - high, high - low))

    def difference(self, differences: ArrayLike, ends: Range = UNBOUNDED) -> Interval:
        """The mean of any paired difference between two weightings, given for each repeat."""
        return repeat_interval(differences, SHARED_BY_DIFFERENCES * self.overlap, ends)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each weighting: its mean scores, and its paired test gain over uniform."""
        table = []
        for weighting in self.weightings:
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


def final_scores(run: Run, test: Split, measures: Mapping[str, ObjectiveLike]) -> dict[str, float]:
    """The winner's objective on validation and on test, and each measure on test."""
    test = replace(test, name="test")
    scores = {"validation": run.evaluate(run.objective, run.validation)}
    scores["test"] = run.evaluate(run.objective, test)
    for name, measure in measures.items():
        scores[name] = run.evaluate(measure, test)
    return scores


def hold_back(validation: Split, seed: int, *, stratify: bool) -> tuple[Split, Split]:
    """The validation rows for a trial search, and the rest, on which to score its winner."""
    strata = validation.y if stratify else np.zeros(len(validation))
    held = hold_out(strata, HELD_BACK_SHARE, np.random.default_rng(seed))
    return validation.take(~held, "validation"), validation.take(held, "validation")


def held_back_score(trial: Run, held: Split) -> float:
    """A trial's winner on the rows held back from it, or NaN if they are too few to score.

    So few rows would meet a tight limit only by luck, or by flagging nobody. So a limit is judged
    where the search met it, and only the main objective on these.
    """
    objective = trial.objective
    if isinstance(objective, SubjectTo):
        if (found := trial.best_score) is not None and found < objective.floor:
            return found
        objective = as_objective(objective.objective)
    try:
        return trial.evaluate(objective, held)
    except ValueError:
        return np.nan


def compare(
    estimator: BaseMOEW,
    splits: Iterable[tuple[Split, Split, Split]],
    *,
    measures: Mapping[str, ObjectiveLike] | None = None,
    weightings: Sequence[str] | None = None,
    group_thresholds: bool = False,
    held_back: bool = True,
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
    weightings : sequence of str, or None
        Of "uniform", "importance", "moew", "threshold", "class_weights", "group_weights" and
        "group_thresholds". By default the first three, and the rivals that suit the objective.
    group_thresholds : bool
        Add to those a threshold for each group, which reads the group at decision time.
    held_back : bool
        Run each weighting again without a third of the validation rows, and score it on those,
        for ``Comparison.recommended``. It doubles the time, and is skipped for a lone weighting.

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
            weightings = weightings or weightings_for(estimator, train, group_thresholds)
            first_rows = np.concatenate(
                [fingerprints(split.given, split.y) for split in (train, validation, test)]
            )
        elif np.isin(fingerprints(test.given, test.y), first_rows).mean() > REUSED_SHARE:
            overlap = len(test) / (len(train) + len(validation))
        seed = rng.randint(2**31 - 1)
        for weighting in weightings or ():
            contender = with_weighting(estimator, weighting).set_params(random_state=seed)
            scores = final_scores(_finished(contender, train, validation), test, measures or {})
            if held_back and len(weightings or ()) > 1:
                scores["held_back"] = _trial_score(contender, train, validation, seed)
            rows.append({"repeat": repeat, "weighting": weighting, **scores})
    return Comparison(rows, overlap, known_ranges(objective_of(estimator), measures or {}))


def _finished(estimator: BaseMOEW, train: Split, validation: Split) -> Run:
    run = estimator.start(train, validation)
    while not run.done:
        run.step()
    return run


def _trial_score(estimator: BaseMOEW, train: Split, validation: Split, seed: int) -> float:
    """NaN if the rows are too few to divide. The real search has given any warnings."""
    searched, held = hold_back(validation, seed, stratify=is_classifier(estimator))
    try:
        with warnings.catch_warnings(action="ignore"):
            return held_back_score(_finished(estimator, train, searched), held)
    except ValueError:
        return np.nan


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
