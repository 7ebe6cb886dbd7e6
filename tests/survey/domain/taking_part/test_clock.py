"""A server's clock can step back, and release 1.0 then stored negative times."""

from datetime import timedelta

import pytest
from django.utils import timezone

from survey.domain.fieldwork.progress import median_pace
from survey.domain.fieldwork.screening import exclusions, included_participants
from survey.domain.taking_part import enrolment
from survey.exports.exporting import export_table
from survey.models import Judgment
from tests.support.fieldwork import finisher
from tests.support.imports import run
from tests.support.participants import carry_on, take_part


@pytest.fixture
def study(make_study):
    return make_study(cases=3, attention_checks=[], screening={"min_minutes": 45})


def shift_clock(monkeypatch, minutes):
    now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(minutes=minutes))


@pytest.mark.parametrize("step", [-60, -15])
def test_the_page_and_the_total_are_left_untimed(study, monkeypatch, step):
    person = take_part(study, stop_after=1)
    for done, minutes in enumerate([20, step, 20], start=2):
        shift_clock(monkeypatch, minutes)
        carry_on(person, stop_after=done)

    times = person.judgments.order_by("position").values_list("seconds", flat=True)
    assert [seconds and seconds // 60 for seconds in times] == [20, None, 20]
    assert (person.status, person.seconds) == ("finished", None)
    assert included_participants(study).get() == person


def test_arrivals_that_now_lie_in_the_future_are_no_flood(study, monkeypatch):
    monkeypatch.setattr(enrolment, "MAX_ENROLMENTS_A_MINUTE", 1)
    take_part(study, stop_after=0)
    shift_clock(monkeypatch, -60)
    assert take_part(study).status == "finished"


def test_a_stored_negative_time_counts_as_unknown(study):
    person, _ = finisher(study, "ann", minutes=-60), finisher(study, "bob", minutes=50)

    assert (median_pace(study).minutes, person.minutes) == (50, None)
    assert exclusions(person, study.policy) == []
    assert person in included_participants(study)


def test_an_export_with_negative_times_imports(study, owner, tmp_path, make_study):
    take_part(study).judgments.filter(position=2).update(seconds=-3600)
    download = export_table(study=study, table="judgments", user=owner, format="csv")
    (tmp_path / "judgments.csv").write_bytes(b"".join(download.content))
    copy = make_study("copy", cases=3)

    said = run("import_judgments", "copy", tmp_path / "judgments.csv")

    assert "Negative times in “seconds” are taken as unknown." in said
    assert Judgment.objects.get(participant__study=copy, seconds=None).position == 2
