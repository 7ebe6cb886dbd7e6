"""Checking a data frame that is given where an array of features belongs."""

from typing import TypeVar

import pandas as pd

T = TypeVar("T")


def all_numbers(X: T) -> T:
    """X itself. The libraries' own refusals name neither the column nor the remedy."""
    for name, column in X.items() if isinstance(X, pd.DataFrame) else ():
        try:
            fault = "has missing values (NaN)" if column.astype(float).isna().any() else ""
        except (TypeError, ValueError):
            fault = "holds more than numbers"
        if fault:
            raise ValueError(
                f"Column {name!r} {fault}. Leave it out, or encode the cases first with "
                "analysis.metric_learning.FeatureEncoder."
            )
    return X
