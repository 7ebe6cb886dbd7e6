"""The git install, and the demo without its data. test_whole_study.py runs the wheel."""

import re
import subprocess
from pathlib import Path

import pytest

from likewise.samples import make_samples
from survey.models import Study
from tests.support.deployment import ROOT
from tests.support.packaging import install
from tests.support.templates import exported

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
    assert "from likewise.cli import main" in from_git.read_text()


def test_with_no_data_the_demo_fetches_defendants_and_simulates_raters(
    owner, monkeypatch, tmp_path
):
    monkeypatch.setenv("LIKEWISE_DATA", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    said = []
    answered = make_samples(owner=owner, say=said.append)
    (notice,) = said
    assert "LIKEWISE_DATA" in notice
    assert "simulated" in notice
    people = exported(answered, owner, "participants")
    assert [person["origin"] for person in people] == ["simulated"] * 20
    cases = exported(Study.objects.get(slug="bail"), owner, "cases")
    assert len(cases) == 7214
    assert not {"name", "first", "last", "dob", "c_case_number"} & set(cases[0])
