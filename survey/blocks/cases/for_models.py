"""Which cases, profiles and choices a language model is shown."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from random import Random

from survey.domain.taking_part.blocks import Assignment, ModelAssignment
from survey.models import Judgment
from survey.rules.asking import asks_each_case
from survey.rules.shown import level_name
from survey.rules.slots import Slot, cases_in, digest_of, task_slot


def pages_for_model(
    assignment: ModelAssignment, draw: Callable[[Assignment], list[Slot]]
) -> list[Slot]:
    """Every case once or, where pages are drawn, those that people got."""
    instrument = assignment.protocol.instrument
    singles = [_plain([{"case": case}]) for case in assignment.cases]
    if not (instrument.factorial or instrument.has_tasks):
        return singles
    drawn = assignment.choose(
        _answered(assignment), lambda newcomer: [_plain(cases_in(one)) for one in draw(newcomer)]
    )
    if (factorial := instrument.factorial) is None or not asks_each_case(instrument):
        return drawn
    covered = {slot["case"] for slot in drawn}
    return drawn + [
        slot | {"levels": factorial.pack(factorial.example(Random(slot["case"])))}
        for slot in singles
        if slot["case"] not in covered
    ]


def _plain(cases: list[Slot]) -> Slot:
    """The same page wherever it stood, and whichever way round, since a model sees both."""
    cases = sorted(({**one, "showing": 1} for one in cases), key=digest_of)
    return task_slot(1, cases) if len(cases) > 1 else {"kind": "case", **cases[0]}


def _answered(assignment: ModelAssignment) -> Iterator[Slot]:
    instrument = assignment.protocol.instrument
    factorial = instrument.factorial

    def as_slot(case: str, values: dict[str, str], shown: dict[str, str] | None) -> Slot:
        if factorial is None:
            return {"case": case}
        if instrument.draws_profiles:
            return {"levels": factorial.pack(values)}
        levels = {one.name: (shown or {})[level_name(one.name)] for one in factorial.columns}
        return {"case": case, "levels": factorial.pack(levels)}

    judged = Judgment.objects.filter(participant__in=assignment.people)
    rows = judged.order_by("participant_id", "task").values_list(
        "participant_id", "task", "pk", "case__key", "case__values", "shown"
    )
    one_page = itemgetter(0, 1) if instrument.has_tasks else itemgetter(2)
    for _, page in groupby(rows.iterator(), one_page):
        # An import, or an earlier version, may have levels that cannot be drawn.
        with suppress(KeyError, ValueError):
            if len(cases := [as_slot(*row[3:]) for row in page]) == instrument.cases_per_page:
                yield _plain(cases)
