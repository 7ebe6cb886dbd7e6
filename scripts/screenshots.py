"""Retake the docs' screenshots from a fresh demo: python -m scripts.screenshots"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.browser import sign_in
from tests.support.installation import Installation

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
JOB_TIMEOUT_MS = 600_000


def participant(page: Page, link: str) -> None:
    page.set_viewport_size({"width": 800, "height": 680})
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Likely", exact=True).check()
    page.screenshot(path=IMAGES / "participant.png")


def dashboard(page: Page, url: str, title: str, name: str) -> None:
    page.set_viewport_size({"width": 1100, "height": 860})
    page.goto(f"{url}/admin/")
    page.get_by_role("link", name=title).first.click()
    page.locator(".chart img").first.wait_for(timeout=JOB_TIMEOUT_MS)
    page.wait_for_load_state("networkidle")
    page.screenshot(path=IMAGES / name)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        installation = Installation(Path(home))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with installation.demo() as (url, printed):
            participant(page, printed["Participant link"])
            sign_in(page, url, printed["Username"], printed["Password"])
            dashboard(page, url, "Metric learning", "dashboard.png")


if __name__ == "__main__":
    main()
