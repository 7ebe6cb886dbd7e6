"""Whether the monitor's accuracy is honest, and how often it wrongly says that it has stopped.

python -m benchmarks.adaptive.stopping [features | embedding] [studies]
"""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.metric_learning import FeatureEncoder, choose_triplets
from analysis.metric_learning.comparisons import hits, triplet_margins
from analysis.metric_learning.held_out import SMALL_GAIN, fitted_points, held_out_accuracy
from benchmarks.choosing_triplets import N_RATERS, Panel
from benchmarks.metric_study import NINE_FEATURES, defendants
from tests.support.simulated_comparisons import random_questions

RANDOM_SHARE = 0.3
# The monitor is read at each of these but the last two, which give the gain still to come.
SIZES = N_RATERS * np.round(20 * 2 ** (np.arange(10) / 2)).astype(int)
# The raters, the cases, and whether the fit has their features. Without, it keeps rising for long.
DESIGNS = {"features": ("differ", 200, True), "embedding": ("lapse", 100, False)}


def one_study(raters: str, n_cases: int, has_features: bool, seed: int) -> pd.DataFrame:
    random, cases = np.random.default_rng(seed), defendants().sample(n_cases, random_state=seed)
    features = FeatureEncoder(NINE_FEATURES).fit_transform(cases)
    panel, X = Panel(raters, features, random), features if has_features else None
    fresh = random_questions(random, n_cases, 10_000)
    chances = np.mean([panel.chances(fresh, rater) for rater in range(N_RATERS)], axis=0)
    answers, is_random, rows = np.empty((0, 3), int), random.random(SIZES[-1]) < RANDOM_SHARE, []
    who = np.arange(SIZES[-1]) % N_RATERS
    for look, size in enumerate(SIZES):
        done, drawn = len(answers), is_random[len(answers) : size]
        batch = random_questions(random, n_cases, size - done)
        batch[~drawn] = choose_triplets(
            X, answers, (~drawn).sum(), participants=who[:done], n_cases=n_cases, random_state=done
        )
        answers = np.vstack([answers, panel.answer(batch)])
        right = hits(triplet_margins(fitted_points(X, answers, who[:size], n_cases), fresh))
        row = {"answers": size, "true": np.mean(right * chances + (1 - right) * (1 - chances))}
        if look < len(SIZES) - 2:
            found = held_out_accuracy(X, answers, who[:size], is_random[:size], n_cases)
            assert found
            row |= found.learned.columns("shown") | {"stopped": found.has_stopped_rising}
        rows.append(row)
    looks = pd.DataFrame(rows)
    return looks.assign(seed=seed, to_come=looks["true"].shift(-2) - looks["true"]).dropna()


def summary(looks: pd.DataFrame) -> dict[str, float]:
    alarms = looks[looks["stopped"].astype(bool)]
    firsts = alarms.groupby("seed").first()
    return {
        "shown less true": (looks["shown"] - looks["true"]).mean(),
        "interval holds": looks["true"].between(looks["shown_low"], looks["shown_high"]).mean(),
        "ever said": len(firsts),
        "ever wrongly": alarms.loc[alarms["to_come"] > SMALL_GAIN, "seed"].nunique(),
        "looks still rising": (looks["to_come"] > SMALL_GAIN).sum(),
        "median answers": firsts["answers"].median(),
        "mean to come": firsts["to_come"].mean(),
        "most to come": alarms["to_come"].max(),
    }


if __name__ == "__main__":
    seeds = range(int(sys.argv[2]) if sys.argv[2:] else 20)
    with threadpool_limits(1):
        for name in sys.argv[1:2] or DESIGNS:
            looks = pd.concat(one_study(*DESIGNS[name], seed) for seed in seeds)
            print(name, pd.Series(summary(looks)).round(3).to_dict(), flush=True)
