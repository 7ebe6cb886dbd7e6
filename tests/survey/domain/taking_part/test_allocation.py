from collections import Counter
from datetime import timedelta
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from survey.domain.fieldwork.erasure import erase_participant, withdraw
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.taking_part import allocation
from survey.domain.taking_part.allocation import places_taken
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.simulation import simulate
from survey.models import Judgment, Participant, Status
from tests.support.participants import carry_on, take_part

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


def test_an_excluded_finishers_cases_go_to_the_next_newcomer(make_study, owner):
    study = make_study(cases=12, cases_each=3, attention_checks=[], screening={})
    first, *_ = (take_part(study) for _ in range(4))
    override_inclusion(participant=first, included=False, reason="Careless", user=owner)
    take_part(study)
    kept = Judgment.objects.exclude(participant=first).values_list("case", flat=True)
    assert list(Counter(kept).values()) == [1] * 12
    assert places_taken(study) == 5


def test_each_participant_gets_an_order_of_their_own(make_study):
    study = make_study(cases=30)
    first, second = (take_part(study, stop_after=0).order.slots for _ in range(2))
    assert first != second
    assert sorted(first, key=str) == sorted(second, key=str)


def tallied(study):
    return {
        tally.condition: (tally.people, +Counter(tally.cases))
        for tally in study.tallies.all()
        if tally.people
    }


def recounted(study):
    """What the tallies should say, from the order of everyone who holds a place."""
    found = {}
    for person in study.participants.filter(origin="live").holding_places():
        people, cases = found.get(person.condition, (0, Counter()))
        firsts = (slot["case"] for slot in person.order.slots if slot.get("showing") == 1)
        found[person.condition] = (people + 1, cases + Counter(firsts))
    return found


def fall_silent(people):
    people.update(last_seen_at=timezone.now() - timedelta(hours=1))


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_the_tallies_follow_everyone_who_gains_loses_or_regains_a_place(make_study, owner):
    study = make_study(cases_each=2, repeated_cases=1, conditions=ARMS, attention_checks=[])
    simulate(study=study, count=2)
    enrol(study=study, preview=True)
    live = study.participants.filter(origin="live").exclude(status=Status.WITHDRAWN)
    events = [
        lambda person: fall_silent(live.filter(pk=person.pk)),
        lambda person: fall_silent(live),
        lambda person: carry_on(person, stop_after=person.pages_done + 1),
        carry_on,
        lambda person: live.filter(pk=person.pk).update(status=Status.SCREENED_OUT),
        lambda person: withdraw(participant=person),
        lambda person: erase_participant(participant=person, user=owner),
    ]
    random = Random(0)
    for event in events * 5:
        take_part(study, stop_after=1)
        assert tallied(study) == recounted(study)
        event(random.choice(live.order_by("pk")))
        paid_and_gone = study.ledger.filter(kind="base").exclude(participant__in=live)
        assert places_taken(study) == live.holding_places().count() + paid_and_gone.count()


def test_a_crowd_that_lapses_is_taken_out_a_few_at_a_time(study, monkeypatch):
    monkeypatch.setattr(allocation, "MOST_CORRECTED_AT_ONCE", 2)
    for _ in range(3):
        take_part(study, stop_after=0)
    fall_silent(study.participants)
    take_part(study, stop_after=0)
    assert (study.tallies.get().people, places_taken(study)) == (2, 1)
    take_part(study, stop_after=0)
    assert tallied(study) == recounted(study)


def test_an_enrolment_finds_participants_only_through_an_index_of_its_own(make_study):
    study = make_study(quota=5, cases_each=2, recruiter="anonymous")
    with CaptureQueriesContext(connection) as queries:
        enrol(study=study)
    reads = [query["sql"] for query in queries if 'FROM "survey_participant"' in query["sql"]]
    assert len(reads) == 4  # the same click, the flood, the quota and the tallies
    if connection.vendor == "sqlite":  # PostgreSQL rightly scans so small a table
        with connection.cursor() as cursor:
            plans = [
                row[-1] for sql in reads for row in cursor.execute(f"EXPLAIN QUERY PLAN {sql}")
            ]
        for step in filter(lambda step: " survey_participant " in step, plans):
            assert any(narrow in step for narrow in ("token=?", "status=?", "started_at>?")), step
