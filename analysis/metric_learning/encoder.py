"""Choosing the features of each column, from the training cases."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from analysis.embedding import Embedding
from analysis.metric_learning.direction import Direction, rated_direction
from analysis.metric_learning.features import (
    Feature,
    encode,
    feature_names,
    read_levels,
    read_numbers,
    standardised,
)
from analysis.metric_learning.reduction import Reduction, Weights
from analysis.statistics.curves import fitting_curves
from analysis.statistics.skew import LogScale, fitting_log_scale

MOST_LEVELS = 20


class ColumnSpec(BaseModel):
    """How to encode one column of the cases."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    column: str
    kind: Literal["numeric", "categorical", "embedded"]
    log1p: bool | Literal["auto"] = False
    levels: tuple[str, ...] = ()
    bends: int = Field(default=0, ge=0, le=10)
    blank: bool = False
    embeddings: tuple[Embedding, ...] = ()
    components: int = Field(default=32, ge=1, le=256)
    direction: bool = False

    @model_validator(mode="after")
    def _options_suit_the_kind(self) -> Self:
        bends_another = (self.log1p or self.bends) and self.kind != "numeric"
        if bends_another or (self.levels and self.kind != "categorical"):
            raise ValueError(
                "log1p is for numeric columns, as are bends, and levels for categorical ones"
            )
        if {one.column for one in self.embeddings} - {self.column}:
            raise ValueError("embeddings must be of this column")
        if bool(self.embeddings) != (self.kind == "embedded"):
            raise ValueError("an embedded column needs embeddings, and no other takes them")
        return self


class FeatureEncoder(TransformerMixin, BaseEstimator):
    """Encodes a DataFrame of raw cases, with levels and scaling taken from the training cases.

    A missing or blank value is put at the training mean. A category with two levels gives one
    feature, and one with more gives a feature for each.

    Parameters
    ----------
    columns : list of dict
        Each has ``column`` and ``kind``, which is "numeric", "categorical" or "embedded".
        A numeric column may set ``log1p``: True, or "auto" for a fitting log scale if it is skewed.
        It may ask for up to so many ``bends``, each a further feature that lets its effect curve.
        With ``blank``, a column of any kind gains a feature that says if it is missing.
        A categorical one may list the ``levels`` to keep, the rest being "other"; otherwise its
        20 commonest are kept.
        An embedded one, a text or picture, lists its ``embeddings``. It gives up to so many
        principal ``components``, whose variances add up to 1, as a single number's does. With
        ``direction`` it also gives the direction in which ``y`` rises, if that is no mere noise.

    Attributes
    ----------
    features_ : tuple of Feature
    alternatives_ : dict
        For each column that has a direction, other weights that the same study might have given.

    Examples
    --------
    >>> cases = pd.DataFrame({"priors": [0, 0, 0, 1, 1, 2, 9]})
    >>> columns = [{"column": "priors", "kind": "numeric", "log1p": "auto"}]
    >>> FeatureEncoder(columns).fit(cases).get_feature_names_out().tolist()
    ['log1p(priors)']
    """

    def __init__(self, columns: Sequence[Mapping[str, Any]]) -> None:
        self.columns = columns

    def fit(
        self, X: pd.DataFrame, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Only a direction reads ``y``. X must then hold each case once, and y its mean rating."""
        self.fit_transform(X, y, sample_weight)
        return self

    def fit_transform(
        self, X: pd.DataFrame, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """Each case's place along a direction is the one that the other cases' ratings give it.

        So a learner that is fitted on this trusts the direction only as far as a new case would.
        """
        if any(isinstance(column, str) for column in self.columns):
            raise TypeError('Describe each column as a dict: {"column": "age", "kind": "numeric"}.')
        specs = [ColumnSpec.model_validate(column) for column in self.columns]
        if not specs or len({spec.column for spec in specs}) < len(specs):
            raise ValueError("Choose at least one column, and each only once.")
        of_column = {spec.column: _plain_features(spec, X) for spec in specs}
        plain = [feature for own in of_column.values() for feature in own]
        self.alternatives_: dict[str, tuple[Weights, ...]] = {}
        optimism = {}
        for spec in (spec for spec in specs if spec.kind == "embedded"):
            reduction = Reduction(spec.embeddings, X, None if spec.direction else spec.components)
            direction = None
            if spec.direction:
                if y is None:
                    raise ValueError(f"The direction of {spec.column!r} needs ratings, as y.")
                precisions = np.ones(len(X)) if sample_weight is None else sample_weight
                direction = rated_direction(
                    reduction.coordinates(),
                    encode(plain, X),
                    *(np.asarray(values, dtype=float) for values in (y, precisions)),
                )
            of_column[spec.column][:0] = _projections(spec, reduction, direction, X)
            if direction:
                length = np.linalg.norm(direction.slopes)
                optimism[spec.column] = direction.optimism / length
                drawn = direction.alternatives / length
                self.alternatives_[spec.column] = tuple(map(reduction.weights, drawn))
        self.features_ = tuple(feature for own in of_column.values() for feature in own)
        encoded = encode(self.features_, X)
        for place, feature in enumerate(self.features_):
            if feature.value == "direction":
                encoded[:, place] -= optimism[feature.column] / feature.scale
        return encoded

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        return encode(self.features_, X)

    def with_features(self, features: Iterable[Feature]) -> Self:
        """A fitted copy that gives these in place of its own."""
        other = copy(self)
        other.features_ = tuple(features)
        return other

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(feature_names(self.features_), dtype=object)


def _plain_features(spec: ColumnSpec, cases: pd.DataFrame) -> list[Feature]:
    """All of a column's features that need no vectors."""
    features = []
    if spec.kind == "numeric":
        features = _number_features(spec, read_numbers(cases, spec.column))
    elif spec.kind == "categorical":
        features = _level_features(spec, cases)
    if spec.blank and (read_levels(cases, spec.column) == "").any():
        features.append(Feature(column=spec.column, value="blank"))
    return list(standardised(features, cases))


def _projections(
    spec: ColumnSpec, reduction: Reduction, direction: Direction | None, cases: pd.DataFrame
) -> list[Feature]:
    """The direction, if there is one, and then the components."""
    axes = np.eye(max(min(spec.components, reduction.size), 1), reduction.size)
    features = []
    if direction:
        heading = direction.slopes / np.linalg.norm(direction.slopes)
        features.append(
            Feature(column=spec.column, value="direction", weights=reduction.weights(heading))
        )
        axes = _uncorrelated_with(heading, reduction.coordinates(), spec.components)
    features += [
        Feature(column=spec.column, value="component", weights=reduction.weights(axis))
        for axis in axes
    ]
    features[0] = features[0].model_copy(update={"embeddings": reduction.embeddings})
    alone = standardised(features, cases)
    scale = float(np.linalg.norm([feature.scale for feature in alone]))
    return [feature.model_copy(update={"scale": scale}) for feature in alone]


def _uncorrelated_with(heading: np.ndarray, coordinates: np.ndarray, count: int) -> np.ndarray:
    """So many principal axes among the leading components, none correlated with the heading.

    A learner must be unable to rebuild the heading from them, or it could read each case's own
    ratings off how far leaving them out moved it.
    """
    leading = coordinates[:, : count + 1]
    basis = linalg.null_space((coordinates @ heading @ leading)[None])
    axes = np.linalg.svd(leading @ basis, full_matrices=False).Vh @ basis.T
    return axes[:count] @ np.eye(leading.shape[1], len(heading))


def _level_features(spec: ColumnSpec, cases: pd.DataFrame) -> list[Feature]:
    if spec.levels:
        levels, has_other = list(spec.levels), len(spec.levels) > 1
    else:
        counts = Counter(sorted(filter(None, read_levels(cases, spec.column))))
        levels = sorted(level for level, _ in counts.most_common(MOST_LEVELS))
        has_other = len(counts) > MOST_LEVELS or not counts
        if len(levels) == 2:
            del levels[1]
    features = [Feature(column=spec.column, value="level", levels=(level,)) for level in levels]
    if has_other:
        features.append(Feature(column=spec.column, value="other", levels=tuple(levels)))
    return features


def _number_features(spec: ColumnSpec, numbers: np.ndarray) -> list[Feature]:
    if spec.log1p is True and (numbers < 0).any():
        raise ValueError(f"log1p is for counts, but {spec.column!r} has a negative value.")
    scale = fitting_log_scale(numbers) if spec.log1p == "auto" else spec.log1p and LogScale()
    straight = Feature(column=spec.column, value="number")
    if scale:
        straight = Feature(column=spec.column, value="log1p", origin=scale.origin, unit=scale.unit)
        numbers = scale.of(numbers)
    knots, curves = fitting_curves(numbers, spec.bends)
    bent = ({"knots": (*knots.tolist(),), "heights": (*one,)} for one in curves.tolist())
    return [straight, *(straight.model_copy(update=one) for one in bent)]
