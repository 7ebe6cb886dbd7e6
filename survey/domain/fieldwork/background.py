from collections import defaultdict
from collections.abc import Mapping

from django.db.models import QuerySet

from survey.domain.taking_part.blocks import PAGES
from survey.models import PageAnswer, Participant
from survey.rules.instrument import Instrument
from survey.rules.questions import with_scores


def background_answers(
    participants: QuerySet[Participant], instrument: Instrument
) -> dict[int, Mapping[str, str]]:
    """What each said about themselves, by their row's number, with the instrument's scores."""
    background: dict[int, dict[str, str]] = defaultdict(dict)
    kinds = [kind for kind, page in PAGES.items() if page.is_background]
    pages = PageAnswer.objects.filter(participant__in=participants, kind__in=kinds)
    for participant_id, answers in pages.values_list("participant_id", "answers").iterator():
        background[participant_id].update(answers)
    scored = with_scores(instrument.background_questions)
    return defaultdict(dict, {pk: scored(answers) for pk, answers in background.items()})
