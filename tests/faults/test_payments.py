"""Each person is paid exactly once, whatever happens to the real processes that pay them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlencode

import httpx
import pytest

from tests.support.deployment import family, kill_all
from tests.support.installation import wait_until
from tests.support.prolific import PAY, SET_UP, TOKEN, checked_stand_in
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

PASSWORD = "correct horse"
PREPARE = """
from django.contrib.auth import get_user_model
from survey.management.base import find_study
for name in ("ada", "ben"):
    user = get_user_model().objects.create_user(name, password={password!r}, is_staff=True)
    find_study("trial").memberships.create(user=user, role="owner")
"""


class Site:
    """A deployment whose study is linked to the stand-in, with its web server running."""

    def __init__(self, deployment, prolific, stack):
        self.deployment, self.prolific, self.stack = deployment, prolific, stack
        deployment.environment["LIKEWISE_PROLIFIC_URL"] = prolific.url
        deployment.environment["LIKEWISE_PROLIFIC_TOKEN"] = TOKEN
        deployment.python(PREPARE.format(password=PASSWORD))
        self.study_id = prolific.add_study()["id"]
        deployment.run("prolific", "link", "trial", self.study_id)
        self.url = stack.enter_context(deployment.serving("--only", "web"))
        self.ada, self.ben = map(self.sign_in, ("ada", "ben"))

    def sign_in(self, name):
        browser = self.stack.enter_context(closing(httpx.Client(base_url=self.url, timeout=90)))
        browser.get("/admin/login/")
        post(browser, "/admin/login/", username=name, password=PASSWORD)
        return browser

    def finishers(self, count=2):
        """Their submissions. Each is owed one bonus, of their own and an adjustment."""
        made = [self.prolific.add_submission(self.study_id) for _ in range(count)]
        for submission in made:
            visitor = Visitor(self.url, "trial")
            ids = {"PROLIFIC_PID": submission["participant"], "SESSION_ID": submission["id"]}
            visitor.link = f"/s/trial/?{urlencode(ids | {'STUDY_ID': self.study_id})}"
            visitor.open()
            while not visitor.is_finished:
                assert visitor.submit() == 200
            person = self.deployment.value(
                "SELECT public_id FROM survey_participant ORDER BY id DESC LIMIT 1"
            )
            adjust = {"action": "adjust", "amount": "1.25", "reason": "Thanks"}
            post(self.ada, f"/admin/studies/trial/pay/participants/{person}/", **adjust)
        return made

    def make_batch(self):
        """The address that pays it."""
        return post(self.ada, "/admin/studies/trial/pay/batches/").headers["Location"] + "send/"

    def wait_for_workers(self):
        waiting = "SELECT count(*) FROM work_errand WHERE subject_id IS NOT NULL AND state IN "
        wait_until(
            lambda: not self.deployment.value(waiting + "('waiting', 'published', 'running')")
        )

    def latest_transfers(self):
        rows = self.deployment.rows("SELECT state FROM survey_transfer ORDER BY id DESC LIMIT 2")
        return {state for (state,) in rows}

    def check_paid_once(self, submissions):
        for submission in submissions:
            owed = self.deployment.value(
                "SELECT sum(amount) FROM survey_ledgerentry JOIN survey_identity "
                "USING (participant_id) "
                f"WHERE kind != 'base' AND submission_id = '{submission['id']}'"
            )
            assert owed >= 125
            assert (submission["status"], submission["bonus_payments"]) == ("APPROVED", [owed])
        paid = "SELECT id FROM survey_payoutbatch WHERE paid_at IS NOT NULL"
        unpaid = (
            f"SELECT id FROM survey_ledgerentry WHERE batch_id IS NULL OR batch_id NOT IN ({paid})"
        )
        assert self.deployment.rows(unpaid) == []


def post(browser, address, **fields):
    response = browser.post(
        address, data=fields, headers={"X-CSRFToken": browser.cookies["csrftoken"]}
    )
    assert response.status_code == 302, response.text
    return response


@pytest.fixture
def open_site():
    with ExitStack() as stack:
        yield lambda deployment: Site(deployment, stack.enter_context(checked_stand_in()), stack)


def test_workers_pay_once(production, open_site):
    """One installation meets each fault in turn, since starting processes is most of the cost."""
    site = open_site(production)
    worker = site.stack.enter_context(site.deployment.working())
    after_a_double_click(site)
    after_two_owners_at_once(site)
    after_paying_and_dropping_the_connection(site)
    worker = after_a_kill_before_anything_is_recorded(site, worker)
    worker = after_a_kill_before_the_pay_call_arrives(site, worker)
    after_a_kill_once_the_pay_call_has_arrived(site, worker)


def after_a_double_click(site):
    people, send = site.finishers(), site.make_batch()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: post(site.ada, send), range(2)))
    site.wait_for_workers()
    post(site.ada, send)
    site.wait_for_workers()
    site.check_paid_once(people)


def after_two_owners_at_once(site):
    people, send = site.finishers(), site.make_batch()
    both_ready = site.prolific.fail(SET_UP, holds=True, answers=True, times=2)
    post(site.ada, send), post(site.ben, send)
    wait_until(lambda: not both_ready.times)
    both_ready.released.set()
    site.wait_for_workers()
    site.check_paid_once(people)


def after_paying_and_dropping_the_connection(site):
    people, send = site.finishers(), site.make_batch()
    site.prolific.slow = {"bonuses"}
    site.prolific.fail(PAY, acts=True)
    for owner in (site.ada, site.ben):
        post(owner, send)
        site.wait_for_workers()
        assert site.latest_transfers() == {"unknown"}
    catch_up_and_sync(site)
    site.check_paid_once(people)


def after_a_kill_before_anything_is_recorded(site, worker):
    people, send = site.finishers(), site.make_batch()
    worker = kill_at(site, worker, send, site.prolific.fail(SET_UP, acts=True, holds=True))
    site.check_paid_once(people)
    return worker


def after_a_kill_before_the_pay_call_arrives(site, worker):
    people, send = site.finishers(), site.make_batch()
    worker = kill_at(site, worker, send, site.prolific.fail(PAY, holds=True))
    assert site.latest_transfers() == {"unknown"}
    assert [one["bonus_payments"] for one in people] == [[], []]
    with site.deployment.connect() as connection:
        connection.execute("UPDATE survey_transfer SET sent_at = sent_at - interval '61 minutes'")
    post(site.ada, send)
    site.wait_for_workers()
    site.check_paid_once(people)
    return worker


def after_a_kill_once_the_pay_call_has_arrived(site, worker):
    people, send = site.finishers(), site.make_batch()
    site.prolific.slow = {"bonuses"}
    kill_at(site, worker, send, site.prolific.fail(PAY, acts=True, holds=True))
    assert site.latest_transfers() == {"unknown"}
    catch_up_and_sync(site)
    site.check_paid_once(people)


def kill_at(site, worker, send, fault):
    """Kill the worker in the middle of a call, and let another take over the payment."""
    post(site.ada, send)
    assert fault.reached.wait(90)
    visitor = Visitor(site.url, "trial")
    assert visitor.open() == 200  # while Prolific hangs
    kill_all(family(worker))
    fault.released.set()
    worker = site.stack.enter_context(site.deployment.working())
    site.wait_for_workers()
    return worker


def catch_up_and_sync(site):
    site.prolific.catch_up()
    post(site.ada, "/admin/studies/trial/prolific/act/", action="sync")
    site.wait_for_workers()


def test_commands_pay_once_side_by_side_and_after_a_restore(embedded, open_site, tmp_path):
    site, run = open_site(embedded), embedded.run
    people = site.finishers()
    assert run("prolific", "pay", "trial").stdout.startswith("Would approve 2 submissions")
    run("backup", backup := tmp_path / "before.zip")
    assert site.prolific.paid() == [("AWAITING REVIEW", [])] * 2

    site.prolific.slow = {"bonuses"}
    both_ready = site.prolific.fail(SET_UP, holds=True, answers=True, times=2)
    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    pair = [site.deployment.start("prolific", "pay", "trial", "--yes", **quietly) for _ in range(2)]
    wait_until(lambda: not both_ready.times)
    both_ready.released.set()
    assert 0 in [one.wait(90) for one in pair]

    run("restore", backup, "--replace")
    assert site.deployment.rows("SELECT id FROM survey_transfer") == []
    too_soon = run("prolific", "pay", "trial", "--yes", check=False)
    assert too_soon.returncode
    assert "just before the restore" in too_soon.stderr
    site.prolific.catch_up()
    assert "already paid 2 participants" in run("prolific", "pay", "trial", "--yes").stdout
    site.check_paid_once(people)
    assert site.prolific.count(PAY) == 1
