"""The wheel and the git install, each run from a folder far from the checkout."""

import json
import re
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

import pytest

from tests.support.deployment import Deployment
from tests.support.installation import Installation

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.slow


def install(requirement, folder):
    """A new environment holding Likewise alone, which borrows this one's dependencies."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder]
    subprocess.run([*pip, "install", "-q", "--no-deps", requirement], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = [folder / "bin/python", "-c", "import moew; print(moew.__file__)"]
    assert str(folder) in subprocess.check_output(where, cwd=folder, text=True)
    return folder / "bin/likewise"


def wheel(folder):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", folder]
    subprocess.run([*build, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def installed_files(command):
    (packages,) = command.parents[1].glob("lib/*/site-packages")
    names = (path.relative_to(packages).as_posix() for path in packages.rglob("*.*"))
    return {name for name in names if not re.search(r"__pycache__|\.dist-info", name)}


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """`likewise`, installed from a wheel of this checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    return install(wheel(folder), folder / "environment")


def test_git_installs_the_same_files_as_the_wheel(command, tmp_path):
    from_git = install(f"git+{CHECKOUT.as_uri()}", tmp_path)
    uncommitted = subprocess.check_output(["git", "status", "-suall"], cwd=CHECKOUT, text=True)
    differing = installed_files(from_git) ^ installed_files(command)
    assert [name for name in differing if Path(name).name not in uncommitted] == []
    assert "demo" in Installation(tmp_path / "home", command=[from_git]).run("--help").stdout


def test_an_installed_copy_runs_the_demo(command, tmp_path, public_data):
    installation = Deployment(tmp_path / "home", command=[command], PYTHONPATH="")
    with installation.demo() as (url, _):
        installation.cancel_jobs()  # test_demo.py runs them
        for path, expected in {
            "/admin/login/": "Likewise",
            "/static/likewise/participant.css": ".vignette",
            "/manual/?q=spreadsheet": "/manual/tutorial/",
            "/s/bail/?PROLIFIC_PID=a": "I agree to take part",
        }.items():
            with urllib.request.urlopen(url + path) as response:
                assert expected in response.read().decode()
        summary = json.loads(installation.run("analyze", "wang-2019", "summary", "--json").stdout)
    assert summary["tables"]["accuracy"][0]["overall"] == pytest.approx(0.612, abs=0.001)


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
