"""The paper's embedding: the middle layer of a sigmoid autoencoder on (x, y)."""

from functools import partial
from itertools import pairwise

import numpy as np
import torch
from scipy.special import expit

from moew.models.stacked import Stack, choose_device, initial_weights, minibatches
from moew.recipe import Recipe
from moew.scaling import standardize
from moew.splits import Array, Split
from moew.tabular import describe_in_numbers

MINIBATCH = 100


def encode(train: Split, recipe: Recipe, seed: int, device_name: str | None) -> Array:
    """Minimise λ·loss(x) + (1 − λ)·loss(y), and return the (n, dimensions) middle layer.

    Features and numeric targets are standardised and scored by mean squared error, and classes
    by cross-entropy.
    """
    device, rng = choose_device(device_name), np.random.default_rng(seed)
    numeric = train.classes is None
    label = standardize(train.y[:, None]) if numeric else np.eye(train.y.max() + 1)[train.y]
    features = standardize(describe_in_numbers(train.given))
    pairs = np.hstack([features, label], dtype=np.float32)
    inputs = torch.as_tensor(pairs, device=device)

    outer, n_features = recipe.autoencoder_width, features.shape[1]
    widths = [pairs.shape[1], outer, recipe.dimensions, outer, pairs.shape[1]]
    layers = [
        (initial_weights(rng, 1, *shape), np.zeros((1, shape[1]))) for shape in pairwise(widths)
    ]
    stack, share = Stack(layers, device), recipe.feature_loss_share
    scales = [2 * share / n_features] * n_features
    scales += [(2 if numeric else 1) * (1 - share)] * label.shape[1]
    scale = torch.tensor(scales, device=device)[:, None] / MINIBATCH

    def slope(batch: torch.Tensor, rebuilt: torch.Tensor) -> torch.Tensor:
        if not numeric:
            rebuilt[:, n_features:] = rebuilt[:, n_features:].softmax(dim=1)
        return rebuilt.sub_(batch.T).mul_(scale)

    for rows in minibatches(rng, len(inputs), MINIBATCH, recipe.steps, device):
        batch = inputs.index_select(0, rows)
        stack.backpropagate(batch, partial(slope, batch))
        stack.descend(recipe.learning_rate)
    middle = pairs
    for matrix, bias in stack.network(0)[:2]:
        middle = expit(middle @ matrix.astype(np.float32) + bias)
    return middle
