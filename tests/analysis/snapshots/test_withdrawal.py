import pytest
from django.core.files.storage import default_storage

from analysis.jobs.launching import launch_job
from analysis.models import Job
from analysis.snapshots.freezing import read_snapshot, take_snapshot
from survey.domain.fieldwork.erasure import erase_participant, remove_simulated, withdraw
from survey.domain.taking_part.simulation import simulate
from survey.rules.refusal import Refusal
from tests.support.fieldwork import finisher
from tests.support.jobs import run_all_jobs


@pytest.fixture
def make_job(study, owner):
    def make(state, snapshot=None, source=None):
        fields = {"kind": "summary", "parameters": {}, "case_set": study.case_set}
        job = study.jobs.create(state=state, snapshot=snapshot, created_by=owner, **fields)
        job.sources.set([source] if source else [])
        return job

    return make


def freeze(study, *people):
    chosen = study.participants.filter(pk__in=[person.pk for person in people])
    return take_snapshot(study=study, participants=chosen)[0]


@pytest.mark.parametrize("way", ["withdraws", "is erased", "was simulated"])
def test_only_snapshots_that_held_them_are_deleted(
    study, owner, way, django_capture_on_commit_callbacks
):
    ann = simulate(study=study, count=1)[0] if way == "was simulated" else finisher(study, "ann")
    bob = finisher(study, "bob")
    both, only_bob = freeze(study, ann, bob), freeze(study, bob)
    place = both.file.name
    assert default_storage.exists(place)

    with django_capture_on_commit_callbacks(execute=True):
        if way == "withdraws":
            withdraw(participant=ann)
        elif way == "is erased":
            erase_participant(participant=ann, user=owner)
        else:
            remove_simulated(study=study, user=owner)

    assert not default_storage.exists(place)
    with pytest.raises(Refusal, match="erased"):
        read_snapshot(study.snapshots.get(pk=both.pk))
    kept = read_snapshot(study.snapshots.get(pk=only_bob.pk))
    assert list(kept.ids.values()) == [bob.key]


def test_results_are_marked_and_jobs_stopped_through_their_sources(study, make_job):
    ann, bob = finisher(study, "ann"), finisher(study, "bob")
    direct = make_job("done", freeze(study, ann, bob))
    derived = make_job("done", source=direct)
    twice_derived = make_job("done", source=derived)
    waiting = make_job("queued", source=twice_derived)
    unrelated = make_job("done", freeze(study, bob))
    make_job("running", source=unrelated)

    withdraw(participant=ann)

    assert set(Job.objects.filter(used_erased_answers=True)) == {direct, derived, twice_derived}
    assert list(Job.objects.filter(state="failed")) == [waiting]


def test_a_queued_job_fails_with_the_cause_and_can_be_run_again(study, owner, run_job):
    people = simulate(study=study, count=4)
    job = launch_job(study=study, kind="summary", user=owner)

    erase_participant(participant=people[0], user=owner)
    run_all_jobs()

    job.refresh_from_db()
    assert (job.state, job.units.count()) == ("failed", 0)
    assert "erased" in job.note
    again = run_job(study, "summary")
    assert (again.state, again.snapshot.participant_count) == ("done", 3)
    assert not again.used_erased_answers
