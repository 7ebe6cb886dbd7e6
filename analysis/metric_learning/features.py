"""What a feature is, and working out its values from raw cases."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from analysis.embedding import Embedding
from analysis.metric_learning.reduction import Weights, project, read_weights
from analysis.statistics.curves import curve
from analysis.statistics.skew import LogScale


class Feature(BaseModel):
    """One encoded feature: ``(value - mean) / scale``, or 0 where the column is missing.

    The value is the column's number, the log1p of its distance in ``unit`` from ``origin``,
    whether it is above ``origin``, whether the column is one of ``levels``, whether it is other
    than all of them, or whether it is blank. With ``knots``, a number or its log then goes through
    the natural cubic spline that has these ``heights`` there. With ``times``, the value is
    multiplied by that other feature's.

    For a text or picture, a principal component or the direction of the ratings is its vectors
    times these ``weights``. The column's first feature lists the ``embeddings`` that give them.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    column: str
    value: Literal["number", "log1p", "above", "level", "other", "blank", "component", "direction"]
    levels: tuple[str, ...] = ()
    mean: float = 0.0
    scale: float = Field(default=1.0, gt=0)
    origin: float = 0.0
    unit: float = 1.0
    knots: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    times: "Feature | None" = None
    embeddings: tuple[Embedding, ...] = ()
    weights: Weights = ()

    @model_validator(mode="after")
    def _is_a_function(self) -> Self:
        if not self.unit:
            raise ValueError("the unit of a log scale cannot be 0")
        if len(self.knots) != len(self.heights) or len(self.knots) == 1:
            raise ValueError("a curve needs two knots or more, and a height for each")
        if (np.diff(self.knots) <= 0).any():
            raise ValueError("a curve’s knots must rise")
        if bool(self.weights) != self.is_projection:
            raise ValueError("a component or direction needs weights, and nothing else has them")
        if not all(np.isfinite(read_weights(text)).all() for text in self.weights):
            raise ValueError("weights must be finite")
        return self

    @model_serializer(mode="wrap")
    def _without_unused(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unwritten = [*LogScale._fields] if self.log_scale == LogScale() else []
        if not self.knots:
            unwritten += ["knots", "heights"]
        unwritten += [
            name for name in ("times", "embeddings", "weights") if not getattr(self, name)
        ]
        return {name: value for name, value in write(self).items() if name not in unwritten}

    @property
    def log_scale(self) -> LogScale:
        return LogScale(self.origin, self.unit)

    @property
    def is_straight(self) -> bool:
        """Whether it is a number, or its log, as it is."""
        return self.value in ("number", "log1p") and not self.knots

    @property
    def is_projection(self) -> bool:
        """Whether it comes from the vectors of a text or picture."""
        return self.value in ("component", "direction")

    @property
    def is_combination(self) -> bool:
        """Whether it is a threshold or a product, which only a search of the ratings adds."""
        return self.value == "above" or self.times is not None

    @property
    def columns(self) -> list[str]:
        return [self.column, *self.times.columns] if self.times else [self.column]

    def only_if(self, condition: "Feature") -> Self:
        return self.model_copy(update={"times": condition})

    @property
    def name(self) -> str:
        if self.times:
            return f"{self.model_copy(update={'times': None}).name} × {self.times.name}"
        if self.knots:
            return f"curve({self.column})"
        return {
            "number": self.column,
            "log1p": f"log1p({self.column})",
            "above": f"{self.column}>{self.origin:g}",
            "level": f"{self.column}={'|'.join(self.levels)}",
            "other": f"{self.column}=(other)",
            "blank": f"{self.column}=(blank)",
            "component": f"component({self.column})",
            "direction": f"direction({self.column})",
        }[self.value]


def feature_names(features: Sequence[Feature]) -> list[str]:
    """A column's curves and components are numbered, so that no two are called the same."""
    seen, names = Counter[str](), []
    for feature in features:
        seen[feature.name] += 1
        is_numbered = feature.knots or feature.value == "component"
        names.append(f"{feature.name}{seen[feature.name]}" if is_numbered else feature.name)
    return names


def embeddings_of(features: Sequence[Feature]) -> dict[str, tuple[Embedding, ...]]:
    """Those of each text or picture column among the features."""
    listed = {one.column: one.embeddings for one in features if one.embeddings}
    for one in features:
        if len(one.weights) != len(listed.get(one.column, ())) and one.is_projection:
            raise ValueError(f"{one.name} needs a set of weights for each embedding of its column")
    return listed


def encode(features: Sequence[Feature], cases: pd.DataFrame) -> np.ndarray:
    """The cases' features, shape (n_cases, n_features)."""
    means, scales = [one.mean for one in features], [one.scale for one in features]
    return np.nan_to_num((_values(features, cases) - means) / scales)


def standardised(features: Sequence[Feature], cases: pd.DataFrame) -> tuple[Feature, ...]:
    """The same features, with the means and scales that these cases give them."""
    return tuple(map(_standardised, features, _values(features, cases).T))


def read_numbers(cases: pd.DataFrame, column: str) -> np.ndarray:
    """A column as floats, with NaN where it is missing."""
    series = _column(cases, column)
    if pd.api.types.is_numeric_dtype(series):
        numbers = series.to_numpy(dtype=float, na_value=np.nan)
        unreadable = np.isinf(numbers)
    else:
        texts = read_levels(cases, column)
        numbers = pd.to_numeric(texts, errors="coerce").astype(float)
        unreadable = ~np.isfinite(numbers) & (texts != "")
    if unreadable.any():
        example = str(series[unreadable].iloc[0])
        raise ValueError(f"Column {column!r} should hold numbers, but holds {example!r}.")
    return numbers


def read_levels(cases: pd.DataFrame, column: str) -> np.ndarray:
    """A column as text, with "" where it is missing. The numbers 1 and 1.0 are both "1"."""
    codes, values = pd.factorize(_column(cases, column))
    texts = [
        str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()
        for value in values
    ]
    return np.array([*texts, ""], dtype=object)[codes]


def _column(cases: pd.DataFrame, column: str) -> pd.Series:
    if not isinstance(cases, pd.DataFrame):
        raise TypeError(f"Cases must be a pandas DataFrame, not {type(cases).__name__}.")
    if column not in cases:
        raise ValueError(f"The cases have no column {column!r}.")
    return cases[column]


def _values(features: Sequence[Feature], cases: pd.DataFrame) -> np.ndarray:
    """Unscaled values, with NaN where the column is missing."""
    categories = dict.fromkeys(f.column for f in features if f.value in ("level", "other"))
    texts = {column: pd.factorize(read_levels(cases, column)) for column in categories}
    values = np.empty((len(cases), len(features)))
    for column, embeddings in embeddings_of(features).items():
        own = [i for i, one in enumerate(features) if one.column == column and one.is_projection]
        values[:, own] = project(embeddings, [features[i].weights for i in own], cases)
    for index, feature in enumerate(features):
        if feature.is_projection:
            continue
        if feature.value in ("level", "other"):
            codes, found = texts[feature.column]
            listed = np.isin(found, np.array(feature.levels, dtype=object))
            matches = listed if feature.value == "level" else ~listed
            values[:, index] = np.where(found == "", np.nan, matches)[codes]
            continue
        if feature.value == "blank":
            values[:, index] = read_levels(cases, feature.column) == ""
            continue
        numbers = read_numbers(cases, feature.column)
        if feature.value == "log1p":
            numbers = feature.log_scale.of(numbers)
        elif feature.value == "above":
            numbers = np.heaviside(numbers - feature.origin, 0)
        if feature.knots:
            numbers = curve(numbers, np.array(feature.knots), np.array(feature.heights))
        values[:, index] = numbers
    for index, feature in enumerate(features):
        if feature.times:
            values[:, index] *= _values([feature.times], cases)[:, 0]
    return values


def _standardised(feature: Feature, values: np.ndarray) -> Feature:
    known = values[~np.isnan(values)]
    if not len(known):
        return feature
    scale = float(known.std()) if np.ptp(known) else 1.0
    return feature.model_copy(update={"mean": float(known.mean()), "scale": scale})
