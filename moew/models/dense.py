"""A fitted linear model or sigmoid network, held as plain arrays."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from moew.splits import Array, Split

FORMAT_VERSION = 1
Link = Literal["identity", "sigmoid", "softmax"]
Layers = list[tuple[Array, Array]]


def link_for(train: Split) -> Link:
    if train.classes is None:
        return "identity"
    return "sigmoid" if len(train.classes) == 2 else "softmax"


@dataclass(frozen=True, eq=False)
class DenseModel:
    """``(X - center) / scale``, then affine layers with sigmoids between them, then ``link``.

    Each layer is a matrix (inputs, outputs) and a bias (outputs,); a linear model has one.
    Predicting needs neither torch nor the training data.
    """

    center: Array
    scale: Array
    layers: Layers
    link: Link
    # How the fitting went, which a saved model does not keep.
    n_iter: int = 0
    converged: bool = True

    def output(self, X: ArrayLike) -> Array:
        """The positive class's probability (n,), all classes' (n, classes), or a prediction."""
        features = np.asarray(X, dtype=float)
        if features.ndim != 2 or features.shape[1] != len(self.center):
            raise ValueError(f"Expected rows of {len(self.center)} features, got {features.shape}.")
        (matrix, bias), *rest = self.layers
        # Scaling the matrix in place of X saves a copy of the data for every candidate.
        matrix = matrix / self.scale[:, None]
        values = features @ matrix + (bias - self.center @ matrix)
        for matrix, bias in rest:
            values = expit(values) @ matrix + bias
        if self.link == "softmax":
            return softmax(values, axis=1)
        return expit(values[:, 0]) if self.link == "sigmoid" else values[:, 0]

    def to_arrays(self) -> dict[str, Any]:
        """Named arrays, ready for ``numpy.savez``."""
        arrays = {
            "format_version": FORMAT_VERSION,
            "link": self.link,
            "center": self.center,
            "scale": self.scale,
        }
        for index, (matrix, bias) in enumerate(self.layers):
            arrays |= {f"matrix_{index}": matrix, f"bias_{index}": bias}
        return {name: np.asarray(value) for name, value in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """Rebuild a model. Names that are not the model's own are ignored."""
        if arrays.get("format_version") != FORMAT_VERSION:
            raise ValueError(f"This is not a model saved in format {FORMAT_VERSION}.")
        layers = [
            (np.asarray(arrays[f"matrix_{index}"]), np.asarray(arrays[f"bias_{index}"]))
            for index in range(sum(name.startswith("matrix_") for name in arrays))
        ]
        link = np.asarray(arrays["link"]).item()
        return cls(np.asarray(arrays["center"]), np.asarray(arrays["scale"]), layers, link)

    def to_json(self) -> str:
        return json.dumps({name: array.tolist() for name, array in self.to_arrays().items()})

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.from_arrays(json.loads(text))
