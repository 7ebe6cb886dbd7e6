"""A dashboard's page gives the answer first, and folds the rest."""

import html
import re

from analysis.dashboards.layout import Dashboard, Section, details
from analysis.jobs.kinds import find_kind
from analysis.jobs.results import Result
from analysis.sharing.report import rendering
from survey.domain.taking_part.simulation import simulate
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.mixed_study import SMALL_JOBS


def test_details_follow_the_answer_and_something_is_always_open():
    def order(*sections):
        return [(s.title, s.is_detail) for s in Dashboard("", sections, []).answer_first]

    a, b = details([Section("a"), None, Section("b")])
    assert order(a, Section("answer"), b) == [("answer", False), ("a", True), ("b", True)]
    assert order(a, b) == [("a", False), ("b", True)]
    assert order() == []


def test_the_metrics_page_opens_on_its_answer_and_the_report_has_it_all(
    make_study, owner, run_job, live_server, page, monkeypatch
):
    simulate(study=(study := make_study(cases=20)), count=4)
    job = run_job(study, "metrics", **SMALL_JOBS["metrics"])
    titles = [one.title for one in find_kind("metrics").dashboard(Result(job)).answer_first]
    asked = []
    page.on("request", lambda request: asked.extend(re.findall(r"/charts/(.*)", request.url)))
    page.set_viewport_size({"width": 360, "height": 700})
    start_session(page, live_server.url, owner.username)
    page.goto(live_server.url + job.get_absolute_url())

    contents = page.get_by_role("navigation", name="Contents")
    assert contents.get_by_role("link").all_inner_texts() == [*titles, "Method"]
    assert page.locator("section[id^=section] h2").all_inner_texts() == [
        "What the panel’s metric attends to",
        "A map of the cases",
        "How well each metric predicts held-out ratings",
    ]
    assert page.locator("details[open]").count() == 0
    assert accessibility_violations(page) == []
    assert not overflows(page)
    page.get_by_text("More detail").scroll_into_view_if_needed()
    page.wait_for_load_state("networkidle")
    assert sorted(asked) == [
        "importance.svg?narrow",
        "map.svg?links&narrow",
        "symmetric.svg?narrow",
    ]

    (chart,) = [frame for frame in page.frames if "map.svg" in frame.url]
    chart.locator("a").last.click()
    last = Result(job).tables["map"][-1]["case"]
    page.get_by_role("heading", name=f"Case {last}", exact=True).wait_for()
    page.route("**/charts/*", lambda route: route.abort())  # drawing the rest would be slow
    page.go_back()

    folded = page.locator("details.detail", has_text="Each row is a change")
    contents.get_by_role("link", name="Trade-offs").click()
    assert 0 <= folded.bounding_box()["y"] < 50
    page.reload()
    assert folded.get_by_role("table").is_visible()

    page.get_by_role("button", name="Open all").click()
    page.wait_for_function("() => document.querySelectorAll('.detail .in-blocks').length > 1")
    assert not overflows(page)
    assert page.locator("details.detail:not([open])").count() == 0
    assert page.get_by_text("In each split, 70%").is_visible()
    page.get_by_role("button", name="Fold all").click()
    assert page.locator("details[open]").count() == 0

    monkeypatch.setattr(rendering, "draw_chart", lambda *arguments, **options: b"")
    report = html.unescape(rendering.render_report(study=study, user=owner, with_pay=False))
    assert [title for title in re.findall("<h3>(.*?)</h3>", report) if title in titles] == titles
