"""The published study under the paper's protocol, as the metric benchmarks share it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.protocol import training_mask
from survey.datasets import compas_table, published_judgments

COUNTS = ("juv_fel_count", "juv_misd_count", "priors_count")
NINE_FEATURES = [
    {"column": "sex", "kind": "categorical", "levels": ["Female"]},
    {"column": "age", "kind": "numeric"},
    *({"column": column, "kind": "numeric"} for column in COUNTS),
    {"column": "c_charge_degree", "kind": "categorical", "levels": ["F"]},
    {"column": "race", "kind": "categorical", "levels": ["African-American", "Caucasian"]},
]
SCALE = ["Extremely unlikely", "Unlikely", "Neither", "Likely", "Extremely likely"]


class Split(NamedTuple):
    seed: int
    X: np.ndarray
    train: np.ndarray


def defendants() -> pd.DataFrame:
    return compas_table().set_index("id")


def published_study() -> tuple[pd.DataFrame, np.ndarray]:
    """The 200 defendants, and their ratings of shape (20 respondents, 200)."""
    labels = published_judgments()["likelihood"]
    return defendants().loc[labels.index], labels.map(SCALE.index).to_numpy(dtype=float).T + 1


def split(
    cases: pd.DataFrame, seed: int, features: Sequence[Mapping[str, Any]] = NINE_FEATURES
) -> Split:
    train = training_mask(len(cases), 0.7, seed)
    return Split(seed, FeatureEncoder(features).fit(cases[train]).transform(cases), train)


def protocol(
    repeats: int, features: Sequence[Mapping[str, Any]] = NINE_FEATURES
) -> Iterator[tuple[Split, np.ndarray]]:
    """Every split, with every respondent's ratings in turn."""
    cases, panel = published_study()
    for seed in range(repeats):
        shared = split(cases, seed, features)
        for ratings in panel:
            yield shared, ratings
