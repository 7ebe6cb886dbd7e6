"""The units of a `planning` job: smaller studies, replayed from this one's ratings."""

import math
import warnings
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.planning.designs import FEWEST_RATINGS, TRAIN_SHARE, seconds_per_case
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.panel import Panel, panel_of
from analysis.metric_learning import NothingToLearn, NoTripletsError, triplet_loss
from analysis.metric_learning.protocol import training_mask
from analysis.statistics.intervals import crossed_interval
from survey.rules.refusal import Refusal

MOST_SCORED = 50

# A design too small to form a triplet keeps the Euclidean metric, and is scored as such.
warnings.filterwarnings("ignore", category=NothingToLearn)


def try_designs(
    work: Work, repeat: int, cases_each: list[int], participants: list[int]
) -> list[Row]:
    """On one split, each design's loss for each participant's held-out ratings."""
    panel, seed = panel_of(work), work.seed("split", repeat)
    train = training_mask(len(panel.cases), TRAIN_SHARE, seed)
    _, X = encode_cases(work, panel.cases, train=train)
    everyone = [panel.rows_of(person) for person in range(len(panel.participants))]
    scored = np.random.default_rng(work.seed("scored")).permutation(len(everyone))[:MOST_SCORED]
    held_out = {
        int(person): everyone[person][~train[panel.case[everyone[person]]]] for person in scored
    }

    # Larger designs extend smaller ones, so that their differences are not luck of the draw.
    random = np.random.default_rng(work.seed("draw", repeat))
    pools = [
        random.permutation(own[train[panel.case[own]]])
        for own in everyone
        if len(own) >= FEWEST_RATINGS
    ]
    pools = [pools[index] for index in random.permutation(len(pools))]
    rows = _losses(panel, X, held_out, {"repeat": repeat, "cases_each": 0, "participants": 0})
    for each, people in product(cases_each, participants):
        used = np.concatenate([pool[:each] for pool in pools[:people]])
        points = panel.fit_pooled(X, used, random_state=seed).transform(X) if len(used) > 2 else X
        design = {"repeat": repeat, "cases_each": each, "participants": people}
        rows += _losses(panel, points, held_out, design)
    return rows


def conclude(work: Work) -> Findings:
    parameters = work.parameters
    losses = pd.DataFrame([row for rows in work.outputs("try_designs") for row in rows])
    if losses.empty:
        raise Refusal("Nobody’s held-out ratings differ enough to test a metric on.")
    seconds, source = seconds_per_case(work.answers, parameters)
    rows = []
    for (each, people), own in losses.groupby(["cases_each", "participants"]):
        grid = own.pivot(index="rater", columns="repeat", values="triplet")
        minutes = math.ceil(parameters["setup_minutes"] + each * seconds / 60)
        pay = math.ceil(round(minutes * parameters["hourly_rate"] / 0.6, 6))  # in minor units
        rows.append(
            {"cases_each": each, "participants": people}
            | crossed_interval(grid, TRAIN_SHARE).columns("triplet")
            | {"minutes": minutes, "pay": pay / 100, "cost": people * pay / 100}
        )
    euclidean, designs = rows[0], pd.DataFrame(rows[1:])
    designs["within_tolerance"] = (
        designs["triplet"] <= designs["triplet"].min() + parameters["tolerance"]
    )
    cheapest = designs[designs["within_tolerance"]].sort_values(["cost", "triplet"]).index[0]
    designs["recommended"] = designs.index == cheapest
    facts = {
        "euclidean": euclidean["triplet"],
        "seconds_per_case": seconds,
        "time_source": source,
        "currency": work.answers.instrument.pay.currency,
    }
    return Findings({"designs": designs}, facts)


def _losses(
    panel: Panel, points: np.ndarray, held_out: dict[int, np.ndarray], design: Row
) -> list[Row]:
    rows = []
    for rater, own in held_out.items():
        with suppress(NoTripletsError):
            if len(own) > 2:
                loss = triplet_loss(points[panel.case[own]], panel.rating[own])
                rows.append({**design, "rater": rater, "triplet": loss})
    return rows
