"""The penalty and smoothing beside inFairness's SenSeI and GLIF, on the same splits.

Run: python -m benchmarks.fairness_peer [--peer FOLDER] [--splits N]

All get the published study's metric without race and sex, and are recalibrated. Each method's
setting is chosen as the frontier chooses: the most consistent on validation cases, of those whose
validation AUC is within 0.005 of the plain logistic model's.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from analysis.fairness import ConsistentLogisticRegression, NeighbourSmoother, comparing
from analysis.fairness.error_rates import platt_scaling
from analysis.fairness.neighbours import like_cases
from analysis.metric_learning import FeatureEncoder, RaterMetric
from benchmarks.metric_study import COUNTS, NINE_FEATURES, defendants, published_study
from moew import random_splits

# Without their dependencies, which are Likewise's own: torch alone would be gigabytes.
PEERS = ("inFairness==0.2.3", "POT==0.9.7.post1")
SEED = 2026  # the ranges of settings were found with seed 0
AUC_TOLERANCE, PLAIN = 0.005, "Plain logistic"
SENSEI_STEPS = 200


class Cases(NamedTuple):
    X: np.ndarray
    points: np.ndarray
    positive: np.ndarray


# From the training cases and the sets of cases to score, to the log-odds of each set.
Method = Callable[[Cases, list[Cases]], list[np.ndarray]]


def unjudged_defendants() -> tuple[Cases, np.ndarray]:
    """Those whom nobody rated, and the matrix that takes their features to their points."""
    judged, ratings = published_study()
    encoder = FeatureEncoder(
        [one | {"log1p": True} if one["column"] in COUNTS else one for one in NINE_FEATURES]
    )
    X = np.tile(encoder.fit(judged).transform(judged), (len(ratings), 1))
    participants = np.repeat(np.arange(len(ratings)), len(judged))
    components = RaterMetric().fit(X, ratings.ravel(), participants=participants).components_
    components = components * [one.column not in ("race", "sex") for one in encoder.features_]
    rest = defendants().drop(judged.index)
    X = encoder.transform(rest)
    return Cases(X, X @ components.T, rest["two_year_recid"].to_numpy() == 1), components


def penalty(strength: float, train: Cases, scored: list[Cases]) -> list[np.ndarray]:
    model = ConsistentLogisticRegression(strength).fit(train.X, train.positive, train.points)
    return [model.decision_function(cases.X) for cases in scored]


def trees(train: Cases, scored: list[Cases]) -> list[np.ndarray]:
    model = HistGradientBoostingClassifier(random_state=SEED).fit(train.X, train.positive)
    return [model.decision_function(cases.X) for cases in scored]


def smoothed(base: Method, train: Cases, scored: list[Cases]) -> list[np.ndarray]:
    smoother = NeighbourSmoother().fit(train.points, *base(train, [train]))
    return [smoother.predict(cases.points) for cases in scored]


def sensei(
    components: np.ndarray, rho: float, train: Cases, scored: list[Cases]
) -> list[np.ndarray]:
    """A logistic model, trained against an adversary that moves cases a short way in the metric."""
    from inFairness.distances import MahalanobisDistances, SquaredEuclideanDistance
    from inFairness.fairalgo import SenSeI

    torch.manual_seed(SEED)
    between_cases, between_outputs = MahalanobisDistances(), SquaredEuclideanDistance()
    between_cases.fit(_tensor(components.T @ components))
    between_outputs.fit(num_dims=1)
    network, loss = torch.nn.Linear(train.X.shape[1], 1), torch.nn.BCEWithLogitsLoss()
    trainer = SenSeI(
        network, between_cases, between_outputs, loss, rho, 0.01, auditor_nsteps=10, auditor_lr=0.05
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, SENSEI_STEPS)
    X, y = _tensor(train.X), _tensor(train.positive[:, None])
    for _ in range(SENSEI_STEPS):
        rows = torch.randint(len(X), (1024,))
        optimiser.zero_grad()
        trainer(X[rows], y[rows]).loss.backward()
        optimiser.step()
        schedule.step()
    return [network(_tensor(cases.X)).detach().numpy()[:, 0].astype(float) for cases in scored]


def glif(strength: float, train: Cases, scored: list[Cases]) -> list[np.ndarray]:
    """The trees' scores, smoothed over a graph of the very cases that are scored."""
    from inFairness.distances import SquaredEuclideanDistance
    from inFairness.postprocessing import GraphLaplacianIF

    distance, found = SquaredEuclideanDistance(), []
    distance.fit(num_dims=train.points.shape[1])
    for cases, log_odds in zip(scored, trees(train, scored), strict=True):
        smoother = GraphLaplacianIF(distance, is_output_probas=False)
        smoother.add_datapoints(_tensor(cases.points), _tensor(log_odds[:, None]))
        solution = smoother.postprocess("exact", strength, scale=30, threshold=1.0).y_solution
        found.append(solution.numpy()[:, 0].astype(float))
    return found


def methods(components: np.ndarray) -> Iterator[tuple[str, str, Method]]:
    yield PLAIN, "", partial(penalty, 0)
    for strength in (0.1, 0.3, 1, 3):
        yield "Logistic, penalty", f"strength {strength}", partial(penalty, strength)
    for rho in (0.01, 0.03, 0.1, 0.3):
        yield "Logistic, SenSeI", f"rho {rho}", partial(sensei, components, rho)
    yield "Plain trees", "", trees
    yield "Trees, smoothed", "50 neighbours", partial(smoothed, trees)
    for strength in (0.1, 0.3, 1):
        yield "Trees, GLIF", f"lambda {strength}", partial(glif, strength)


def one_split(everyone: Cases, components: np.ndarray, seed: int) -> Iterator[dict[str, object]]:
    side = {"row": np.arange(len(everyone.X))}
    parts = random_splits(
        everyone.X, everyone.positive, side=side, stratify=True, random_state=seed
    )
    train, *scored = (Cases(*(own[part.side["row"]] for own in everyone)) for part in next(parts))
    neighbours = [like_cases(cases.points) for cases in scored]
    for name, setting, method in methods(components):
        start = time.process_time()
        outputs = method(train, scored)
        row = {"method": name, "setting": setting, "seconds": time.process_time() - start}
        slope, shift = platt_scaling(outputs[0], scored[0].positive)
        for split, cases, near, log_odds in zip(
            ("validation", "test"), scored, neighbours, outputs, strict=True
        ):
            scores = expit(slope * log_odds + shift)
            yield row | {"split": split} | comparing.measures(scores, cases.positive, near)


def report(rows: pd.DataFrame) -> None:
    validation, test = (
        rows[rows["split"] == split]
        .groupby(["method", "setting"], sort=False)
        .mean(numeric_only=True)
        for split in ("validation", "test")
    )
    chosen = [
        comparing.most_consistent(
            validation.loc[[*dict.fromkeys([PLAIN, name])]], (PLAIN, ""), AUC_TOLERANCE
        )
        for name in validation.index.unique("method")
    ]
    shown = test[["consistency", "auc", "flagged", "brier", "seconds"]].round(4)
    print(shown.assign(chosen=shown.index.isin(chosen)).to_string())


def _tensor(values: np.ndarray) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--peer", type=Path, help="keep inFairness here, to reuse it")
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, threadpool_limits(1):
        folder = options.peer or Path(temporary)
        if not (folder / "inFairness").exists():
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
            subprocess.run([*pip, folder, *PEERS], check=True, stdout=sys.stderr)
        sys.path.append(str(folder))
        warnings.filterwarnings("ignore", "We've integrated functorch", FutureWarning)
        torch.set_num_threads(1)
        everyone, components = unjudged_defendants()
        seeds = range(SEED, SEED + options.splits)
        report(pd.DataFrame(row for seed in seeds for row in one_split(everyone, components, seed)))


if __name__ == "__main__":
    main()
