from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from survey.domain.fieldwork.counts import count_participants, stage_of, stages
from survey.domain.fieldwork.screening import (
    exclusions,
    included,
    included_participants,
    override_inclusion,
)
from survey.domain.fieldwork.thresholds import threshold_ladders, try_policy
from survey.models import Origin, Status
from survey.rules.refusal import Refusal
from survey.rules.screening import ScreeningPolicy
from tests.support.fieldwork import add_rows

# Few values, so that times often fall exactly on a threshold.
MINUTES = st.sampled_from([None, 0, 0.1, 44.99, 45, 45.01])
POLICIES = st.builds(
    ScreeningPolicy, max_failed_checks=st.none() | st.integers(0, 2), min_minutes=MINUTES
)
PEOPLE = st.fixed_dictionaries(
    {
        "origin": st.sampled_from(Origin.values),
        "status": st.just("finished") | st.sampled_from(Status.values),
        "included_by_hand": st.none() | st.booleans(),
        "checks_failed": st.integers(0, 3),
        "seconds": MINUTES.map(lambda minutes: minutes and minutes * 60),
    }
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(policy=POLICIES, facts=st.lists(PEOPLE, min_size=15, max_size=25))
@pytest.mark.slow
@pytest.mark.postgresql_too
def test_the_filter_and_the_reasons_always_agree(study, policy, facts):
    with transaction.atomic():
        people = {add_rows(study, **fields)[0] for fields in facts}
        without_reasons = {person for person in people if not exclusions(person, policy)}
        in_force = {person for person in people if not exclusions(person, study.policy)}

        assert set(study.participants.filter(included(policy))) == without_reasons
        assert set(study.participants.filter(~included(policy))) == people - without_reasons
        effect = try_policy(study, policy)
        assert effect.included == len(without_reasons)
        assert effect.newly_excluded == len(in_force - without_reasons)
        assert effect.newly_included == len(without_reasons - in_force)
        transaction.set_rollback(True)


def test_each_exclusion_has_its_rule_value_and_threshold(study):
    (person,) = add_rows(study, checks_failed=2, seconds=2_699)

    checks, speed = exclusions(person, study.policy)

    assert (checks.rule, checks.value, checks.threshold) == ("failed_checks", 2, 0)
    assert speed.reason == "finished in 44.9 minutes (under 45)"


def test_everyone_is_at_exactly_one_stage(study):
    now = timezone.now()
    for status in Status.values:
        for seen in (None, now, now - timedelta(minutes=31)):
            add_rows(study, status=status, last_seen_at=seen)
    add_rows(study, origin="preview")

    for person in study.participants.all():
        row = study.participants.filter(pk=person.pk)
        assert [key for key, met in stages().items() if row.filter(met)] == [stage_of(person)]
    counts = count_participants(study)
    assert (counts.started, counts.active, counts.dropped_out, counts.withdrawn) == (12, 1, 2, 3)


def test_each_threshold_is_counted_on_its_own(study):
    for minutes, failed in [(10, 0), (25, 2), (60, 1), (70, 0), (80, 0)]:
        add_rows(study, seconds=minutes * 60, checks_failed=failed)
    add_rows(study, seconds=None, checks_failed=5, included_by_hand=True)

    ladders = threshold_ladders(study, ScreeningPolicy(min_minutes=65))

    assert ladders["max_failed_checks"] == [(0, 2), (1, 1), (2, 0), (3, 0), (4, 0)]
    assert ladders["min_minutes"] == [(15, 1), (20, 1), (30, 2), (40, 2), (45, 2), (65, 3)]


def test_the_latest_verdict_by_hand_holds_and_all_are_kept(study, owner):
    (person,) = add_rows(study, checks_failed=1, cases_judged=6)

    for verdict, is_in in [(True, True), (False, False), (True, True), (None, False)]:
        override_inclusion(participant=person, included=verdict, reason="Looked", user=owner)
        assert included_participants(study).exists() == is_in

    assert [override.included for override in person.overrides.all()] == [True, False, True, None]


@pytest.mark.parametrize(
    ("facts", "reason", "refusal"),
    [
        ({"cases_judged": 6}, " ", "Give a reason"),
        ({"status": "withdrawn"}, "Why", "withdrew"),
        ({"status": "started"}, "Why", "judged no case"),
    ],
)
def test_a_refused_verdict_changes_nothing(study, owner, facts, reason, refusal):
    (person,) = add_rows(study, **facts)

    with pytest.raises(Refusal, match=refusal):
        override_inclusion(participant=person, included=True, reason=reason, user=owner)
    assert study.participants.get().included_by_hand is None
