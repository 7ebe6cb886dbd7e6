"""In Chromium: from a zip of pictures, through participants on a phone, to a map of them."""

from collections import Counter
from itertools import count
from random import Random

import pytest
from scipy.spatial.distance import cdist

from analysis.jobs.results import Result
from analysis.models import Job
from survey.domain.design.pictures import read_picture
from survey.domain.taking_part.answering import record_page
from survey.models import Comparison, Study
from tests.support.browser import accessibility_violations, overflows, start_session
from tests.support.design import revise
from tests.support.jobs import run_all_jobs
from tests.support.participants import resumed, take_part
from tests.support.pictures import swatches
from tests.support.zips import zipped

pytestmark = pytest.mark.slow

PICTURES, TRIPLETS = 10, 8
PHONE = {"viewport": {"width": 360, "height": 680}, "is_mobile": True, "has_touch": True}
REDNESS = """pictures => pictures.map(picture => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(picture, 0, 0);
    return canvas.getImageData(0, 0, 1, 1).data[0];
})"""


def is_left_nearer(anchor, left, right):
    return abs(anchor - left) <= abs(anchor - right)


def number_of(key):
    return int(key.removeprefix("secret-"))


def press_and_let_a_worker_finish(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()
    waiting = page.url
    page.goto("about:blank")  # or the page would reload itself at any moment
    run_all_jobs()
    page.goto(waiting)


def answer_on_a_phone(browser, link):
    """By the colours on the screen alone."""
    with browser.new_context(**PHONE) as context:
        page = context.new_page()
        page.goto(link)
        page.get_by_role("button", name="I agree to take part").tap()
        page.get_by_role("button", name="Continue").tap()
        for number in range(2, TRIPLETS + 2):
            page.get_by_text(f"Page {number} of").wait_for()
            page.wait_for_load_state()
            assert not overflows(page)
            assert "secret" not in page.content()
            reds = page.locator(".picture").evaluate_all(REDNESS)
            page.get_by_role("radio").nth(0 if is_left_nearer(*reds) else 1).tap()
            page.get_by_role("button", name="Continue").tap()
        page.get_by_text("You have finished").wait_for()


def answer_by_numbers(person):
    for _ in range(TRIPLETS):
        enrolment, progress = resumed(person)
        page = enrolment.page_after(progress)
        answers = {"chosen": "left" if is_left_nearer(*map(number_of, page.asked)) else "right"}
        record_page(enrolment=enrolment, progress=progress, position=page.position, answers=answers)


def test_from_a_zip_to_a_map(browser, page, live_server, owner, picture_model, monkeypatch):
    files = {f"colours/{name}": file for name, file in swatches(PICTURES, (240, 180)).items()}
    start_session(page, live_server.url, "admin")
    page.goto(f"{live_server.url}/admin/case-sets/upload/")
    page.get_by_label("Pictures").set_input_files(
        {"name": "colours.zip", "mimeType": "application/zip", "buffer": zipped(files)}
    )
    press_and_let_a_worker_finish(page, "Upload")
    assert accessibility_violations(page) == []
    press_and_let_a_worker_finish(page, "Import cases")
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Title").fill("Trial")
    page.get_by_label("Pictures: which houses are alike?").check()
    page.get_by_role("button", name="Create the study").click()
    page.get_by_role("button", name="Open to participants").wait_for()
    revise(Study.objects.get(), owner, comparisons={"triplets": TRIPLETS, "shared": 1})
    # They answer faster than anyone reads.
    Study.objects.update(screening={"exclude_flags": []})
    page.reload()
    with page.expect_navigation():
        page.get_by_role("button", name="Open to participants").click()

    sent, seeds = Counter(), count()
    monkeypatch.setattr("survey.domain.taking_part.enrolment.Random", lambda: Random(next(seeds)))

    def counting(picture):
        sent[picture.name] += 1
        return read_picture(picture)

    monkeypatch.setattr("survey.participant.pictures.read_picture", counting)
    answer_on_a_phone(browser, f"{live_server.url}/s/trial/")
    assert set(sent.values()) == {1}  # what was loaded ahead is not fetched again
    study = Study.objects.get()
    assert Comparison.objects.count() == TRIPLETS
    for one in Comparison.objects.all():
        anchor, left, right = (number_of(case.key) for case in (one.anchor, one.left, one.right))
        chosen, other = (left, right) if one.answers["chosen"] == "left" else (right, left)
        assert abs(chosen - anchor) <= abs(other - anchor)
    for _ in range(21):
        answer_by_numbers(take_part(study, stop_after=1))

    page.goto(f"{live_server.url}/admin/studies/trial/analyses/new/comparisons/")
    page.get_by_text("More settings").click()
    page.get_by_label("Refits for intervals").fill("0")
    press_and_let_a_worker_finish(page, "Run analysis")

    result = Result(Job.objects.get())
    placed = result.frame("map")
    assert result.parameters["features"] == ["picture"]
    assert result.job.snapshot.participant_count == 22
    assert result.facts["learner"] == "metric"
    # The colours may lie along a curve, on which each is next to its neighbour in redness.
    numbers, points = placed["case"].map(number_of).to_numpy(), placed[["x", "y"]]
    nearest = cdist(points, points).argsort()[:, 1]
    assert set(abs(numbers - numbers[nearest])) == {1}
    (chart,) = [frame for frame in page.frames if "map.svg" in frame.url]
    pictures = chart.locator("a image")
    assert pictures.count() >= PICTURES / 2
    pictures.first.click()
    page.wait_for_url("**/explorer/?case=secret-*")
    page.wait_for_load_state()
    assert set(
        page.locator(".picture").evaluate_all("all => all.map(one => one.naturalWidth)")
    ) == {240}
    assert accessibility_violations(page) == []
