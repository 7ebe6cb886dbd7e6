"""A column's vectors from a pretrained model, or from the researcher."""

from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, PositiveInt

if TYPE_CHECKING:
    from analysis.embedding.networks import Network

NEEDS_EXTRA = (
    "The model “{model}” needs Likewise’s extra “embeddings”, which is not installed ({error}). "
    "Run `make embeddings` in Likewise’s folder, or repeat your `pip install` with that extra. "
    "Then start Likewise again."
)


class ModelUnavailable(ValueError):
    """Its message says how to get the model."""


class Pretrained(BaseModel):
    """How one column is embedded. With the kind "given", the researcher made the vectors.

    ``model`` is a name on the Hugging Face Hub, or a folder. ``revision`` is its commit there,
    or else a hash of the folder's files or of the given vectors.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["text", "picture", "given"]
    column: str
    model: str
    revision: str
    dimensions: PositiveInt

    @property
    def name(self) -> str:
        return self.model

    @property
    def key(self) -> str:
        """The name of the column in which a DataFrame of cases may bring these vectors."""
        return f"{self.column}:{self.model}"

    def fit(self, cases: pd.DataFrame) -> Self:
        """There is nothing to learn."""
        return self

    def vectors(self, cases: pd.DataFrame) -> np.ndarray:
        """Shape (n_cases, dimensions), with zeros for a blank.

        The model runs only if the cases do not bring them. A picture is then a file's path.
        """
        if self.key in cases:
            return self._brought(cases[self.key])
        if self.kind == "given":
            raise ValueError(
                f"The vectors “{self.model}” were made outside Likewise. Give each case its own, "
                f"in a column named {self.key!r}."
            )
        vectors = np.zeros((len(cases), self.dimensions), np.float32)
        values = filled_cells(cases, self.column)
        if values:
            network = load_network(self.kind, self.model, self.revision)
            vectors[list(values)] = network.embed(list(values.values()))
        return vectors

    def _brought(self, cells: pd.Series) -> np.ndarray:
        try:
            return np.array(cells.tolist(), np.float32).reshape(len(cells), self.dimensions)
        except (TypeError, ValueError):
            raise ValueError(
                f"Column {self.key!r} should hold {self.dimensions} numbers for every case."
            ) from None


def filled_cells(cases: pd.DataFrame, column: str) -> dict[int, object]:
    """The cells that are not blank, by their positions."""
    if column not in cases:
        raise ValueError(f"The cases have no column {column!r}.")
    cells = enumerate(zip(cases[column], cases[column].notna(), strict=True))
    return {place: cell for place, (cell, is_given) in cells if is_given and str(cell).strip()}


@lru_cache(maxsize=2)
def load_network(kind: str, model: str, revision: str = "") -> "Network":
    """That very revision or, if none is named, the latest. It is downloaded on first use."""
    try:
        networks = import_module("analysis.embedding.networks")
    except ImportError as error:
        raise ModelUnavailable(NEEDS_EXTRA.format(model=model, error=error)) from error
    if not revision:
        return load_network(kind, model, networks.latest_revision(model))
    return networks.load(kind, model, revision)
