"""Random splits of stated sizes."""

import numpy as np

from moew import Split


def divide(data: Split, sizes: tuple[int, int, int], seed: int) -> tuple[Split, Split, Split]:
    order = np.random.default_rng(seed).permutation(len(data))
    train, validation, test, _ = np.split(order, np.cumsum(sizes))
    return (
        data.take(train, "training"),
        data.take(validation, "validation"),
        data.take(test, "test"),
    )
