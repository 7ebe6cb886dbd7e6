"""Learning from triplets: real votes beside cblearn, then simulated answers.

Run: python -m benchmarks.comparisons [materials | million | careless | odd]

The first needs cblearn, and materials/triplets.csv in the folder that LIKEWISE_DATA names.
"""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from analysis.metric_learning import OddOneEmbedding, OddOneMetric, TripletEmbedding, TripletMetric
from analysis.metric_learning.comparison_measures import agreement_ceiling
from analysis.metric_learning.comparisons import hits, triplet_margins
from analysis.metric_learning.odd_one_out import odd_hits, oddness
from tests.support.simulated_comparisons import (
    TrueOrder,
    answered_odd_ones,
    answered_triplets,
    as_two_triplets,
    random_questions,
    sharpened,
)


def votes(table: pd.DataFrame) -> np.ndarray:
    """A triplet for each vote."""
    first = table[["anchor", "first", "second"]].to_numpy()
    second = first[:, [0, 2, 1]]
    return np.vstack([first.repeat(table.votes_first, 0), second.repeat(table.votes_second, 0)])


def materials() -> None:
    from cblearn.embedding import SOE, STE, TSTE

    table = pd.read_csv(Path(os.environ["LIKEWISE_DATA"]) / "materials" / "triplets.csv")
    train, test = (votes(table[table.split == split]) for split in ("train", "test"))
    print(agreement_ceiling(test))
    learners = {
        "Likewise": lambda seed: TripletEmbedding(10, random_state=seed),
        "STE": lambda seed: STE(10, random_state=seed),
        "t-STE": lambda seed: TSTE(10, random_state=seed),
        "SOE, one start": lambda seed: SOE(10, n_init=1, random_state=seed),
    }
    print("learner, then over three seeds: test votes predicted, and CPU seconds")
    for name, build in learners.items():
        accuracies, seconds = [], []
        for seed in range(3):
            start = time.process_time()
            points = build(seed).fit(train).embedding_
            seconds.append(time.process_time() - start)
            accuracies.append(hits(triplet_margins(points, test)).mean())
        print(f"{name:15}", np.round(accuracies, 4), np.round(seconds, 3), flush=True)


def fit_a_million(with_features: bool) -> str:
    random = np.random.default_rng(0)
    X = random.normal(size=(10_000, 20))
    points = X @ random.normal(size=(20, 5))
    points *= sharpened(random, points)
    triplets, who = answered_triplets(random, points, 10**6), np.arange(10**6) // 200
    start = time.process_time()
    with threadpool_limits(1):
        if with_features:
            found = TripletMetric(random_state=0).fit(X, triplets, who).transform(X)
        else:
            found = TripletEmbedding(random_state=0).fit(triplets, participants=who).embedding_
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (
        f"{'20' if with_features else 'no'} features: {seconds:.0f} CPU s, "
        f"peak {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB, "
        f"error {TrueOrder.of(random, points).error(found):.3f}"
    )


def million() -> None:
    # A fresh process for each, so that one peak does not hide the next.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(fit_a_million, [False, True]):
            print(line, flush=True)


def careless() -> None:
    """1,200 answers on 200 cases with nine features, over 20 studies."""
    print("people  guessers  error: without, with participants  reliability: careful, guessers")
    for n_people, share in [(20, 0), (20, 0.3), (240, 0), (240, 0.3)]:
        found = []
        for seed in range(20):
            random = np.random.default_rng(seed)
            X = random.normal(size=(200, 9))
            points = X @ random.normal(size=(9, 3))
            points *= sharpened(random, points)
            triplets, who = answered_triplets(random, points, 1200), np.arange(1200) % n_people
            guessed = who < share * n_people
            triplets[guessed] = random_questions(random, 200, guessed.sum())
            fits = [TripletMetric().fit(X, triplets, labels) for labels in (None, who)]
            truth, own = TrueOrder.of(random, points), fits[1].reliability_[who]
            errors = [truth.error(fitted.transform(X)) for fitted in fits]
            found.append([*errors, own[~guessed].mean(), own[guessed].mean() if share else np.nan])
        print(n_people, share, *np.mean(found, axis=0).round(3), sep="\t", flush=True)


def odd() -> None:
    """Odd ones out among 60 cases, by their own likelihood and as two triplets, over 20 studies."""
    print("answers  learner  of each fit: new answers predicted, their log loss, distances' size")
    for n_answers, has_features in [(300, True), (3000, True), (3000, False)]:
        found = []
        for seed in range(20):
            random = np.random.default_rng(seed)
            X = random.normal(size=(60, 9))
            points = X @ random.normal(size=(9, 3))
            points *= sharpened(random, points)
            trios, new = (answered_odd_ones(random, points, n) for n in (n_answers, 5000))
            if has_features:
                fits = OddOneMetric().fit(X, trios), TripletMetric().fit(X, as_two_triplets(trios))
                placed = [fit.transform(X) for fit in fits]
            else:
                own = OddOneEmbedding(random_state=0).fit(trios)
                rival = TripletEmbedding(random_state=0).fit(as_two_triplets(trios))
                placed = [own.embedding_, rival.embedding_]
            found.append(
                [
                    (
                        odd_hits(one, new).mean(),
                        -log_softmax(oddness(one, new), axis=1)[:, 0].mean(),
                        pdist(one).mean() / pdist(points).mean(),
                    )
                    for one in (*placed, points)
                ]
            )
        for name, row in zip(("own", "two triplets", "truth"), np.mean(found, axis=0), strict=True):
            kind = "metric" if has_features else "embedding"
            print(n_answers, kind, name, *row.round(3), sep="\t", flush=True)


if __name__ == "__main__":
    parts = {"materials": materials, "million": million, "careless": careless, "odd": odd}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
