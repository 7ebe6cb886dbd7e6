"""An errand from outside the source, on a real worker."""

import pytest

from tests.support.installation import wait_until

pytestmark = pytest.mark.slow

ASK = """
from survey.domain.errands import send_errand
from survey.management.base import admin_user, find_study
from tests.support.roll_call_errand import roll_call
send_errand(roll_call, study=find_study("trial"), user=admin_user(), most=2)
"""


def test_a_worker_finds_a_new_errand_and_runs_those_that_recur(embedded):
    embedded.python(ASK)
    made = "SELECT file FROM work_errand WHERE kind = 'roll_call'"
    rested = "SELECT count(*) FROM work_errand WHERE state = 'waiting' AND due_at IS NOT NULL"
    with embedded.working():
        wait_until(lambda: embedded.value(made) and embedded.value(rested) == 4)
    assert (embedded.home / "files" / embedded.value(made)).read_text() == "1 2"
