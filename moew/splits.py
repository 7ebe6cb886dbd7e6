"""Rows of data with their side columns, and ways to divide them."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from moew.tabular import (
    Array,
    Features,
    Side,
    as_floats,
    as_indexable,
    cross_groups,
    is_float_form,
    side_columns,
    take_rows,
)

UNCUT_SIDE = (
    " Cross-validation cannot cut a dict of arrays into folds: give side as a DataFrame, "
    "side=pandas.DataFrame(side)."
)


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of features and targets, with side columns such as groups or costs.

    Parameters
    ----------
    X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
        Kept as an array of floats if it is dense and holds only numbers, and otherwise as given.
    y : array-like of shape (n_samples,)
        Inside a classifier's search, indices into ``classes``.
    side : dict or DataFrame
        A column for each name. ``groups`` may be a DataFrame, whose columns are crossed.
    name : str
        Inside a search, "training", "validation" or "test".
    classes : ndarray or None
        The labels that ``y`` indexes. The search sets it.
    given : array-like, DataFrame or sparse matrix
        Leave it out. It keeps ``X`` with its names and types, for a scikit-learn model.
    """

    X: Features
    y: Array
    side: Mapping[str, Array] = field(default_factory=dict)
    name: str = "given"
    classes: Array | None = None
    given: Features = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "side", side_columns(self.side, self.X, self.y))
        # `dataclasses.replace` passes on `given`, which is stale if it was X that it replaced.
        if self.given is None or not is_float_form(self.X, self.given):
            object.__setattr__(self, "given", as_indexable(self.X))
        object.__setattr__(self, "X", as_floats(self.given))
        object.__setattr__(self, "y", np.asarray(self.y))
        for key, column in {"y": self.y, **self.side}.items():
            if column.shape[:1] != self.X.shape[:1]:
                is_uncut = key != "y" and column.shape[:1] > self.X.shape[:1]
                raise ValueError(
                    f"{key!r} has shape {column.shape}, but the {self.name} data has "
                    f"{self.X.shape[0]} rows.{UNCUT_SIDE if is_uncut else ''}"
                )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def labels(self) -> Array:
        """The targets as the user gave them."""
        return self.y if self.classes is None else self.classes[self.y]

    @property
    def groups(self) -> Array:
        """The side column ``groups``, which must name a group for every row."""
        groups = self.column("groups")
        if groups.ndim > 1:
            groups = cross_groups(groups)
        if groups.dtype.kind == "f":
            is_missing = bool(np.isnan(groups).any())
        else:
            is_missing = groups.dtype == object and len({type(group) for group in groups}) > 1
        if is_missing:
            raise ValueError(f"The {self.name} data's groups have missing values or mixed types.")
        return groups

    @cached_property
    def group_codes(self) -> tuple[list[Hashable], Array]:
        """The groups' names, and each row's position among them."""
        names, codes = np.unique(self.groups, return_inverse=True)
        return names.tolist(), codes

    def column(self, key: str) -> Array:
        """A side column, or the features for the key "X"."""
        if key == "X":
            return self.X
        if key not in self.side:
            raise ValueError(
                f"The {self.name} data has no side column {key!r}. Give it to fit as "
                f"side={{{key!r}: ...}}, and as side_val too if you pass X_val."
            )
        return self.side[key]

    def take(self, rows: Array, name: str) -> Self:
        """Some of the rows, by their positions or a mask."""
        side = {key: column[rows] for key, column in self.side.items()}
        return replace(
            self, X=take_rows(self.given, rows), given=None, y=self.y[rows], side=side, name=name
        )


def encode_labels(split: Split, classes: Array | None, name: str) -> Split:
    """The same rows with labels turned into indices of ``classes``, or numbers if None."""
    if classes is None:
        return replace(split, y=split.y.astype(float), name=name)
    known = np.isin(split.labels, classes)
    if not known.all():
        raise ValueError(
            f"The {name} data has labels that the training data lacks: "
            f"{np.unique(split.labels[~known])[:10].tolist()}."
        )
    return replace(split, y=np.searchsorted(classes, split.labels), name=name, classes=classes)


def hold_out(strata: Array, fraction: float, rng: np.random.Generator) -> Array:
    """A mask over about ``fraction`` of each stratum, never taking a stratum's last row."""
    held = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        rows = rng.permutation(np.flatnonzero(strata == stratum))
        held[rows[: min(max(1, round(fraction * len(rows))), len(rows) - 1)]] = True
    return held


def random_splits(
    X: Features,
    y: ArrayLike,
    *,
    side: Side = None,
    repeats: int = 10,
    validation_fraction: float = 0.25,
    test_fraction: float = 0.25,
    stratify: bool = False,
    random_state: int | None = None,
) -> Iterator[tuple[Split, Split, Split]]:
    """Yield ``repeats`` random divisions into training, validation and test rows.

    With ``stratify``, each class is divided in those proportions.
    """
    if not 0 < validation_fraction < validation_fraction + test_fraction < 1:
        raise ValueError("The validation and test fractions must be positive and sum to under 1.")
    data = as_split(X, y, side)
    strata = data.y if stratify else np.zeros(len(data))
    rng = np.random.default_rng(random_state)
    for _ in range(repeats):
        test = hold_out(strata, test_fraction, rng)
        rest = np.flatnonzero(~test)
        validation = hold_out(strata[rest], validation_fraction / (1 - test_fraction), rng)
        yield (
            data.take(rest[~validation], "training"),
            data.take(rest[validation], "validation"),
            data.take(test, "test"),
        )


def as_split(X: Features, y: ArrayLike, side: Side, name: str = "given") -> Split:
    return Split(X, np.asarray(y), side_columns(side, X, y), name)
