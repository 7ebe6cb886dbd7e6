"""What the panel's metric and the personal ones attend to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.metrics.raters import consistencies, learnability
from analysis.kinds.metrics.trade_offs import trade_offs
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.explorer import features_file
from analysis.kinds.shared.features import unseen_columns
from analysis.kinds.shared.files import FEATURES_FILE, POOLED_FILE, personal_file
from analysis.kinds.shared.panel import Panel, panel_of
from analysis.kinds.shared.seen import followed_advice, overlaid_names
from analysis.learners import ALWAYS_SHOWN
from analysis.metric_learning import FeatureEncoder, Metric, RaterMetric
from analysis.metric_learning.geometry import main_plane
from analysis.metric_learning.metric import column_shares, column_spreads
from analysis.statistics.rater_distances import Distances, share_intervals


def explain(
    work: Work,
    encoder: FeatureEncoder,
    metric: RaterMetric,
    *,
    fits: pd.DataFrame,
    logged_in_splits: Sequence[str],
) -> Findings:
    """Tables, facts and files from the metric that was fitted to every rating."""
    panel, origins = panel_of(work), work.answers.participants["origin"]
    X = encoder.transform(panel.cases)
    spreads = column_spreads(encoder.features_, X)
    random = np.random.default_rng(work.seed("intervals"))
    distances = Distances(metric.model_, work.parameters["bootstraps"], random)
    importance = _importance(distances, spreads)
    columns = [row["column"] for row in importance]

    def metric_file(fitted: RaterMetric, whose: str) -> bytes:
        origin = f"{whose} in the study {work.job.study.slug}, by the rater model."
        description = f"{origin} {work.job.simulation_mark}".strip()
        return Metric.from_fitted(encoder, fitted, description).to_json().encode()

    files = {
        POOLED_FILE: metric_file(metric, "The pooled metric"),
        FEATURES_FILE: features_file(panel.cases.index, features=X),
    }
    personal_importance, own_files = [], {}
    for number, key in enumerate(panel.participants):
        if np.ptp(panel.rating[panel.rows_of(number)]):
            own, own_files[key] = metric.for_participant(number), personal_file(key)
            files[own_files[key]] = metric_file(own, f"The metric of participant {key}")
            shares = column_shares(own.components_, spreads)
            who = {"participant": key, "origin": origins[key]}
            personal_importance += [
                who | {"column": name, "share": shares[name]} for name in columns
            ]

    measure, consistency = consistencies(work.answers, panel, encode_cases(work, panel.cases)[1])
    learners = dict.fromkeys([*ALWAYS_SHOWN, *work.parameters["learners"], "pooled", "personal"])
    losses = {
        loss: fits.groupby(["participant", "learner"])[loss]
        .mean()
        .unstack()
        .reindex(columns=learners)
        for loss in ("symmetric", "triplet")
    }
    participants = pd.DataFrame(
        {
            "origin": origins,
            "ratings": pd.Series(np.bincount(panel.rater), panel.participants),
            "consistency": consistency,
            **{
                f"{whose}_{loss}": table[whose]
                for loss, table in losses.items()
                for whose in ("pooled", "personal")
            },
            "file": pd.Series(own_files, dtype=object),
        },
        index=pd.Index(panel.participants, name="participant"),
    )
    case_map, axis_shares = _map(panel, metric.transform(X))
    unit, exchanges = trade_offs(work, encoder, columns, distances)
    return Findings(
        tables={
            "importance": importance,
            "scales": _scales(encoder, logged_in_splits),
            "trade_offs": exchanges,
            "map": case_map,
            "participants": participants.reset_index(),
            "personal_importance": personal_importance,
            "learnability": learnability(consistency, losses["symmetric"]),
        },
        facts={
            "trade_off_unit": unit,
            "map_shares": axis_shares,
            "consistency_measure": measure,
            "bootstraps": distances.size,
            "unseen_columns": unseen_columns(work.answers, work.parameters["features"]),
            "overlaid": overlaid_names(work.answers.instrument),
            "followed_advice": followed_advice(work.answers, work.answers.instrument.measure),
            "cases_are_sampled": metric.model_.case_freedom > 0,
        },
        files=files,
    )


def _importance(distances: Distances, spreads: dict[str, np.ndarray]) -> list[Row]:
    model, parts = distances.model, list(map(distances.of_spread, spreads.values()))
    rows: list[Row] = [
        {
            "column": column,
            **share.cells("share"),
            "disagreement": np.vdot(spread, model.disagreement) / (part.estimate**2 or np.nan),
            "disputed": model.is_disputed(spread),
        }
        for (column, spread), part, share in zip(
            spreads.items(), parts, share_intervals(parts), strict=True
        )
    ]
    return sorted(rows, key=lambda row: -row["share"])


def _scales(encoder: FeatureEncoder, logged_in_splits: Sequence[str]) -> list[Row]:
    return [
        {
            "column": feature.column,
            "log": feature.value == "log1p",
            "formula": feature.log_scale.formula if feature.value == "log1p" else "x",
            "log_splits": logged_in_splits.count(feature.column),
        }
        for feature in encoder.features_
        if feature.value in ("number", "log1p")
    ]


def _map(panel: Panel, points: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    raters = np.bincount(panel.case)
    mean_rating = np.bincount(panel.case, panel.rating) / raters
    plane, shares = main_plane(points)
    plane *= np.where(mean_rating @ plane < 0, -1, 1)
    table = pd.DataFrame(plane, columns=["x", "y"]).assign(rating=mean_rating, raters=raters)
    table.insert(0, "case", panel.cases.index)
    return table, shares
