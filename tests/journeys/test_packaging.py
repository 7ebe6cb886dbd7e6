"""The git install, and the demo without its data. test_whole_study.py runs the wheel."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.deployment import ROOT
from tests.support.installation import Installation
from tests.support.packaging import install

pytestmark = pytest.mark.slow


def installed_files(command):
    (packages,) = command.parents[1].glob("lib/*/site-packages")
    names = (path.relative_to(packages).as_posix() for path in packages.rglob("*.*"))
    return {name for name in names if not re.search(r"__pycache__|\.dist-info", name)}


def test_git_installs_the_same_files_as_the_wheel(installed, tmp_path):
    from_git = install(f"git+{ROOT.as_uri()}", tmp_path)
    uncommitted = subprocess.check_output(["git", "status", "-suall"], cwd=ROOT, text=True)
    differing = installed_files(from_git) ^ installed_files(installed)
    assert [name for name in differing if Path(name).name not in uncommitted] == []
    installation = Installation(tmp_path / "home", command=[from_git], PYTHONPATH="")
    assert "demo" in installation.run("--help").stdout


def test_with_no_data_the_demo_fetches_defendants_and_simulates_raters(tmp_path):
    installation = Installation(tmp_path, LIKEWISE_DATA="", XDG_CACHE_HOME=str(tmp_path / "cache"))
    (notice,) = [
        line
        for line in installation.run("demo", "--no-serve").stderr.splitlines()
        if "LIKEWISE_DATA" in line
    ]
    assert "simulated" in notice
    assert "Password" not in installation.run("demo", "--no-serve").stdout
    people = installation.run("export", "simulated", "participants").stdout.splitlines()[1:]
    assert [",simulated," in line for line in people] == [True] * 20
    cases = installation.run("export", "bail", "cases").stdout.splitlines()
    assert len(cases) == 7215
    assert not {"name", "first", "last", "dob", "c_case_number"} & set(cases[0].split(","))
