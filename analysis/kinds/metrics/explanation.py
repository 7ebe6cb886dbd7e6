"""What the pooled and personal metrics attend to."""

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings
from analysis.jobs.work import Work
from analysis.kinds.metrics.files import FEATURES_FILE, POOLED_FILE, personal_file
from analysis.kinds.metrics.raters import consistencies, learnability
from analysis.kinds.metrics.trade_offs import trade_offs
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.panel import Panel, panel_of
from analysis.metric_learning.metric import column_shares, metric_of
from survey.rules.vignette import placeholders


def explain(
    work: Work,
    *,
    pooled: np.ndarray,
    personal: Sequence[np.ndarray | None],
    resampled: Sequence[np.ndarray],
    fits: pd.DataFrame,
) -> Findings:
    """Tables, facts and files from the components of the panel, its members and its resamples."""
    panel = panel_of(work)
    encoder, X = encode_cases(work, panel.cases)
    covariance = np.atleast_2d(np.cov(X, rowvar=False))

    def shares(components: np.ndarray) -> dict[str, float]:
        return column_shares(encoder.features_, components, covariance)

    def metric_file(components: np.ndarray, whose: str) -> bytes:
        simulated = " Includes simulated participants." * work.job.used_simulated_answers
        description = f"{whose} in the study {work.job.study.slug}.{simulated}"
        return metric_of(encoder.features_, components, description).to_json().encode()

    importance = pd.DataFrame({"share": shares(pooled)})
    spread = pd.DataFrame(map(shares, resampled), columns=importance.index, dtype=float)
    importance = importance.assign(low=spread.quantile(0.025), high=spread.quantile(0.975))
    importance = importance.sort_values("share", ascending=False, kind="stable")

    files = {POOLED_FILE: metric_file(pooled, "The pooled metric"), FEATURES_FILE: _npz(panel, X)}
    own_shares, own_files = {}, {}
    for key, components in zip(panel.participants, personal, strict=True):
        if components is not None:
            own_shares[key], own_files[key] = shares(components), personal_file(key)
            files[own_files[key]] = metric_file(components, f"The metric of participant {key}")

    origins = work.answers.participants["origin"]
    measure, consistency = consistencies(work.answers, panel, X)
    losses = fits.groupby(["participant", "learner"])["triplet"].mean().unstack()
    losses = losses.reindex(columns=[*work.parameters["learners"], "pooled", "personal"])
    participants = pd.DataFrame(
        {
            "origin": origins,
            "ratings": pd.Series(np.bincount(panel.rater), panel.participants),
            "consistency": consistency,
            "pooled_triplet": losses["pooled"],
            "personal_triplet": losses["personal"],
            "file": pd.Series(own_files, dtype=object),
        },
        index=pd.Index(panel.participants, name="participant"),
    )
    case_map, axis_shares = _map(panel, X @ pooled.T)
    unit, exchanges = trade_offs(work, encoder, list(importance.index), pooled, resampled)
    return Findings(
        tables={
            "importance": importance.reset_index(names="column"),
            "trade_offs": exchanges,
            "map": case_map,
            "participants": participants.reset_index(),
            "personal_importance": [
                {"participant": key, "origin": origins[key], "column": column, "share": own[column]}
                for key, own in own_shares.items()
                for column in importance.index
            ],
            "learnability": learnability(consistency, losses),
        },
        facts={
            "trade_off_unit": unit,
            "map_shares": axis_shares,
            "consistency_measure": measure,
            "bootstraps": len(resampled),
            "unseen_columns": _unseen_columns(work),
        },
        files=files,
    )


def _map(panel: Panel, points: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """The cases on the two directions that hold most of their spread, and each one's share."""
    raters = np.bincount(panel.case)
    mean_rating = np.bincount(panel.case, panel.rating) / raters
    # A column of zeros gives a metric on a single feature its second direction.
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    positions, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    plane = positions[:, :2] * spreads[:2]
    plane *= np.where(mean_rating @ plane < 0, -1, 1)
    table = pd.DataFrame(plane, columns=["x", "y"]).assign(rating=mean_rating, raters=raters)
    table.insert(0, "case", panel.cases.index)
    return table, spreads[:2] ** 2 / (np.square(spreads).sum() or 1)


def _npz(panel: Panel, X: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    cases = np.array(panel.cases.index, dtype=str)
    np.savez_compressed(buffer, format_version=1, cases=cases, features=X)
    return buffer.getvalue()


def _unseen_columns(work: Work) -> list[str]:
    """Features that no vignette showed. What imported participants saw is not known."""
    instrument, participants = work.answers.instrument, work.answers.participants
    if (participants["origin"] == "imported").any():
        return []
    vignettes = " ".join(map(instrument.vignette_for, participants["condition"].unique()))
    return [name for name in work.parameters["features"] if name not in placeholders(vignettes)]
