"""No fault loses an answer that was acknowledged, or one that was typed."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from http.client import HTTPException

import psutil
import pytest

from tests.support.deployment import family, is_gone, kill_all
from tests.support.installation import is_healthy, wait_until
from tests.support.participants import read_form
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

CROWD = 10  # more than the server has threads
ANSWERS = {"likelihood": "4", "bail": "no", "confidence": "2"}
JUDGMENTS = "SELECT CAST(answers AS text) FROM survey_judgment ORDER BY id"
PARTICIPANTS = "SELECT count(*) FROM survey_participant"
BASE_PAYMENTS = "SELECT count(*) FROM survey_ledgerentry WHERE kind = 'base'"
PAGES = """
SELECT recruiter_id, position FROM survey_identity JOIN (
    SELECT participant_id, position FROM survey_judgment
    UNION ALL SELECT participant_id, position FROM survey_pageanswer
) AS pages USING (participant_id) ORDER BY position
"""


@pytest.fixture(scope="module")
def shared_embedded(make_embedded):
    with make_embedded() as site:
        yield site


@pytest.fixture(params=["shared_embedded", "production"], ids=["embedded", "production"])
def deployment(request):
    return request.getfixturevalue(request.param).keep_serving()


def stored_pages(deployment, visitor):
    return [position for pid, position in deployment.rows(PAGES) if pid == visitor.pid]


def go_through(visitor):
    assert visitor.open() == 200
    while not visitor.is_finished:
        assert visitor.submit() == 200


def go_until_cut_off(visitor):
    with suppress(OSError, HTTPException):
        go_through(visitor)


def assert_complete(deployment, visitor):
    pages = stored_pages(deployment, visitor)
    assert len(pages) > 20
    assert pages == list(range(1, len(pages) + 1))
    assert 'class="code"' in visitor.html


def test_participants_never_notice_that_redis_is_down(production, redis):
    redis.stop()
    try:
        go_through(visitor := Visitor(production.keep_serving().url, "trial"))
    finally:
        redis.start()
    assert_complete(production, visitor)


def test_the_web_server_is_killed_under_load(deployment):
    before = {query: deployment.value(query) for query in (PARTICIPANTS, BASE_PAYMENTS)}
    visitors = [Visitor(deployment.url, "trial") for _ in range(CROWD)]
    with ThreadPoolExecutor(CROWD) as pool:
        processes = family(deployment.server)
        sessions = [pool.submit(go_until_cut_off, visitor) for visitor in visitors]
        while sum(len(visitor.acknowledged) for visitor in visitors) < 4 * CROWD:
            assert wait(sessions, timeout=0.01).not_done
        kill_all(processes)
        for session in sessions:
            session.result()
        assert not all(visitor.is_finished for visitor in visitors)
        for visitor in visitors:
            stored = stored_pages(deployment, visitor)
            assert stored[: len(visitor.acknowledged)] == visitor.acknowledged

        wait_until(lambda: all(map(is_gone, processes)))
        deployment.keep_serving()
        list(pool.map(go_through, visitors))
    for visitor in visitors:
        assert_complete(deployment, visitor)
        assert len(set(visitor.acknowledged)) == len(visitor.acknowledged)
    assert [deployment.value(query) - count for query, count in before.items()] == [CROWD, CROWD]


@contextmanager
def locked(deployment, request):
    with deployment.connect() as connection:
        if deployment.environment["DATABASE_URL"]:
            connection.execute("BEGIN; LOCK survey_judgment IN EXCLUSIVE MODE")
        else:
            connection.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full(deployment, request):
    if deployment.environment["DATABASE_URL"]:
        with deployment.connect() as connection:
            connection.execute("""
                CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql
                    AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER no_space BEFORE INSERT ON survey_judgment EXECUTE FUNCTION no_space()
            """)
            yield
            connection.execute("DROP TRIGGER no_space ON survey_judgment")
        return
    if sys.platform != "linux":
        pytest.skip("needs Linux, to stop another process from writing to files")
    for process in family(deployment.server):
        process.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
    yield
    for process in family(deployment.server):
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


@contextmanager
def stopped(deployment, request):
    postgres = request.getfixturevalue("postgres")
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


def test_a_failed_write_keeps_the_answers_for_a_retry(deployment, request):
    faults = [locked, full, stopped] if deployment.environment["DATABASE_URL"] else [locked, full]
    url, before = deployment.url, len(deployment.rows(JUDGMENTS))
    for earlier, fault in enumerate(faults, start=before):
        visitor = Visitor(url, "trial")
        visitor.open()
        while "bail" not in visitor.first_options():
            visitor.submit()
        typed = visitor.first_options() | ANSWERS
        del typed["_comments"]  # the trap, which is neither a hidden field nor an option

        with fault(deployment, request):
            assert visitor.submit(typed) == 503, fault
            # Only the process that met a full disk knows of it, and either may answer.
            assert fault is full or is_healthy(url) == (fault is not stopped)
        assert len(deployment.rows(JUDGMENTS)) == earlier
        form = read_form(visitor.html)
        assert {**form.hidden, **form.checked} == typed
        assert visitor.submit({**form.hidden, **form.checked}) == 200, fault
    stored = deployment.rows(JUDGMENTS)[before:]
    assert [json.loads(answers) for (answers,) in stored] == [ANSWERS] * len(faults)
