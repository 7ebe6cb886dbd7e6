"""Keeping each participant's flags on their row, so that a list can show and filter them.

They are worked out when someone looks, and only for those who have answered more since.
"""

from collections import defaultdict
from itertools import groupby
from operator import itemgetter

from django.db.models import F

from survey.models import Comparison, Judgment, Participant, Study
from survey.models.participant import ParticipantQuerySet
from survey.rules.flags import SEPARATOR, Showing, check_answers
from survey.rules.progress import OnProgress, ignore_progress, with_progress
from work import errands
from work.models import Errand

PEOPLE_AT_ONCE = 100


def with_stale_flags(study: Study) -> ParticipantQuerySet:
    return Participant.objects.filter(study=study).counted().exclude(flags_cover=F("cases_judged"))


def refresh_flags(study: Study, on_progress: OnProgress = ignore_progress) -> None:
    stale = list(with_stale_flags(study).values_list("pk", "protocol_id", "cases_judged"))
    asked = {one.pk: one.instrument.case_parts for one in study.protocols.all()} if stale else {}
    starts = range(0, len(stale), PEOPLE_AT_ONCE)
    for start in with_progress(starts, len(starts), on_progress):
        people = stale[start : start + PEOPLE_AT_ONCE]
        showings, alike = _showings([pk for pk, *_ in people]), defaultdict(list)
        compared = comparisons_of([pk for pk, *_ in people])
        for pk, protocol, cases in people:
            flags = check_answers(showings.get(pk, []), asked[protocol], compared.get(pk, []))
            alike[SEPARATOR.join(flag.name for flag in flags if flag.raised), cases].append(pk)
        for (names, cases), pks in alike.items():
            # Not for someone who has answered again, or withdrawn, meanwhile.
            unchanged = Participant.objects.filter(pk__in=pks, cases_judged=cases)
            unchanged.update(flags=names, flags_cover=cases)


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
