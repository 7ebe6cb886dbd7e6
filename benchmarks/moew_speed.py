"""Time the MOEW library against plain loops, on one thread.

python -m benchmarks.moew_speed compas|crime|networks|rows
"""

import argparse
import resource
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.moew_tasks import compas, crime
from benchmarks.moew_tasks.peers import fairlearn_rows
from moew import MOEWClassifier, Network, Recipe, Split, compare
from moew.models import make_trainer
from moew.objectives import PrecisionAtRecall
from moew.search import PROPOSALS
from moew.weights import example_weights


def cpu_seconds(*contenders: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each contender's median CPU time. They take turns, so other load hits them alike."""
    times = np.empty((rounds, len(contenders)))
    for round_, index in np.ndindex(times.shape):
        started = time.process_time()
        contenders[index]()
        times[round_, index] = time.process_time() - started
    return np.median(times, axis=0).tolist()


def compas_search(repeats: int = 5) -> None:
    splits = [compas.split(seed) for seed in range(repeats)]

    def search(recipe: Recipe) -> None:
        estimator = MOEWClassifier(compas.OBJECTIVE, recipe=recipe, random_state=0)
        compare(estimator, splits, weightings=["moew"])

    ours, plain, thresholds, both = cpu_seconds(
        partial(search, Recipe()),
        partial(search, compas.PLAIN_SEARCH),
        partial(fairlearn_rows, splits, compas.OBJECTIVE, {}, with_reduction=False),
        partial(fairlearn_rows, splits, compas.OBJECTIVE, {}, with_reduction=True),
        rounds=3,
    )
    print(f"moew's default, fitted and scored: {ours / repeats:.3f} s")
    for name, seconds in {
        "moew on validation rows alone, no zoom": plain,
        "ThresholdOptimizer": thresholds,
        "ExponentiatedGradient": both - thresholds,
    }.items():
        print(
            f"{name}: {seconds / repeats:.3f} s; the default takes {ours / seconds:.2f} times that"
        )


def crime_search() -> None:
    train, validation, _ = crime.split(0)
    estimator = MOEWClassifier(crime.OBJECTIVE, random_state=0)
    run = estimator.start(train, validation)
    while not run.done:
        run.step()
    alphas, size = np.array(run.search.alphas), run.search.batch_size
    weights = example_weights(alphas, run.embedding, run.importance)

    def library() -> None:
        estimator.fit(
            train.X,
            train.y,
            X_val=validation.X,
            y_val=validation.y,
            side=train.side,
            side_val=validation.side,
        )

    def plain_fits() -> list[float]:
        scaler = StandardScaler().fit(train.X)
        X, X_val = scaler.transform(train.X), scaler.transform(validation.X)
        logistic = LogisticRegression(C=10 / X.shape[1], max_iter=1000)  # moew's default penalty.
        models = (logistic.fit(X, train.y, row) for row in weights)
        outputs = (model.predict_proba(X_val)[:, 1] for model in models)
        return [crime.OBJECTIVE(validation.y, output, **validation.side) for output in outputs]

    def plain_search() -> None:
        """The paper's loop, with its picks replaced by ours so that both fit the same models."""
        scores, rng = plain_fits(), np.random.default_rng(0)
        kernel = ConstantKernel() * RBF() + WhiteKernel()
        for seen in range(size, len(alphas)):
            if seen % size == 0:
                targets = scores[:seen]
                proposals = rng.normal(size=(PROPOSALS, alphas.shape[1]))
            process = GaussianProcessRegressor(kernel, normalize_y=True).fit(alphas[:seen], targets)
            points = np.vstack([proposals, alphas[seen]])
            mean, deviation = process.predict(points, return_std=True)
            targets.append(mean[-1] - deviation[-1])

    warnings.simplefilter("ignore", ConvergenceWarning)
    ours, search, fits = cpu_seconds(library, plain_search, plain_fits)
    differences = np.abs(np.array(plain_fits()) - np.array(run.search.scores))
    print(f"moew, whole search of {len(alphas)} candidates: {ours:.3f} s")
    print(f"scikit-learn loop, whole search: {search:.3f} s ({search / ours:.1f} times as long)")
    print(f"scikit-learn loop, fits alone: {fits:.3f} s ({fits / ours:.1f} times as long)")
    print(f"candidates scored alike by both: {(differences < 1e-9).sum()} of {len(alphas)}")


def networks(count: int = 20, rows: int = 10_000) -> None:
    import torch  # Kept out of the memory measurement in `scaling`.

    torch.set_num_threads(1)
    rng, recipe = np.random.default_rng(0), Recipe(steps=150, fine_tune=False, decay=False)
    train = Split(rng.random((rows, 784)), rng.integers(10, size=rows), classes=np.arange(10))
    weights, settings = rng.random((count, rows)), Network(standardize=False, device="cpu")
    X, y = torch.tensor(train.X, dtype=torch.float32), torch.tensor(train.y)

    def plain(hidden: int) -> None:
        nn = torch.nn
        for row in torch.tensor(weights, dtype=torch.float32):
            network = nn.Sequential(nn.Linear(784, hidden), nn.Sigmoid(), nn.Linear(hidden, 10))
            optimizer = torch.optim.Adam(network.parameters(), lr=recipe.learning_rate)
            for batch in torch.randint(rows, (recipe.steps, settings.minibatch)):
                losses = nn.functional.cross_entropy(network(X[batch]), y[batch], reduction="none")
                optimizer.zero_grad()
                (losses * row[batch]).mean().backward()
                optimizer.step()

    for hidden in (10, 50):
        trainer = make_trainer(replace(settings, hidden=(hidden,)), train, recipe)
        stacked, single, loop = cpu_seconds(
            partial(trainer.fit, weights, None, 0),
            lambda trainer=trainer: [trainer.fit(row[None], None, 0) for row in weights],  # type: ignore[misc]
            partial(plain, hidden),
            rounds=3,
        )
        print(
            f"{count} networks of 784-{hidden}-10, {recipe.steps} steps: stacked {stacked:.2f} s; "
            f"one at a time in plain torch {loop:.2f} s ({loop / stacked:.1f} times as long), "
            f"and by moew's own trainer {single:.2f} s ({single / stacked:.1f} times)"
        )


def scaling() -> None:
    rng = np.random.default_rng(0)
    for rows in (20_000, 200_000):
        X = rng.normal(size=(rows, 40))
        y = X[:, :5].sum(axis=1) + X[:, 0] * X[:, 1] + rng.logistic(size=rows) > 0
        estimator = MOEWClassifier(PrecisionAtRecall(), random_state=0)
        (seconds,) = cpu_seconds(partial(estimator.fit, X, y), rounds=3)
        print(f"{rows:,} rows by 40: {seconds:.2f} s, {seconds / rows * 1e6:.1f} µs a row")
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"peak memory of the process: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    benchmarks: dict[str, Callable[[], None]] = {
        "compas": compas_search,
        "crime": crime_search,
        "networks": networks,
        "rows": scaling,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    with threadpool_limits(1):
        benchmarks[parser.parse_args().benchmark]()
