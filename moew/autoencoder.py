"""The paper's embedding: the middle layer of a sigmoid autoencoder on (x, y)."""

from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from moew.models.stacked import choose_device, initial_weights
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
    label_loss = functional.mse_loss if numeric else functional.cross_entropy

    outer, n_features = recipe.autoencoder_width, features.shape[1]
    widths = [pairs.shape[1], outer, recipe.dimensions, outer, pairs.shape[1]]
    layers = [
        (
            torch.tensor(initial_weights(rng, 1, *shape)[0], device=device, requires_grad=True),
            torch.zeros(shape[1], device=device, requires_grad=True),
        )
        for shape in pairwise(widths)
    ]

    def activations(values: torch.Tensor, depth: int) -> torch.Tensor:
        for weights, bias in layers[:depth]:
            values = torch.addmm(bias, values, weights).sigmoid()
        return values

    parameters = [parameter for layer in layers for parameter in layer]
    optimizer = torch.optim.Adam(parameters, lr=recipe.learning_rate, fused=True)
    share = recipe.feature_loss_share
    for _ in range(recipe.steps):
        batch = inputs[torch.as_tensor(rng.integers(len(inputs), size=MINIBATCH), device=device)]
        rebuilt = torch.addmm(layers[3][1], activations(batch, 3), layers[3][0])
        loss = share * functional.mse_loss(rebuilt[:, :n_features], batch[:, :n_features])
        loss = loss + (1 - share) * label_loss(rebuilt[:, n_features:], batch[:, n_features:])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with torch.no_grad():
        return activations(inputs, 2).cpu().numpy().astype(float)
