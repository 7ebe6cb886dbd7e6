"""The models that one repeat of a `frontier` job trains, each recalibrated on validation cases."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier

from analysis.fairness import ConsistentLogisticRegression
from analysis.fairness.error_rates import platt_scaling
from analysis.fairness.matching import Matching
from analysis.fairness.neighbours import Neighbours, nearest_cases
from analysis.fairness.stored_models import BoostedTrees, SmoothedScore
from analysis.jobs.work import Work
from analysis.kinds.frontier.parameters import MAIN_WEIGHT, PENALTIES, PLAIN
from analysis.kinds.shared.chosen_metric import ChosenMetric
from analysis.kinds.shared.files import MODEL_FILE, UNIFORM_FILE, fit_for_a_file
from analysis.kinds.shared.protected import Grouping, groupings, protected_columns
from analysis.kinds.training.estimators import in_plain_words
from analysis.kinds.training.objectives import learned_consistency
from analysis.kinds.training.parameters import BUDGETS
from analysis.kinds.training.problem import prepare
from analysis.metric_learning.features import Feature, encode
from analysis.trained import Model, TrainedModel
from moew import DenseModel, Linear, MOEWClassifier, Recipe
from moew.objectives import AUC, WithTrainingRows
from survey.rules.columns import Column

# Half the usual radius, since extreme weights cost more AUC than they gain.
RECIPE = Recipe(embedding="components", dimensions=3, radius=1.5)
SMOOTHED_OVER = 50


@dataclass(frozen=True)
class Candidate:
    """`row` has the cells that name it in the result's tables."""

    row: dict[str, Any]
    trained: TrainedModel


class Repeat:
    """One division of the cases. `train`, `validation` and `test` are positions in `cases`."""

    def __init__(self, work: Work, number: int) -> None:
        self.work, self.problem = work, prepare(work, number)
        self.cases, self.metric = self.problem.cases, ChosenMetric(work).in_use()
        self.points = self.metric.transform(self.cases)
        splits = self.problem.train, self.problem.validation, self.problem.test
        self.train, self.validation, self.test = (split.side["row"] for split in splits)
        self.positive = np.zeros(len(self.cases), dtype=bool)
        for split in splits:
            self.positive[split.side["row"]] = split.y == 1
        self._ridge = len(self.problem.features) / 10

    @cached_property
    def neighbours(self) -> dict[str, Neighbours]:
        """Among each split's own cases."""
        names = ("train", "validation", "test")
        return {name: nearest_cases(self.points[getattr(self, name)]) for name in names}

    @cached_property
    def _groupings(self) -> list[Grouping]:
        return groupings(self.cases, protected_columns(self.work.columns.values()))

    @cached_property
    def test_groups(self) -> dict[tuple[str, str], np.ndarray]:
        """A mask of the test cases for each protected column and group."""
        return {
            (grouping.column.name, group): members[self.test]
            for grouping in self._groupings
            for group, members in grouping.members.items()
        }

    @cached_property
    def test_matchings(self) -> dict[tuple[str, str], Matching]:
        """Each group's test cases, matched with its reference group's as an audit does it."""
        if (blind := ChosenMetric(self.work).unprotected(self.metric)) is None:
            return {}
        points, found = blind.transform(self.cases.iloc[self.test]), {}
        for grouping in self._groupings:
            theirs = grouping.members[grouping.reference][self.test]
            for group in grouping.compared:
                if theirs.any() and (ours := grouping.members[group][self.test]).any():
                    found[grouping.column.name, group] = Matching(points, ours, theirs)
        return found

    @property
    def score_columns(self) -> list[Column]:
        """The case set's own scores. One with gaps cannot be compared on the same cases."""
        scores = self.work.job.case_set.scores
        return [column for column in scores if self.cases[column.name].notna().all()]

    def rivals(self) -> Iterator[Candidate]:
        """All but MOEW's, the simplest first."""
        features = self.problem.features
        blind = tuple(one for one in features if not self.work.columns[one.column].protected)
        can_drop = blind not in ((), features)

        plain = self._logistic(features)
        yield self._offer(PLAIN, "Plain logistic", "plain", features, plain, file=UNIFORM_FILE)
        if can_drop:
            label, method = "Logistic without protected", "without_protected"
            yield self._offer(method, label, method, blind, self._logistic(blind))
        for strength in PENALTIES:
            model = self._logistic(features, strength)
            point, label = f"penalty_{strength:g}", f"Logistic, penalty {strength:g}"
            yield self._offer(point, label, "penalty", features, model, penalty=strength)
        log_odds = _log_odds(plain, self._X(features))
        yield self._smoothed("smoothed", "Logistic, smoothed", "logistic", log_odds)

        trees = self._trees(features)
        yield self._offer("trees", "Plain trees", "plain", features, trees, model="trees")
        if can_drop:
            point, label = "trees_without_protected", "Trees without protected"
            fitted = self._trees(blind)
            yield self._offer(point, label, "without_protected", blind, fitted, model="trees")
        log_odds = _log_odds(trees, self._X(features))
        yield self._smoothed("trees_smoothed", "Trees, smoothed", "trees", log_odds)

        for column in self.score_columns:
            scores = self.cases[column.name].to_numpy(float)[self.train]
            if np.ptp(scores):
                # In standard units, and turned round if a higher score means a lower risk.
                scores = (scores - scores.mean()) / scores.std()
                scores *= np.sign(scores @ self.positive[self.train]) or 1
                point = f"smoothed_{fit_for_a_file(column.name)}"
                yield self._smoothed(point, f"{column.title}, smoothed", "score", scores)

    def search(self, weight: float) -> Candidate:
        problem, (batches, size) = self.problem, BUDGETS[self.work.parameters["budget"]]
        estimator = MOEWClassifier(
            # Differences in AUC are small, and validation cases alone measure them too noisily.
            WithTrainingRows(AUC()) + weight * learned_consistency(problem),
            model=Linear(penalty=self._ridge),
            recipe=RECIPE,
            n_batches=batches,
            batch_size=size,
            random_state=self.work.seed("search", problem.repeat),
        )
        with in_plain_words():
            run = estimator.start(problem.train, problem.validation)
            while not run.done:
                run.step()
        point, label = f"moew_{weight:g}", f"MOEW, weight {weight:g}"
        file = MODEL_FILE if weight == MAIN_WEIGHT else f"model-weight-{weight:g}.json"
        model = DenseModel.from_arrays(run.state())
        return self._offer(point, label, "moew", problem.features, model, weight=weight, file=file)

    def _X(self, features: tuple[Feature, ...]) -> np.ndarray:
        return encode(features, self.cases.iloc[self.train])

    def _logistic(self, features: tuple[Feature, ...], strength: float = 0) -> DenseModel:
        fitted = ConsistentLogisticRegression(strength, C=1 / self._ridge)
        fitted.fit(self._X(features), self.positive[self.train], self.neighbours["train"])
        layer, size = (fitted.coef_.T, fitted.intercept_), len(features)
        return DenseModel(np.zeros(size), np.ones(size), [layer], "sigmoid")

    def _trees(self, features: tuple[Feature, ...]) -> BoostedTrees:
        seed = self.work.seed("trees", self.problem.repeat)
        trees = HistGradientBoostingClassifier(random_state=seed)
        return BoostedTrees.from_fitted(trees.fit(self._X(features), self.positive[self.train]))

    def _smoothed(self, point: str, label: str, base: str, scores: np.ndarray) -> Candidate:
        model = SmoothedScore(
            components=[list(row) for row in self.metric.components],
            neighbours=min(SMOOTHED_OVER, len(self.train) // 10 + 1),
            points=self.points[self.train].tolist(),
            scores=scores.tolist(),
        )
        return self._offer(point, label, "smoothed", self.metric.features, model, model=base)

    def _offer(
        self,
        point: str,
        label: str,
        method: str,
        features: tuple[Feature, ...],
        fitted: Model,
        **cells: Any,
    ) -> Candidate:
        row = {"point": point, "label": label, "method": method, "model": "logistic"}
        row |= {"file": f"model-{point.replace('_', '-')}.json", **cells}
        X = encode(features, self.cases.iloc[self.validation])
        slope, shift = platt_scaling(_log_odds(fitted, X), self.positive[self.validation])
        trained = TrainedModel(
            self.work.parameters["outcome"],
            self.problem.classes,
            features,
            _rescaled(fitted, slope, shift),
            training_cases=self.cases.index[self.train].tolist(),
            calibration_cases=self.cases.index[self.validation].tolist(),
        )
        return Candidate(row, trained)


def _log_odds(model: Model, X: np.ndarray) -> np.ndarray:
    return logit(model.output(X).clip(1e-12, 1 - 1e-12))


def _rescaled(model: Model, slope: float, shift: float) -> Model:
    """The model whose log-odds are `slope` times this one's, plus `shift`."""
    if isinstance(model, DenseModel):
        ((matrix, bias),) = model.layers
        return replace(model, layers=[(slope * matrix, slope * bias + shift)])
    changes = {"slope": slope * model.slope, "shift": slope * model.shift + shift}
    return model.model_copy(update=changes)
