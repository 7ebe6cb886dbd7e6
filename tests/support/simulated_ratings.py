"""Ratings drawn from the rater model itself, so that the truth is known."""

from dataclasses import dataclass

import numpy as np

from analysis.statistics.power import Size, assign_cases

# In standard units, about as large as in the published study.
SLOPES = (0.75, -0.2, 0.12, 0.03, 0.02, 0.01, 0.0)
SLOPE_SDS = (0.19, 0.15, 0.09, 0.07, 0.04, 0.03, 0.0)


@dataclass(frozen=True)
class Ratings:
    cases: np.ndarray  # (n_cases, n_features)
    rater: np.ndarray
    case: np.ndarray
    y: np.ndarray
    slopes: np.ndarray
    slope_sds: np.ndarray
    own_slopes: np.ndarray  # (n_raters, n_features)

    @property
    def X(self):
        return self.cases[self.case]

    @property
    def true_shares(self):
        return shares(np.diag(self.slopes**2 + self.slope_sds**2), self.cases)


def shares(matrix, cases):
    parts = matrix.diagonal() * cases.var(axis=0)
    return parts / parts.sum()


def simulate_ratings(
    random, people=20, each=200, pool=200, slopes=SLOPES, slope_sds=SLOPE_SDS, case_sd=0.2
):
    slopes, slope_sds = np.array(slopes), np.array(slope_sds)
    cases = random.normal(size=(pool, len(slopes)))
    cases[:, 2::2] = np.sign(cases[:, 2::2])  # some features have two values
    rater, case = (
        np.repeat(np.arange(people), each),
        assign_cases(Size(people, each, pool), random),
    )
    own = slopes + slope_sds * random.normal(size=(people, len(slopes)))
    y = 3 + (cases[case] * own[rater]).sum(axis=1) + random.normal(0, 0.63, len(case))
    y += random.normal(0, 0.37, people)[rater] + random.normal(0, case_sd, pool)[case]
    return Ratings(cases, rater, case, y, slopes, slope_sds, own)
