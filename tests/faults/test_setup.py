import sys

import pytest

from tests.support.installation import Installation

pytestmark = pytest.mark.slow

# `likewise`, but a fault strikes when survey's tables are made and that is yet to be recorded.
STRUCK = """
import os, signal
from django.db.migrations.recorder import MigrationRecorder
from likewise.cli import main

def record(self, app, name, record=MigrationRecorder.record_applied):
    if app == "survey":
        {fault}
    record(self, app, name)

MigrationRecorder.record_applied = record
main()
"""
FAULTS = {
    "Stopped.": "signal.signal(2, signal.default_int_handler); signal.raise_signal(2)",
    "The disk is full": "self.connection.cursor().execute('PRAGMA max_page_count = 1')",
}


def test_setup_that_is_cut_short_says_why_and_can_be_repeated(installation):
    for message, fault in FAULTS.items():
        command = [sys.executable, "-c", STRUCK.format(fault=fault)]
        stopped = Installation(installation.home, command).run("setup", check=False)
        assert stopped.returncode
        assert message in stopped.stderr
        assert "Traceback" not in stopped.stderr
    assert "Password:" in installation.run("setup").stdout
    assert "Password" not in installation.run("setup").stdout


def test_djangos_own_commands_still_run(installation):
    assert "password" in installation.run("changepassword", "--help").stdout
