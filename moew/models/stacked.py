"""K sigmoid networks trained at once, as one model with a leading axis."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import torch

from moew.models.base import Model
from moew.models.dense import DenseModel, Layers, link_for
from moew.models.network import Network
from moew.recipe import Recipe
from moew.scaling import center_and_scale
from moew.splits import Array, Split

# Fine-tuned copies start this far apart, relative to a fresh network's weights. Otherwise a
# baseline's K models, which share their weights and minibatches, would be one model.
JITTER = 0.1
WARM_UP = 10  # The first parent's steps, in multiples of a batch's.
DRAWN_AT_ONCE = 100  # Minibatches.
MOMENTUM, MEMORY, EPSILON = 0.9, 0.999, 1e-8  # Adam's usual β₁, β₂ and ε.


def choose_device(name: str | None) -> torch.device:
    """The named device, or else CUDA or the CPU. Others, such as Apple's, must be asked for."""
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def initial_weights(rng: np.random.Generator, count: int, inputs: int, outputs: int) -> Array:
    """Glorot's uniform start, for ``count`` matrices."""
    bound = np.sqrt(6 / (inputs + outputs))
    return rng.uniform(-bound, bound, (count, inputs, outputs)).astype(np.float32)


def minibatches(
    rng: np.random.Generator, rows: int, size: int, steps: int, device: torch.device
) -> Iterator[torch.Tensor]:
    for left in range(steps, 0, -DRAWN_AT_ONCE):
        drawn = rng.integers(rows, size=(min(left, DRAWN_AT_ONCE), size))
        yield from torch.as_tensor(drawn, device=device)


class Stack:
    """The parameters of K networks, and the gradient of each one's weighted loss.

    Matrices are (K, outputs, inputs) and activations (K, width, rows), so that the first layer
    of all K is one wide product. Everything is a view of one vector, which Adam updates whole.
    At these sizes the bookkeeping of autograd and ``torch.optim`` costs more than the arithmetic.
    """

    def __init__(self, layers: Layers, device: torch.device) -> None:
        parts = [part for w, b in layers for part in (w.transpose(0, 2, 1), b[:, :, None])]
        flat = np.concatenate([part.ravel() for part in parts], dtype=np.float32)
        self.vector = torch.as_tensor(flat, device=device)
        self._gradient, self._mean, self._square, self._root = torch.zeros(
            4, len(flat), device=device
        )
        self._steps = 0

        def views(vector: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
            pieces = vector.split([part.size for part in parts])
            shaped = [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]
            return list(zip(shaped[::2], shaped[1::2], strict=True))

        self.layers, self.gradients = views(self.vector), views(self._gradient)

    def backpropagate(self, X: torch.Tensor, slope: Callable[[torch.Tensor], torch.Tensor]) -> None:
        """Fill ``gradients``, for X (rows, d).

        ``slope`` turns the last layer's values (K, outputs, rows) into the loss's derivative.
        """
        (first, first_bias), *rest = self.layers
        values = (first.flatten(0, 1) @ X.T).view(len(first), -1, len(X)).add_(first_bias)
        activations = []
        for matrix, bias in rest:
            activations.append(values.sigmoid_())
            values = torch.baddbmm(bias, matrix, values)
        error = slope(values)
        for index in range(len(rest), 0, -1):
            below = activations[index - 1]
            torch.bmm(error, below.mT, out=self.gradients[index][0])
            torch.sum(error, dim=2, keepdim=True, out=self.gradients[index][1])
            error = torch.bmm(self.layers[index][0].mT, error).mul_(below).mul_(1 - below)
        torch.mm(error.flatten(0, 1), X, out=self.gradients[0][0].flatten(0, 1))
        torch.sum(error, dim=2, keepdim=True, out=self.gradients[0][1])

    def descend(self, rate: float) -> None:
        """One step of Adam, along ``gradients``."""
        self._steps += 1
        self._mean.lerp_(self._gradient, 1 - MOMENTUM)
        self._square.lerp_(self._gradient.square_(), 1 - MEMORY)
        unbias = (1 - MEMORY**self._steps) ** 0.5
        torch.sqrt(self._square, out=self._root).add_(EPSILON * unbias)
        self.vector.addcdiv_(
            self._mean, self._root, value=-rate * unbias / (1 - MOMENTUM**self._steps)
        )

    def network(self, index: int) -> Layers:
        return [
            (w[index].T.cpu().numpy().astype(float), b[index, :, 0].cpu().numpy().astype(float))
            for w, b in self.layers
        ]


def loss_slope(
    link: str, targets: torch.Tensor, weights: torch.Tensor, values: torch.Tensor
) -> torch.Tensor:
    """Each link is paired with the loss whose derivative is prediction minus target."""
    if link != "identity":
        values = values.sigmoid_() if link == "sigmoid" else values.softmax(dim=1)
    return values.sub_(targets).mul_(weights)


class StackedTrainer:
    deterministic = False

    def __init__(self, settings: Network, train: Split, recipe: Recipe) -> None:
        self._settings, self._recipe, self._link = settings, recipe, link_for(train)
        self.fine_tunes = recipe.fine_tune
        self._device = choose_device(settings.device)
        features = train.X
        self._center, self._scale = np.zeros(features.shape[1]), np.ones(features.shape[1])
        if settings.standardize:
            self._center, self._scale = center_and_scale(features)
            features = (features - self._center) / self._scale
        targets = train.y[:, None]
        self._target_center, self._target_scale = np.zeros(1), np.ones(1)
        if self._link == "identity":
            self._target_center, self._target_scale = center_and_scale(targets)
        elif self._link == "softmax":
            targets = targets == np.arange(targets.max() + 1)
        self._X = self._tensor(features)
        self._targets = self._tensor((targets - self._target_center) / self._target_scale)

    def fit(self, weights: Array, best: Model | None, seed: int) -> list[Model]:
        rng, steps = np.random.default_rng(seed), self._recipe.steps
        start = self._fresh(rng, len(weights))
        if self.fine_tunes:
            if isinstance(best, DenseModel):
                parent = self._import(best)
            else:
                # A common, well-trained parent makes even the first batch differ by weights alone.
                mean = weights.mean(axis=0, keepdims=True)
                parent = self._train(self._fresh(rng, 1), mean, WARM_UP * steps, rng).network(0)
            start = [
                (matrix + JITTER * noise, bias + zeros)
                for (matrix, bias), (noise, zeros) in zip(parent, start, strict=True)
            ]
        stack = self._train(start, weights, steps, rng)
        return [self._export(stack.network(index)) for index in range(len(weights))]

    def _train(self, start: Layers, weights: Array, steps: int, rng: np.random.Generator) -> Stack:
        stack, size = Stack(start, self._device), self._settings.minibatch
        by_row, rate = self._tensor(weights.T / size), self._recipe.learning_rate
        for step, rows in enumerate(minibatches(rng, len(self._X), size, steps, self._device)):
            X, targets, batch = (a.index_select(0, rows) for a in (self._X, self._targets, by_row))
            stack.backpropagate(X, partial(loss_slope, self._link, targets.T, batch.T[:, None]))
            stack.descend(rate * (1 - step / steps) if self._recipe.decay else rate)
        return stack

    def _fresh(self, rng: np.random.Generator, count: int) -> Layers:
        widths = [self._X.shape[1], *self._settings.hidden, self._targets.shape[1]]
        return [
            (initial_weights(rng, count, inputs, outputs), np.zeros((count, outputs)))
            for inputs, outputs in pairwise(widths)
        ]

    def _import(self, model: DenseModel) -> Layers:
        *hidden, (matrix, bias) = model.layers
        last = (matrix / self._target_scale, (bias - self._target_center) / self._target_scale)
        return [*hidden, last]

    def _export(self, layers: Layers) -> DenseModel:
        *hidden, (matrix, bias) = layers
        last = (matrix * self._target_scale, bias * self._target_scale + self._target_center)
        return DenseModel(
            self._center, self._scale, [*hidden, last], self._link, self._recipe.steps
        )

    def _tensor(self, values: Array) -> torch.Tensor:
        return torch.as_tensor(np.array(values, np.float32, order="C"), device=self._device)
