"""An adaptive study in Chromium, whose worker is killed part-way, and the audit that follows."""

import math
import re
from datetime import timedelta
from itertools import islice

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from analysis.jobs.results import Result
from survey.domain.design.starting import case_set_named
from survey.models.protocol import Choosing, NextTriplet
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.deployment import family, is_gone, kill_all
from tests.support.installation import wait_until
from tests.support.jobs import run_all_jobs
from tests.support.templates import exported, from_template
from tests.support.visitor import Visitor
from work.models import Errand

PEOPLE, TRIPLETS, TO_CHOOSE, IN_BROWSER = 4, 45, 36, 3
DESIGN = {"triplets": TRIPLETS, "adaptive": True, "random_share": 1 - TO_CHOOSE / TRIPLETS}


def by_priors(html):
    """The ages on the page, and whether the left case is the nearer in priors."""
    rows = re.findall(r'<th scope="row">(.*?)</th>(.*?)</tr>', html)
    cells = {title: re.findall(r"<td.*?>(.*?)</td>", row) for title, row in rows}
    [priors] = (row for title, row in cells.items() if title.startswith("Prior"))
    anchor, left, right = (math.log1p(int(count)) for count in priors)
    return cells["Age"], abs(anchor - left) <= abs(anchor - right)


def answer_by_priors(page, url):
    """Yields each answer once it is stored. A few are typed in the browser, and the rest sent."""
    for person in range(PEOPLE):
        visitor = Visitor(url, "alike")
        visitor.open()
        while "chosen" not in visitor.first_options():
            assert visitor.submit() == 200
        for number in range(TRIPLETS):
            if person == 0 and TRIPLETS // 2 <= number < TRIPLETS // 2 + IN_BROWSER:
                page.goto(url + visitor.path)
                ages, is_left = by_priors(page.content())
                with page.expect_navigation():
                    page.keyboard.type("1\n" if is_left else "2\n")
                visitor.open()
            else:
                ages, is_left = by_priors(visitor.html)
                chosen = {"chosen": "left" if is_left else "right"}
                assert visitor.submit(visitor.first_options() | chosen) == 200
            yield ages, is_left
        assert "Your completion code is" in visitor.html


def version():
    return max(NextTriplet.objects.values_list("version", flat=True), default=0)


@pytest.mark.slow
def test_the_study_outlives_its_worker_and_audits_compas(
    public_data, owner, run_job, live_server, beside_server, page
):
    cases = case_set_named(name="compas", user=owner)
    study = from_template("triplets", owner, cases, "alike", comparisons=DESIGN)
    answering = answer_by_priors(page, live_server.url)
    with beside_server.working() as worker:
        given = list(islice(answering, 5))
        first = wait_until(version, 300)
        given += islice(answering, 15)
        wait_until(lambda: version() > first)
        given += islice(answering, 5)
        kill_all(processes := family(worker))
        wait_until(lambda: all(map(is_gone, processes)))
    before_kill, left_over = len(given), NextTriplet.objects.count()
    # No worker is alive for any of these pages, so none of them can have waited for one.
    given += answering

    earlier = timezone.now() - timedelta(minutes=1)  # so the next worker finds everything due
    Errand.objects.update(due_at=earlier)
    Choosing.objects.update(due_at=earlier, measured_at=earlier)
    run_all_jobs()
    start_session(page, live_server.url, "admin")
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"{live_server.url}/admin/studies/alike/monitor/")
    watched = page.locator("#choosing")
    expect(watched).to_contain_text(f"among {len(given)} answers")
    assert (accessibility_violations(page), overflows(page)) == ([], False)
    monitor = " ".join(watched.inner_text().split())
    page.close()
    audit = Result(run_job(study, "audit")).tables

    rows = exported(study, owner, "comparisons")
    ages = {case["case"]: case["age"] for case in exported(study, owner, "cases")}
    rows.sort(key=lambda row: row["submitted_at"])
    assert len(given) == PEOPLE * TRIPLETS
    assert given == [
        ([ages[row[place]] for place in ("anchor", "left", "right")], row["chosen"] == row["left"])
        for row in rows
    ]

    versions = [row["choice_version"] for row in rows if row["selection"] == "adaptive"]
    assert len(set(versions)) > 1
    # The page that was open at the kill had been filled before it.
    later = [row["selection"] for row in rows[before_kill + 1 :]]
    assert later.count("adaptive") == left_over > 0
    assert set(later[-10:]) == {"random"}
    assert f"Chosen {len(versions)} answers" in monitor
    assert f"Fell back to random {PEOPLE * TO_CHOOSE - len(versions)}," in monitor

    shares = {row["column"]: row["share"] for row in audit["leaning"]}
    assert shares["priors_count"] > 0.5
    compas = {row["metric"]: row for row in audit["consistency"] if row["scorer"] == "decile_score"}
    assert 0 < compas["learned"]["consistency"] != compas["euclidean"]["consistency"]
