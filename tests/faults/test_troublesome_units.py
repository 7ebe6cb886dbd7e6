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


def test_a_unit_that_always_crashes_fails_its_job_alone(embedded_at_work, gate):
    site = embedded_at_work
    crashing, healthy = site.launch(gate.job(units=1, mischief="crash"), {})
    assert "stopped its worker 4 times" in site.outcome(crashing)
    assert len(site.outcome(healthy)["draws"]) == 3
    assert len(gate.starts(0)) == 4


def test_a_short_job_is_not_stuck_behind_a_long_one(site, gate):
    [long] = site.launch(gate.job(units=1_000, mischief="dawdle"))
    wait_until(lambda: gate.starts(1))
    [short] = site.launch({})
    assert len(site.outcome(short)["draws"]) == 3
    assert site.state(long) == "running"
    site.cancel_jobs()


def test_a_unit_that_never_ends_fails_its_job_alone_even_if_it_must_be_killed(deployment):
    deployment.environment["LIKEWISE_UNIT_SECONDS"] = "15"
    hanging, deaf, healthy = deployment.launch(
        {"units": 1, "mischief": "hang"}, {"units": 1, "mischief": "hang unstoppably"}, {}
    )
    with deployment.connect() as connection:  # as if it had been killed three times already
        connection.execute(
            f"UPDATE analysis_unit SET attempt = 3 WHERE function = 'draw' AND job_id = {deaf}"
        )
    with deployment.working(processes=2):
        assert "ran past the limit of 15 seconds" in deployment.outcome(hanging)
        assert "ran out of memory or time" in deployment.outcome(deaf)
        assert len(deployment.outcome(healthy)["draws"]) == 3
