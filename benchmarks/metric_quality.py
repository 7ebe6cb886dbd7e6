"""Held-out losses on the published study and on COMPAS deciles.

Run: python -m benchmarks.metric_quality [LEARNER ...]
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd

from analysis.learners import BASELINES, DEFAULT_LEARNERS, LEARNERS
from analysis.metric_learning import LSML, FeatureEncoder, RaterMetric, triplet_loss
from analysis.metric_learning.protocol import Losses, held_out_losses
from benchmarks.metric_study import (
    COUNTS,
    NINE_FEATURES,
    defendants,
    protocol,
    published_study,
    split,
)

SPLITS, DRAWS = 10, 30
TEST_SIGMAS = (0, 2, 4, 6)
LOG_COUNTS = [{**spec, "log1p": spec["column"] in COUNTS} for spec in NINE_FEATURES]
FITTED_SCALES = [
    spec | {"log1p": "auto"} if spec["kind"] == "numeric" else {**spec, "levels": ()}
    for spec in NINE_FEATURES
]
CURVES = [spec | {"bends": 2} if spec["kind"] == "numeric" else spec for spec in FITTED_SCALES]


def learner_losses(key: str, features: list = NINE_FEATURES) -> list[Losses]:
    losses = []
    for (seed, X, train), ratings in protocol(SPLITS, features=features):
        fitted = LEARNERS[key].build(random_state=seed).fit(X[train], ratings[train])
        if fitted.fallback_reason_ is None:
            losses.append(held_out_losses(fitted, X, ratings, train))
    return losses


def variant_losses() -> dict[str, list[Losses]]:
    cases, panel = published_study()
    unjudged = defendants().drop(cases.index)
    losses = defaultdict(list)
    for seed in range(SPLITS):
        _, X, train = split(cases, seed)
        X_unjudged = FeatureEncoder(NINE_FEATURES).fit(cases[train]).transform(unjudged)
        for ratings in panel:
            fitted = LSML(rule="paper", random_state=seed).fit(X[train], ratings[train], X_unjudged)
            losses["lsml, semi-supervised"].append(held_out_losses(fitted, X, ratings, train))
    return {**losses, "ordinal, log1p of counts": learner_losses("ordinal", LOG_COUNTS)}


def leading_losses() -> dict[str, list[Losses]]:
    """The rater model and its two baselines, with log scales chosen on the training cases."""
    (cases, panel), losses = published_study(), defaultdict(list)
    for seed in range(SPLITS):
        _, X, train = split(cases, seed, FITTED_SCALES)
        encoder = FeatureEncoder(FITTED_SCALES).fit(cases[train])
        columns = [feature.column for feature in encoder.features_]
        rater, case = np.nonzero(np.broadcast_to(train, panel.shape))
        bending = FeatureEncoder(CURVES).fit(cases[train])
        curved, pooled = bending.transform(cases), RaterMetric(features=bending.features_)
        pooled.fit(curved[case], panel[rater, case], rater, case)
        for number, ratings in enumerate(panel):
            fits = {"rater_model": pooled.for_participant(number), "the panel's": pooled}
            for name, fitted in fits.items():
                losses[name].append(held_out_losses(fitted, curved, ratings, train))
            for key in BASELINES:
                fitted = LEARNERS[key].build(columns=columns).fit(X[train], ratings[train])
                losses[key].append(held_out_losses(fitted, X, ratings, train))
    return losses


def compas_losses() -> pd.DataFrame:
    everyone, rows = defendants(), []
    for seed in range(DRAWS):
        cases = everyone.sample(200, random_state=seed)
        _, X, train = split(cases, seed)
        deciles = cases["decile_score"].to_numpy(dtype=float)
        for key, sigma in [("euclidean", 0), ("lsml", 2), ("ordinal", 2)]:
            learner = LEARNERS[key].build(sigma=sigma, random_state=seed)
            points = learner.fit(X[train], deciles[train]).transform(X[~train])
            held_out = points, deciles[~train]
            losses = {test: triplet_loss(*held_out, test, rule="paper") for test in TEST_SIGMAS}
            rows.append({"learner": key, **losses})
    return pd.DataFrame(rows).groupby("learner").mean()


def main() -> None:
    chosen = sys.argv[1:]
    losses = {key: learner_losses(key) for key in chosen or DEFAULT_LEARNERS}
    if not chosen:
        losses = leading_losses() | losses | variant_losses()
    table = pd.DataFrame({name: pd.DataFrame(fits).mean() for name, fits in losses.items()}).T
    print(table.assign(fits=[len(fits) for fits in losses.values()]).round(3).to_string())
    if not chosen:
        print(f"\nCOMPAS deciles by test sigma, training sigma 2, {DRAWS} draws")
        print(compas_losses().round(3).to_string())


if __name__ == "__main__":
    main()
