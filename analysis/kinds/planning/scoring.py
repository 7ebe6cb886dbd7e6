"""Scoring many metrics on the same held-out ratings."""

import numpy as np

from analysis.jobs.results import Row
from analysis.kinds.shared.panel import Panel
from analysis.metric_learning.constraints import Rule, sample_triplets
from analysis.metric_learning.losses import TIE

RULES: dict[str, Rule] = {"symmetric": "symmetric", "triplet": "paper"}
# For each participant and rule. It moves one person's loss by under 0.01, and a panel's by less.
MOST_TRIPLETS = 4_000


class HeldOut:
    """Triplets of each participant's held-out ratings, drawn once for every design.

    `rows` has each participant's held-out rows of the panel.
    """

    def __init__(self, panel: Panel, rows: dict[int, np.ndarray], seed: int) -> None:
        sides = {}
        for rater, own in rows.items():
            for name, rule in RULES.items() if len(own) > 2 else ():
                triplets = sample_triplets(
                    panel.rating[own], MOST_TRIPLETS, rule=rule, random_state=seed + rater
                )
                if len(triplets):
                    anchor, *others = panel.case[own][triplets].T
                    sides[rater, name] = anchor * len(panel.cases) + np.array(others)
        # Triplets share their pairs of cases, so each pair's distance is worked out once.
        pairs = np.unique(np.hstack([np.empty((2, 0), int), *sides.values()]))
        self._ends = np.divmod(pairs, len(panel.cases))
        self._sides = {key: np.searchsorted(pairs, own) for key, own in sides.items()}

    def losses(self, points: np.ndarray, design: Row) -> list[Row]:
        """A row for each participant. A tie counts as half."""
        distances = np.linalg.norm(points[self._ends[0]] - points[self._ends[1]], axis=1)
        tie = TIE * distances.max(initial=0)
        rows: dict[int, Row] = {}
        for (rater, name), (near, far) in self._sides.items():
            excess = distances[near] - distances[far]
            wrong = np.count_nonzero(excess > tie) + np.count_nonzero(excess >= -tie)
            row = rows.setdefault(rater, {**design, "rater": rater, **dict.fromkeys(RULES, np.nan)})
            row[name] = wrong / (2 * len(excess))
        return [row for row in rows.values() if not np.isnan(row["symmetric"])]
