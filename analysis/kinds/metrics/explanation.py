"""What the panel's metric and the personal ones attend to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row, personal_file
from analysis.jobs.work import Work
from analysis.kinds.metrics.raters import consistencies, learnability
from analysis.kinds.metrics.trade_offs import trade_offs
from analysis.kinds.shared.axes import axis_tables
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.explorer import features_file
from analysis.kinds.shared.features import unseen_columns
from analysis.kinds.shared.files import COMBINED_FILE, FEATURES_FILE, POOLED_FILE, POOLED_METRIC
from analysis.kinds.shared.learned import DRAWS_STORED
from analysis.kinds.shared.panel import Panel, described_panel
from analysis.kinds.shared.seen import followed_advice, overlaid_names
from analysis.learners import ALWAYS_SHOWN
from analysis.metric_learning import FeatureEncoder, Metric, RaterMetric
from analysis.metric_learning.combinations import find_combinations
from analysis.metric_learning.features import Feature, encode, feature_names
from analysis.metric_learning.geometry import main_plane
from analysis.metric_learning.metric import column_spreads
from analysis.statistics.rater_distances import Distances, share_intervals


def explain(
    work: Work,
    encoder: FeatureEncoder,
    fitted_to: np.ndarray,
    metric: RaterMetric,
    *,
    fits: pd.DataFrame,
    logged_in_splits: Sequence[str],
) -> Findings:
    """Tables, facts and files from the metric that was fitted to every rating.

    Shares rest on the features that it was `fitted_to`, in which no case's own ratings flatter a
    text's direction. The map shows the cases as the metric's file places them.
    """
    panel, origins = described_panel(work), work.answers.participants["origin"]
    X = encoder.transform(panel.cases)
    spreads, matrix = column_spreads(encoder.features_, fitted_to), metric.get_mahalanobis_matrix()
    random = np.random.default_rng(work.seed("intervals"))
    distances = Distances(metric.model_, matrix, work.parameters["bootstraps"], random)
    importance = _importance(distances, metric, spreads)
    columns = [row["column"] for row in importance]

    pooled, arrays = _with_draws(work, encoder, metric, spreads), {"features": X}
    plain = encode_cases(work, panel.cases)[1]
    if work.embeddings:
        arrays["components"] = plain
    files = {
        POOLED_FILE: pooled.to_json().encode(),
        FEATURES_FILE: features_file(panel.cases.index, **arrays),
    }
    heeded = [row["column"] for row in importance if row["clear"]]
    # One with a protected column could not be taken out again, as audits need.
    searched = [name for name in heeded if not work.columns[name].protected]
    searched = [name for name in searched if name not in work.embeddings]
    if combinations := find_combinations(metric.model_, encoder.features_, panel.cases, searched):
        files[COMBINED_FILE] = _refitted(work, encoder, fitted_to, combinations).to_json().encode()
    names = feature_names(encoder.features_)
    varied = pd.Series(panel.rating).groupby(panel.rater).nunique().to_numpy() > 1
    people = origins[panel.participants][varied].rename_axis("participant").reset_index()
    slopes, doubts = metric.slopes_[varied], metric.model_.doubts[varied]
    personal = pd.DataFrame(
        np.hstack([slopes, doubts]),
        columns=[f"{part} {name}" for part in ("slope", "sd") for name in names],
    )
    own_files = {key: personal_file(key) for key in people["participant"]}

    measure, consistency = consistencies(work.answers, panel, plain)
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
    unit, exchanges = trade_offs(work, encoder, importance, distances)
    return Findings(
        tables={
            "importance": importance,
            "scales": _scales(encoder, logged_in_splits),
            "trade_offs": exchanges,
            "map": case_map,
            "participants": participants.reset_index(),
            "personal_importance": _personal_shares(people, slopes, doubts, spreads, columns),
            "personal_slopes": people.join(personal),
            "learnability": learnability(consistency, losses["symmetric"]),
            **axis_tables(work, pooled, panel.cases, heeded, panel.mean_ratings),
        },
        facts={
            "feature_names": names,
            "combinations": [one.model_dump() for one in combinations],
            "trade_off_unit": unit,
            "map_shares": axis_shares,
            "consistency_measure": measure,
            "bootstraps": distances.size,
            "unseen_columns": unseen_columns(work.answers, work.parameters["features"]),
            "overlaid": overlaid_names(work.answers.instrument),
            "followed_advice": followed_advice(work.answers, work.answers.instrument.measure),
            "cases_are_sampled": metric.model_.case_freedom > 0,
            **({"captured": metric.captured_} if work.embeddings else {}),
        },
        files=files,
    )


def _with_draws(
    work: Work, encoder: FeatureEncoder, metric: RaterMetric, spreads: dict[str, np.ndarray]
) -> Metric:
    origin = f"{POOLED_METRIC} in the study {work.job.study.slug}, by the rater model."
    description = f"{origin} {work.job.simulation_mark}".strip()
    random = np.random.default_rng(work.seed("intervals"))
    distances = Distances(metric.model_, metric.get_mahalanobis_matrix(), DRAWS_STORED, random)
    # Around the slopes before shrinking, or a faint but real cue would be missing from them all.
    drawn = distances.matrices(metric.model_.coefficients, metric.disagreement_, spreads.values())
    return Metric.from_fitted(encoder, metric, description, drawn)


def _refitted(
    work: Work, encoder: FeatureEncoder, X: np.ndarray, combinations: Sequence[Feature]
) -> Metric:
    """Each of these is fitted as a column of its own, so that noise is taken out of it alone."""
    panel, extended = (
        described_panel(work),
        encoder.with_features([*encoder.features_, *combinations]),
    )
    apart = [
        *encoder.features_,
        *(Feature(column=one.name, value="number") for one in combinations),
    ]
    X = np.hstack([X, encode(combinations, panel.cases)])
    metric = panel.fit_metric(X, features=apart)
    return _with_draws(work, extended, metric, column_spreads(apart, X))


def _importance(
    distances: Distances, metric: RaterMetric, spreads: dict[str, np.ndarray]
) -> list[Row]:
    evidence = metric.evidence_
    parts = [
        replace(distances.of_spread(spread), is_clear=column in evidence.clear)
        for column, spread in spreads.items()
    ]
    rows: list[Row] = [
        {
            "column": column,
            **share.cells("share"),
            "clear": part.is_clear,
            "disagreement": np.vdot(spread, metric.disagreement_) / (part.estimate**2 or 1),
            "disputed": column in evidence.disputed,
        }
        for (column, spread), part, share in zip(
            spreads.items(), parts, share_intervals(parts), strict=True
        )
    ]
    # Shares that are nil but for rounding keep the columns' own order.
    return sorted(rows, key=lambda row: -round(row["share"], 6))


def _personal_shares(
    people: pd.DataFrame,
    slopes: np.ndarray,
    doubts: np.ndarray,
    spreads: dict[str, np.ndarray],
    columns: Sequence[str],
) -> pd.DataFrame:
    parts = np.column_stack(
        [
            np.vecdot(slopes @ spreads[name], slopes) + doubts**2 @ spreads[name].diagonal()
            for name in columns
        ]
    )
    shares = parts / parts.sum(axis=1, keepdims=True).clip(1e-300)
    rows = people.merge(pd.DataFrame({"column": columns}), how="cross")
    return rows.assign(share=shares.ravel())


def _scales(encoder: FeatureEncoder, logged_in_splits: Sequence[str]) -> list[Row]:
    curved = {feature.column for feature in encoder.features_ if feature.knots}
    return [
        {
            "column": feature.column,
            "log": feature.value == "log1p",
            "formula": feature.log_scale.formula if feature.value == "log1p" else "x",
            "may_curve": feature.column in curved,
            "log_splits": logged_in_splits.count(feature.column),
        }
        for feature in encoder.features_
        if feature.is_straight
    ]


def _map(panel: Panel, points: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    raters, mean_rating = np.bincount(panel.case), panel.mean_ratings
    plane, shares = main_plane(points)
    plane *= np.where(mean_rating @ plane < 0, -1, 1)
    table = pd.DataFrame(plane, columns=["x", "y"]).assign(rating=mean_rating, raters=raters)
    table.insert(0, "case", panel.cases.index)
    return table, shares
