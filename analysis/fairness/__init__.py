"""Measure whether like cases are scored alike, and train models that do so. Needs no Django.

Throughout, `points` places the cases so that Euclidean distance says how unlike they are, as
`Metric.transform` does.
"""

from analysis.fairness.individual import (
    beyond_chance,
    beyond_chance_interval,
    consistency,
    consistency_interval,
)
from analysis.fairness.matching import matched_gap, matched_gap_interval
from analysis.fairness.objectives import Consistency
from analysis.fairness.ranks import with_metric_doubt
from analysis.fairness.remedies import ConsistentLogisticRegression, NeighbourSmoother

__all__ = [
    "Consistency",
    "ConsistentLogisticRegression",
    "NeighbourSmoother",
    "beyond_chance",
    "beyond_chance_interval",
    "consistency",
    "consistency_interval",
    "matched_gap",
    "matched_gap_interval",
    "with_metric_doubt",
]
