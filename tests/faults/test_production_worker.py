"""On PostgreSQL and Redis, whatever fails mid-job, it ends with an undisturbed run's numbers."""

import json
from contextlib import closing

import pytest
from celery import Celery

from analysis.jobs.dispatching import Dispatcher
from tests.faults import any_worker
from tests.faults.any_worker import SIZE, launch_and_hold
from tests.support.deployment import Deployment
from tests.support.installation import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def undisturbed(make_embedded):
    with make_embedded() as site:
        return any_worker.run_undisturbed(site)


@pytest.fixture
def site(production):
    return production.keep_working()


def test_a_worker_that_starts_while_redis_is_down_waits_for_it(production, redis, undisturbed):
    production.close()
    redis.stop()
    try:
        [job] = production.keep_working().launch(SIZE)
        wait_until(lambda: "Cannot connect to redis" in production.log.read_text())
        assert production.state(job) == "queued"
    finally:
        redis.start()
    assert production.outcome(job) == undisturbed


def test_a_frozen_child_that_wakes_late_changes_nothing(site, gate, undisturbed):
    """The worker's spare process takes over."""
    earlier = set(site.home.glob("files/units/*"))
    job, frozen = launch_and_hold(site, gate, unit=5)
    frozen.suspend()
    try:
        wait_until(lambda: len(gate.starts(5)) > 1)
        gate.open()
    finally:
        frozen.resume()
    assert site.outcome(job) == undisturbed
    wait_until(lambda: set(site.home.glob("files/units/*")) <= earlier)


def test_a_pool_child_is_killed(site, gate, undisturbed):
    job, child = launch_and_hold(site, gate)
    child.kill()
    gate.open()
    assert site.outcome(job) == undisturbed


@pytest.mark.parametrize("fault", ["restart", "flush"])
def test_redis_loses_its_messages(site, redis, gate, undisturbed, fault):
    job, _ = launch_and_hold(site, gate)
    getattr(redis, fault)()
    gate.open()
    assert site.outcome(job) == undisturbed


def test_postgresql_restarts(site, postgres, gate, undisturbed):
    job, _ = launch_and_hold(site, gate)
    earlier = len(site.log.read_text())
    postgres.stop()
    try:
        gate.open()
        wait_until(lambda: "Lost the database" in site.log.read_text()[earlier:])
    finally:
        postgres.start()
    assert site.outcome(job) == undisturbed


def test_a_unit_that_outlasts_the_visibility_timeout_and_its_lease_runs_once(site, redis, gate):
    [job] = site.launch(gate.job(units=1))
    wait_until(lambda: gate.starts(0))
    first_lease = site.value(f"SELECT max(due_at) FROM analysis_unit WHERE job_id = {job}")
    wait_until(lambda: site.value("SELECT now()") > first_lease)
    with site.here():
        Dispatcher(name="another worker", capacity=1, publish=pytest.fail).tick()
    assert not redis.client().exists("unacked"), "Redis could deliver it again"
    gate.open()
    assert len(site.outcome(job)["draws"]) == 1
    assert len(gate.starts(0)) == 1
    public_id = site.value(f"SELECT public_id FROM analysis_job WHERE id = {job}")
    assert len(list((site.home / "files/results" / public_id).iterdir())) == 1


def test_a_short_job_is_not_stuck_behind_a_long_one(site, gate):
    any_worker.check_that_a_short_job_overtakes(site, gate)


def test_a_unit_that_never_ends_fails_its_job_alone_even_if_it_must_be_killed(site, gate):
    any_worker.check_that_endless_units_fail_alone(site, gate)


def test_a_workers_machine_dies_and_one_that_shares_only_storage_and_services_takes_over(
    site, redis, gate, tmp_path, undisturbed
):
    storage = {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": str(site.home / "files")},
    }
    elsewhere = Deployment(
        tmp_path / "elsewhere",
        LIKEWISE_STORAGE=json.dumps(storage),
        LIKEWISE_SECRET_KEY="another",
        CELERY_BROKER_URL="memory://localhost/",  # another program's
        **{name: site.environment[name] for name in ("DATABASE_URL", "REDIS_URL")},
    )
    held, _ = launch_and_hold(site, gate)
    site.cut_power(site.worker)
    gate.open()

    [old] = site.launch(SIZE)
    # Release 1.0 published to Celery's default queue, where nobody listens now.
    with site.here(), closing(Celery(broker=redis.url, set_as_current=False, fixups=[])) as app:
        publish = app.signature("likewise.run_unit").delay
        Dispatcher(name="old", capacity=1, publish=publish, only_jobs=[old]).tick()
    with elsewhere.working():
        assert site.outcome(held) == site.outcome(old) == undisturbed
        assert redis.client().llen("celery") == 1
    assert list(elsewhere.home.iterdir()) == []
