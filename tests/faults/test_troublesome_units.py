"""Units that are long, crash or never end."""

import pytest

from tests.support.installation import wait_until

pytestmark = pytest.mark.slow


def test_a_unit_that_outlasts_the_visibility_timeout_and_its_lease_runs_once(
    production, redis, gate
):
    production.environment["LIKEWISE_LEASE_SECONDS"] = "10"
    due = "SELECT due_at FROM analysis_unit WHERE function = 'draw'"
    with production.working():
        [job] = production.launch(gate.job(units=1))
        wait_until(lambda: gate.starts(0))
        first_lease = production.value(due)
        with production.working():
            wait_until(lambda: production.value("SELECT count(*) FROM work_worker") == 2)
            wait_until(lambda: production.value("SELECT now()") > first_lease)
            assert not redis.client().exists("unacked"), "Redis could deliver it again"
            gate.open()
            assert len(production.outcome(job)["draws"]) == 1
    assert len(gate.starts(0)) == 1
    assert len(list((production.home / "files/results").glob("*/*"))) == 1


def test_a_unit_that_always_crashes_fails_its_job_alone(deployment, gate):
    with deployment.working():
        crashing, healthy = deployment.launch(gate.job(units=1, mischief="crash"), {})
        assert "stopped its worker 4 times" in deployment.outcome(crashing)
        assert len(deployment.outcome(healthy)["draws"]) == 3
    assert len(gate.starts(0)) == 4


def test_a_unit_that_never_ends_fails_its_job_alone(deployment):
    deployment.environment["LIKEWISE_UNIT_SECONDS"] = "15"
    with deployment.working():
        healthy, hanging = deployment.launch({}, {"units": 1, "mischief": "hang"})
        assert "ran past the limit of 15 seconds" in deployment.outcome(hanging)
        assert len(deployment.outcome(healthy)["draws"]) == 3


def test_a_unit_that_ignores_the_time_limit_is_killed(deployment, gate):
    deployment.environment["LIKEWISE_UNIT_SECONDS"] = "15"
    [job] = deployment.launch(gate.job(units=1, mischief="hang unstoppably"))
    with deployment.connect() as connection:  # as if it had been killed three times already
        connection.execute("UPDATE analysis_unit SET attempt = 3 WHERE function = 'draw'")
    with deployment.working():
        assert "ran out of memory or time" in deployment.outcome(job)


def test_a_short_job_is_not_stuck_behind_a_long_one(deployment, gate):
    with deployment.working():
        [long] = deployment.launch(gate.job(units=1_000, mischief="dawdle"))
        wait_until(lambda: gate.starts(1))
        [short] = deployment.launch({})
        assert len(deployment.outcome(short)["draws"]) == 3
        assert deployment.state(long) == "running"
