"""From an installed copy's `likewise demo` to the API, with a real browser, server and worker."""

import csv
import io
import json
import re
import urllib.request
from decimal import Decimal
from random import Random
from urllib.parse import urlsplit

import pandas as pd
import pytest

from tests.support.browser import sign_in
from tests.support.deployment import Deployment
from tests.support.installation import is_healthy
from tests.support.visitor import Visitor

BY_KEYBOARD = 3


def answer_every_page(page, url):
    """Take the bail study. Returns the answers to each case, and how many checks were met.

    The first cases and the checks are answered by keyboard, and the rest by sending their forms.
    """
    random, given, checks = Random(0), [], 0
    page.get_by_role("button", name="I agree").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()
    visitor = Visitor(url, "bail")
    visitor.link = urlsplit(page.url).path
    visitor.open()
    for number in range(2, 207):
        assert f"Page {number} of 206" in visitor.html
        if wanted := re.search(r"Please choose “(.+?)”", visitor.html):
            page.reload()
            page.get_by_label(wanted[1], exact=True).check()
            with page.expect_navigation():
                page.keyboard.press("Enter")
            checks += 1
            visitor.open()
            continue
        priors = int(re.search(r"(\d+) prior", visitor.html)[1])
        likelihood, confidence = str(min(priors + 1, 5)), str(random.randint(1, 5))
        bail, key = ("no", "2") if priors > 2 else ("yes", "1")
        given.append({"likelihood": likelihood, "bail": bail, "confidence": confidence})
        if len(given) <= BY_KEYBOARD:
            with page.expect_navigation():
                page.keyboard.type(f"{likelihood}{key}{confidence}\n")
            visitor.open()
        else:
            assert visitor.submit(visitor.first_options() | given[-1]) == 200
    page.reload()
    page.get_by_text("Your completion code is").wait_for()
    return given, checks


def export(url, token, table):
    address = f"{url}/api/v1/studies/bail/exports/{table}.csv"
    request = urllib.request.Request(address, headers={"Authorization": f"Token {token}"})
    with urllib.request.urlopen(request) as response:
        return list(csv.DictReader(io.TextIOWrapper(response, encoding="utf-8-sig")))


@pytest.mark.slow
def test_a_participant_a_researcher_and_the_api(installed, public_data, page, tmp_path):
    installation = Deployment(tmp_path, command=[installed], PYTHONPATH="")
    with installation.demo() as (url, printed):
        installation.cancel_jobs()  # test_demo.py runs them
        assert printed["Admin"] == f"{url}/admin/"
        for path, expected in {
            "/static/likewise/participant.css": ".vignette",
            "/manual/?q=spreadsheet": "/manual/tutorial/",
        }.items():
            assert expected in page.request.get(url + path).text()
        page.goto(printed["Participant link"])
        given, checks = answer_every_page(page, url)
        assert (len(given), checks) == (200, 5)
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
        page.get_by_text("More settings").click()
        page.locator("[name=repeats]").fill("2")
        page.get_by_role("button", name="Run analysis").click()
        chart = page.locator(".chart img").first
        chart.wait_for(timeout=300_000)
        page.wait_for_load_state()
        assert chart.evaluate("image => image.naturalWidth") > 300

        summary = json.loads(installation.run("analyze", "wang-2019", "summary", "--json").stdout)
        assert summary["tables"]["accuracy"][0]["overall"] == pytest.approx(0.612, abs=0.001)

        token = installation.run("token", "admin").stdout.strip()
        judgments = sorted(export(url, token, "judgments"), key=lambda row: int(row["position"]))
        (payment,) = export(url, token, "payments")
    assert installation.server.returncode == 0
    assert not is_healthy(url)

    assert [{key: row[key] for key in given[0]} for row in judgments] == given
    outcomes = pd.read_csv(public_data / "defendants.csv", index_col="id")["two_year_recid"]
    right = sum((row["bail"] == "no") == outcomes[int(row["case"])] for row in judgments)
    bonus = Decimal("0.10") * (2 * int(right) - 200)
    assert bonus > 0
    assert (payment["base"], payment["bonus"], payment["currency"]) == ("8.50", str(bonus), "GBP")
    assert f"£{bonus}" in ending


@pytest.mark.slow
def test_help_lists_the_products_commands_alone(installed, tmp_path):
    installation = Deployment(tmp_path, command=[installed], PYTHONPATH="")
    listed = set(installation.run("--help").stdout.split())
    assert {"demo", "import_judgments"} <= listed
    assert not {"flush", "startproject"} & listed
