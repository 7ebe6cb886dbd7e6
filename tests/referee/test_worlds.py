"""A few seeded studies from each of the referee's worlds. The benchmark gives the real rates."""

import pytest
from scipy import stats

from benchmarks.referee.scoring import (
    KINDS,
    LEAST_COVERAGE,
    MOST_FALSE_CLAIMS,
    Score,
    Verdict,
    verdicts_of,
    worlds_of,
)

# A kind that just meets the targets fails one of these checks once in 200 seeds.
LUCK = 0.005


def referee(verdicts):
    everyone = [verdict for own in verdicts.values() for verdict in own]
    for name, own in {**verdicts, "all worlds": everyone}.items():
        allowed = stats.binom.isf(LUCK / len(verdicts), len(own), MOST_FALSE_CLAIMS)
        assert sum(verdict.is_false for verdict in own) <= allowed, name
    score = Score.of(everyone)
    if score.coverage is not None:
        # A study's intervals miss together, so each study counts as one trial.
        trials = sum(bool(verdict.covered) for verdict in everyone)
        assert score.coverage >= stats.binom.ppf(LUCK, trials, LEAST_COVERAGE) / trials
    assert score.power > 0.5


def looks_sound(verdicts):
    score = Score.of([verdict for own in verdicts.values() for verdict in own])
    return score.meets_targets and score.power >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_study_from_each_world_and_up_to_three_while_there_is_doubt(db, kind):
    """A kind that would fail on three studies from each world seldom looks sound on fewer."""
    worlds = worlds_of(kind)
    verdicts = {name: verdicts_of(world, 1) for name, world in worlds.items()}
    for _ in range(2):
        is_sound = looks_sound(verdicts)
        for name, own in verdicts.items():
            if not is_sound or all(verdict.is_false for verdict in own):
                own += verdicts_of(worlds[name], 1, first=len(own))
    referee(verdicts)


def test_a_score_misses_its_targets_by_false_claims_or_by_narrow_intervals():
    right, wrong, narrow = Verdict(False, [True], True), Verdict(True), Verdict(False, [False])
    assert Score.of([right] * 19 + [wrong]) == (0.05, 1, 1)
    assert Score.of([right] * 19 + [wrong]).meets_targets
    assert not Score.of([right] * 9 + [wrong]).meets_targets
    assert not Score.of([right] * 9 + [narrow]).meets_targets
