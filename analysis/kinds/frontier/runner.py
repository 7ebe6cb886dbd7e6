"""The units of a `frontier` job: one search for each weight of consistency in each repeat."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.frontier.parameters import HEADLINE_WEIGHT
from analysis.kinds.moew.files import MODEL_FILE, UNIFORM_FILE
from analysis.kinds.moew.human_objectives import learned_consistency
from analysis.kinds.moew.parameters import BUDGETS
from analysis.kinds.moew.problem import Problem, judged_cases, prepare
from analysis.kinds.moew.training import in_plain_words
from analysis.statistics.discrimination import natural_threshold
from analysis.statistics.intervals import mean_interval
from analysis.trained import TrainedModel
from moew import DenseModel, MOEWClassifier, Recipe, final_scores, with_weighting
from moew.objectives import AUC, Accuracy, Objective, WithTrainingRows

MEASURES = ("consistency", "auc", "accuracy")
UNIFORM = "uniform"
RADIUS = 1.5  # half the usual, since extreme weights cost more AUC than they gain


def train(work: Work, *, repeat: int, weight: float | None) -> dict[str, Any]:
    problem = prepare(work, repeat)
    measures = {"consistency": learned_consistency(problem), "auc": AUC(), "accuracy": Accuracy()}
    batches, size = BUDGETS[work.parameters["budget"]]
    estimator = MOEWClassifier(
        # Differences in AUC are small, and validation cases alone measure them too noisily.
        WithTrainingRows(AUC()) + (weight or 0) * measures["consistency"],
        recipe=Recipe(radius=RADIUS),
        n_batches=batches,
        batch_size=size,
        random_state=work.seed("search", repeat),
    )
    with in_plain_words():
        weighted = with_weighting(estimator, UNIFORM if weight is None else "moew")
        run = weighted.start(problem.train, problem.validation)
        while not run.done:
            run.step()
        scores = final_scores(run, problem.test, measures)
    point = {"point": UNIFORM, "label": "Unweighted model", "file": UNIFORM_FILE}
    if weight is not None:
        file = MODEL_FILE if weight == HEADLINE_WEIGHT else f"model-weight-{weight:g}.json"
        point = {"point": f"moew_{weight:g}", "label": f"MOEW, weight {weight:g}", "file": file}
    rows = [point | {"weight": weight} | {name: scores[name] for name in MEASURES}]
    if weight is None:
        rows += _score_columns(problem, measures)
    found: dict[str, Any] = {"rows": [{"repeat": repeat + 1, **row} for row in rows]}
    if repeat == 0:
        trained_on = problem.cases.index[problem.train.side["row"]].tolist()
        model = DenseModel.from_arrays(run.state())
        outcome = work.parameters["outcome"]
        trained = TrainedModel(outcome, problem.classes, problem.features, model, trained_on)
        found["model"] = trained.to_json()
    return found


def conclude(work: Work) -> Findings:
    outputs, problem = list(work.outputs("train")), prepare(work, 0)
    repeats = pd.DataFrame([row for output in outputs for row in output["rows"]])
    baseline = repeats[repeats["point"] == UNIFORM].set_index("repeat")
    frontier = []
    for _, own in repeats.set_index("repeat").groupby("point", sort=False):
        row = own.iloc[0][["point", "label", "weight", "file"]].to_dict()
        for name in MEASURES:
            row |= mean_interval(own[name]).columns(name)
            row |= mean_interval(own[name] - baseline[name]).columns(f"{name}_change")
        frontier.append(row)
    return Findings(
        tables={"frontier": frontier, "repeats": repeats.drop(columns="file")},
        facts={
            "outcome": work.columns[work.parameters["outcome"]].title,
            "sizes": [len(problem.train), len(problem.validation), len(problem.test)],
            "judged": len(judged_cases(work)),
        },
        files={out["rows"][0]["file"]: out["model"].encode() for out in outputs if "model" in out},
    )


def _score_columns(problem: Problem, measures: dict[str, Objective]) -> Iterator[Row]:
    """The case set's own scores, on the same test cases. One with gaps cannot be compared."""
    for column in problem.work.job.case_set.scores:
        if problem.cases[column.name].notna().all():
            scores = problem.cases[column.name].to_numpy()
            own = scores[problem.test.side["row"]]
            outputs = {"consistency": own, "auc": own, "accuracy": own > natural_threshold(scores)}
            yield {"point": f"score_{column.name}", "label": column.title} | {
                name: _score(measures[name], problem, outputs[name]) for name in MEASURES
            }


def _score(measure: Objective, problem: Problem, output: np.ndarray) -> float:
    return measure.bind(problem.test, problem.train)(lambda _: output.astype(float))
