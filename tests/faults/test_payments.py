"""Each person is paid exactly once, whatever happens to the real processes that pay them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import httpx
import pytest
from django.core.management import CommandError

from likewise.accounts.models import User
from survey.domain.pay.adjustments import adjust_pay
from survey.domain.taking_part.enrolment import enrol
from survey.management.base import admin_user, find_study
from survey.rules.recruiters import Recruit
from tests.support.deployment import family
from tests.support.installation import wait_until
from tests.support.participants import carry_on
from tests.support.prolific import PAY, SET_UP, TOKEN, checked_stand_in
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

PASSWORD = "correct horse"


class Site:
    """A deployment whose study is linked to the stand-in, and has two more owners."""

    def __init__(self, deployment, prolific, stack):
        self.deployment, self.prolific, self.stack = deployment, prolific, stack
        deployment.environment["LIKEWISE_PROLIFIC_URL"] = prolific.url
        deployment.environment["LIKEWISE_PROLIFIC_TOKEN"] = TOKEN
        del deployment.environment["LIKEWISE_UNIT_SECONDS"]  # the stand-in holds some calls
        with deployment.here():
            for name in ("ada", "ben"):
                user = User.objects.create_user(name, password=PASSWORD, is_staff=True)
                find_study("trial").memberships.create(user=user, role="owner")
        self.study_id = prolific.add_study()["id"]
        deployment.call("prolific", "link", "trial", self.study_id)

    def serve(self):
        self.url = self.deployment.keep_working().keep_serving().url
        self.ada, self.ben = map(self.sign_in, ("ada", "ben"))

    def sign_in(self, name):
        browser = self.stack.enter_context(closing(httpx.Client(base_url=self.url, timeout=90)))
        browser.get("/admin/login/")
        post(browser, "/admin/login/", username=name, password=PASSWORD)
        return browser

    def finishers(self, count=2):
        """Their submissions. Each is owed one bonus, of their own and an adjustment."""
        made = [self.prolific.add_submission(self.study_id) for _ in range(count)]
        with self.deployment.here():
            for submission in made:
                recruit = Recruit(submission["participant"], self.study_id, submission["id"])
                person = carry_on(enrol(study=find_study("trial"), recruit=recruit))
                adjust_pay(participant=person, amount=125, reason="Thanks", user=admin_user())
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
    site.serve()
    after_a_double_click(site)
    after_two_owners_at_once(site)
    after_paying_and_dropping_the_connection(site)
    after_a_kill_before_anything_is_recorded(site)
    after_a_kill_before_the_pay_call_arrives(site)
    after_a_kill_once_the_pay_call_has_arrived(site)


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


def after_a_kill_before_anything_is_recorded(site):
    people, send = site.finishers(), site.make_batch()
    kill_at(site, send, site.prolific.fail(SET_UP, acts=True, holds=True))
    site.check_paid_once(people)


def after_a_kill_before_the_pay_call_arrives(site):
    people, send = site.finishers(), site.make_batch()
    kill_at(site, send, site.prolific.fail(PAY, holds=True))
    assert site.latest_transfers() == {"unknown"}
    assert [one["bonus_payments"] for one in people] == [[], []]
    with site.deployment.connect() as connection:
        connection.execute("UPDATE survey_transfer SET sent_at = sent_at - interval '61 minutes'")
    post(site.ada, send)
    site.wait_for_workers()
    site.check_paid_once(people)


def after_a_kill_once_the_pay_call_has_arrived(site):
    people, send = site.finishers(), site.make_batch()
    site.prolific.slow = {"bonuses"}
    kill_at(site, send, site.prolific.fail(PAY, acts=True, holds=True), kill=the_whole_worker)
    assert site.latest_transfers() == {"unknown"}
    catch_up_and_sync(site)
    site.check_paid_once(people)


def the_caller(site):
    """The one process that is waiting for Prolific."""
    port = urlsplit(site.prolific.url).port
    for process in family(site.deployment.worker):
        if any(one.raddr and one.raddr.port == port for one in process.net_connections()):
            return process.kill()
    pytest.fail("no process is calling")


def the_whole_worker(site):
    site.deployment.cut_power(site.deployment.worker)
    site.deployment.keep_working()


def kill_at(site, send, fault, kill=the_caller):
    """Kill in the middle of a call, and let another process take over the payment."""
    post(site.ada, send)
    assert fault.reached.wait(90)
    visitor = Visitor(site.url, "trial")
    assert visitor.open() == 200  # while Prolific hangs
    kill(site)
    fault.released.set()
    site.wait_for_workers()


def catch_up_and_sync(site):
    site.prolific.catch_up()
    post(site.ada, "/admin/studies/trial/prolific/act/", action="sync")
    site.wait_for_workers()


def test_commands_pay_once_side_by_side_and_after_a_restore(embedded, open_site, tmp_path):
    site, run, call = open_site(embedded), embedded.run, embedded.call
    people = site.finishers()
    assert call("prolific", "pay", "trial").startswith("Would approve 2 submissions")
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
    with pytest.raises(CommandError, match="just before the restore"):
        call("prolific", "pay", "trial", "--yes")
    site.prolific.catch_up()
    assert "already paid 2 participants" in call("prolific", "pay", "trial", "--yes")
    site.check_paid_once(people)
    assert site.prolific.count(PAY) == 1
