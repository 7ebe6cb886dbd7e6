"""CPU time and objective beside metric-learn's, on the same constraints and one thread.

Run: python -m benchmarks.metric_speed [SPLITS]

One split takes about three minutes, nearly all of it in metric-learn.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import metric_learn
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.metric_learning import LMNN, LSML, MMC
from analysis.metric_learning.geometry import differences, triplet_differences
from analysis.metric_learning.lmnn import LMNNObjective
from analysis.metric_learning.lsml import lsml_objective
from analysis.metric_learning.protocol import held_out_losses
from benchmarks.metric_study import protocol

# The peer's fit on our constraints, and the objective by which both results are judged.
Contest = tuple[Callable[[], Any], Callable[[np.ndarray], float]]


def lmnn_contest(ours: LMNN, X: np.ndarray, ratings: np.ndarray) -> Contest:
    peer = metric_learn.LMNN(n_neighbors=ours.n_neighbors, init="identity")
    # Left alone, it would choose differently among equally near neighbours.
    peer._select_targets = lambda *_: ours.targets_
    objective = LMNNObjective(X, ratings, ours.targets_, ours.pull)
    return partial(peer.fit, X, ratings), lambda components: objective(components)[0]


def lsml_contest(ours: LSML, X: np.ndarray, ratings: np.ndarray) -> Contest:
    sides = triplet_differences(X, ours.triplets_)
    return (
        partial(metric_learn.LSML().fit, X[ours.triplets_[:, [0, 1, 0, 2]]]),
        lambda components: lsml_objective(components, sides=sides, alpha=ours.alpha)[0],
    )


def mmc_contest(ours: MMC, X: np.ndarray, ratings: np.ndarray) -> Contest:
    kinds = ours.similar_pairs_, ours.dissimilar_pairs_
    labels = np.repeat([1, -1], [len(pairs) for pairs in kinds])

    def objective(components: np.ndarray) -> float:
        """Each library scales M its own way, so compare the ratio that both minimise."""
        similar, dissimilar = (
            np.linalg.norm(components @ differences(X, *pairs.T), axis=0) for pairs in kinds
        )
        return np.mean(similar**2) / np.mean(dissimilar) ** 2

    peer = metric_learn.MMC(diagonal=ours.diagonal)
    return partial(peer.fit, X[np.concatenate(kinds)], labels), objective


CONTESTS = {
    "lmnn": (LMNN(), lmnn_contest),
    "lsml": (LSML(alpha=1, rule="paper", random_state=0), lsml_contest),
    "mmc": (MMC(random_state=0), mmc_contest),
    "mmc_diagonal": (MMC(diagonal=True, random_state=0), mmc_contest),
}


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def compare(splits: int) -> pd.DataFrame:
    rows = []
    for (_, X, train), ratings in protocol(splits):
        seen = X[train], ratings[train]
        for key, (ours, contest) in CONTESTS.items():
            _, our_seconds = timed(ours.fit, *seen)
            _, scoring = timed(held_out_losses, ours, X, ratings, train)
            fit_peer, objective = contest(ours, *seen)
            row = {"learner": key, "ours": our_seconds, "scoring": scoring}
            try:
                peer, row["peer"] = timed(fit_peer)
            except ValueError:
                pass  # Counted below as a refusal.
            else:
                if peer.components_.any():
                    row["objective"] = objective(ours.components_) / objective(peer.components_)
            rows.append(row)
    return pd.DataFrame(rows)


def main() -> None:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        fits = compare(int(sys.argv[1]) if sys.argv[1:] else 1)
    both = fits.dropna(subset="peer").groupby("learner")
    table = pd.DataFrame(
        {
            "our fits": fits.groupby("learner").size(),
            "peer fits": both.size(),
            "peer all zero": both.size() - both["objective"].count(),
            "our ms": both["ours"].mean() * 1000,
            "peer ms": both["peer"].mean() * 1000,
            "times faster": both["peer"].sum() / both["ours"].sum(),
            "objective ratio": both["objective"].mean(),
            "worst ratio": both["objective"].max(),
        }
    )
    print(table.round(3).to_string())
    # Both sides are scored by our losses, and a fit that the peer refuses costs it nothing.
    ours = (fits["ours"] + fits["scoring"]).sum()
    peer = (fits["peer"] + fits["scoring"]).sum()
    print(
        f"\nFitting and scoring: {ours:.1f} s against {peer:.1f} s, {peer / ours:.0f} times faster"
    )


if __name__ == "__main__":
    main()
