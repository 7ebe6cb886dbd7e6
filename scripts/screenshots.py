"""Retake the docs' pictures from fresh installations: python -m scripts.screenshots"""

import argparse
import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

from tests.docs.tutorial import follow_tutorial
from tests.support.browser import sign_in
from tests.support.installation import Installation

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
JOB_TIMEOUT_MS = 600_000


def save(subject: Page | Locator, name: str) -> None:
    """With a palette, which makes the file about a third of the size."""
    page = subject if isinstance(subject, Page) else subject.page
    page.wait_for_load_state("networkidle")
    picture = Image.open(io.BytesIO(subject.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


def demo(page: Page, installation: Installation) -> None:
    with installation.demo() as (url, printed):
        page.set_viewport_size({"width": 800, "height": 680})
        page.goto(printed["Participant link"])
        page.get_by_role("button", name="I agree").click()
        page.get_by_role("button", name="Continue").click()
        page.get_by_label("Likely", exact=True).check()
        save(page, "participant")

        page.set_viewport_size({"width": 1100, "height": 1080})
        sign_in(page, url, printed["Username"], printed["Password"])
        page.get_by_role("link", name="Metric learning", exact=True).click()
        page.locator(".chart img").first.wait_for(timeout=JOB_TIMEOUT_MS)
        save(page, "dashboard")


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
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in [only] if only else sets:
            sets[name](browser.new_page(), Installation(Path(folder, name)))


if __name__ == "__main__":
    main()
