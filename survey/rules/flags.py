"""Signs of careless answering. They exclude someone only if the study's screening says so."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from survey.rules.comparisons import CHOSEN
from survey.rules.prose import counted
from survey.rules.questions import Grid, Question
from survey.rules.screening import FLAGS, is_known_time

RUSHED_SECONDS = 2
SHORTEST_RUN = 10
FEWEST_ALL_ALIKE = 5
# Of two profiles, one in sixteen people would choose the same side five times.
FEWEST_TASKS_ALIKE = 8
# A grid's rows alike: so many in any grid, or fewer where some are reversed and so contradict.
FEWEST_ROWS_ALIKE, FEWEST_CONTRARY_ROWS_ALIKE = 6, 4
STRAIGHT, RUSHED, INCONSISTENT = "straight_lining", "rushed_pages", "inconsistent_repeats"
SEPARATOR = "; "


class Showing(NamedTuple):
    case: str
    showing: int
    position: int | None
    seconds: float | None
    answers: Mapping[str, str]
    task: int | None = None
    profile: int | None = None


@dataclass(frozen=True)
class Flag:
    key: str
    raised: bool
    evidence: str

    @property
    def name(self) -> str:
        return FLAGS[self.key]


def check_answers(
    showings: Sequence[Showing], questions: Sequence[Question], compared: Sequence[Showing] = ()
) -> list[Flag]:
    """Each check that these answers allow, whether or not it raises its flag."""
    pages = _pages(showings)
    habits = [flag for flag in (straight_lining(pages), one_sided(compared)) if flag]
    habit = max(habits, key=lambda flag: flag.raised, default=None)
    flags = habit, rushed_pages([*pages, *compared]), repeats(showings, questions)
    return [flag for flag in flags if flag]


def _pages(showings: Sequence[Showing]) -> list[Showing]:
    """A task's profiles as one, where their places are known, so that one side can be a habit."""
    pages, tasks = [], dict[int, Showing]()
    for shown in showings:
        if shown.task is None or shown.profile is None:
            pages.append(shown)
        else:
            others = tasks[shown.task].answers if shown.task in tasks else {}
            placed = {f"{key} {shown.profile}": answer for key, answer in shown.answers.items()}
            tasks[shown.task] = shown._replace(answers={**others, **placed})
    return [*pages, *tasks.values()]


def straight_lining(showings: Sequence[Showing]) -> Flag | None:
    """Raised by identical answers to every case, or to a tenth of them, and ten, in a row."""
    count = len(showings)
    if count < (FEWEST_TASKS_ALIKE if any(one.task for one in showings) else FEWEST_ALL_ALIKE):
        return None
    if all(shown.answers == showings[0].answers for shown in showings):
        return Flag(STRAIGHT, True, f"Gave the same answers to all {count} cases.")
    if any(shown.position is None for shown in showings):
        return Flag(STRAIGHT, False, "Their answers vary, in an order that is not known.")
    in_order = sorted(showings, key=lambda shown: shown.position or 0)
    run = max(len(list(alike)) for _, alike in groupby(shown.answers for shown in in_order))
    return Flag(
        STRAIGHT,
        run >= max(SHORTEST_RUN, count / 10),
        f"The longest run of identical answers is {run} of {count} cases.",
    )


def one_sided(compared: Sequence[Showing]) -> Flag | None:
    """Sides are drawn, so chance alone raises this for about one person in a thousand."""
    sides = Counter(shown.answers[CHOSEN] for shown in compared if CHOSEN in shown.answers)
    if (count := sides.total()) <= SHORTEST_RUN:
        return None
    ((side, times),) = sides.most_common(1)
    is_habit = 2 * times - count > 3.3 * count**0.5
    return Flag(STRAIGHT, is_habit, f"Chose the case on the {side} in {times} of {count} triplets.")


def straight_grids(
    questions: Sequence[Question], pages: Iterable[Mapping[str, str]]
) -> Flag | None:
    """Raised when half of the grids that are long enough to tell got one answer in every row."""
    if not (grids := [question for question in questions if isinstance(question, Grid)]):
        return None
    told = [_is_straight(grid, answers) for answers in pages for grid in grids]
    if not (judged := [one for one in told if one is not None]):
        return None
    evidence = f"Gave every row the same answer in {sum(judged)} of {counted(len(judged), 'grid')}."
    return Flag("straight_grid", sum(judged) >= len(judged) / 2, evidence)


def _is_straight(grid: Grid, answers: Mapping[str, str]) -> bool | None:
    rows = [row for row in grid.rows if row.key in answers]
    points = {grid.numbers.get(answers[row.key]) for row in rows}
    # The middle point agrees with a row and with its opposite.
    contradicts = len({row.reversed for row in rows}) > 1 and points != {sum(grid.ends) / 2}
    if len(rows) < (FEWEST_CONTRARY_ROWS_ALIKE if contradicts else FEWEST_ROWS_ALIKE):
        return None
    return len(points) == 1


def is_rushed(seconds: float | None) -> bool:
    return is_known_time(seconds) and seconds < RUSHED_SECONDS


def rushed_pages(showings: Sequence[Showing]) -> Flag | None:
    """Raised when a tenth of the timed cases, and at least three, went by too fast to be read."""
    timed = [shown.seconds for shown in showings if is_known_time(shown.seconds)]
    if not timed:
        return None
    rushed = sum(map(is_rushed, timed))
    return Flag(
        RUSHED,
        rushed >= max(3, len(timed) / 10),
        f"{rushed} of {len(timed)} cases took under {RUSHED_SECONDS} seconds.",
    )


def repeats(showings: Sequence[Showing], questions: Sequence[Question]) -> Flag | None:
    """Raised when half of the repeated cases, and at least two, were judged differently."""
    firsts = {shown.case: shown.answers for shown in showings if shown.showing == 1}
    # In a task it stands beside other profiles, so another answer need be no slip.
    alone = (shown for shown in showings if shown.task is None)
    again = [shown for shown in alone if shown.showing > 1 and shown.case in firsts]
    if not again:
        return None
    judgments = [question for question in questions if question.role != "confidence"]
    changed = sum(
        any(_differs(question, firsts[shown.case], shown.answers) for question in judgments)
        for shown in again
    )
    return Flag(
        INCONSISTENT,
        changed >= max(2, len(again) / 2),
        f"{changed} of {len(again)} repeated cases got a clearly different answer.",
    )


def _differs(question: Question, first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    """On a scale, a move of up to a quarter of its length is ordinary noise."""
    one, other = first.get(question.key, ""), second.get(question.key, "")
    if question.is_free_text or not all(map(question.could_store, (one, other))):
        return False
    if not question.is_quantity:
        return one != other
    low, high = question.ends
    length = len(question.options) or high - low
    return abs(question.value(one) - question.value(other)) > length / 4
