"""Handwritten digits, judged by the worst digit's error rate."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import fetch_openml

from moew import Split, with_weighting
from moew.estimators import BaseMOEW
from moew.objectives import Accuracy, NegWorstClassError

OBJECTIVE = NegWorstClassError()
TRAINING_ROWS, VALIDATION_ROWS = 60_000, 5000


@cache
def load() -> Split:
    """The 60,000 training images, then the 10,000 test images."""
    path = Path(os.environ.get("LIKEWISE_DATA", ".")) / "mnist.npz"
    if path.exists():
        with np.load(path) as arrays:
            images = np.vstack([arrays["x_train"], arrays["x_test"]]).reshape(-1, 784)
            digits = np.concatenate([arrays["y_train"], arrays["y_test"]])
    elif os.environ.get("LIKEWISE_OFFLINE") == "1":
        raise SystemExit("MNIST is not in LIKEWISE_DATA, and LIKEWISE_OFFLINE forbids fetching it.")
    else:
        images, digits = fetch_openml("mnist_784", return_X_y=True, as_frame=False)
    return Split(images / 255, digits.astype(int))


def split(seed: int) -> tuple[Split, Split, Split]:
    data, order = load(), np.random.default_rng(seed).permutation(TRAINING_ROWS)
    return (
        data.take(order[VALIDATION_ROWS:], "training"),
        data.take(order[:VALIDATION_ROWS], "validation"),
        data.take(np.arange(TRAINING_ROWS, len(data)), "test"),
    )


def unweighted(
    estimator: BaseMOEW, splits: tuple[Split, Split, Split], seed: int
) -> list[dict[str, Any]]:
    """The best unweighted network, with and without offsets, for the price of one search."""
    train, validation, test = splits
    fitted = with_weighting(estimator, "threshold").set_params(random_state=seed)
    fitted.fit(train.X, train.y, X_val=validation.X, y_val=validation.y)
    plain = [fitted.predict_proba(split.X) for split in (validation, test)]
    offset = [fitted.decision_rule_.adjust(output) for output in plain]
    return [
        {
            "weighting": name,
            "validation": OBJECTIVE(validation.y, on_validation),
            "test": OBJECTIVE(test.y, on_test),
            "accuracy": Accuracy()(test.y, on_test),
        }
        for name, (on_validation, on_test) in (("uniform", plain), ("threshold", offset))
    ]
