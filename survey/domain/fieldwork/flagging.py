"""Keeping each participant's flags on their row, so that a list can show and filter them.

A finisher's are worked out as they finish. Anyone else's are when someone looks, or when
screening needs them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from django.db.models import F

from survey.models import Comparison, Judgment, PageAnswer, Participant, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.flags import SEPARATOR, Flag, Showing, check_answers, straight_grids
from survey.rules.instrument import Instrument
from survey.rules.progress import OnProgress, ignore_progress, with_progress
from survey.rules.questions import Grid
from survey.rules.screening import ScreeningPolicy
from survey.rules.signals import COUNTED, check_signals
from work import errands
from work.models import Errand

PEOPLE_AT_ONCE = 100
_READ = ("protocol", "status", "cases_judged", "signals", "seconds")


def with_stale_flags(study: Study) -> ParticipantQuerySet:
    people = Participant.objects.filter(study=study).without_models()
    return people.exclude(flags_cover=F("cases_judged"))


def refresh_flags(
    study: Study,
    on_progress: OnProgress = ignore_progress,
    people: Sequence[Participant] | None = None,
) -> None:
    """For these people, or else for all whose flags are stale."""
    if people is None:
        people = list(with_stale_flags(study).only(*_READ))
    instruments = {one.pk: one.instrument for one in study.protocols.all()} if people else {}
    starts = range(0, len(people), PEOPLE_AT_ONCE)
    for start in with_progress(starts, len(starts), on_progress):
        store_flags(people[start : start + PEOPLE_AT_ONCE], instruments)


def flag_for_screening(
    study: Study, policy: ScreeningPolicy, people: Sequence[Participant] | None = None
) -> None:
    """The same, if the policy excludes by a flag that imported or simulated answers can raise."""
    if not {"faster_than_reading", *COUNTED}.issuperset(policy.exclude_flags):
        refresh_flags(study, people=people)


def store_flags(people: Sequence[Participant], instruments: Mapping[int, Instrument]) -> None:
    """`instruments` are by their protocols' numbers."""
    alike = defaultdict(list)
    for person, flags in zip(people, checks_of(people, instruments), strict=True):
        person.flags = SEPARATOR.join(flag.name for flag in flags if flag.raised)
        alike[person.flags, person.cases_judged, person.status].append(person.pk)
    for (names, cases, status), pks in alike.items():
        # Not for someone who has answered again, finished or withdrawn meanwhile.
        unchanged = Participant.objects.filter(pk__in=pks, cases_judged=cases, status=status)
        unchanged.update(flags=names, flags_cover=cases)


def checks_of(
    people: Sequence[Participant], instruments: Mapping[int, Instrument]
) -> Iterator[list[Flag]]:
    """For each, every check that their answers allow, whether or not it raises its flag."""
    pks = [person.pk for person in people]
    showings, compared, told = _showings(pks), comparisons_of(pks), defaultdict(list)
    if any(isinstance(q, Grid) for one in instruments.values() for q in one.background_questions):
        pages = PageAnswer.objects.filter(participant__in=pks).exclude(kind="practice")
        for pk, answers in pages.values_list("participant_id", "answers"):
            told[pk].append(answers)
    for person in people:
        instrument, judged = instruments[person.protocol_id], showings.get(person.pk, [])
        answered = [*told[person.pk], *(shown.answers for shown in judged)]
        grids = straight_grids(instrument.all_questions, answered)
        yield [
            *check_answers(judged, instrument.case_parts, compared[person.pk]),
            *filter(None, [grids]),
            *check_signals(person.signals, person.seconds),
        ]


def _showings(people: list[int]) -> dict[int, list[Showing]]:
    rows = Judgment.objects.filter(participant__in=people).order_by("participant_id")
    values = rows.values_list("participant_id", "case__key", *Showing._fields[1:])
    return {pk: [Showing(*row[1:]) for row in own] for pk, own in groupby(values, itemgetter(0))}


def comparisons_of(people: list[int]) -> dict[int, list[Showing]]:
    """In their order. In place of one case's id, each has those of its cases."""
    rows = Comparison.objects.filter(participant__in=people).order_by(
        "participant_id", "position", "pk"
    )
    cases = ("anchor__key", "left__key", "right__key")
    found = defaultdict(list)
    for pk, anchor, left, right, *rest in rows.values_list(
        "participant_id", *cases, *Showing._fields[1:5]
    ):
        found[pk].append(Showing(f"{f'{anchor}: ' if anchor else ''}{left} and {right}", *rest))
    return found


@errands.register("flagging", "Working out flags")
def refresh_many_flags(errand: Errand, study: Study) -> str:
    refresh_flags(study, errand.report)
    return "The flags are up to date."
