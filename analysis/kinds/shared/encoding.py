"""Encoding a job's cases with the features that its form chose. For runners only."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.features import feature_specs, too_many_features
from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.features import read_levels
from analysis.metric_learning.reduction import pretrained_points
from analysis.statistics.curves import CASES_FOR_A_BEND
from survey.rules.columns import Column
from survey.rules.features import MAX_FEATURES
from survey.rules.refusal import Refusal

MOST_BENDS, MOST_BENDS_IN_ALL = 3, 60
COMPONENTS = 32  # of a text or picture
FEWEST_COMPLETE = 0.1  # as a share of the cases


def encode_cases(
    work: Work,
    cases: pd.DataFrame,
    *,
    train: np.ndarray | slice = slice(None),
    fit_scales: bool = False,
    explains: bool = False,
    columns: Mapping[str, Column] | None = None,
    components: int = COMPONENTS,
    ratings: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[FeatureEncoder, np.ndarray]:
    """An encoder fitted on the `train` rows, and the features of all the cases.

    With `fit_scales`, for a `ScaledFeaturesForm`, skewed columns go on a log scale. Where it
    `explains` answers, numbers may bend and blanks count: what a model misses of one column, it
    credits to any other that goes with it.

    A text or picture gives its leading `components`. Given the training cases' `ratings`, as means
    and precisions, it also gives the direction in which those rise.
    """
    specs = feature_specs(columns or work.columns, work.parameters, work.embeddings)
    for spec in (spec for spec in specs if spec["kind"] == "embedded"):
        spec |= {"components": components, "direction": ratings is not None}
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
    encoder, is_held_out = FeatureEncoder(specs), np.ones(len(cases), dtype=bool)
    is_held_out[train] = False
    try:
        known = encoder.fit_transform(cases.iloc[train], *ratings or ())
        X = np.empty((len(cases), known.shape[1]))
        X[train], X[is_held_out] = known, encoder.transform(cases[is_held_out])
    except ValueError as error:
        raise Refusal(str(error)) from error
    count = sum(not (feature.knots or feature.is_projection) for feature in encoder.features_)
    if count > MAX_FEATURES:
        raise Refusal(too_many_features(count))
    return encoder, X


def embedding_names(work: Work) -> dict[str, list[str]]:
    """For a result's facts: each text or picture, and what made its vectors."""
    return {column: [one.name for one in own] for column, own in work.embeddings.items()}


def as_embedded(work: Work, cases: pd.DataFrame) -> np.ndarray:
    """The cases under the pretrained embedding: the rival that learns nothing from answers."""
    return pretrained_points(list(work.embeddings.values()), cases)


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
