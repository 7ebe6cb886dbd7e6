"""How many fewer answers chosen triplets need than random ones, with simulated raters.

Run: python -m benchmarks.choosing_triplets [defendants | featureless | speed] [studies]
"""

import sys
import time

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from analysis.metric_learning import (
    FeatureEncoder,
    TripletEmbedding,
    TripletMetric,
    choose_triplets,
)
from analysis.metric_learning.comparisons import triplet_margins
from benchmarks.metric_study import NINE_FEATURES, defendants
from tests.support.simulated_comparisons import (
    TrueOrder,
    answered_triplets,
    ordered,
    random_questions,
    sharpened,
)

N_CASES, N_RATERS, BATCH = 200, 20, 50
RANDOM_SIZES = [200, 400, 800, 1600, 3200]
CHOSEN_SIZES = [100, 200, 300, 400, 600, 800, 1200]
PANELS = ["follow the model", "a fifth at random", "differ", "lapse", "noisy ratios", "city block"]


class Panel:
    """Raters with a planted metric of rank 3. Only the first 200 defendants are asked about."""

    def __init__(self, kind: str, X: np.ndarray, random: np.random.Generator) -> None:
        self.kind, self.random = kind, random
        axes = random.normal(size=(X.shape[1], 3))
        self.points = X @ axes * sharpened(random, X @ axes)
        self.own = [self.points] * N_RATERS
        if kind == "differ":
            # Each weighs every feature by a factor of their own, from about a half to double.
            factors = random.lognormal(0, 0.5, (N_RATERS, X.shape[1]))
            self.own = [(X * own) @ axes for own in factors]
            self.own = [points * sharpened(random, points) for points in self.own]
        self.reliability = np.ones(N_RATERS)
        if kind == "lapse":
            self.reliability = np.where(np.arange(N_RATERS) < 4, 0, 0.9)

    def chances(self, triplets: np.ndarray, rater: int) -> np.ndarray:
        gaps = self.own[rater][triplets[:, 1:]] - self.own[rater][triplets[:, :1]]
        near, far = np.linalg.norm(gaps, 1 if self.kind == "city block" else 2, axis=2).T
        if self.kind == "noisy ratios":
            return (far**2 + 0.05) / (near**2 + far**2 + 0.1)
        return 0.5 + self.reliability[rater] * (expit(far - near) - 0.5)

    def answer(self, triplets: np.ndarray) -> np.ndarray:
        """The raters take turns."""
        chances = np.empty(len(triplets))
        for rater in range(N_RATERS):
            chances[rater::N_RATERS] = self.chances(triplets[rater::N_RATERS], rater)
        return ordered(self.random, triplets, chances)

    def truth(self) -> TrueOrder:
        """What most of the panel would say of triplets of unseen defendants."""
        unseen = random_questions(self.random, len(self.points) - N_CASES, 5000) + N_CASES
        chances = np.mean([self.chances(unseen, rater) for rater in range(N_RATERS)], axis=0)
        return TrueOrder(ordered(self.random, unseen, chances > 0.5))


def one_study(kind: str, seed: int) -> list[float]:
    """The errors after each of RANDOM_SIZES, and then after each of CHOSEN_SIZES."""
    random = np.random.default_rng(seed)
    cases = defendants().sample(N_CASES + 1000, random_state=seed)
    X = FeatureEncoder(NINE_FEATURES).fit(cases[:N_CASES]).transform(cases)
    panel, seen = Panel(kind, X, random), X[:N_CASES]
    truth = panel.truth()
    at_random = panel.answer(random_questions(random, N_CASES, RANDOM_SIZES[-1]))
    chosen, raters = np.empty((0, 3), int), np.empty(0, int)
    while len(chosen) < CHOSEN_SIZES[-1]:
        batch = choose_triplets(seen, chosen, BATCH, participants=raters, random_state=len(chosen))
        if kind == "a fifth at random":
            batch[-BATCH // 5 :] = random_questions(random, N_CASES, BATCH // 5)
        chosen = np.vstack([chosen, panel.answer(random.permutation(batch))])
        raters = np.append(raters, np.arange(BATCH) % N_RATERS)
    studies = [(at_random[:n], np.arange(n) % N_RATERS) for n in RANDOM_SIZES]
    studies += [(chosen[:n], raters[:n]) for n in CHOSEN_SIZES]
    return [truth.error(TripletMetric().fit(seen, *study).transform(X)) for study in studies]


def saving(errors: np.ndarray, random_sizes: list[int], chosen_sizes: list[int]) -> np.ndarray:
    """Each of the random sizes, over the chosen answers that reach its mean error. NaN if none."""
    at_random, chosen = np.split(-np.log(errors.mean(axis=0)), [len(random_sizes)])
    rising = np.maximum.accumulate(chosen)
    return random_sizes / np.exp(np.interp(at_random, rising, np.log(chosen_sizes), np.nan, np.nan))


def report(name: str, errors: np.ndarray, *sizes: list[int]) -> None:
    resamples = np.random.default_rng(0).integers(len(errors), size=(500, len(errors)))
    spread = np.std([saving(errors[rows], *sizes) for rows in resamples], axis=0)
    means = iter(errors.mean(axis=0))
    print(name)
    for label, counts in zip(["random", "chosen"], sizes, strict=True):
        print(f"  {label}", *(f"{n}: {next(means):.3f}" for n in counts), sep="  ")
    gains = zip(sizes[0], saving(errors, *sizes), spread, strict=True)
    print("  saving", *(f"{n}: {gain:.1f} ± {se:.1f}" for n, gain, se in gains), flush=True)


def on_defendants(n_studies: int) -> None:
    for kind in PANELS:
        errors = np.array([one_study(kind, seed) for seed in range(n_studies)])
        report(kind, errors, RANDOM_SIZES, CHOSEN_SIZES)


def featureless(n_studies: int) -> None:
    """60 cases in three dimensions, and a table of 200 triplets at a time."""
    random_sizes, chosen_sizes, errors = [1200, 2400, 4800], [600, 1200, 2400, 4800], []
    for seed in range(n_studies):
        random = np.random.default_rng(seed)
        points = random.normal(size=(60, 3))
        points *= sharpened(random, points)
        truth, chosen = TrueOrder.of(random, points), np.empty((0, 3), int)
        while len(chosen) < chosen_sizes[-1]:
            batch = choose_triplets(None, chosen, 200, n_cases=60, random_state=len(chosen))
            chances = expit(triplet_margins(points, batch))
            chosen = np.vstack([chosen, ordered(random, batch, chances)])
        studies = [answered_triplets(random, points, n) for n in random_sizes]
        studies += [chosen[:n] for n in chosen_sizes]
        fits = [TripletEmbedding(random_state=0).fit(study) for study in studies]
        errors.append([truth.error(fitted.embedding_) for fitted in fits])
    report("no features", np.array(errors), random_sizes, chosen_sizes)


def speed(_: int) -> None:
    print("cases  features  answers  CPU s for 300 triplets")
    sizes = [(200, 9, 2000), (3000, 9, 20_000), (3000, 50, 20_000), (3000, 500, 20_000)]
    for n_cases, n_features, n_answers in [*sizes, (200, 0, 2000), (3000, 0, 20_000)]:
        random = np.random.default_rng(0)
        X = random.normal(size=(n_cases, n_features or 3))
        answers = answered_triplets(random, 2 * X[:, :3], n_answers)
        start = time.process_time()
        choose_triplets(
            X if n_features else None,
            answers,
            300,
            participants=np.arange(n_answers) // 50,
            n_cases=n_cases,
            random_state=0,
        )
        print(f"{n_cases:5} {n_features:9} {n_answers:8} {time.process_time() - start:6.2f}")


if __name__ == "__main__":
    parts = {"defendants": on_defendants, "featureless": featureless, "speed": speed}
    with threadpool_limits(1):
        for name in sys.argv[1:2] or parts:
            parts[name](int(sys.argv[2]) if sys.argv[2:] else 20)
