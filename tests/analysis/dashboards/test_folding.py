"""A dashboard's page gives the answer first, and folds the rest."""

import html
import re

from analysis.dashboards.drawing import PHONE_INCHES, draw_chart
from analysis.dashboards.layout import Chart, Dashboard, Section, details
from analysis.jobs.kinds import find_kind
from analysis.jobs.results import Result
from analysis.sharing.report import rendering
from survey.domain.taking_part.simulation import simulate
from tests.support.browser import accessibility_violations, overflows, sign_in
from tests.support.mixed_study import SMALL_JOBS


def test_details_follow_the_answer_and_something_is_always_open():
    def order(*sections):
        return [(s.title, s.is_detail) for s in Dashboard("", sections, []).answer_first]

    a, b = details([Section("a"), None, Section("b")])
    assert order(a, Section("answer"), b) == [("answer", False), ("a", True), ("b", True)]
    assert order(a, b) == [("a", False), ("b", True)]
    assert order() == []


def test_a_chart_is_narrowed_for_a_phone_unless_its_panels_are_side_by_side():
    def draw(figure, panels):
        for axes in figure.subplots(1, panels, squeeze=False)[0]:
            axes.plot([0, 1], label="A series with a long name")
            axes.set_xlabel("A label that is a good deal wider than the screen of any phone")
        figure.legend(loc="outside upper center", ncols=3)

    def narrowed(panels):
        chart = Chart("lines", "", lambda figure: draw(figure, panels))
        svg = draw_chart(chart, "svg", mark="", is_narrow=True).decode()
        assert "A series with a long name" in svg
        return float(re.search(r'width="([\d.]+)pt"', svg)[1]) / 72

    assert narrowed(panels=1) < PHONE_INCHES + 0.2
    assert narrowed(panels=2) > 7


def test_the_metrics_page_opens_on_its_answer_and_the_report_has_it_all(
    make_study, owner, run_job, live_server, page, monkeypatch
):
    simulate(study=(study := make_study(cases=20)), count=4)
    job = run_job(study, "metrics", **SMALL_JOBS["metrics"])
    titles = [one.title for one in find_kind("metrics").dashboard(Result(job)).answer_first]
    asked = []
    page.on("request", lambda request: asked.extend(re.findall(r"/charts/(.*)", request.url)))
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, live_server.url, owner.username)
    page.goto(live_server.url + job.get_absolute_url())

    contents = page.get_by_role("navigation", name="Contents")
    assert contents.get_by_role("link").all_inner_texts() == [*titles, "Method"]
    assert page.locator("section[id^=section] h2").all_inner_texts() == [
        "What the panel’s metric attends to",
        "How well each metric predicts held-out ratings",
    ]
    assert page.locator("details[open]").count() == 0
    assert accessibility_violations(page) == []
    assert not overflows(page)
    assert page.locator(".chart").first.evaluate("box => box.scrollWidth <= box.clientWidth")
    page.get_by_text("More detail").scroll_into_view_if_needed()
    assert sorted(asked) == ["importance.svg?narrow", "symmetric.svg?narrow"]

    folded = page.locator("details.detail", has_text="A map of the cases")
    with page.expect_response("**/charts/map.svg?narrow"):
        contents.get_by_role("link", name="A map of the cases").click()
    assert folded.get_by_role("img").is_visible()
    assert 0 <= folded.bounding_box()["y"] < 50
    page.reload()
    assert folded.get_by_role("img").is_visible()

    page.route("**/charts/*", lambda route: route.abort())  # drawing the rest would be slow
    page.get_by_role("button", name="Open all").click()
    assert page.locator("details.detail:not([open])").count() == 0
    assert page.get_by_text("In each split, 70%").is_visible()
    page.get_by_role("button", name="Fold all").click()
    assert page.locator("details[open]").count() == 0

    monkeypatch.setattr(rendering, "draw_chart", lambda *arguments, **options: b"")
    report = html.unescape(rendering.render_report(study=study, user=owner, with_pay=False))
    assert [title for title in re.findall("<h3>(.*?)</h3>", report) if title in titles] == titles
