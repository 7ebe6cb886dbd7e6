"""From every single fit to the tables that compare the learners."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.learners import BASELINES, PRETRAINED, RATER_MODEL, is_replication
from analysis.metric_learning.protocol import Losses
from analysis.statistics.intervals import ConfidenceInterval, crossed_interval

LOSSES = list(Losses._fields)
SHARES = ("triplet", "symmetric")
WHO = ["participant", "origin"]


def compare_learners(
    attempts: pd.DataFrame, parameters: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    """`attempts` has a participant, split and learner, then the losses or a reason for none."""
    attempts = attempts.reindex(columns=[*WHO, "split", "learner", *LOSSES, "reason"])
    attempts["split"] += 1
    fits = attempts[attempts["reason"].isna()].drop(columns="reason")
    grids = attempts.pivot(index="participant", columns=["learner", "split"], values=LOSSES)
    baselines = [*BASELINES, PRETRAINED] if parameters.get("embeddings") else BASELINES
    # The chart rules the paper's learners off.
    learners = sorted([RATER_MODEL, *baselines, *parameters["learners"]], key=is_replication)

    def interval(loss: str, learner: str, baseline: str | None = None) -> ConfidenceInterval:
        grid = grids[loss][learner] - (grids[loss][baseline] if baseline else 0)
        most = 1 if loss in SHARES else np.inf
        found = crossed_interval(grid, parameters["train_share"])
        return found.within(-most if baseline else 0, most)

    def losses(learner: str) -> Row:
        row: Row = {"learner": learner, "replication": is_replication(learner)}
        for loss in LOSSES:
            row |= interval(loss, learner).columns(loss)
        return {**row, "fits": int((fits["learner"] == learner).sum())}

    def difference(loss: str, learner: str, baseline: str) -> Row:
        return interval(loss, learner, baseline).cells("difference")

    def pooling(learner: str) -> Row:
        row: Row = {"learner": learner, "triplet": interval("triplet", learner).estimate}
        row |= interval("symmetric", learner).columns("symmetric")
        if learner != "pooled":
            row |= difference("triplet", learner, "pooled")
            row |= interval("symmetric", learner, "pooled").columns("symmetric_difference")
        return row

    differences = [
        {"learner": learner, "loss": loss, **difference(loss, learner, "euclidean")}
        for loss in LOSSES
        for learner in learners
        if learner != "euclidean"
    ]
    against = [
        {"baseline": key, **difference("symmetric", RATER_MODEL, key)}
        | interval("symmetric", "pooled", key).columns("pooled_difference")
        for key in baselines
    ]
    pooled_and_personal = ["pooled", "personal", *(key for key in learners if key == "ordinal")]
    return {
        "losses": pd.DataFrame(map(losses, learners)),
        "against_baselines": pd.DataFrame(against),
        "differences": pd.DataFrame(differences),
        "pooling": pd.DataFrame(map(pooling, pooled_and_personal)),
        "fits": fits,
        "skipped": attempts.groupby([*WHO, "reason", "learner"], sort=False)
        .size()
        .reset_index(name="splits"),
    }
