"""What a worker must do on either broker."""

import psutil

from tests.support.installation import wait_until
from tests.support.jobs import run_all_jobs

SIZE = {"units": 6, "stages": 2, "seed": 7}


def run_undisturbed(site):
    """The tables that every job of that size must end with, whatever is killed."""
    [job] = site.launch(SIZE)
    with site.here():
        run_all_jobs()
    tables = site.outcome(job)
    assert len({row["total"] for row in tables["draws"]}) == 12
    return tables


def launch_and_hold(site, gate, unit=3):
    """The job, and the process that is in the middle of one of its units."""
    [job] = site.launch(gate.job(from_unit=unit, **SIZE))
    return job, psutil.Process(wait_until(lambda: gate.starts(unit))[0])


def check_that_a_short_job_overtakes(site, gate):
    [long] = site.launch(gate.job(units=200, mischief="dawdle"))
    wait_until(lambda: gate.starts(1))
    [short] = site.launch({})
    assert len(site.outcome(short)["draws"]) == 3
    assert site.state(long) == "running"
    site.cancel_jobs()


def check_that_endless_units_fail_alone(site, gate):
    [hanging] = site.launch(gate.job(units=1, mischief="hang"))
    worker = psutil.Process(wait_until(lambda: gate.starts(0))[0]).parent()
    deaf, healthy = site.launch({"units": 1, "mischief": "hang unstoppably"}, {})
    with site.connect() as connection:  # as if it had been killed three times already
        connection.execute(
            f"UPDATE analysis_unit SET attempt = 3 WHERE function = 'draw' AND job_id = {deaf}"
        )
    assert "ran past the limit of 10 seconds" in site.outcome(hanging)
    assert "ran out of memory or time" in site.outcome(deaf)
    assert len(site.outcome(healthy)["draws"]) == 3
    assert worker.is_running()  # it was not stuck, and replaced
