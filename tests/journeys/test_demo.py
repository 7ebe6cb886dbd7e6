"""`likewise demo` where nothing can be fetched, on a machine that has no torch."""

import json
import sysconfig
from pathlib import Path
from subprocess import DEVNULL, run
from sys import executable

import pytest

from analysis.apps import ANALYSES
from tests.support.browser import accessibility_violations
from tests.support.deployment import Deployment
from tests.support.mixed_study import BAIL_KINDS

pytestmark = pytest.mark.slow

JOBS = "SELECT kind, state, note FROM analysis_job ORDER BY id"
OF_BAIL = """
SELECT count(*) FROM analysis_job JOIN survey_study ON survey_study.id = study_id
WHERE slug = 'simulated'
"""


def python_without_torch(folder):
    """An environment that has all of this one's packages but that."""
    run([executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for installed in Path(sysconfig.get_path("purelib")).iterdir():
        if "torch" not in installed.name:
            (packages / installed.name).symlink_to(installed)
    assert run([folder / "bin/python", "-c", "import torch"], stderr=DEVNULL).returncode
    return folder / "bin/python"


def test_every_analysis_ends_done_on_simulated_data_and_reads_well_on_a_phone(home, page, tmp_path):
    site = Deployment(
        home,
        command=[python_without_torch(tmp_path / "environment"), "-m", "likewise"],
        LIKEWISE_DATA="",
        LIKEWISE_OFFLINE="1",
        PIP_NO_INDEX="1",
        XDG_CACHE_HOME=str(tmp_path / "cache"),
    )
    ran = site.run("shell", "--no-imports", "--command", "import tests.journeys.small_demo")
    assert "simulated raters and defendants" in ran.stderr
    findings, charts, faults_on_phones = json.loads(ran.stdout)

    assert set(site.rows(JOBS)) == {(kind, "done", "") for kind in ANALYSES}
    others = site.rows("SELECT key FROM survey_participant WHERE origin != 'simulated'")
    assert sorted(others) == [("Simulated model A",), ("Simulated model B",)]
    assert all("simulated" in one.lower() for (one,) in site.rows("SELECT title FROM survey_study"))
    assert (charts > 40, faults_on_phones) == (True, [])
    # What was planted is found: raters move 40% of the way, and the score is harder on Group A.
    assert int(findings["advice"].split("%")[0].split()[-1]) == pytest.approx(40, abs=10)
    assert "percentile points above Group B" in findings["audit"]

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((home / "report.html").as_uri())
    assert page.locator("article").count() == site.value(OF_BAIL) >= len(BAIL_KINDS)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    # It runs no script, so a wide table scrolls in its own box.
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    # A table's rows are alike, and axe would spend ten seconds on their thousands of cells.
    page.locator("tbody tr:nth-child(n + 4)").evaluate_all("all => all.forEach(r => r.remove())")
    assert accessibility_violations(page) == []
