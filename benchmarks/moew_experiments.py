"""Rerun the MOEW paper's experiments, and COMPAS. Scores are printed in points (hundredths).

python -m benchmarks.moew_experiments toy|compas|crime|mnist|wine [--paper] [--repeats N]

With --paper it runs the paper's own recipe, at its 10,000 steps, in place of the default one.
"""

import argparse
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.moew_tasks import compas, crime, mnist, toy, wine
from benchmarks.moew_tasks.peers import fairlearn_rows
from benchmarks.moew_tasks.running import Splits, Table, run
from moew import PAPER, MOEWClassifier, MOEWRegressor, Network, Recipe
from moew.embedding import embed
from moew.estimators import BaseMOEW
from moew.objectives import Accuracy, NegFPRGap, Objective, Threshold
from moew.splits import encode_labels

Experiment = tuple[list[Table], Callable[[int], Splits]]

AGAINST_UNIFORM = {"weightings": ["uniform", "moew"], "held_back": False}
AGAINST_RIVALS = AGAINST_UNIFORM | {"weightings": ["uniform", "moew", "threshold", "class_weights"]}
ENCODED = replace(PAPER, embedding="given")


def changed(estimator: BaseMOEW, **parameters: Any) -> BaseMOEW:
    return clone(estimator).set_params(**parameters)


def with_embedding(split: Callable[[int], Splits], seed: int, recipe: Recipe = PAPER) -> Splits:
    """Train the paper's autoencoder once, for all the variants that read it."""
    train, validation, test = split(seed)
    embedding = embed(encode_labels(train, np.unique(train.y), "training"), recipe, seed)
    return replace(train, side={**train.side, "embedding": embedding}), validation, test


def likely_causes(paper: BaseMOEW) -> dict[str, BaseMOEW]:
    """The paper's recipe with one thing changed, to find why it does not gain."""
    recipes = {
        "radius 5": replace(ENCODED, radius=5.0),
        "radius 20": replace(ENCODED, radius=20.0),
        "embedding whitened, radius 3": replace(ENCODED, whiten=True, radius=3.0),
        "autoencoder trained ten times as fast": replace(PAPER, learning_rate=0.01),
        "the default recipe": Recipe(),
    }
    return {name: changed(paper, recipe=recipe) for name, recipe in recipes.items()}


def toy_problem(options: argparse.Namespace) -> Experiment:
    title, estimator = "Toy: precision at 95% recall", MOEWClassifier(toy.OBJECTIVE)
    if options.paper:
        paper = changed(estimator, recipe=ENCODED)
        table = Table(f"{title}, paper's recipe", paper, likely_causes(paper), {}, AGAINST_UNIFORM)
        return [table], partial(with_embedding, toy.split)
    variants = {"moew, from a density ratio": changed(estimator, importance="covariates")}
    return [Table(title, estimator, variants, options={}, peers=toy.best_possible)], toy.split


def against_fairlearn(title: str, objective: Objective, measures: Mapping[str, Objective]) -> Table:
    estimator = MOEWClassifier(objective, threshold="tuned")
    variants = {
        "moew, threshold fixed": changed(estimator, threshold="fixed"),
        "moew, thresholds by group": changed(estimator, threshold="by_group"),
    }

    def peers(splits: Splits, seed: int) -> list[dict[str, Any]]:
        return fairlearn_rows([splits], objective, measures, with_reduction=True)

    return Table(title, estimator, variants, measures, {"group_thresholds": True}, peers)


def compas_defendants(options: argparse.Namespace) -> Experiment:
    title = "COMPAS: accuracy less half the Black–white FPR gap"
    if options.paper:
        paper = MOEWClassifier(compas.OBJECTIVE, recipe=PAPER)
        table = Table(f"{title}, paper's recipe", paper, {}, compas.MEASURES, AGAINST_UNIFORM)
        return [table], compas.split
    return [against_fairlearn(title, compas.OBJECTIVE, compas.MEASURES)], compas.split


def crime_communities(options: argparse.Namespace) -> Experiment:
    if not options.paper:
        title, fair = "Crime: accuracy less half the FPR gap", Accuracy() + 0.5 * NegFPRGap()
        return [against_fairlearn(title, fair, crime.measures(Threshold()))], crime.split
    tables, one, shifted = [], crime.ONE_THRESHOLD, crime.SHIFTED
    for title, objective, rule in (
        ("Crime, approach 1: minus the FPR gap, one threshold", NegFPRGap(one), one),
        ("Crime, approach 2: accuracy with a threshold for each group", Accuracy(shifted), shifted),
    ):
        paper = MOEWClassifier(objective, model="hinge", recipe=ENCODED)
        variants = {"logistic loss": changed(paper, model="logistic"), **likely_causes(paper)}
        tables.append(Table(title, paper, variants, crime.measures(rule), AGAINST_UNIFORM))
    return tables, partial(with_embedding, crime.split)


def mnist_digits(options: argparse.Namespace) -> Experiment:
    tables, measures = [], {"accuracy": Accuracy()}
    for hidden in options.sizes or [10]:
        title = f"MNIST, {hidden} hidden units: minus the worst digit's error"
        network = Network((hidden,), standardize=False)
        estimator = MOEWClassifier(mnist.OBJECTIVE, model=network, **budget(options))
        if options.paper:
            paper = changed(estimator, recipe=ENCODED)
            variants = {"radius 5": changed(paper, recipe=replace(ENCODED, radius=5.0))}
            peers, alone = partial(mnist.unweighted, paper), {"weightings": ["moew"]}
            tables.append(
                Table(f"{title}, paper's recipe", paper, variants, measures, alone, peers)
            )
        else:
            variants = {"moew, with offsets": changed(estimator, threshold="tuned")}
            tables.append(Table(title, estimator, variants, measures, AGAINST_RIVALS))
    if not options.paper:
        return tables, mnist.split
    encoder = replace(PAPER, dimensions=5, autoencoder_width=100)
    return tables, partial(with_embedding, mnist.split, recipe=encoder)


def wine_prices(options: argparse.Namespace) -> Experiment:
    title = "Wine: minus the worst price band's relative error"
    estimator = MOEWRegressor(wine.OBJECTIVE, model=Network((20, 10)), **budget(options))
    tuned = changed(estimator, threshold="tuned")
    if options.paper:
        recipe = replace(PAPER, radius=5.0, autoencoder_width=100)
        variants = {
            f"paper's recipe, {size} dimensions": changed(
                estimator, recipe=replace(recipe, dimensions=size)
            )
            for size in options.sizes or [10]
        }
        rivals = {"weightings": ["uniform", "threshold", "class_weights"], "held_back": False}
        table = Table(f"{title}, paper's recipe", tuned, variants, {}, rivals)
    else:
        variants, peers = {"moew, no offset": estimator}, partial(wine.stretched, estimator)
        table = Table(title, tuned, variants, {}, AGAINST_RIVALS, peers)
    return [table], partial(wine.split, wine.load(options.wine_file))


def budget(options: argparse.Namespace) -> dict[str, int]:
    return dict(zip(("n_batches", "batch_size"), options.networks, strict=True))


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
    parser.add_argument("--paper", action="store_true", help="the paper's recipe")
    parser.add_argument("--repeats", type=int, default=3, help="the paper takes 100")
    parser.add_argument("--sizes", type=int, nargs="+", help="hidden units, or embedding sizes")
    parser.add_argument(
        "--networks", type=int, nargs=2, default=[10, 20], help="batches, and networks in each"
    )
    parser.add_argument("--save", type=Path, help="a file to keep scores in, and to resume from")
    parser.add_argument("--wine-file", type=Path, default=sample, help="Kaggle's wine reviews")
    options = parser.parse_args()
    if options.experiment == "wine" and not options.wine_file.is_file():
        parser.error("Download the wine reviews from Kaggle, and give the CSV as --wine-file.")
    with threadpool_limits(1):
        run(*EXPERIMENTS[options.experiment](options), options.repeats, options.save)


if __name__ == "__main__":
    main()
