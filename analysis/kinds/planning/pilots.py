"""What a pilot's ratings say of the studies that could follow it."""

from typing import Any

import numpy as np

from analysis.jobs.work import Work
from analysis.kinds.planning.designs import pool_sizes, with_pool
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.features import unseen_columns
from analysis.kinds.shared.panel import panel_of
from analysis.kinds.shared.steps import typical_step
from analysis.statistics.power import Pilot
from survey.rules.refusal import Refusal
from survey.rules.sampling import draw_cases

MOST_CASES = 2_000  # of a pool, which are enough to stand for it


def pilots_by_pool(work: Work) -> tuple[dict[int, Pilot], dict[str, Any]]:
    """The pilot with the very cases that a draft of each size would have, and facts about it.

    Refuses if it cannot say what any study would detect.
    """
    panel, column = panel_of(work), work.columns[work.parameters["effect_of"]]
    instrument = work.answers.instrument
    encoder, X = encode_cases(work, panel.cases, fit_scales=True)
    metric = panel.fit_metric(X)
    step = typical_step(column, panel.cases, instrument.phrasing.get(column.name))
    if metric.fallback_reason_:
        raise Refusal(metric.fallback_reason_)
    if not metric.model_.rater_freedom:
        raise Refusal("One participant cannot show how much people differ.")
    if not metric.model_.case_freedom:
        raise Refusal("The pilot has too few cases to show how much cases differ.")
    if step is None or not metric.model_.can_estimate(step.move(encoder)):
        raise Refusal(f"“{column.title}” does not vary on its own in the pilot’s cases.")

    pilot = Pilot.of(metric.model_, X, step.move(encoder), len(panel.rating))
    unseen = unseen_columns(work.answers, work.parameters["features"])
    if column.name in unseen:
        # Nobody could differ on it, so they are taken to differ as they did on what they saw.
        # Features are in standard units, so their slopes compare.
        seen = np.array([feature.column not in unseen for feature in encoder.features_])
        usual = np.sqrt(np.square(pilot.slope_sds[seen]).sum() / max(seen.sum(), 1))
        pilot = pilot.with_rater_sd(usual * float(np.linalg.norm(pilot.change)))

    keys, random = list(work.cases.index), np.random.default_rng(work.seed("pools"))
    sampled, pilots = len(draw_cases(instrument, keys).sample), {}
    for size in pool_sizes(sampled, len(keys) - instrument.practice.size):
        pool = draw_cases(with_pool(instrument, size, sampled), keys).sample
        cases = work.cases.loc[random.permutation(pool)[:MOST_CASES]]
        if (own := pilot.with_cases(encoder.transform(cases))).can_estimate:
            pilots[len(pool)] = own
    if not pilots:
        raise Refusal(f"“{column.title}” does not vary on its own in this study’s cases.")
    return pilots, {
        "change": step.words,
        "was_unseen": column.name in unseen,
        "sds": {"raters": pilot.rater_sd, "cases": pilot.case_sd, "noise": pilot.noise_sd},
    }
