"""What pages cost with 4,000 judgments stored, and with a million.

python -m benchmarks.serving.large_study sqlite|postgresql
"""

import argparse
import subprocess
from collections.abc import Callable, Sequence
from functools import partial

import requests

from benchmarks.serving.harness import (
    DATABASES,
    STUDY,
    cpu_seconds,
    print_table,
    reach_first_case,
    site,
)
from tests.support.visitor import Visitor

ORIGINALS, COPIES = 20, 249
REPEATS = 60
PAGES = {"study": "", "monitor": "monitor/", "participant list": "participants/"}

# Simulating 5,000 people takes minutes, so 20 are copied, with their judgments.
COPY = f"""
from django.db import connection, transaction
from survey.models import Participant
from survey.models.public_id import new_public_id

with transaction.atomic(), connection.cursor() as cursor:
    for person in Participant.objects.filter(origin="simulated"):
        original = person.pk
        for _ in range({COPIES}):
            person.pk, person.public_id = None, new_public_id()
            person.key = person.public_id
            person.save()
            columns = "case_id, showing, position, answers, seconds"
            cursor.execute(
                f"INSERT INTO survey_judgment (participant_id, {{columns}}) "
                f"SELECT %s, {{columns}} FROM survey_judgment WHERE participant_id = %s",
                [person.pk, original],
            )
    if connection.vendor == "postgresql":
        cursor.execute("ANALYZE")  # as autovacuum would have, had they arrived one by one
"""


def signed_in(url: str, password: str) -> requests.Session:
    browser = requests.Session()
    token = browser.get(f"{url}/admin/login/").cookies["csrftoken"]
    form = {"username": "admin", "password": password, "csrfmiddlewaretoken": token}
    browser.post(f"{url}/admin/login/", form)
    return browser


def cpu_ms(action: Callable[[], int], processes: Sequence[subprocess.Popen]) -> float:
    for _ in range(10):
        action()
    before = cpu_seconds(processes)
    assert all(action() == 200 for _ in range(REPEATS))
    return 1000 * (cpu_seconds(processes) - before) / REPEATS


def costs(url: str, password: str, processes: Sequence[subprocess.Popen]) -> dict[str, float]:
    browser, visitor = signed_in(url, password), Visitor(url, STUDY)

    def get(page: str) -> int:
        return browser.get(f"{url}/admin/studies/{STUDY}/{page}", allow_redirects=False).status_code

    found = {name: cpu_ms(partial(get, page), processes) for name, page in PAGES.items()}
    reach_first_case(visitor)
    return found | {"a participant's answer": cpu_ms(visitor.submit, processes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=DATABASES)
    with site(parser.parse_args().database) as (deployment, services):
        deployment.run("simulate", STUDY, "-n", ORIGINALS)
        with deployment.serving("--only", "web") as url:
            processes = [deployment.server, *services]
            small = costs(url, deployment.password, processes)
            deployment.python(COPY)
            assert deployment.value("SELECT count(*) FROM survey_judgment") >= 1_000_000
            large = costs(url, deployment.password, processes)
    print_table(
        [
            {"CPU ms": name, "4,000": small[name], "a million": large[name]}
            | {"ratio": large[name] / small[name]}
            for name in small
        ]
    )


if __name__ == "__main__":
    main()
