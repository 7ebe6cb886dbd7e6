from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.statistics.power import Pilot, Size
from analysis.statistics.rater_model import RaterModel
from tests.support.simulated_ratings import simulate_ratings


def pilot_of(seed, people, each):
    study = simulate_ratings(np.random.default_rng(seed), people, each, pool=2 * each)
    model = RaterModel(study.X, study.y, raters=study.rater, cases=study.case)
    return Pilot.of(model, study.cases, np.eye(study.cases.shape[1])[1], len(study.y))


def as_if_known(pilot):
    variances = np.square([[pilot.rater_sd], [pilot.case_sd], [pilot.noise_sd]])
    return replace(pilot, plausible=variances)


def test_a_small_pilot_asks_for_more_people_and_a_large_one_hardly_does():
    def extra(pilot):
        doubting, sure = (
            one.smallest(0.08, cases_each=80, cases=2_000) for one in (pilot, as_if_known(pilot))
        )
        return doubting.participants / sure.participants

    assert extra(pilot_of(0, 8, 20)) > 1.2
    assert extra(pilot_of(0, 100, 60)) == pytest.approx(1, abs=0.06)


@settings(max_examples=10)
@given(st.integers(0, 1_000), st.integers(2, 10))
def test_power_grows_with_the_study_and_lies_in_its_interval(seed, people):
    pilot = pilot_of(seed, people, 20)
    small, large = (pilot.power_interval(Size(n, 40, 500), 0.1) for n in (10, 40))
    assert (pilot.plausible >= 0).all()
    assert 0 <= small.low <= small.estimate <= small.high <= 1
    assert small.estimate < large.estimate
    size = Size(10, 40, 500)
    assert pilot.power(size, pilot.detectable(size)) == pytest.approx(0.8)
