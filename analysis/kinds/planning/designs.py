"""Which designs a study's answers can stand in for, and which to work out the power of."""

from analysis.snapshots.answers import Answers
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal

TRAIN_SHARE = 0.7
CASES_EACH = (5, 10, 20, 40, 80, 160, 320)
PARTICIPANTS = (1, 2, 5, 10, 20, 50, 100)
LARGER_POOLS = (1, 3, 10)
FEWEST_RATINGS = 10


def design_grid(answers: Answers) -> tuple[list[int], list[int]]:
    """The numbers of cases each, and of participants, to try. Both end at all that there is."""
    rated = answers.numbers(answers.instrument.with_role("rating")).groupby("participant").size()
    if not len(usable := rated[rated >= FEWEST_RATINGS]):
        raise Refusal(
            f"Planning needs a participant who rated at least {FEWEST_RATINGS} cases, on a "
            "question whose role is “rating”."
        )
    most_cases = round(usable.median() * TRAIN_SHARE)
    return _up_to(CASES_EACH, most_cases), _up_to(PARTICIPANTS, len(usable))


def pool_sizes(sampled: int, available: int) -> list[int]:
    """From the pilot's own sample of cases up to what the case set has."""
    return sorted({min(sampled * times, available) for times in LARGER_POOLS})


def cases_each_of(pool: int) -> list[int]:
    return _up_to(CASES_EACH[1:], pool)


def with_pool(instrument: Instrument, size: int, sampled: int) -> Instrument:
    """It keeps its own sample, which has `sampled` cases, unless that is too small."""
    if size <= sampled:
        return instrument
    return instrument.changed(sample={"method": "random", "size": size})


def _up_to(steps: tuple[int, ...], most: int) -> list[int]:
    most = min(most, steps[-1])
    return [*(step for step in steps if step < 0.85 * most), most]
