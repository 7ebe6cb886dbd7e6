import re

import pytest
from django.urls import reverse

from survey.domain.taking_part.simulation import simulate
from survey.exports.catalogue import all_exports
from tests.support.api import csv_rows
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.participants import take_part

DATA = "/admin/studies/trial/data/"
FOR_ANALYSTS = set(all_exports()) - {"payments", "credit", "recruiter_ids", "model_requests"}


@pytest.mark.parametrize(
    ("role", "allowed"),
    [("viewer", set()), ("analyst", FOR_ANALYSTS), ("owner", set(all_exports()))],
)
def test_each_role_is_offered_what_it_may_download(
    study, make_researcher, client_of, role, allowed
):
    client = client_of(make_researcher("colleague", study, role))
    offered = set(re.findall(r"exports/(\w+)\.csv", client.get(DATA).text))
    assert offered == allowed - {"practice", "comparisons", "model_requests"}  # it has none
    for table in all_exports():
        response = client.get(reverse("admin:export", args=["trial", table, "csv"]))
        assert response.status_code == (200 if table in allowed else 403)
    assert study.activity.filter(text__startswith="Exported").count() == len(allowed)


def test_outsiders_find_nothing(study, make_researcher, client_of, client):
    address = reverse("admin:export", args=["trial", "cases", "csv"])
    assert client_of(make_researcher("outsider")).get(address).status_code == 404
    assert client.get(address).url.startswith("/admin/login/")


@pytest.mark.parametrize(
    ("query", "message"), [("included=maybe", "true or false"), ("condition=x", "no condition")]
)
def test_a_bad_filter_is_explained(study, owner_client, query, message):
    for address in (DATA, reverse("admin:export", args=["trial", "judgments", "csv"])):
        assert message in owner_client.get(f"{address}?{query}", follow=True).text


def test_filtered_download_in_a_browser(make_study, live_server, page):
    study = make_study(conditions=[{"key": "a", "label": "Arm A"}, {"key": "b", "label": "Arm B"}])
    simulate(study=study, count=4)
    take_part(study, fail_checks=1)
    page.set_viewport_size({"width": 360, "height": 700})
    start_session(page, live_server.url, "admin")
    page.goto(live_server.url + DATA)
    for label, choice in [("Participants", "Included only"), ("Condition", "Arm B")]:
        with page.expect_navigation():
            page.get_by_role("combobox", name=label).select_option(label=choice)
    assert "2 of 5 participants" in page.inner_text("main")
    assert not overflows(page)
    assert accessibility_violations(page) == []
    with page.expect_download() as started:
        page.get_by_role("link", name="Participants as CSV").click()
    assert started.value.suggested_filename == "trial-participants-included-b.csv"
    rows = csv_rows(started.value.path().read_bytes())
    assert [(row["origin"], row["condition"]) for row in rows] == [("simulated", "b")] * 2
