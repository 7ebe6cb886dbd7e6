"""Encoding a job's cases with the features that its form chose. For runners only."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.features import feature_specs, too_many_features
from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.features import read_levels
from analysis.statistics.curves import CASES_FOR_A_BEND
from survey.rules.columns import Column
from survey.rules.features import MAX_FEATURES
from survey.rules.refusal import Refusal

MOST_BENDS, MOST_BENDS_IN_ALL = 3, 60
FEWEST_COMPLETE = 0.1  # as a share of the cases


def encode_cases(
    work: Work,
    cases: pd.DataFrame,
    *,
    train: np.ndarray | slice = slice(None),
    fit_scales: bool = False,
    explains: bool = False,
    columns: Mapping[str, Column] | None = None,
) -> tuple[FeatureEncoder, np.ndarray]:
    """An encoder fitted on the `train` rows, and the features of all the cases.

    With `fit_scales`, for a `ScaledFeaturesForm`, skewed columns go on a log scale. Where it
    `explains` answers, numbers may bend and blanks count: what a model misses of one column, it
    credits to any other that goes with it.
    """
    specs = feature_specs(columns or work.columns, work.parameters)
    for spec in specs if fit_scales else ():
        if spec.get("log1p") is False and spec["column"] not in work.parameters["linear"]:
            spec["log1p"] = "auto"
    if explains:
        straight = work.parameters.get("linear", ())
        bending = [s for s in specs if s["kind"] == "numeric" and s["column"] not in straight]
        room = min(len(cases.index[train]) // CASES_FOR_A_BEND, MOST_BENDS_IN_ALL)
        for spec in bending:
            spec["bends"] = min(MOST_BENDS, room // len(bending))
        specs = [spec | {"blank": True} for spec in specs]
    encoder = FeatureEncoder(specs)
    try:
        X = encoder.fit(cases.iloc[train]).transform(cases)
    except ValueError as error:
        raise Refusal(str(error)) from error
    if (count := sum(not feature.knots for feature in encoder.features_)) > MAX_FEATURES:
        raise Refusal(too_many_features(count))
    return encoder, X


def known_as_seen(work: Work, cases: pd.DataFrame) -> np.ndarray:
    """A mask of the cases whose features are all known as participants saw them.

    Likewise shows a blank as a blank. Elsewhere, people may have seen what the file now lacks.
    """
    features = work.parameters["features"]
    if work.parameters.get("randomised") or not work.answers.has_imported:
        return np.ones(len(cases), dtype=bool)
    blank = pd.DataFrame({name: read_levels(cases, name) == "" for name in features})
    blank = blank.loc[:, ~blank.all()]
    complete = ~blank.any(axis="columns").to_numpy()
    if not complete.all() and complete.sum() < max(FEWEST_COMPLETE * len(cases), 3):
        raise Refusal(
            f"Only {complete.sum():,} of the {len(cases):,} judged cases have a value in every "
            f"chosen column. Leave out “{blank.sum().idxmax()}”, which is blank most often, or "
            "import the cases with a word in place of each blank that participants saw."
        )
    return complete
