"""An adaptive study in Chromium, whose worker is killed part-way, and the audit that follows."""

import csv
import json
import math
import re
from itertools import islice

import pytest
from playwright.sync_api import expect

from tests.support.browser import accessibility_violations, overflows, sign_in
from tests.support.deployment import Deployment, family, is_gone, kill_all
from tests.support.installation import wait_until
from tests.support.visitor import Visitor

PEOPLE, TRIPLETS, TO_CHOOSE = 4, 45, 36
MAKE_STUDY = f"""
from survey.domain.design.starting import case_set_named
from survey.management.base import admin_user
from tests.support.templates import from_template
design = dict(triplets={TRIPLETS}, adaptive=True, random_share={1 - TO_CHOOSE / TRIPLETS})
compas = case_set_named(name="compas", user=admin_user())
from_template("triplets", admin_user(), compas, "alike", comparisons=design)
"""
VERSION = "SELECT max(version) FROM survey_nexttriplet"


def by_priors(html):
    """The ages on the page, and whether the left case is the nearer in priors."""
    rows = re.findall(r'<th scope="row">(.*?)</th>(.*?)</tr>', html)
    cells = {title: re.findall(r"<td.*?>(.*?)</td>", row) for title, row in rows}
    [priors] = (row for title, row in cells.items() if title.startswith("Prior"))
    anchor, left, right = (math.log1p(int(count)) for count in priors)
    return cells["Age"], abs(anchor - left) <= abs(anchor - right)


def answer_by_priors(page, url):
    """Yields each answer once it is stored. One person uses the browser, and the rest its forms."""
    page.goto(f"{url}/s/alike/?PROLIFIC_PID=first&STUDY_ID=s&SESSION_ID=first")
    page.get_by_role("button", name="I agree").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()
    for _ in range(TRIPLETS):
        ages, is_left = by_priors(page.content())
        with page.expect_navigation():
            page.keyboard.type("1\n" if is_left else "2\n")
        yield ages, is_left
    expect(page.get_by_text("Your completion code is")).to_be_visible()

    for _ in range(PEOPLE - 1):
        visitor = Visitor(url, "alike")
        visitor.open()
        while "chosen" not in visitor.first_options():
            assert visitor.submit() == 200
        for _ in range(TRIPLETS):
            ages, is_left = by_priors(visitor.html)
            chosen = {"chosen": "left" if is_left else "right"}
            assert visitor.submit(visitor.first_options() | chosen) == 200
            yield ages, is_left
        assert "Your completion code is" in visitor.html


def exported(site, table):
    site.run("export", "alike", table, "--output", path := site.home / f"{table}.csv")
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.slow
def test_the_study_outlives_its_worker_and_audits_compas(public_data, page, home):
    site = Deployment(home)
    site.python(MAKE_STUDY)
    with site.serving("--only", "web") as url:
        answering = answer_by_priors(page, url)
        with site.working(start_new_session=True) as worker:
            given = list(islice(answering, 5))
            first = wait_until(lambda: site.value(VERSION), 300)
            given += islice(answering, 15)
            wait_until(lambda: site.value(VERSION) > first)
            given += islice(answering, 5)
            kill_all(processes := family(worker))
            wait_until(lambda: all(map(is_gone, processes)))
        before_kill, left_over = len(given), site.value("SELECT count(*) FROM survey_nexttriplet")
        # No worker is alive for any of these pages, so none of them can have waited for one.
        given += answering

        with site.working(start_new_session=True):
            sign_in(page, url, "admin", (home / "password").read_text())
            page.set_viewport_size({"width": 320, "height": 640})
            page.goto(f"{url}/admin/studies/alike/monitor/")
            watched = page.locator("#choosing")
            expect(watched).to_contain_text(f"among {len(given)} answers", timeout=300_000)
            assert (accessibility_violations(page), overflows(page)) == ([], False)
            monitor = " ".join(watched.inner_text().split())
            audit = json.loads(site.run("analyze", "alike", "audit", "--json").stdout)["tables"]

    rows = exported(site, "comparisons")
    ages = {case["case"]: case["age"] for case in exported(site, "cases")}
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
