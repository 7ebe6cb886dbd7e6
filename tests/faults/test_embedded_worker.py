"""Faults of a worker on SQLite and the in-process broker."""

import json
from collections import Counter

import pytest

from survey.domain.errands import send_errand
from survey.management.base import admin_user, find_study
from tests.faults import any_worker
from tests.support.chat import HANG, ChatServer, blind
from tests.support.deployment import is_gone
from tests.support.installation import wait_until
from tests.support.roll_call_errand import roll_call

pytestmark = pytest.mark.slow

AT_ONCE, REQUESTS = 4, 40


@pytest.fixture(scope="module")
def chat():
    with ChatServer() as server:
        yield server


@pytest.fixture(scope="module")
def site(make_embedded, chat):
    with make_embedded(LIKEWISE_MODEL_URL=chat.url) as site:
        yield site.keep_working()


def test_it_finds_an_errand_from_outside_the_source_and_runs_those_that_recur(site):
    with site.here():
        send_errand(roll_call, study=find_study("trial"), user=admin_user(), most=2)
    made = "SELECT file FROM work_errand WHERE kind = 'roll_call'"
    rested = "SELECT count(*) FROM work_errand WHERE state = 'waiting' AND due_at IS NOT NULL"
    wait_until(lambda: site.value(made) and site.value(rested) == 4)
    assert (site.home / "files" / site.value(made)).read_text() == "1 2"


def test_it_is_killed_and_serve_replaces_it(site, gate, make_embedded):
    with make_embedded() as other:
        undisturbed = any_worker.run_undisturbed(other)
    job, child = any_worker.launch_and_hold(site, gate)
    child.parent().kill()
    wait_until(lambda: is_gone(child))
    gate.open()
    assert site.outcome(job) == undisturbed


def test_a_unit_that_always_crashes_fails_its_job_alone(site, gate):
    crashing, healthy = site.launch(gate.job(units=1, mischief="crash"), {})
    assert "stopped its worker 4 times" in site.outcome(crashing)
    assert len(site.outcome(healthy)["draws"]) == 3
    assert len(gate.starts(0)) == 4


def test_a_short_job_is_not_stuck_behind_a_long_one(site, gate):
    any_worker.check_that_a_short_job_overtakes(site, gate)


def test_it_takes_over_from_a_killed_command_and_asks_again_only_what_was_in_flight(site, chat):
    chat.rater = lambda request: blind(request) if len(chat.requests) < 15 else HANG
    command = site.start("ask", "trial", "stand-in", "--yes", "--at-once", AT_ONCE)
    wait_until(lambda: len(chat.requests) >= 15 and chat.in_flight == AT_ONCE)
    site.cut_power(command)
    chat.rater = blind
    wait_until(lambda: site.value("SELECT state FROM survey_modelrun") == "done")

    sent = Counter(json.dumps(one.body) for one in chat.requests)
    assert (len(sent), sent.total()) == (REQUESTS, REQUESTS + AT_ONCE)
    assert site.value("SELECT sent FROM survey_modelrun") == sent.total()
    assert site.value("SELECT count(*) FROM survey_judgment") == REQUESTS


def test_a_unit_that_never_ends_fails_its_job_alone_even_if_it_must_be_killed(site, gate):
    any_worker.check_that_endless_units_fail_alone(site, gate)


def test_it_goes_on_after_its_idle_processes_are_killed(site, gate):
    job, child = any_worker.launch_and_hold(site, gate)
    pool = [one for one in child.parent().children() if one.cmdline()[-1] == child.cmdline()[-1]]
    gate.open()
    site.outcome(job)
    for one in pool:  # as the system does when memory runs out
        one.kill()
    assert len(site.outcome(*site.launch({}))["draws"]) == 3
