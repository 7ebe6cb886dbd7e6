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
# A result that such a kind gives less often than this calls for more studies.
DOUBT = 0.1


def faults(verdicts, luck):
    """What a kind that meets the targets would show less often than `luck`."""
    everyone = [verdict for own in verdicts.values() for verdict in own]
    chances = dict.fromkeys(verdicts, luck / len(verdicts)) | {"all worlds": luck}
    found = [
        f"false claims in {name}"
        for name, own in {**verdicts, "all worlds": everyone}.items()
        if sum(one.is_false for one in own)
        > stats.binom.isf(chances[name], len(own), MOST_FALSE_CLAIMS)
    ]
    score = Score.of(everyone)
    # A study's intervals miss together, so each study counts as one trial.
    trials = sum(bool(verdict.covered) for verdict in everyone)
    if trials and score.coverage < stats.binom.ppf(luck, trials, LEAST_COVERAGE) / trials:
        found.append("narrow intervals")
    if score.power <= 0.5:
        found.append("silence")
    return found


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_study_from_each_world_and_up_to_three_while_there_is_doubt(db, kind):
    worlds = worlds_of(kind)
    verdicts = {name: verdicts_of(world, 1) for name, world in worlds.items()}
    for _ in range(2):
        is_in_doubt = bool(faults(verdicts, DOUBT))
        for name, own in verdicts.items():
            if is_in_doubt or all(verdict.is_false for verdict in own):
                own += verdicts_of(worlds[name], 1, first=len(own))
    assert faults(verdicts, LUCK) == []


@pytest.mark.parametrize(
    ("verdict", "in_worlds", "fault"),
    [
        (Verdict(True, [True], True), 1, "false claims in 0"),
        (Verdict(False, [False], True), 3, "narrow intervals"),
        (Verdict(False, [True], False), 5, "silence"),
    ],
)
def test_three_studies_from_each_world_show_each_fault(verdict, in_worlds, fault):
    sound = {world: [Verdict(False, [True], True)] * 3 for world in range(10)}
    assert faults(sound, DOUBT) == []
    assert faults(sound | dict.fromkeys(range(in_worlds), [verdict] * 3), LUCK) == [fault]


def test_a_score_misses_its_targets_by_false_claims_or_by_narrow_intervals():
    right, wrong, narrow = Verdict(False, [True], True), Verdict(True), Verdict(False, [False])
    assert Score.of([right] * 19 + [wrong]) == (0.05, 1, 1)
    assert Score.of([right] * 19 + [wrong]).meets_targets
    assert not Score.of([right] * 9 + [wrong]).meets_targets
    assert not Score.of([right] * 9 + [narrow]).meets_targets
