"""Rerun the MOEW paper's experiments, and COMPAS. Scores are printed in points (hundredths).

python -m benchmarks.moew_experiments toy|compas|crime|mnist|wine [--paper-scale]
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.moew_tasks import compas, crime, mnist, toy, wine
from benchmarks.moew_tasks.peers import fairlearn_rows
from moew import (
    PAPER,
    Comparison,
    Interval,
    MOEWClassifier,
    MOEWRegressor,
    Network,
    Recipe,
    Split,
    compare,
)
from moew.estimators import BaseMOEW
from moew.objectives import (
    Accuracy,
    NegFPRGap,
    NegWorstClassError,
    Objective,
    Threshold,
)

FIRST_SEED = 1000  # Defaults were tuned on the seeds below 100.
COMPONENTS = Recipe(embedding="components")

Splitter = Callable[[int], tuple[Split, Split, Split]]


@dataclass(frozen=True)
class Scale:
    repeats: int
    full: bool
    with_slow_rivals: bool
    sizes: list[int] | None
    wine_file: Path

    def splits(self, split: Splitter) -> Iterator[tuple[Split, Split, Split]]:
        return map(split, range(FIRST_SEED, FIRST_SEED + self.repeats))

    def paper(self, **changes: Any) -> dict[str, dict[str, object]]:
        """The paper's recipe; the quick scale takes a tenth of the steps, ten times as long."""
        recipe = PAPER if self.full else replace(PAPER, steps=1000, learning_rate=0.01)
        variant: dict[str, object] = {"recipe": replace(recipe, **changes)}
        return {"paper's recipe": variant} if self.with_slow_rivals else {}


def report(
    title: str,
    estimator: BaseMOEW,
    variants: Mapping[str, Mapping[str, object]],
    splits: Callable[[], Iterator[tuple[Split, Split, Split]]],
    measures: Mapping[str, Objective],
    peers: list[dict[str, object]] | None = None,
    baselines: tuple[str, ...] = ("uniform", "importance"),
) -> None:
    """Print a table: the estimator's baselines, then MOEW with each variant's parameters."""
    estimator.set_params(random_state=0, progress=sys.stderr.isatty())
    rows = compare(estimator, splits(), measures=measures, weightings=baselines).rows
    for name, parameters in variants.items():
        variant = clone(estimator).set_params(**parameters)
        found = compare(variant, splits(), measures=measures, weightings=["moew"])
        rows += [row | {"weighting": f"MOEW, {name}"} for row in found.rows]
    # No overlap is allowed for: the intervals show the luck of the split, on this one data set.
    comparison = Comparison(rows + (peers or []))
    header = ["", "validation", "test", "gain over uniform", *measures]
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for name in dict.fromkeys(row["weighting"] for row in comparison.rows):
        means = [comparison.score(name, key).mean for key in ("validation", "test", *measures)]
        cells = [f"{100 * mean:.1f}" for mean in means]
        cells.insert(2, "" if name == "uniform" else _points(comparison.gain(name)))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for peer in dict.fromkeys(str(row["weighting"]) for row in peers or []):
        first = f"MOEW, {next(iter(variants))}"
        print(f"\n{first}, less {peer}: {_points(comparison.gain(first, over=peer))}")


def _points(gain: Interval) -> str:
    margin = "" if gain.high is None else f" ± {100 * (gain.high - gain.mean):.1f}"
    return f"{100 * gain.mean:+.1f}{margin}"


def toy_problem(scale: Scale) -> None:
    splits = partial(scale.splits, toy.split)
    variants = {"default": {}, "density ratio as importance": {"importance": "covariates"}}
    estimator = MOEWClassifier(toy.OBJECTIVE)
    report("Toy: precision at 95% recall", estimator, variants | scale.paper(), splits, {})
    best = np.mean([toy.OBJECTIVE(t.y, toy.true_probability(t.X)) for *_, t in splits()])
    print(f"\nThe true probabilities score {100 * best:.1f}.")


def compas_defendants(scale: Scale) -> None:
    splits = partial(scale.splits, compas.split)
    variants: dict[str, dict[str, object]] = {
        "default": {},
        "200 candidates": {"n_batches": 20, "batch_size": 10},
        "validation rows alone": {"recipe": Recipe(training_rows=False)},
        "validation rows alone, no zoom": {"recipe": compas.PLAIN_SEARCH},
        "components": {"recipe": COMPONENTS},
    }
    report(
        "COMPAS: accuracy less half the Black–white FPR gap",
        MOEWClassifier(compas.OBJECTIVE),
        variants | scale.paper(),
        splits,
        compas.MEASURES,
        fairlearn_rows(splits(), compas.OBJECTIVE, compas.MEASURES, scale.with_slow_rivals),
    )


def crime_communities(scale: Scale) -> None:
    splits = partial(scale.splits, crime.split)
    variants: dict[str, dict[str, object]] = {"components": {"recipe": COMPONENTS}, "groups": {}}
    one, shifted, own = crime.ONE_THRESHOLD, crime.SHIFTED, Threshold()
    report(
        "Crime: accuracy less half the FPR gap, one threshold (fairlearn sets its own coverage)",
        MOEWClassifier(crime.OBJECTIVE),
        variants,
        splits,
        crime.measures(one),
        fairlearn_rows(
            splits(), Accuracy() + 0.5 * NegFPRGap(own), crime.measures(own), scale.with_slow_rivals
        ),
    )
    for title, objective, rule in (
        ("approach 1: minus the FPR gap, one threshold", NegFPRGap(one), one),
        ("approach 2: accuracy with a threshold for each group", Accuracy(shifted), shifted),
    ):
        estimator, measures = MOEWClassifier(objective), crime.measures(rule)
        report(f"Crime, {title}; logistic", estimator, variants, splits, measures)
        if paper := scale.paper():
            estimator.set_params(model="hinge")
            report(f"Crime, {title}; hinge", estimator, paper, splits, measures)


def mnist_digits(scale: Scale) -> None:
    for hidden in scale.sizes or ([10, 20, 30, 40, 50] if scale.full else [10, 20]):
        network = Network((hidden,), standardize=False)
        for name, recipe in _network_recipes(scale, dimensions=5, autoencoder_width=100):
            report(
                f"MNIST, {hidden} hidden units, {name}: minus the worst digit's error",
                MOEWClassifier(NegWorstClassError(), model=network, batch_size=20, **recipe),
                {name: {}},
                partial(scale.splits, mnist.split),
                {"accuracy": Accuracy()},
                baselines=("uniform",),
            )


def wine_prices(scale: Scale) -> None:
    splits = partial(scale.splits, partial(wine.split, wine.load(scale.wine_file)))
    sizes = scale.sizes or ([2, 4, 6, 8, 10, 15, 20] if scale.full else [2, 5, 10])
    for name, settings in _network_recipes(scale, radius=5.0, autoencoder_width=100):
        estimator = MOEWRegressor(
            wine.OBJECTIVE, model=Network((20, 10)), batch_size=20, **settings
        )
        variants = {
            f"dimensions={size}": {"recipe": replace(settings["recipe"], dimensions=size)}
            for size in sizes
        }
        title = f"Wine, {name}: minus the worst price band's relative error"
        report(title, estimator, variants, splits, {}, baselines=("uniform",))


def _network_recipes(scale: Scale, **paper_changes: Any) -> list[tuple[str, dict[str, Any]]]:
    """Networks' baselines depend on the recipe's training, so each recipe has its own table."""
    return [("default", {"recipe": Recipe()}), *scale.paper(**paper_changes).items()]


EXPERIMENTS = {
    "toy": toy_problem,
    "compas": compas_defendants,
    "crime": crime_communities,
    "mnist": mnist_digits,
    "wine": wine_prices,
}


def main() -> None:
    sample = Path(os.environ.get("LIKEWISE_DATA", ".")) / "wine_sample.csv"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("--paper-scale", action="store_true", help="100 repeats, 10,000 steps")
    parser.add_argument("--repeats", type=int, help="by default 3, or 100 at the paper's scale")
    parser.add_argument("--sizes", type=int, nargs="+", help="hidden units, or embedding sizes")
    parser.add_argument(
        "--default-only",
        action="store_true",
        help="skip the paper's recipe and fairlearn's reduction",
    )
    parser.add_argument("--wine-file", type=Path, default=sample, help="Kaggle's wine reviews")
    given = parser.parse_args()
    if given.experiment == "wine" and not given.wine_file.is_file():
        parser.error("Download the wine reviews from Kaggle, and give the CSV as --wine-file.")
    repeats = given.repeats or (100 if given.paper_scale else 3)
    scale = Scale(repeats, given.paper_scale, not given.default_only, given.sizes, given.wine_file)
    with threadpool_limits(1):
        EXPERIMENTS[given.experiment](scale)


if __name__ == "__main__":
    main()
