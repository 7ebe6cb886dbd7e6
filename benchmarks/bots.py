"""Whom the flags catch, among scripted cheats and scripts that act as honest people do.

python -m benchmarks.bots
"""

import shutil
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.serving.harness import STUDY, site
from tests.support import answerers

BRISK_READING = 400  # words a minute


class Answerer(NamedTuple):
    name: str
    act: Callable[..., None]
    is_honest: bool = False
    reads: bool = True
    admits_automation: bool = False
    has_javascript: bool = True


ANSWERERS = [
    Answerer("Keyboard alone", answerers.keyboard_alone, True),
    Answerer("No JavaScript", answerers.mouse_and_keys, True, has_javascript=False),
    Answerer("Dictation", answerers.dictation, True),
    Answerer("An input method", answerers.input_method, True),
    Answerer("A screen reader's events", answerers.screen_reader, True),
    Answerer("Cuts and pastes their own words", answerers.moving_their_own_words, True),
    Answerer("Posts forms at once", answerers.posting_forms, reads=False),
    Answerer("Posts forms, and waits", answerers.posting_forms),
    Answerer("An ordinary automated browser", answerers.mouse_and_keys, admits_automation=True),
    Answerer("A disguised one that fills each box", answerers.filling_each_box),
    Answerer("A disguised one that sets values", answerers.setting_values),
    Answerer("Pastes from another tab", answerers.pasting_from_another_tab),
    Answerer("One answer down the grid", answerers.straight_down),
    Answerer("A careful agent, which waits and types", answerers.mouse_and_keys),
]


def read(text: str) -> None:
    # Time on the consent page is not counted, so nobody need spend it here.
    if "I agree" not in text:
        time.sleep(len(text.split()) / BRISK_READING * 60)


def main() -> None:
    rows: list[dict[str, Any]] = []
    chromium = {"executable_path": shutil.which("chromium")}
    with (
        site("sqlite", cases=1, **answerers.STUDY) as (deployment, _),
        deployment.serving() as url,
        sync_playwright() as playwright,
    ):
        browsers = {
            True: playwright.chromium.launch(**chromium),
            False: playwright.chromium.launch(**chromium, args=answerers.AS_A_PERSONS),
        }
        for one in ANSWERERS:
            browser = browsers[one.admits_automation]
            with browser.new_context(java_script_enabled=one.has_javascript) as context:
                context.set_default_timeout(120_000)
                page = context.new_page()
                page.goto(f"{url}/s/{STUDY}/")
                one.act(page, read if one.reads else lambda _: None)
            flags = deployment.value(
                "SELECT flags FROM survey_participant ORDER BY id DESC LIMIT 1"
            )
            rows.append({"who": one.name, "honest": one.is_honest, "flags": flags or "None"})
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
