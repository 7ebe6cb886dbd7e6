"""Raw case columns to standardised features."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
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
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from analysis.statistics.curves import curve, fitting_curves
from analysis.statistics.skew import LogScale, fitting_log_scale

MOST_LEVELS = 20


class ColumnSpec(BaseModel):
    """How to encode one column of the cases."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    column: str
    kind: Literal["numeric", "categorical"]
    log1p: bool | Literal["auto"] = False
    levels: tuple[str, ...] = ()
    bends: int = Field(default=0, ge=0, le=10)
    blank: bool = False

    @model_validator(mode="after")
    def _options_suit_the_kind(self) -> Self:
        if (self.log1p or self.bends) if self.kind == "categorical" else self.levels:
            raise ValueError(
                "log1p is for numeric columns, as are bends, and levels for categorical ones"
            )
        return self


class Feature(BaseModel):
    """One encoded feature: ``(value - mean) / scale``, or 0 where the column is missing.

    The value is the column's number, the log1p of its distance in ``unit`` from ``origin``,
    whether it is above ``origin``, whether the column is one of ``levels``, whether it is other
    than all of them, or whether it is blank. With ``knots``, a number or its log then goes through
    the natural cubic spline that has these ``heights`` there. With ``times``, the value is
    multiplied by that other feature's.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    column: str
    value: Literal["number", "log1p", "above", "level", "other", "blank"]
    levels: tuple[str, ...] = ()
    mean: float = 0.0
    scale: float = Field(default=1.0, gt=0)
    origin: float = 0.0
    unit: float = 1.0
    knots: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    times: "Feature | None" = None

    @model_validator(mode="after")
    def _is_a_function(self) -> Self:
        if not self.unit:
            raise ValueError("the unit of a log scale cannot be 0")
        if len(self.knots) != len(self.heights) or len(self.knots) == 1:
            raise ValueError("a curve needs two knots or more, and a height for each")
        if (np.diff(self.knots) <= 0).any():
            raise ValueError("a curve’s knots must rise")
        return self

    @model_serializer(mode="wrap")
    def _without_unused(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unwritten = [*LogScale._fields] if self.log_scale == LogScale() else []
        if not self.knots:
            unwritten += ["knots", "heights"]
        if self.times is None:
            unwritten.append("times")
        return {name: value for name, value in write(self).items() if name not in unwritten}

    @property
    def log_scale(self) -> LogScale:
        return LogScale(self.origin, self.unit)

    @property
    def is_straight(self) -> bool:
        """Whether it is a number, or its log, as it is."""
        return self.value in ("number", "log1p") and not self.knots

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
        }[self.value]


class FeatureEncoder(TransformerMixin, BaseEstimator):
    """Encodes a DataFrame of raw cases, with levels and scaling taken from the training cases.

    A missing or blank value is put at the training mean. A category with two levels gives one
    feature, and one with more gives a feature for each.

    Parameters
    ----------
    columns : list of dict
        Each has ``column`` and ``kind``, which is "numeric" or "categorical". A numeric column may
        set ``log1p``: True, or "auto" for a fitting log scale if the training cases are skewed.
        It may ask for up to so many ``bends``, each a further feature that lets its effect curve.
        With ``blank``, a column of either kind gains a feature that says if it is missing.
        A categorical one may list the ``levels`` to keep, the rest being "other"; otherwise its
        20 commonest are kept.

    Attributes
    ----------
    features_ : tuple of Feature

    Examples
    --------
    >>> cases = pd.DataFrame({"priors": [0, 0, 0, 1, 1, 2, 9]})
    >>> columns = [{"column": "priors", "kind": "numeric", "log1p": "auto"}]
    >>> FeatureEncoder(columns).fit(cases).get_feature_names_out().tolist()
    ['log1p(priors)']
    """

    def __init__(self, columns: Sequence[Mapping[str, Any]]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        if any(isinstance(column, str) for column in self.columns):
            raise TypeError('Describe each column as a dict: {"column": "age", "kind": "numeric"}.')
        columns = [ColumnSpec.model_validate(column) for column in self.columns]
        if not columns or len({column.column for column in columns}) < len(columns):
            raise ValueError("Choose at least one column, and each only once.")
        unscaled = [feature for column in columns for feature in _features_of(column, X)]
        self.features_ = standardised(unscaled, X)
        return self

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


def feature_names(features: Sequence[Feature]) -> list[str]:
    """A column's curves are numbered, so that no two are called the same."""
    seen, names = Counter[str](), []
    for feature in features:
        seen[feature.name] += 1
        names.append(f"{feature.name}{seen[feature.name]}" if feature.knots else feature.name)
    return names


def encode(features: Sequence[Feature], cases: pd.DataFrame) -> np.ndarray:
    """The cases' features, shape (n_cases, n_features)."""
    means, scales = np.array([(feature.mean, feature.scale) for feature in features]).T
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


def _features_of(spec: ColumnSpec, cases: pd.DataFrame) -> list[Feature]:
    if spec.kind == "numeric":
        features = _number_features(spec, read_numbers(cases, spec.column))
    else:
        features = _level_features(spec, cases)
    if spec.blank and (read_levels(cases, spec.column) == "").any():
        features.append(Feature(column=spec.column, value="blank"))
    return features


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


def _values(features: Sequence[Feature], cases: pd.DataFrame) -> np.ndarray:
    """Unscaled values, with NaN where the column is missing."""
    categories = dict.fromkeys(f.column for f in features if f.value in ("level", "other"))
    texts = {column: pd.factorize(read_levels(cases, column)) for column in categories}
    values = np.empty((len(cases), len(features)))
    for index, feature in enumerate(features):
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
