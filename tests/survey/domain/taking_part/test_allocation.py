from collections import Counter
from datetime import timedelta

from django.utils import timezone

from survey.models import Judgment, Participant, Status
from tests.support.participants import take_part

ARMS = [{"key": "hidden", "label": "Race hidden"}, {"key": "shown", "label": "Race shown"}]


def test_completions_even_out_though_one_condition_loses_people(make_study):
    study = make_study(cases=1, conditions=ARMS, attention_checks=[])
    for _ in range(6):
        take_part(study, stop_after=1)
    Participant.objects.filter(condition="hidden").update(status=Status.FINISHED)
    Participant.objects.update(last_seen_at=timezone.now() - timedelta(hours=1))
    for _ in range(3):
        take_part(study)
    finishers = Participant.objects.filter(status=Status.FINISHED)
    assert Counter(finishers.values_list("condition", flat=True)) == {"hidden": 3, "shown": 3}


def test_subsets_cover_the_cases_evenly_in_each_condition(make_study):
    study = make_study(cases=6, cases_each=4, conditions=ARMS, attention_checks=[])
    for _ in range(6):
        take_part(study)
    ratings = Counter(Judgment.objects.values_list("participant__condition", "case"))
    assert sorted(ratings.values()) == [2] * 12


def test_each_participant_gets_an_order_of_their_own(make_study):
    study = make_study(cases=30)
    first, second = (take_part(study, stop_after=0).order.slots for _ in range(2))
    assert first != second
    assert sorted(first, key=str) == sorted(second, key=str)
