import pytest

from analysis.jobs.dispatching import Dispatcher
from analysis.jobs.ending import cancel_job
from analysis.jobs.results import Result
from analysis.jobs.running import run_unit
from analysis.models import Job, Unit
from survey.domain.errands import send_errand
from survey.domain.fieldwork.erasure import remove_many_simulated
from survey.domain.fieldwork.flagging import refresh_many_flags
from tests.support.jobs import run_all_jobs
from work.dispatching import MAX_ATTEMPTS, ErrandDispatcher
from work.errands import run_errand, schedule_recurring
from work.leases import claim
from work.models import Errand


def tick(name="one", capacity=2, **options):
    """The units that one round publishes."""
    published = []
    Dispatcher(name=name, capacity=capacity, publish=published.append, **options).tick()
    return [Unit.objects.get(pk=pk) for pk in published]


def errands_of_a_round(name="one", capacity=2):
    published = []
    ErrandDispatcher(name=name, capacity=capacity, publish=published.append).tick()
    return [Errand.objects.get(pk=pk) for pk in published]


def test_a_worker_keeps_no_more_than_its_capacity_in_flight(launch):
    launch(units=9)
    first, _ = tick()
    assert tick() == []
    run_unit(first.pk)
    assert len(tick()) == 1


def test_two_workers_never_publish_one_unit(launch):
    launch(units=3)
    published = tick("one") + tick("two")
    assert sorted(unit.arguments["number"] for unit in published) == [0, 1, 2]


def test_a_stage_waits_for_all_of_the_one_before(launch):
    launch(units=2, stages=2)
    first, second = tick(capacity=9)
    run_unit(first.pk)
    assert tick(capacity=9) == []
    run_unit(second.pk)
    assert [unit.stage for unit in tick(capacity=9)] == [1, 1]


def test_a_new_job_takes_the_next_free_place(launch):
    for _ in range(2):
        launch(units=50)
    first, _ = tick()
    short = launch(units=1)
    run_unit(first.pk)
    assert [unit.job for unit in tick()] == [short]


def test_jobs_share_the_workers(launch):
    jobs = [launch(units=9), launch(units=9)]
    published = [unit.job for unit in tick(capacity=4)]
    assert [published.count(job) for job in jobs] == [2, 2]


def test_many_jobs_take_turns(launch):
    jobs, served = [launch(units=3) for _ in range(12)], []
    while len(served) < 24:
        for unit in tick():
            served.append(unit.job)
            run_unit(unit.pk)
    assert served == jobs * 2


def test_an_errand_does_not_wait_for_a_step_to_end(launch, study, owner):
    launch(units=9)
    assert len(tick()) == 2
    kinds = remove_many_simulated, refresh_many_flags
    first, second = (send_errand(kind, study=study, user=owner) for kind in kinds)
    assert errands_of_a_round() == [first]
    assert errands_of_a_round() == tick() == []
    run_errand(first.pk)
    assert (tick(), errands_of_a_round()) == ([], [second])


def test_recurring_work_runs_once_in_each_period_whatever_the_workers(db, lapse):
    schedule_recurring()
    schedule_recurring()
    errands = errands_of_a_round("one") + errands_of_a_round("two")
    kinds = ["forgetting", "syncing", "tidying", "tidying_results"]  # no study is adaptive
    assert sorted(errand.kind for errand in errands) == kinds
    for errand in errands:
        run_errand(errand.pk)
    assert errands_of_a_round() == []
    lapse()
    assert errands_of_a_round(capacity=9) == errands


def test_a_commands_own_worker_takes_no_other_job(launch):
    own, _ = launch(), launch()
    assert {unit.job for unit in tick(capacity=9, only_jobs=[own.pk])} == {own}


def test_lost_messages_are_sent_again_and_never_fail_the_job(launch, lapse):
    launch(units=1)
    published = tick()
    for _ in range(2 * MAX_ATTEMPTS):
        lapse()
        assert tick() == published


def test_a_broker_that_is_down_loses_no_unit(launch, lapse):
    def refuse(unit_id):
        raise ConnectionError

    job = launch()
    with pytest.raises(ConnectionError):
        Dispatcher(name="one", capacity=2, publish=refuse).tick()
    lapse()
    run_all_jobs()
    job.refresh_from_db()
    assert len(Result(job).tables["draws"]) == 3


def test_a_unit_whose_workers_keep_dying_fails_its_job(launch, lapse):
    job, claims = launch(units=1), 0
    while published := tick():
        claims += bool(claim(Unit.objects.all(), published[0].pk))
        lapse()
    job.refresh_from_db()
    assert (job.state, claims) == (Job.State.FAILED, MAX_ATTEMPTS)
    assert "ran out of memory or time" in job.note


def test_a_job_waits_for_its_source_and_reads_it(launch):
    source = launch(seed=1)
    job = launch(source=source.public_id)
    assert {unit.job for unit in tick(capacity=9)} == {source}
    Unit.objects.update(state=Unit.State.WAITING)
    run_all_jobs()
    source.refresh_from_db()
    job.refresh_from_db()
    assert Result(job).tables["source"] == Result(source).tables["draws"]


def test_a_job_fails_when_its_source_will_never_finish(launch, owner):
    source = launch()
    job = launch(source=source.public_id)
    cancel_job(job=source, user=owner)
    assert tick() == []
    job.refresh_from_db()
    assert job.state == Job.State.FAILED
    assert "needs “Toy”, which did not finish" in job.note


def test_a_job_gives_the_cause_of_its_sources_failure(launch):
    job = launch(source=launch(source=launch(mischief="refuse").public_id).public_id)
    run_all_jobs()
    job.refresh_from_db()
    assert job.note.endswith("Too few ratings differ.")
