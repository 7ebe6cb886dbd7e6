"""Whatever is killed mid-job, the job ends with the numbers of an undisturbed run."""

import json
import os
import signal

import psutil
import pytest
from redis import Redis

from tests.support.deployment import Deployment, family, is_gone, kill_all
from tests.support.installation import wait_until

pytestmark = pytest.mark.slow

PUBLISH_AS_1_0 = """
from analysis.jobs.dispatching import Dispatcher
from likewise.celery import run_unit as task
publish = lambda unit, task=task: task.apply_async([unit], queue="celery")
Dispatcher(name="old", capacity=1, publish=publish).tick()
"""

SIZE = {"units": 6, "stages": 2, "seed": 7}
HELD = 3  # the first unit that waits at the gate


@pytest.fixture(scope="module")
def undisturbed(make_embedded):
    settings = [f"--set={name}={value}" for name, value in SIZE.items()]
    printed = make_embedded().run("analyze", "trial", "toy", "--json", *settings).stdout
    tables = json.loads(printed)["tables"]
    assert len({row["total"] for row in tables["draws"]}) == 12
    return tables


def launch_and_hold(deployment, gate):
    """The job, and the process that is in the middle of one of its units."""
    [job] = deployment.launch(gate.job(from_unit=HELD, **SIZE))
    return job, psutil.Process(wait_until(lambda: gate.starts(HELD))[0])


def test_a_frozen_child_that_wakes_late_changes_nothing(production_at_work, gate, undisturbed):
    """The worker's spare process takes over."""
    site = production_at_work
    earlier = set(site.home.glob("files/units/*"))
    [job] = site.launch(gate.job(from_unit=5, **SIZE))
    [frozen] = wait_until(lambda: gate.starts(5))
    os.kill(frozen, signal.SIGSTOP)
    try:
        wait_until(lambda: len(gate.starts(5)) > 1)
        gate.open()
    finally:
        os.kill(frozen, signal.SIGCONT)
    assert site.outcome(job) == undisturbed
    wait_until(lambda: set(site.home.glob("files/units/*")) <= earlier)


def test_a_pool_child_is_killed(site, gate, undisturbed):
    job, child = launch_and_hold(site, gate)
    child.kill()
    gate.open()
    assert site.outcome(job) == undisturbed


def test_a_worker_is_killed_and_serve_replaces_it(site, gate, undisturbed):
    job, child = launch_and_hold(site, gate)
    child.parent().kill()
    wait_until(lambda: is_gone(child))
    gate.open()
    assert site.outcome(job) == undisturbed


@pytest.mark.parametrize("fault", ["restart", "flush"])
def test_redis_loses_its_messages(production_at_work, shared_redis, gate, undisturbed, fault):
    job, _ = launch_and_hold(production_at_work, gate)
    getattr(shared_redis, fault)()
    gate.open()
    assert production_at_work.outcome(job) == undisturbed


def test_postgresql_restarts(production_at_work, postgres, gate, undisturbed):
    job, _ = launch_and_hold(production_at_work, gate)
    log = production_at_work.home / "log"
    earlier = len(log.read_text())
    postgres.stop()
    try:
        gate.open()
        wait_until(lambda: "Lost the database" in log.read_text()[earlier:])
    finally:
        postgres.start()
    assert production_at_work.outcome(job) == undisturbed


def test_a_workers_machine_dies_and_another_takes_over(deployment, gate, undisturbed):
    with deployment.working() as first:
        job, _ = launch_and_hold(deployment, gate)
        with deployment.working():
            kill_all(family(first))
            gate.open()
            assert deployment.outcome(job) == undisturbed


def test_a_worker_elsewhere_needs_only_the_storage_and_services_that_others_may_share(
    production, redis, tmp_path, undisturbed
):
    storage = {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": str(production.home / "files")},
    }
    services = {name: production.environment[name] for name in ("DATABASE_URL", "REDIS_URL")}
    elsewhere = Deployment(
        tmp_path / "elsewhere",
        LIKEWISE_STORAGE=json.dumps(storage),
        LIKEWISE_SECRET_KEY="another",
        CELERY_BROKER_URL="memory://localhost/",  # another program's
        **services,
    )
    [job] = production.launch(SIZE)
    # Release 1.0 published to Celery's default queue, where nobody listens now.
    production.python(PUBLISH_AS_1_0)
    with elsewhere.working():
        assert production.outcome(job) == undisturbed
        assert Redis.from_url(redis.url).llen("celery") == 1
    assert list(elsewhere.home.iterdir()) == []


@pytest.mark.parametrize(
    ("victim", "blow", "state"),
    [
        ("command", "SIGINT", "cancelled"),
        ("command", "SIGKILL", "running"),
        ("child", "SIGKILL", "failed"),
    ],
)
def test_a_commands_own_workers_end_with_it(embedded, gate, victim, blow, state):
    settings = [f"--set={name}={value}" for name, value in gate.job().items()]
    command = embedded.start("analyze", "trial", "toy", *settings)
    [child] = wait_until(lambda: gate.starts(0))
    everyone = family(command)
    os.kill(child if victim == "child" else command.pid, getattr(signal, blow))
    assert command.wait(60) != 0
    wait_until(lambda: all(map(is_gone, everyone)))
    assert embedded.state(1) == state


def test_a_commands_own_workers_keep_the_time_limit(embedded):
    embedded.environment["LIKEWISE_UNIT_SECONDS"] = "2"
    ended = embedded.run("analyze", "trial", "toy", "--set=mischief=hang", check=False)
    assert "past the limit of 2 seconds" in ended.stderr
