from collections import defaultdict

from django.db.models import QuerySet

from survey.models import PageAnswer, Participant

ABOUT_THE_PERSON = ("screening", "before", "after")


def background_answers(participants: QuerySet[Participant]) -> dict[int, dict[str, str]]:
    """What each said about themselves, by their row's number. Empty for one who said nothing."""
    background: dict[int, dict[str, str]] = defaultdict(dict)
    pages = PageAnswer.objects.filter(participant__in=participants).filter(
        kind__in=ABOUT_THE_PERSON
    )
    for participant_id, answers in pages.values_list("participant_id", "answers").iterator():
        background[participant_id].update(answers)
    return background
