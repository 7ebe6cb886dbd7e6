"""From every single fit to the tables that compare the learners."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.metric_learning.protocol import Losses
from analysis.statistics.intervals import Interval, crossed_interval

LOSSES = list(Losses._fields)
WHO = ["participant", "origin"]


def compare_learners(
    attempts: pd.DataFrame, parameters: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    """`attempts` has a participant, split and learner, then the losses or a reason for none."""
    attempts = attempts.reindex(columns=[*WHO, "split", "learner", *LOSSES, "reason"])
    attempts["split"] += 1
    fits = attempts[attempts["reason"].isna()].drop(columns="reason")
    grids = attempts.pivot(index="participant", columns=["learner", "split"], values=LOSSES)
    learners = parameters["learners"]

    def interval(loss: str, learner: str, baseline: str | None = None) -> Interval:
        grid = grids[loss][learner] - (grids[loss][baseline] if baseline else 0)
        return crossed_interval(grid, parameters["train_share"])

    def losses(learner: str) -> Row:
        row: Row = {"learner": learner}
        for loss in LOSSES:
            mean, low, high = interval(loss, learner)
            row |= {loss: mean, f"{loss}_low": np.maximum(low, 0), f"{loss}_high": high}
        return {**row, "fits": int((fits["learner"] == learner).sum())}

    def difference(loss: str, learner: str, baseline: str) -> Row:
        mean, low, high = interval(loss, learner, baseline)
        return {"difference": mean, "low": low, "high": high}

    differences = [
        {"learner": learner, "loss": loss, **difference(loss, learner, "euclidean")}
        for loss in LOSSES
        for learner in learners
        if learner != "euclidean"
    ]
    pooling = [
        {
            "learner": learner,
            "triplet": interval("triplet", learner).estimate,
            **(difference("triplet", learner, "pooled") if learner != "pooled" else {}),
        }
        for learner in ["pooled", "personal", *["ordinal"] * ("ordinal" in learners)]
    ]
    return {
        "losses": pd.DataFrame(map(losses, learners)),
        "differences": pd.DataFrame(differences),
        "pooling": pd.DataFrame(pooling),
        "fits": fits,
        "skipped": attempts.groupby([*WHO, "reason", "learner"], sort=False)
        .size()
        .reset_index(name="splits"),
    }
