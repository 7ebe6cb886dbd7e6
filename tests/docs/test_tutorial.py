import csv
import re

import pytest

from tests.docs.tutorial import DOCS, TEXT, follow_tutorial
from tests.support.browser import sign_in
from tests.support.jobs import run_all_jobs


@pytest.mark.slow
def test_the_steps_lead_to_the_finding_that_it_quotes(page, live_server, owner):
    pictures = []
    sign_in(page, live_server.url, "admin")
    finding = follow_tutorial(
        page, run_jobs=run_all_jobs, picture=lambda _, name: pictures.append(name)
    )

    assert finding == " ".join(re.findall(r"(?m)^> (.+)", TEXT))
    assert pictures == re.findall(r"images/tutorial-(\w+)\.png", TEXT)


def test_the_rows_that_it_shows_are_the_spreadsheets():
    with (DOCS / "made-up-tenants.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    assert all(f"| {' | '.join(row)} |" in TEXT for row in rows[:3])
