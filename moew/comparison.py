"""MOEW beside its baselines and simple rivals, judged on data that chose nothing."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.base import is_classifier
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from moew.estimators import BaseMOEW, objective_of
from moew.halves import CUTS, bias_and_error, describes_whole, half_scores, ids_of_test_rows
from moew.objectives import Objective, PrecisionAtRecall, SubjectTo
from moew.objectives.base import MINUS_RATE, RATE, UNBOUNDED, ObjectiveLike, Range, as_objective
from moew.objectives.wrappers import map_parts
from moew.rivals import SIMPLEST_FIRST, weightings_for, with_weighting
from moew.run import Run
from moew.splits import Array, Split, hold_out
from moew.tabular import fingerprints

HELD_BACK_SHARE = 1 / 3
SURE_ENOUGH = 0.9  # That the best beats uniform weights, for any change to be recommended.
CLOSE_ENOUGH = 0.5  # Standard errors behind the best, for a simpler weighting to be preferred.
REUSED_SHARE = 0.25  # Independent samples of discrete data have a few equal rows too.

Splits = tuple[Split, Split, Split]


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
        intervals of scores that have no ``halves``. 0 suits independent repeats.
    ranges : dict
        The lowest and highest possible value of each measure, which no interval passes. Without
        one, scores that all lie between 0 and 1, or between −1 and 0, are taken for rates.
    halves : list of dict
        For each of ``rows``, its test scores on the same random halves of the data set. Intervals
        are then for what these very models score, on average, on the population.
    """

    rows: list[dict[str, Any]]
    overlap: float = 0.0
    ranges: Mapping[str, Range] = field(default_factory=dict)
    halves: Sequence[Mapping[str, Array]] = field(default=(), repr=False, compare=False)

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
        halves = list(self._halves(weighting, measure).values())
        return self._interval(values, halves, self._range(measure))

    def gain(
        self, weighting: str = "moew", over: str = "uniform", measure: str = "test"
    ) -> Interval:
        """The difference between two weightings, paired by repeat."""
        ours, theirs = self._by_repeat(weighting, measure), self._by_repeat(over, measure)
        low, high = self._range(measure)
        differences = [ours[repeat] - theirs[repeat] for repeat in ours]
        first, second = self._halves(weighting, measure), self._halves(over, measure)
        halves = [first[repeat] - second[repeat] for repeat in first if second]
        return self._interval(differences, halves, (low - high, high - low))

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

    def _interval(self, values: list[float], halves: list[Array], ends: Range) -> Interval:
        if len(halves) < 2:
            return repeat_interval(values, self.overlap, ends)
        mean, (bias, error) = np.mean(values), bias_and_error(np.array(values), np.array(halves))
        return _around(float(mean), stdtrit(CUTS, 0.975) * error, ends, bias)

    def _halves(self, weighting: str, measure: str) -> dict[int, Array]:
        """By repeat, or empty if they cannot give this score an interval."""
        found = {
            row["repeat"]: halves[measure]
            for row, halves in zip(self.rows, self.halves, strict=False)
            if row["weighting"] == weighting and measure in halves
        }
        scores = np.array(list(self._by_repeat(weighting, measure).values()))
        return found if found and describes_whole(scores, np.array(list(found.values()))) else {}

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
    where the search met it, and only the main objective on these. Precision is taken at exactly
    its recall, so that no model is recommended for missing that.
    """
    objective = trial.objective
    if isinstance(objective, SubjectTo):
        if (found := trial.best_score) is not None and found < objective.floor:
            return found
        objective = as_objective(objective.objective)
    try:
        return trial.evaluate(map_parts(objective, _at_exact_recall), held)
    except ValueError:
        return np.nan


def _at_exact_recall(part: Objective) -> Objective:
    return replace(part, exact=True) if type(part) is PrecisionAtRecall else part


def compare(
    estimator: BaseMOEW,
    splits: Iterable[Splits],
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
        As ``random_splits`` gives. If the second repeat tests on rows that the first one held, the
        intervals allow for the luck of that one sample.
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
    rng, measures = check_random_state(estimator.random_state), measures or {}
    count, remaining = length_hint(splits), iter(splits)
    first_two = list(islice(remaining, 2))
    overlap = _overlap(*first_two) if len(first_two) == 2 else 0.0
    rows, halves = [], []
    for repeat, triple in enumerate(
        tqdm(
            chain(first_two, remaining), total=count, unit="repeat", disable=not estimator.progress
        )
    ):
        train, validation, test = triple
        weightings = weightings or weightings_for(estimator, train, group_thresholds)
        seed, runs = rng.randint(2**31 - 1), []
        for weighting in weightings:
            contender = with_weighting(estimator, weighting).set_params(random_state=seed)
            run = _finished(contender, train, validation)
            scores = final_scores(run, test, measures)
            if held_back and len(weightings) > 1:
                scores["held_back"] = _trial_score(contender, train, validation, seed)
            rows.append({"repeat": repeat, "weighting": weighting, **scores})
            if overlap:
                runs.append(run)
        if overlap:
            ids = ids_of_test_rows(triple, np.random.default_rng(seed))
            halves += half_scores(runs, {"test": run.objective, **measures}, test, ids)
    return Comparison(rows, overlap, known_ranges(objective_of(estimator), measures), halves)


def _overlap(first: Splits, second: Splits) -> float:
    """Test rows over the other rows if these divide one data set, and otherwise 0."""
    train, validation, test = second
    known = np.concatenate([fingerprints(split.given, split.y) for split in first])
    is_reused = np.isin(fingerprints(test.given, test.y), known).mean() > REUSED_SHARE
    return len(test) / (len(train) + len(validation)) if is_reused else 0.0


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
    return _around(mean, margin, ends)


def _around(mean: float, margin: float, ends: Range, bias: float = 0) -> Interval:
    """Kept within the ends, and stretched to hold the mean."""
    low, high = np.clip([mean - bias - margin, mean - bias + margin], *ends).tolist()
    return Interval(mean, min(low, mean), max(high, mean))
