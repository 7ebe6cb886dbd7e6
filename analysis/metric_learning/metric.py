"""A learned metric together with its feature encoding, and its JSON file."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from scipy.spatial.distance import cdist

from analysis.embedding import Embedding
from analysis.metric_learning.base import LinearMap
from analysis.metric_learning.encoder import FeatureEncoder
from analysis.metric_learning.features import Feature, embeddings_of, encode
from analysis.metric_learning.reduction import Weights

MOST_DRAWN_ROWS = 12
_IDENTIFYING_FIELDS = [("format",), ("format_version",)]
_SUPERSEDED = (
    "This metric file was made by Likewise 1.0, and its explanation is superseded. Its distances "
    "are unchanged, but that release explained raters by a one-sided rule that misdescribes "
    "them. Run its analysis again, or fit a RaterMetric."
)


class Metric(BaseModel):
    """Turns raw case rows into distances. Its fields are those of the metric file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal["likewise-metric"]
    format_version: Literal[1, 2, 3]
    description: str = ""
    features: tuple[Feature, ...] = Field(min_length=1)
    components: tuple[tuple[float, ...], ...] = Field(min_length=1)
    # The components of other metrics that the same study might have given.
    alternatives: tuple[tuple[tuple[float, ...], ...], ...] = ()
    # For a text or picture column, the weights that its direction has in those metrics, in turn.
    alternative_directions: dict[str, Annotated[tuple[Weights, ...], Field(min_length=1)]] = {}

    @model_validator(mode="after")
    def _components_match_features(self) -> Self:
        if any(
            len(row) != len(self.features) for row in chain(self.components, *self.alternatives)
        ):
            raise ValueError("each row of components needs one number for each feature")
        embeddings_of(self.features)
        return self

    @staticmethod
    def from_fitted(
        encoder: FeatureEncoder,
        learner: LinearMap,
        description: str = "",
        alternatives: Iterable[np.ndarray] = (),
    ) -> "Metric":
        """Join a fitted encoder and the learner that was fitted on its output.

        ``alternatives`` are draws of its matrix M from their sampling distribution.
        """
        return Metric(
            format="likewise-metric",
            format_version=3,
            description=description,
            features=encoder.features_,
            components=learner.components_.tolist(),
            alternatives=tuple(map(_main_rows, alternatives)),
            alternative_directions=encoder.alternatives_,
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read a metric file's content. Raises ValueError, naming the first fault."""
        try:
            metric = cls.model_validate_json(text)
        except ValidationError as error:
            # A later version may differ anywhere, so its number is the fault worth naming.
            faults = sorted(error.errors(), key=lambda f: f["loc"] not in _IDENTIFYING_FIELDS)
            place = ".".join(map(str, faults[0]["loc"])) or "content"
            raise ValueError(
                f"This is not a readable Likewise metric file ({place}: {faults[0]['msg']})."
            ) from None
        if metric.format_version == 1:
            warnings.warn(_SUPERSEDED, stacklevel=2)
        return metric

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @property
    def columns(self) -> list[str]:
        """The case columns that the metric reads."""
        return list(dict.fromkeys(name for feature in self.features for name in feature.columns))

    @property
    def embeddings(self) -> dict[str, tuple[Embedding, ...]]:
        """For each text or picture column, how a new case is embedded."""
        return embeddings_of(self.features)

    def encode(self, cases: pd.DataFrame) -> np.ndarray:
        """The standardised features, between which distance is the Euclidean baseline's."""
        return encode(self.features, cases)

    def transform(self, cases: pd.DataFrame) -> np.ndarray:
        """Coordinates between which Euclidean distance is the learned distance."""
        return self.encode(cases) @ np.array(self.components).T

    def distances(self, cases: pd.DataFrame, others: pd.DataFrame | None = None) -> np.ndarray:
        """From each case to each of the others, or to each case: shape (n_cases, n_others)."""
        points = self.transform(cases)
        return cdist(points, points if others is None else self.transform(others))

    def importance(self, cases: pd.DataFrame) -> dict[str, float]:
        """Each column's share of the metric. The shares sum to 1, or are all 0.

        A column's part is the mean squared distance between two of these cases if they
        differed in that column alone.
        """
        spreads = column_spreads(self.features, self.encode(cases))
        return column_shares(np.array(self.components), spreads)

    def draws(self, count: int, random_state: int | None = None) -> list[Self]:
        """Up to so many other metrics that the same study might have given, if the file has any."""
        order = np.random.default_rng(random_state).permutation(len(self.alternatives))
        return [self._alternative(place) for place in order[:count]]

    def _alternative(self, place: int) -> Self:
        features = list(self.features)
        for index, feature in enumerate(features):
            drawn = self.alternative_directions.get(feature.column)
            if drawn and feature.value == "direction":
                features[index] = feature.model_copy(update={"weights": drawn[place % len(drawn)]})
        own = {"features": tuple(features), "components": self.alternatives[place]}
        return self.model_copy(update=own | {"alternatives": (), "alternative_directions": {}})

    def without(self, *columns: str) -> Self:
        """The metric as if all cases agreed in these columns, which it then no longer reads.

        Nothing is refitted, and other columns may still stand in for the dropped ones.
        """
        if unknown := sorted(set(columns) - set(self.columns)):
            raise ValueError(f"The metric does not use {', '.join(map(repr, unknown))}.")
        kept = [i for i, feature in enumerate(self.features) if not {*feature.columns} & {*columns}]
        if not kept:
            raise ValueError("A metric needs at least one column.")
        components, *alternatives = (
            tuple(tuple(row[i] for i in kept) for row in rows)
            for rows in (self.components, *self.alternatives)
        )
        return self.model_copy(
            update={
                "features": tuple(self.features[i] for i in kept),
                "components": components,
                "alternatives": tuple(alternatives),
                "alternative_directions": {
                    column: drawn
                    for column, drawn in self.alternative_directions.items()
                    if column not in columns
                },
            }
        )


def _main_rows(matrix: np.ndarray) -> tuple[tuple[float, ...], ...]:
    """An L for this M, with only the rows and digits that an interval could notice."""
    sizes, directions = np.linalg.eigh(matrix)
    kept = (sizes >= 1e-3 * sizes[-1]) & (np.arange(len(sizes)) >= len(sizes) - MOST_DRAWN_ROWS)
    rows = (directions[:, kept] * np.sqrt(sizes[kept].clip(0))).T
    return tuple(tuple(float(f"{value:.4g}") for value in row) for row in rows)


def column_spreads(features: Sequence[Feature], X: np.ndarray) -> dict[str, np.ndarray]:
    """For each column, the encoded cases' covariance if they differed in that column alone."""
    owners = np.array([feature.column for feature in features])
    covariance = np.atleast_2d(np.cov(X, rowvar=False, bias=True))
    return {
        column: covariance * np.outer(owners == column, owners == column)
        for column in dict.fromkeys(feature.column for feature in features)
    }


def column_shares(components: np.ndarray, spreads: Mapping[str, np.ndarray]) -> dict[str, float]:
    """``Metric.importance``, given the cases' ``column_spreads``."""
    matrix = components.T @ components
    parts = {column: abs(np.vdot(matrix, spread)) for column, spread in spreads.items()}
    total = sum(parts.values()) or 1.0
    return {column: float(part / total) for column, part in parts.items()}


def load_metric(path: str | PathLike[str]) -> Metric:
    """Read a metric file, such as one downloaded from a dashboard."""
    return Metric.from_json(Path(path).read_text(encoding="utf-8-sig"))
