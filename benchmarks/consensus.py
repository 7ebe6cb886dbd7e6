"""One answer for each case, beside the plain mean, the majority vote and crowd-kit.

Run: python -m benchmarks.consensus [--seed N] [quantities] [categories] [calibration] [scale]

`quantities` reads `popquorn/judgments.csv` under LIKEWISE_DATA, and `categories` needs crowd-kit.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.statistics.consensus.categories import estimate_categories
from analysis.statistics.consensus.design import Design
from analysis.statistics.consensus.quantities import estimate_quantities
from analysis.statistics.consensus.splits import find_splits
from benchmarks.referee.crowds import Crowd

REPEATS = 5
CROWDS = {
    "No spammers": Crowd(2000, 200, options=4),
    "20% spammers": Crowd(2000, 200, options=4, spammers=0.2),
    "40% spammers": Crowd(2000, 200, options=4, spammers=0.4),
    "30% spammers, two options": Crowd(2000, 200, options=2, spammers=0.3),
    "30% spammers, 20 busy raters": Crowd(2000, 20, options=4, spammers=0.3),
    "30% spammers, 20,000 cases": Crowd(20_000, 1000, options=4, spammers=0.3),
}


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def design_of(ratings: pd.DataFrame) -> Design:
    return Design(*(pd.factorize(ratings[name], sort=True)[0] for name in ("case", "participant")))


def quantities(seed: int) -> None:
    """From three ratings of each comment, predict the mean of its others."""
    ratings = pd.read_csv(Path(os.environ["LIKEWISE_DATA"]) / "popquorn" / "judgments.csv")
    ratings = ratings[ratings.groupby("case")["case"].transform("size") > 3]
    errors = []
    for repeat in range(20):
        shuffled = ratings.sample(frac=1, random_state=np.random.default_rng([seed, repeat]))
        is_given = shuffled.groupby("case").cumcount() < 3
        given, held_out = shuffled[is_given], shuffled[~is_given]
        target, plain = (one.groupby("case")["offensiveness"].mean() for one in (held_out, given))
        found = estimate_quantities(design_of(given), given["offensiveness"].to_numpy(), (1, 5))
        guesses = {"Plain mean": plain, "Likewise": found.estimate}
        errors.append({name: np.mean((one - target) ** 2) ** 0.5 for name, one in guesses.items()})
    print(pd.DataFrame(errors).agg(["mean", "std", "max"]).T.round(3), end="\n\n")


def categories(seed: int) -> None:
    from crowdkit.aggregation import DawidSkene  # a peer, which the other parts do without

    def ours(votes: pd.DataFrame, options: int) -> np.ndarray:
        found = estimate_categories(design_of(votes), votes["rating"].to_numpy(), options)
        return found.probabilities

    def theirs(votes: pd.DataFrame, options: int) -> np.ndarray:
        named = votes.rename(columns={"case": "task", "participant": "worker", "rating": "label"})
        return DawidSkene().fit_predict_proba(named).sort_index()[list(range(options))].to_numpy()

    def majority(votes: pd.DataFrame, options: int) -> np.ndarray:
        counts = pd.get_dummies(votes["rating"]).groupby(votes["case"]).mean().to_numpy()
        return counts + np.random.default_rng(seed).uniform(0, 1e-9, counts.shape)  # for ties

    methods = {"Majority": majority, "crowd-kit": theirs, "Likewise": ours}
    for name, crowd in CROWDS.items():
        rows = []
        for repeat in range(REPEATS):
            drawn = crowd.draw(np.random.default_rng([seed, repeat]))
            for method, function in methods.items():
                chances, seconds = timed(function, drawn.ratings, crowd.options)
                right, claimed = chances.argmax(axis=1) == drawn.truth, chances.max(axis=1)
                rows.append((method, right.mean(), claimed.mean(), seconds))
        table = pd.DataFrame(rows, columns=[name, "right", "claimed", "CPU seconds"])
        means = table.groupby(name, sort=False).mean()
        means["speed"] = means.loc["crowd-kit", "CPU seconds"] / means["CPU seconds"]
        print(means.round(3), end="\n\n")


def calibration(seed: int) -> None:
    """How often a label is right, by the probability that it was given."""
    crowds = {
        "Spammers": Crowd(400, 40, options=4, spammers=0.3),
        "One or two raters": Crowd(400, 40, each=1.5, options=3),
        "Contested, two options": Crowd(400, 40, options=2, is_subjective=True),
        "Contested, with spammers": Crowd(400, 40, options=4, is_subjective=True, spammers=0.2),
    }
    for name, crowd in crowds.items():
        tables = []
        for repeat in range(20):
            drawn = crowd.draw(np.random.default_rng([seed, repeat]))
            votes = drawn.ratings["rating"].to_numpy()
            chances, _ = estimate_categories(design_of(drawn.ratings), votes, crowd.options)
            right = chances.argmax(axis=1) == drawn.truth
            tables.append(pd.DataFrame({"claimed": chances.max(axis=1), "right": right}))
        table = pd.concat(tables, ignore_index=True)
        bands = table.groupby(
            pd.cut(table["claimed"], [0, 0.7, 0.9, 1]).rename(name), observed=True
        )
        print(bands.mean().assign(cases=bands.size()).round(3), end="\n\n")


def scale(seed: int) -> None:
    for cases in (2000, 50_000):
        for options in (0, 4):
            drawn = Crowd(cases, cases // 10, options=options).draw(np.random.default_rng(seed))
            design, given = design_of(drawn.ratings), drawn.ratings["rating"].to_numpy()
            fit = partial(estimate_categories, n_options=4) if options else estimate_quantities
            columns = np.eye(options)[given] if options else given[:, None]
            print(
                f"{len(given):,} {'votes' if options else 'ratings'}:",
                f"answers {timed(fit, design, given)[1]:.2f} s,",
                f"splits {timed(find_splits, design, columns, drawn.groups)[1]:.2f} s",
            )


def main() -> None:
    parts = {part.__name__: part for part in (quantities, categories, calibration, scale)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.seed)


if __name__ == "__main__":
    main()
