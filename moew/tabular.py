"""Features and side columns in the forms that users hold them: frames, arrays, sparse, lists."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_pandas_object
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.utils import _safe_indexing  # Public and documented, despite its name.

Array = NDArray[Any]
Features: TypeAlias = Any
Side: TypeAlias = Mapping[str, Any] | pd.DataFrame | None

MOST_LEVELS = 10
MOST_SPARSE_COMPONENTS = 20


def as_indexable(X: Features) -> Features:
    """``X`` itself if it is a frame or an array, and otherwise a form whose rows can be taken."""
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if isinstance(X, np.ndarray | pd.Series) or hasattr(X, "columns"):
        return X
    values = np.asarray(X)
    return values if values.dtype.kind in "biuf" else np.asarray(X, dtype=object)


def as_floats(X: Features) -> Features:
    """``X`` as an array of floats, or as it is if it is sparse or holds anything but numbers."""
    try:
        return X if sparse.issparse(X) else np.asarray(X, dtype=float)
    except (TypeError, ValueError):
        return X


def is_float_form(X: Features, given: Features) -> bool:
    """Whether ``X`` is what ``as_floats`` makes of ``given``."""
    floats = as_floats(given)
    if X is floats:
        return True
    return _are_floats(X) and _are_floats(floats) and np.array_equal(X, floats, equal_nan=True)


def _are_floats(X: Features) -> bool:
    return isinstance(X, np.ndarray) and X.dtype == float


def take_rows(X: Features, rows: Array) -> Features:
    return _safe_indexing(X, np.arange(X.shape[0])[rows])


def stack_rows(first: Features, second: Features) -> Features:
    if sparse.issparse(first):
        return sparse.vstack([first, second], format="csr")
    if isinstance(first, pd.DataFrame | pd.Series) and isinstance(second, type(first)):
        return pd.concat([first, second])
    if hasattr(first, "vstack") and isinstance(second, type(first)):  # A Polars frame.
        return first.vstack(second)
    return np.concatenate([first, second])


def fingerprints(X: Features, y: Array) -> Array:
    """A number for each row, which equal rows share."""
    if sparse.issparse(X):
        X = X @ np.random.default_rng(0).random((X.shape[1], 1))
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X).reshape(len(y), -1))
    hashes = (
        hash_pandas_object(part, index=False, categorize=False) for part in (frame, pd.Series(y))
    )
    return np.add(*(part.to_numpy() for part in hashes))


def category_columns(X: Features) -> list[Any]:
    return list(X.select_dtypes("category").columns) if isinstance(X, pd.DataFrame) else []


def describe_in_numbers(X: Features) -> Array:
    """Dense, finite columns that tell rows apart, for the weights to depend on.

    No model sees them. A category becomes indicators of its commonest levels, and a missing
    number becomes the column's mean and a flag.
    """
    if sparse.issparse(X):
        if X.shape[1] > MOST_SPARSE_COMPONENTS:
            return TruncatedSVD(MOST_SPARSE_COMPONENTS, random_state=0).fit_transform(X)
        X = X.toarray()
    floats = as_floats(X)
    if _are_floats(floats) and np.isfinite(floats).all() and not category_columns(X):
        return floats.reshape(len(floats), -1)
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(np.asarray(X).reshape(X.shape[0], -1)).infer_objects()
    return np.column_stack([_column_in_numbers(column) for _, column in X.items()])


def _column_in_numbers(column: pd.Series) -> Array:
    if pd.api.types.is_datetime64_any_dtype(column):
        column = (column - column.min()).dt.total_seconds()
    if not pd.api.types.is_numeric_dtype(column):
        codes = pd.factorize(column.astype(str), use_na_sentinel=False)[0]
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS]
        return (codes[:, None] == commonest).astype(float)
    values = column.to_numpy(float, na_value=np.nan)
    known = np.isfinite(values)
    return np.column_stack(
        [np.where(known, values, values[known].sum() / max(known.sum(), 1)), ~known]
    )


def side_columns(side: Side, *data: Features) -> dict[str, Array]:
    """The side columns as arrays. A frame of ``groups`` becomes one column of their crossings.

    Cross-validation cuts ``X`` and ``y`` to a fold's rows, but hands on a dict whole. So a longer
    pandas column is cut to the index of the first of ``data`` that has one.
    """
    if side is None:
        return {}
    keys = side.columns.unique(level=0) if isinstance(side, pd.DataFrame) else side
    index = next((part.index for part in data if isinstance(part, pd.DataFrame | pd.Series)), None)
    columns = {}
    for key in keys:
        column = side[key]
        if index is not None and _holds_more_than(column, index):
            column = column.loc[index]
        is_crossed = key == "groups" and hasattr(column, "columns")
        columns[key] = cross_groups(column) if is_crossed else np.asarray(column)
    return columns


def _holds_more_than(column: Any, index: pd.Index) -> bool:
    if not isinstance(column, pd.DataFrame | pd.Series) or len(column) <= len(index):
        return False
    return column.index.is_unique and bool(index.isin(column.index).all())


def cross_groups(columns: Features) -> Array:
    """One group for each row of (n, k) columns: its value, or its values joined by commas."""
    frame = columns if isinstance(columns, pd.DataFrame) else pd.DataFrame(np.asarray(columns))
    if frame.shape[1] == 1:
        return np.asarray(frame.iloc[:, 0])
    if frame.isna().any(axis=None):
        raise ValueError("The groups have missing values.")
    return np.array([_crossed_name(row) for row in frame.itertuples(index=False)])


def group_names(groups: Iterable[object]) -> Array:
    """Groups as ``cross_groups`` names them, where a crossing may be given as a tuple."""
    return np.array([_crossed_name(g) if isinstance(g, tuple) else g for g in groups])


def _crossed_name(values: Sequence[object]) -> str:
    return ", ".join(str(value).replace(",", r"\,") for value in values)
