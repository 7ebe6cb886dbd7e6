"""Encoding a job's cases with the features that its form chose. For runners only."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.features import feature_specs, too_many_features
from analysis.metric_learning import FeatureEncoder
from survey.rules.columns import Column
from survey.rules.features import MAX_FEATURES
from survey.rules.refusal import Refusal


def encode_cases(
    work: Work,
    cases: pd.DataFrame,
    *,
    train: np.ndarray | slice = slice(None),
    fit_scales: bool = False,
    columns: Mapping[str, Column] | None = None,
) -> tuple[FeatureEncoder, np.ndarray]:
    """An encoder fitted on the `train` rows, and the features of all the cases.

    With `fit_scales`, for a `ScaledFeaturesForm`, skewed columns go on a log scale.
    """
    specs = feature_specs(columns or work.columns, work.parameters)
    for spec in specs if fit_scales else ():
        if spec.get("log1p") is False and spec["column"] not in work.parameters["linear"]:
            spec["log1p"] = "auto"
    encoder = FeatureEncoder(specs)
    try:
        X = encoder.fit(cases.iloc[train]).transform(cases)
    except ValueError as error:
        raise Refusal(str(error)) from error
    if X.shape[1] > MAX_FEATURES:
        raise Refusal(too_many_features(X.shape[1]))
    return encoder, X
