"""`likewise demo` where nothing can be fetched, on a machine that has no torch."""

import json
import sysconfig
from pathlib import Path
from subprocess import DEVNULL, run
from sys import executable

import pytest

from analysis.apps import ANALYSES
from tests.support.deployment import ROOT, Deployment

pytestmark = pytest.mark.slow

JOBS = "SELECT kind, state, note FROM analysis_job ORDER BY id"
WORK_AND_READ = """
import json
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.results import Result
from analysis.models import Job
from tests.support.jobs import run_all_jobs
from tests.support.phone import faults_on_a_phone
run_all_jobs()
done = [(job.kind, dashboard_of(Result(job))) for job in Job.objects.filter(state="done")]
charts = {(kind, name): chart for kind, one in done for name, chart in one.charts.items()}
faults = [fault for chart in charts.values() for fault in faults_on_a_phone(chart)]
print(json.dumps([{kind: one.finding for kind, one in done}, len(charts), faults]))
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


def test_every_analysis_ends_done_on_simulated_data(tmp_path):
    site = Deployment(
        tmp_path / "home",
        command=[python_without_torch(tmp_path / "environment"), "-m", "likewise"],
        PYTHONPATH=str(ROOT),
        LIKEWISE_DATA="",
        LIKEWISE_OFFLINE="1",
        PIP_NO_INDEX="1",
        XDG_CACHE_HOME=str(tmp_path / "cache"),
    )
    assert "simulated raters and defendants" in site.run("demo", "--no-serve").stderr
    findings, charts, faults_on_phones = json.loads(site.python(WORK_AND_READ))

    assert set(site.rows(JOBS)) == {(kind, "done", "") for kind in ANALYSES}
    others = site.rows("SELECT key FROM survey_participant WHERE origin != 'simulated'")
    assert sorted(others) == [("Simulated model A",), ("Simulated model B",)]
    assert all("simulated" in one.lower() for (one,) in site.rows("SELECT title FROM survey_study"))
    assert (charts > 40, faults_on_phones) == (True, [])
    # What was planted is found: raters move 40% of the way, and the score is harder on Group A.
    assert int(findings["advice"].split("%")[0].split()[-1]) == pytest.approx(40, abs=10)
    assert "percentile points above Group B" in findings["audit"]
