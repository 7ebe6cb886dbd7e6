"""The overview and the monitor."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.simulation import simulate
from survey.models import LedgerEntry, Study
from tests.support.fieldwork import add_rows, address, finisher, words
from tests.support.participants import take_part

ARMS = [{"key": key, "label": f"Race {key}"} for key in ("shown", "hidden", "blurred")]


@pytest.mark.parametrize(
    ("state", "advice"),
    [
        ("draft", "clear the checklist"),
        ("open", "/s/trial/?PROLIFIC_PID={{%PROLIFIC_PID%}}"),
        ("paused", "nobody new can start"),
        ("closed", "closed to new participants"),
    ],
)
def test_the_overview_says_what_to_do_in_each_state(study, owner_client, state, advice):
    Study.objects.update(state=state, credit="Collected by a lab")

    page = words(owner_client.get(address("study", study)))

    assert advice in page
    assert "Collected by a lab" in page


def test_the_overview_points_to_a_full_quota_exclusions_and_pay(make_study, owner_client):
    study = make_study(quota=2)
    finisher(study, "ann")
    finisher(study, "bob", fail_checks=1)

    page = words(owner_client.get(address("study", study)))

    assert "Started 2 Finished 2 Included 1 Excluded 1 Judgments 12" in page
    assert "All 2 places are taken. Excluded finishers keep theirs" in page
    assert "waiting for £18.20" in page


def test_simulated_participants_are_added_and_removed(study, owner_client):
    ann = finisher(study, "ann")

    added = owner_client.post(address("simulated-add", study), {"count": 3}, follow=True)
    assert "include 3 simulated participants" in words(added)
    too_many = owner_client.post(address("simulated-add", study), {"count": 201})
    assert "less than or equal to 200" in words(too_many)

    removed = owner_client.post(address("simulated-remove", study), follow=True)
    assert "Removed 3 simulated participants" in words(removed)
    assert list(study.participants.all()) == [ann]


def test_the_monitor_counts_times_and_costs(study, owner_client):
    finisher(study, "ann", minutes=50)
    finisher(study, "bob", minutes=70, right=False, fail_checks=1)
    take_part(study, stop_after=2)
    enrol(study=study, preview=True)
    simulate(study=study, count=1)

    page = words(owner_client.get(address("monitor-figures", study)))

    assert "Started 4 Active 1 Dropped out 0 Finished 3 Excluded 1" in page
    assert "Median time 60.0 minutes , over 2 real finishers" in page
    assert "Hourly rate £8.50" in page
    assert "Cost so far £17.60" in page
    assert "floor" not in page


def test_the_monitor_warns_of_a_rate_under_the_floor(study, owner_client):
    for minutes in (10, 86, 500):
        add_rows(study, seconds=minutes * 60)

    page = words(owner_client.get(address("monitor", study)))

    assert "Hourly rate £5.93" in page
    assert "Under Prolific’s floor of £6.00" in page


def test_the_monitor_shows_where_people_stop_and_the_balance(make_study, owner_client):
    study = make_study(cases=200, conditions=ARMS)
    stale = {"status": "started", "last_seen_at": timezone.now() - timedelta(hours=1)}
    for judged in (0, 0, 1, 25, 26, 200):
        add_rows(study, cases_judged=judged, condition="shown", **stale)
    add_rows(study, 2, condition="hidden")
    add_rows(study, condition="hidden", checks_failed=1)

    page = words(owner_client.get(address("monitor", study)))

    assert "Before the first case 2 After 1 to 25 cases 2 After 26 to 50 cases 1" in page
    assert "After 151 to 175 cases 0 After 176 to 200 cases 1" in page
    assert "Race shown 0 0 0 6 6 Race hidden 3 2 0 0 3 Race blurred 0 0 0 0 0" in page


@pytest.mark.parametrize(
    ("name", "most"),
    [("study", 14), ("monitor", 18), ("participants", 12), ("screening", 15), ("pay", 28)],
)
def test_a_page_reads_no_answers_and_costs_no_query_per_person(
    make_study, owner_client, name, most
):
    study = make_study(conditions=ARMS, quota=1_000)

    def queries_after_adding(count):
        add_rows(study, count, status="started", condition="hidden")
        LedgerEntry.objects.bulk_create(
            LedgerEntry(study=study, participant=person, kind="base", amount=850)
            for person in add_rows(study, count, seconds=3_000, condition="shown")
        )
        with CaptureQueriesContext(connection) as captured:
            assert owner_client.get(address(name, study)).status_code == 200
        return [query["sql"] for query in captured]

    queries_after_adding(0)  # what a process reads of the cases, it reads once
    few, many = queries_after_adding(1), queries_after_adding(60)

    assert len(few) == len(many) <= most
    for table in ("survey_judgment", "survey_pageanswer", "survey_pageorder"):
        assert table not in " ".join(many)
