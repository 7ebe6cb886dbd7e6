"""Krippendorff's alpha, with an interval that allows for the draw of both raters and cases."""

import numpy as np
from scipy import special

from analysis.statistics.agreement import interval_alpha, krippendorff_alpha
from analysis.statistics.consensus.design import Design
from analysis.statistics.intervals import ConfidenceInterval

FOLDS = 20


def agreement(design: Design, values: np.ndarray, level: str) -> ConfidenceInterval:
    """`level` is "nominal", "ordinal" or "interval". What cannot be told is NaN."""
    options, places = np.unique(values, return_inverse=True)

    def alpha(rows: np.ndarray | slice) -> float:
        if level == "interval":
            return interval_alpha(design.case[rows], values[rows])
        cells = design.case[rows] * len(options) + places[rows]
        counts = np.bincount(cells, minlength=design.shape[0] * len(options))
        return krippendorff_alpha(counts.reshape(-1, len(options)), ordinal=level == "ordinal")

    estimate, variance, folds = alpha(slice(None)), 0.0, np.minimum(design.shape, FOLDS)
    for units, count in zip((design.case, design.rater), folds, strict=True):
        variance += (count - 1) * np.var([alpha(units % count != fold) for fold in range(count)])
    margin = special.stdtrit(folds.min() - 1, 0.975) * np.sqrt(variance)
    return ConfidenceInterval(estimate, *np.clip([estimate - margin, estimate + margin], -1, 1))
