"""Rows of data with their side columns, and ways to divide them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Split:
    """Features ``X`` (n, d), targets ``y`` (n,), and side columns such as groups or costs.

    Inside a classifier's search ``y`` holds indices into ``classes``, and ``name`` is one of
    "training", "validation" and "test".
    """

    X: Array
    y: Array
    side: Mapping[str, Array] = field(default_factory=dict)
    name: str = "given"
    classes: Array | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", np.asarray(self.X, dtype=float))
        object.__setattr__(self, "y", np.asarray(self.y))
        object.__setattr__(self, "side", {key: np.asarray(v) for key, v in self.side.items()})
        for key, column in {"y": self.y, **self.side}.items():
            if column.shape[:1] != self.X.shape[:1]:
                raise ValueError(
                    f"{key!r} has shape {column.shape}, but the {self.name} data has "
                    f"{len(self.X)} rows."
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
        if groups.dtype.kind == "f":
            is_missing = bool(np.isnan(groups).any())
        else:
            is_missing = groups.dtype == object and len({type(group) for group in groups}) > 1
        if is_missing:
            raise ValueError(f"The {self.name} data's groups have missing values or mixed types.")
        return groups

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
        return replace(self, X=self.X[rows], y=self.y[rows], side=side, name=name)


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
    X: ArrayLike,
    y: ArrayLike,
    *,
    side: Mapping[str, ArrayLike] | None = None,
    repeats: int = 10,
    validation_fraction: float = 0.25,
    test_fraction: float = 0.25,
    stratify: bool = False,
    random_state: int | None = None,
) -> Iterator[tuple[Split, Split, Split]]:
    """Yield ``repeats`` random divisions into training, validation and test rows."""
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


def as_split(
    X: ArrayLike, y: ArrayLike, side: Mapping[str, ArrayLike] | None, name: str = "given"
) -> Split:
    columns = {key: np.asarray(column) for key, column in ({} if side is None else side).items()}
    return Split(np.asarray(X), np.asarray(y), columns, name)
