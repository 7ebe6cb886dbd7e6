"""The units of a `sensitivity` job."""

import warnings
from itertools import product

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.shared.comparing import mark_clear
from analysis.kinds.shared.encoding import encode_cases
from analysis.learners import LEARNERS
from analysis.metric_learning import NothingToLearn, NoTripletsError, triplet_loss
from analysis.metric_learning.protocol import training_mask
from analysis.statistics.intervals import Effect
from survey.rules.refusal import Refusal

COMPARED = ("euclidean", "lsml", "ordinal")
CELL = ["learner", "sigma", "sigma_test"]

# The result lists every fit that had nothing to learn, so the worker's log need not.
warnings.filterwarnings("ignore", category=NothingToLearn)


def score_draw(work: Work, draw: int) -> list[Row]:
    """For one sample of cases, each cell's loss or the reason why it has none."""
    parameters, seed = work.parameters, work.seed("draw", draw)
    scored = _scored_cases(work)
    cases = scored.sample(min(parameters["sample_size"], len(scored)), random_state=seed)
    train = training_mask(len(cases), parameters["train_share"], seed)
    _, X = encode_cases(work, cases, train=train)
    scores = cases[parameters["score"]].to_numpy()
    rows = []
    for key, sigma in product(COMPARED, parameters["sigmas"]):
        learner = LEARNERS[key].build(sigma=sigma, alpha=parameters["alpha"], random_state=seed)
        points = learner.fit(X[train], scores[train]).transform(X[~train])
        for sigma_test in parameters["test_sigmas"]:
            loss, reason = np.nan, learner.fallback_reason_
            if not reason:
                try:
                    loss = triplet_loss(points, scores[~train], sigma_test, rule="paper")
                except NoTripletsError:
                    reason = f"The held-out scores form no triplet at sigma {sigma_test:g}."
            cell = {"learner": key, "sigma": sigma, "sigma_test": sigma_test}
            rows.append({"draw": draw, **cell, "triplet": loss, "reason": reason})
    return rows


def conclude(work: Work) -> Findings:
    attempts = pd.DataFrame([row for rows in work.outputs("score_draw") for row in rows])
    by_draw = attempts.pivot(index="draw", columns=CELL, values="triplet")
    parameters, scored = work.parameters, len(_scored_cases(work))
    tested = min(parameters["sample_size"], scored) * (1 - parameters["train_share"])
    overlap, least = tested / (scored - tested), parameters["sigmas"][0]
    losses, margins = [], []
    grid = {sigma: {"sigma_test": sigma} for sigma in parameters["test_sigmas"]}
    for key, sigma, sigma_test in product(COMPARED, parameters["sigmas"], grid):
        draws = by_draw[key, sigma, sigma_test]
        cell = {"learner": key, "sigma": sigma, "sigma_test": sigma_test}
        loss = _over_draws(draws, overlap).interval().within(0, 1)
        gain = _difference(draws - by_draw["euclidean", sigma, sigma_test], overlap)
        losses.append(
            cell | loss.cells("triplet") | {"sd": draws.std(), **gain, "fits": draws.count()}
        )
        grid[sigma_test][key if key == "euclidean" else f"{key}_{sigma}"] = loss.estimate
        if key != "euclidean" and sigma != least:
            change = _difference(draws - by_draw[key, least, sigma_test], overlap)
            margins.append(cell | {"against": least} | change)
    mark_clear([*losses, *margins])
    skipped = attempts.groupby([*CELL, "reason"]).size().reset_index(name="draws")
    return Findings(
        {"losses": losses, "margins": margins, "grid": list(grid.values()), "skipped": skipped},
        {"scored_cases": scored},
    )


def _over_draws(values: pd.Series, overlap: float) -> Effect:
    """The mean, with Nadeau and Bengio's correction for shared cases."""
    count = max(int(values.count()), 1)
    return Effect(values.mean(), values.var() * (1 / count + overlap) or np.nan, count - 1)


def _difference(values: pd.Series, overlap: float) -> Row:
    effect = _over_draws(values, overlap)
    return effect.interval().columns("difference") | {"p": effect.p_value()}


def _scored_cases(work: Work) -> pd.DataFrame:
    score = work.parameters["score"]
    cases = work.cases.dropna(subset=score)
    if len(cases) < 10:
        raise Refusal(f"Only {len(cases)} cases have a value of “{score}”, and this needs 10.")
    return cases
