"""The models that one repeat of a `frontier` job trains, each recalibrated on validation cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier

from analysis.fairness import ConsistentLogisticRegression
from analysis.fairness.error_rates import platt_scaling
from analysis.fairness.matching import Matching, spline_basis
from analysis.fairness.neighbours import RADIUS, Neighbours, like_cases
from analysis.fairness.stored_models import BoostedTrees, SmoothedScore
from analysis.jobs.results import fit_for_a_file
from analysis.kinds.frontier.parameters import MAIN_WEIGHT, PENALTIES, PLAIN, WEIGHTS
from analysis.kinds.shared.chosen_metric import ChosenMetric, is_described
from analysis.kinds.shared.files import MODEL_FILE, UNIFORM_FILE
from analysis.kinds.shared.protected import Grouping, groupings, protected_columns
from analysis.kinds.training.estimators import in_plain_words
from analysis.kinds.training.objectives import learned_consistency
from analysis.kinds.training.parameters import BUDGETS
from analysis.kinds.training.problem import Problem
from analysis.metric_learning import Metric
from analysis.metric_learning.features import Feature, encode
from analysis.trained import Model, TrainedModel
from moew import DenseModel, Linear, MOEWClassifier, Recipe
from moew.objectives import AUC, WithTrainingRows
from survey.rules.columns import Column

# Half the usual radius, since extreme weights cost more AUC than they gain.
RECIPE = Recipe(embedding="components", dimensions=3, radius=1.5)
SMOOTHED_OVER = 50

Fitted = tuple[tuple[Feature, ...], Model]


@dataclass(frozen=True)
class Candidate:
    """`row` has the cells that name it in the result's tables."""

    row: dict[str, Any]
    trained: TrainedModel


class Rival(NamedTuple):
    row: dict[str, Any]
    fit: Callable[[], Fitted]


class Likeness(NamedTuple):
    """Who is alike among the test cases. `matchings` is by protected column and group."""

    neighbours: Neighbours
    matchings: dict[tuple[str, str], Matching]


class Repeat:
    """One division of the cases. `train`, `validation` and `test` are positions in `cases`."""

    def __init__(self, problem: Problem) -> None:
        self.work, self.problem, self.chosen = problem.work, problem, ChosenMetric(problem.work)
        self.cases, self.metric = problem.cases, self.chosen.in_use()
        self.points = self.metric.transform(self.cases)
        splits = self.problem.train, self.problem.validation, self.problem.test
        self.train, self.validation, self.test = (split.side["row"] for split in splits)
        self.positive = np.zeros(len(self.cases), dtype=bool)
        for split in splits:
            self.positive[split.side["row"]] = split.y == 1
        self._ridge = len(self.problem.features) / 10

    @cached_property
    def neighbours(self) -> dict[str, Neighbours]:
        """Among the training cases, and among the validation cases."""
        names = ("train", "validation")
        return {name: like_cases(self.points[getattr(self, name)]) for name in names}

    @cached_property
    def _groupings(self) -> list[Grouping]:
        return groupings(self.cases, protected_columns(self.work.columns.values()))

    @cached_property
    def groups(self) -> dict[tuple[str, str], np.ndarray]:
        """A mask of the cases for each protected column and group."""
        return {
            (grouping.column.name, group): members
            for grouping in self._groupings
            for group, members in grouping.members.items()
        }

    @cached_property
    def test_likeness(self) -> Likeness:
        return self._likeness(self.metric, self.chosen.blind())

    @cached_property
    def redrawn_likeness(self) -> Likeness | None:
        """Under this repeat's own draw of the metric, which shows how much its doubt matters."""
        if not (draws := self.chosen.draws()):
            return None
        number = self.problem.repeat % len(draws)
        blind = self.chosen.draws(blind=True)[number] if self.chosen.blind() else None
        return self._likeness(draws[number], blind)

    def _likeness(self, metric: Metric, blind: Metric | None) -> Likeness:
        cases, matchings = self.cases.iloc[self.test], {}
        if blind:
            described = is_described(cases, self.metric)
            basis = spline_basis(blind.transform(cases))
            for grouping in self._groupings:
                members = {
                    name: mask[self.test] & described for name, mask in grouping.members.items()
                }
                for group in grouping.compared:
                    ours, theirs = members[group], members[grouping.reference]
                    if ours.any() and theirs.any():
                        matchings[grouping.column.name, group] = Matching(basis, ours, theirs)
        return Likeness(like_cases(metric.transform(cases)), matchings)

    @property
    def score_columns(self) -> list[Column]:
        """The case set's own scores. One with gaps cannot be compared on the same cases."""
        scores = self.work.job.case_set.scores
        return [column for column in scores if self.cases[column.name].notna().all()]

    def rivals(self) -> Iterator[Candidate]:
        """All but MOEW's, the simplest first."""
        return (self._offer(rival.row, *rival.fit()) for rival in self._rivals())

    def candidate(self, point: str) -> Candidate:
        """Just one of them, or of MOEW's."""
        if weights := [weight for weight in WEIGHTS if point == f"moew_{weight:g}"]:
            return self.search(*weights)
        (rival,) = (rival for rival in self._rivals() if rival.row["point"] == point)
        return self._offer(rival.row, *rival.fit())

    def _rivals(self) -> list[Rival]:
        features, wanted = self.problem.features, {"plain", *self.work.parameters["methods"]}
        blind = tuple(one for one in features if not self.work.columns[one.column].protected)
        if blind in ((), features):
            wanted.discard("without_protected")
        found: list[Rival] = []

        def add(
            point: str, label: str, method: str, fit: Callable[[], Fitted], **cells: Any
        ) -> None:
            if method in wanted and (cells.get("model") != "trees" or "trees" in wanted):
                found.append(Rival(_row(point, label, method, **cells), fit))

        plain, trees = (cache(partial(fit, features)) for fit in (self._logistic, self._trees))
        add(PLAIN, "Plain logistic", "plain", plain, file=UNIFORM_FILE)
        method = "without_protected"
        add(method, "Logistic without protected", method, partial(self._logistic, blind))
        for strength in PENALTIES:
            point, label = f"penalty_{strength:g}", f"Logistic, penalty {strength:g}"
            add(
                point,
                label,
                "penalty",
                partial(self._logistic, features, strength),
                penalty=strength,
            )
        add("smoothed", "Logistic, smoothed", "smoothed", partial(self._smoothed_model, plain))

        add("trees", "Plain trees", "plain", trees, model="trees")
        point, label = "trees_without_protected", "Trees without protected"
        add(point, label, method, partial(self._trees, blind), model="trees")
        fit = partial(self._smoothed_model, trees)
        add("trees_smoothed", "Trees, smoothed", "smoothed", fit, model="trees")

        for column in self.score_columns:
            scores = self.cases[column.name].to_numpy(float)[self.train]
            if np.ptp(scores):
                # In standard units, and turned round if a higher score means a lower risk.
                scores = (scores - scores.mean()) / scores.std()
                scores *= np.sign(scores @ self.positive[self.train]) or 1
                point, label = (
                    f"smoothed_{fit_for_a_file(column.name)}",
                    f"{column.title}, smoothed",
                )
                add(point, label, "smoothed", partial(self._smoothed, scores), model="score")
        return found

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
        return self._offer(
            _row(point, label, "moew", weight=weight, file=file), problem.features, model
        )

    def _X(self, features: tuple[Feature, ...]) -> np.ndarray:
        return encode(features, self.cases.iloc[self.train])

    def _logistic(self, features: tuple[Feature, ...], strength: float = 0) -> Fitted:
        fitted = ConsistentLogisticRegression(strength, C=1 / self._ridge)
        fitted.fit(self._X(features), self.positive[self.train], self.neighbours["train"])
        layer, size = (fitted.coef_.T, fitted.intercept_), len(features)
        return features, DenseModel(np.zeros(size), np.ones(size), [layer], "sigmoid")

    def _trees(self, features: tuple[Feature, ...]) -> Fitted:
        seed = self.work.seed("trees", self.problem.repeat)
        trees = HistGradientBoostingClassifier(random_state=seed)
        trees.fit(self._X(features), self.positive[self.train])
        return features, BoostedTrees.from_fitted(trees)

    def _smoothed_model(self, fit: Callable[[], Fitted]) -> Fitted:
        features, model = fit()
        return self._smoothed(_log_odds(model, self._X(features)))

    def _smoothed(self, scores: np.ndarray) -> Fitted:
        model = SmoothedScore(
            components=[list(row) for row in self.metric.components],
            neighbours=min(SMOOTHED_OVER, len(self.train) // 10 + 1),
            radius=RADIUS,
            points=self.points[self.train].tolist(),
            scores=scores.tolist(),
        )
        return self.metric.features, model

    def _offer(
        self, row: dict[str, Any], features: tuple[Feature, ...], fitted: Model
    ) -> Candidate:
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


def _row(point: str, label: str, method: str, **cells: Any) -> dict[str, Any]:
    row = {"point": point, "label": label, "method": method, "model": "logistic"}
    return row | {"file": f"model-{point.replace('_', '-')}.json", **cells}


def _log_odds(model: Model, X: np.ndarray) -> np.ndarray:
    return logit(model.output(X).clip(1e-12, 1 - 1e-12))


def _rescaled(model: Model, slope: float, shift: float) -> Model:
    """The model whose log-odds are `slope` times this one's, plus `shift`."""
    if isinstance(model, DenseModel):
        ((matrix, bias),) = model.layers
        return replace(model, layers=[(slope * matrix, slope * bias + shift)])
    changes = {"slope": slope * model.slope, "shift": slope * model.shift + shift}
    return model.model_copy(update=changes)
