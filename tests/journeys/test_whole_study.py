"""From `likewise demo` to the API, with a real browser, server and worker."""

import csv
import io
import re
import urllib.request
from decimal import Decimal
from random import Random

import pandas as pd
import pytest

from tests.support.browser import sign_in
from tests.support.deployment import Deployment
from tests.support.installation import is_healthy


def answer_every_page(page):
    """Take the bail study by keyboard. Returns the keys typed for each case, and the checks met."""
    random, typed, checks = Random(0), [], 0
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Continue").click()
    for number in range(2, 207):
        page.get_by_text(f"Page {number} of 206").wait_for()
        page.wait_for_load_state()
        if wanted := re.search(r"Please choose “(.+)”", page.inner_text("form")):
            page.get_by_label(wanted[1], exact=True).check()
            page.keyboard.press("Enter")
            checks += 1
            continue
        priors = int(re.search(r"(\d+) prior", page.inner_text(".vignette"))[1])
        typed.append(f"{min(priors + 1, 5)}{1 + (priors > 2)}{random.randint(1, 5)}")
        page.keyboard.type(f"{typed[-1]}\n")
    page.get_by_text("Your completion code is").wait_for()
    return typed, checks


def export(url, token, table):
    address = f"{url}/api/v1/studies/bail/exports/{table}.csv"
    request = urllib.request.Request(address, headers={"Authorization": f"Token {token}"})
    with urllib.request.urlopen(request) as response:
        return list(csv.DictReader(io.TextIOWrapper(response, encoding="utf-8-sig")))


@pytest.mark.slow
def test_a_participant_a_researcher_and_the_api(public_data, page, tmp_path):
    installation = Deployment(tmp_path)
    with installation.demo() as (url, printed):
        installation.cancel_jobs()  # test_demo.py runs them
        assert printed["Admin"] == f"{url}/admin/"
        page.goto(printed["Participant link"])
        typed, checks = answer_every_page(page)
        assert (len(typed), checks) == (200, 5)
        ending = page.inner_text("main")

        sign_in(page, url, printed["Username"], printed["Password"])
        page.goto(f"{url}/admin/studies/bail/participants/")
        assert "(under 45)" in page.inner_text("main")
        page.goto(f"{url}/admin/studies/bail/screening/")
        page.locator("[name=min_minutes]").first.fill("")
        page.get_by_label("Faster than reading").uncheck()
        page.get_by_role("button", name="Show the effect").click()
        page.get_by_role("button", name="Apply").click()
        page.get_by_role("link", name="Analyses").click()
        page.get_by_role("link", name="Run analysis").click()
        page.get_by_role("link", name="Metric learning").click()
        page.get_by_role("button", name="Run analysis").click()
        chart = page.locator(".chart img").first
        chart.wait_for(timeout=300_000)
        page.wait_for_load_state()
        assert chart.evaluate("image => image.naturalWidth") > 300

        token = installation.run("token", "admin").stdout.strip()
        judgments = sorted(export(url, token, "judgments"), key=lambda row: int(row["position"]))
        (payment,) = export(url, token, "payments")
    assert installation.server.returncode == 0
    assert not is_healthy(url)

    keys = {"yes": "1", "no": "2"}
    assert [row["likelihood"] + keys[row["bail"]] + row["confidence"] for row in judgments] == typed
    outcomes = pd.read_csv(public_data / "defendants.csv", index_col="id")["two_year_recid"]
    right = sum((row["bail"] == "no") == outcomes[int(row["case"])] for row in judgments)
    bonus = Decimal("0.10") * (2 * int(right) - 200)
    assert bonus > 0
    assert (payment["base"], payment["bonus"], payment["currency"]) == ("8.50", str(bonus), "GBP")
    assert f"£{bonus}" in ending
