"""Pairing each answer of a language model with the one that it gave in the other order."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import QuerySet

from survey.models import Comparison, Judgment, Participant
from survey.models.participant import IS_MODEL
from survey.rules.comparisons import ALIKE, CHOSEN, SIDES
from survey.rules.position import OrderEffect, order_effect
from survey.rules.shown import CHANGED_COLUMN, DRAW, ORDER, REVERSED, level_name


class Asked(NamedTuple):
    key: str
    options: int
    is_ordered: bool


# The question, what it was about, how that was shown, and the answer's place as designed.
Placed = tuple[Asked, Hashable, dict[str, Any], int]


def order_effects(participants: QuerySet[Participant]) -> dict[tuple[str, str], OrderEffect]:
    """By model's name and question's key. An imported model has none."""
    pairs = defaultdict(list)
    for model in participants.filter(IS_MODEL).select_related("protocol", "study").order_by("key"):
        places = defaultdict[Hashable, dict[str, int]](dict)
        for asked, subject, shown, place in (*_judged(model), *_compared(model)):
            both = places[asked, subject, shown[DRAW]]
            both[shown[ORDER]] = place
            if len(both) == 2:
                second = both.pop(REVERSED)
                pairs[model.model_name, asked].append((both.popitem()[1], second))
    return {
        (name, asked.key): order_effect(own, asked.options, asked.is_ordered)
        for (name, asked), own in pairs.items()
    }


def _judged(model: Participant) -> Iterator[Placed]:
    instrument = model.protocol.instrument
    choice = instrument.with_role("decision") if model.study.has_tasks else None
    # Not a part with options of its own, such as a tick, which were not turned round.
    turned = [
        (Asked(part.key, len(part.options), part.is_quantity), list(part.numbers))
        for question in instrument.questions
        for part in question.parts
        if part.is_choice and part.options == question.options and question is not choice
    ]
    stored = Judgment.objects.filter(participant=model, shown__has_key=ORDER)
    rows = stored.exclude(shown__has_key=CHANGED_COLUMN).order_by("position", "profile")
    columns = rows.values_list("position", "case_id", "shown", "answers", named=True)
    for _, together in groupby(columns, lambda row: row.position):
        page: list[Any] = list(together)
        if page[0].shown[ORDER] == REVERSED:
            page.reverse()
        subject = tuple((row.case_id, *_levels(row.shown)) for row in page)
        for place, row in enumerate(page):
            if choice and row.answers.get(choice.key) == "yes":
                yield Asked(choice.key, len(page), False), subject, row.shown, place
            for asked, keys in turned:
                if (answer := row.answers.get(asked.key)) in keys:
                    yield asked, (subject, place), row.shown, keys.index(answer)


def _levels(shown: dict[str, Any]) -> list[tuple[str, str]]:
    return sorted(item for item in shown.items() if item[0].startswith(level_name("")))


def _compared(model: Participant) -> Iterator[Placed]:
    if (design := model.protocol.instrument.comparisons) is None:
        return
    points = list(design.likeness)
    stored = Comparison.objects.filter(participant=model, shown__has_key=ORDER)
    rows: Iterable[Any] = stored.values_list("anchor_id", "left_id", "right_id", "shown", "answers")
    for anchor, left, right, shown, answers in rows:
        is_reversed = shown[ORDER] == REVERSED
        subject = (anchor, right, left) if is_reversed else (anchor, left, right)
        if anchor is None:
            yield Asked(ALIKE, len(points), True), subject, shown, points.index(answers[ALIKE])
        else:
            side = SIDES.index(answers[CHOSEN])
            yield Asked(CHOSEN, 2, False), subject, shown, 1 - side if is_reversed else side
