from collections import defaultdict

from django.db.models import QuerySet

from survey.domain.taking_part.blocks import PAGES
from survey.models import PageAnswer, Participant


def background_answers(participants: QuerySet[Participant]) -> dict[int, dict[str, str]]:
    """What each said about themselves, by their row's number. Empty for one who said nothing."""
    background: dict[int, dict[str, str]] = defaultdict(dict)
    kinds = [kind for kind, page in PAGES.items() if page.is_background]
    pages = PageAnswer.objects.filter(participant__in=participants, kind__in=kinds)
    for participant_id, answers in pages.values_list("participant_id", "answers").iterator():
        background[participant_id].update(answers)
    return background
