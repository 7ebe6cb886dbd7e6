"""Retake the docs' pictures from fresh installations: python -m scripts.screenshots"""

import argparse
import io
import json
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

from tests.docs.tutorial import follow_tutorial
from tests.support.browser import PASSWORD, sign_in
from tests.support.installation import Installation

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
JOB_TIMEOUT_MS = 900_000
# For each design's picture: its study, and something on the page to stop at.
DESIGNS = {
    "rating": ("bail", "[name=likelihood]"),
    "advice": ("simulated-advice", "[name=final]"),
    "factorial": ("simulated-conjoint", ".cases"),
    "comparisons": ("simulated-triplets", ".cases, .side-by-side"),
    "questionnaires": ("simulated-trust", ".grid"),
    "pictures": ("pictures", ".side-by-side"),
    "texts": ("texts", ".vignette"),
}
# It prints the addresses of a preview of each study, and of the latest job of each kind.
PREPARE = f"""
import json
from analysis.models import Job
from survey.domain.design.starting import new_study
from survey.domain.taking_part.enrolment import enrol
from survey.management.base import admin_user
from survey.models import Study
(admin := admin_user()).set_password({PASSWORD!r})
admin.save()
for name in {{"pictures", "texts"}} - {{study.slug for study in Study.objects.all()}}:
    new_study(user=admin, slug=name, template=name)
def preview(study):
    return enrol(study=study, preview=True, condition=study.protocol.instrument.arms[0])
previews = {{study.slug: preview(study).resume_path for study in Study.objects.all()}}
jobs = {{job.kind: job.get_absolute_url() for job in Job.objects.order_by("pk")}}
print(json.dumps([previews, jobs]))
"""


def save(subject: Page | Locator, name: str) -> None:
    """With a palette, which makes the file about a third of the size."""
    page = subject if isinstance(subject, Page) else subject.page
    page.wait_for_load_state("networkidle")
    picture = Image.open(io.BytesIO(subject.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


def demo(page: Page, installation: Installation) -> None:
    installation.run("demo", "--no-serve")
    previews, jobs = json.loads(installation.run("shell", "-v", 0, "-c", PREPARE).stdout)
    with installation.serving() as url:
        page.set_viewport_size({"width": 720, "height": 900})
        designs(page, url, previews)
        analyses(page, url, jobs)


def designs(page: Page, url: str, previews: dict[str, str]) -> None:
    for name, (slug, wanted) in DESIGNS.items():
        page.goto(url + previews[slug])
        while not page.locator(wanted).count():
            answer_and_go_on(page)
        page.locator("main > .banner").first.evaluate("preview => preview.remove()")
        save(page.locator("main"), f"design-{name}")


def analyses(page: Page, url: str, jobs: dict[str, str]) -> None:
    sign_in(page, url, "admin")
    for kind, path in jobs.items():
        page.goto(url + path)
        page.locator("#method").wait_for(timeout=JOB_TIMEOUT_MS)
        if (IMAGES.parent / "analyses" / f"{kind}.md").exists():
            main = page.locator(".chart .wide" if kind == "metrics" else ".chart img").first
            save(main, f"analysis-{kind}")

    page.set_viewport_size({"width": 940, "height": 1000})
    page.goto(url + jobs["audit"])
    save(page.locator("section", has=page.locator(".pair")).first, "pairs")


def answer_and_go_on(page: Page) -> None:
    for question in page.locator(".question:has([type=radio])").all():
        question.get_by_role("radio").first.check()
    for box in page.locator("input.number").all():
        box.fill("37")
    with page.expect_navigation():
        page.locator("button[type=submit]").first.click()


def tutorial(page: Page, installation: Installation) -> None:
    printed = dict(line.split(": ") for line in installation.run("setup").stdout.splitlines())
    with installation.serving() as url:
        page.set_viewport_size({"width": 900, "height": 860})
        sign_in(page, url, printed["Username"], printed["Password"])
        finding = follow_tutorial(
            page, picture=lambda subject, name: save(subject, f"tutorial-{name}")
        )
    print(f"The tutorial must quote this finding:\n{finding}")


def main() -> None:
    sets = {"demo": demo, "tutorial": tutorial}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=sets)
    parser.add_argument(
        "--keep-demo", type=Path, metavar="FOLDER", help="so that its analyses run only once"
    )
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        homes = {name: Path(folder, name) for name in sets}
        if chosen.keep_demo:
            homes["demo"] = chosen.keep_demo.resolve()
        for name in [chosen.only] if chosen.only else sets:
            sets[name](browser.new_page(), Installation(homes[name]))


if __name__ == "__main__":
    main()
