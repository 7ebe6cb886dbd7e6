"""Whether a language model's answers follow the case, or the place where an option stands."""

import math
from collections.abc import Sequence
from statistics import StatisticsError, correlation
from typing import NamedTuple

RELATED_Z = 2.58  # one-sided, 0.5%
KEEPS_PLACE_Z = 1.64  # one-sided, 5%


class OrderEffect(NamedTuple):
    """Of one question, over the `pairs` of answers to the same thing in both orders.

    The middle of a scale, given twice, counts as the same answer and as the same place.
    """

    pairs: int
    same_answer: float
    same_place: float
    follows_position: bool  # it keeps to a place, and shows no sign of heeding the case


def order_effect(pairs: Sequence[tuple[int, int]], options: int, is_ordered: bool) -> OrderEffect:
    """Each pair has the two answers, by their places among the options as designed."""
    answer = sum(first == second for first, second in pairs)
    place = sum(first == options - 1 - second for first, second in pairs)
    either = sum((first == second) != (first == options - 1 - second) for first, second in pairs)
    # A sign test, unless there is no exception at all: a trial may have only two or three cases.
    keeps_place = place - answer > KEEPS_PLACE_Z * math.sqrt(either) or answer < place == len(pairs)
    follows = keeps_place and not _are_related(pairs, options, is_ordered)
    return OrderEffect(len(pairs), answer / len(pairs), place / len(pairs), follows)


def _are_related(pairs: Sequence[tuple[int, int]], options: int, is_ordered: bool) -> bool:
    """Whether the cases that get an answer in one order tend to get it in the other."""
    if is_ordered:
        return _z(pairs) > RELATED_Z
    each = ([(first == one, second == one) for first, second in pairs] for one in range(options))
    return any(_z(indicators) > RELATED_Z for indicators in each)


def _z(pairs: Sequence[tuple[int, int]]) -> float:
    """The correlation, in standard deviations of what shuffling the cases would give."""
    try:
        return correlation(*zip(*pairs, strict=True)) * math.sqrt(len(pairs) - 1)
    except StatisticsError:  # one order always got the same answer
        return 0
