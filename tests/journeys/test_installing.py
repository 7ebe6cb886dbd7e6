"""The Makefile and the installer, run with the real pip on a project of empty packages."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from scripts.install import EXTRAS, OFTEN_IMPORTED, name_in, pins_for, requirements

CHECKOUT = Path(__file__).parents[2]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
SMALL_PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
dependencies = ["web", "torch==2.0"]
optional-dependencies = {dev = ["checker"], embeddings = ["models"], postgres = ["driver"]}
"""
SMALL_LOCK = """\
checker==1.0  # via likewise (pyproject.toml)
forms==1.0  # via checker, web
torch==2.0  # via likewise (pyproject.toml)
types==1.0  # via checker
web==1.0  # via likewise (pyproject.toml)
"""
BACKEND = """
import shutil
def build_editable(folder, *_, **__):
    shutil.copy("likewise-1.0-py3-none-any.whl", folder)
    return "likewise-1.0-py3-none-any.whl"
"""


def write_wheel(folder, name, version="1.0", needs=()):
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files = {
        "METADATA": about + "".join(f"Requires-Dist: {one}\n" for one in needs),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)


@pytest.fixture
def clone(tmp_path):
    (tmp_path / "scripts").mkdir()
    for name in ("Makefile", "scripts/install.py"):
        shutil.copy(CHECKOUT / name, tmp_path / name)
    (tmp_path / "pyproject.toml").write_text(SMALL_PROJECT)
    (tmp_path / "backend.py").write_text(BACKEND)
    (tmp_path / "requirements.txt").write_text(SMALL_LOCK)
    write_wheel(tmp_path, "likewise", needs=["web", "torch==2.0"])
    for name in ("web", "forms", "checker", "types", "driver", "algebra", "models"):
        write_wheel(tmp_path, name)
    write_wheel(tmp_path, "web", "2.0")
    return tmp_path


def make(clone, target, **environment):
    own = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(clone), "LIKEWISE_OFFLINE": "1"}
    return subprocess.run(
        ["make", target, f"PYTHON={sys.executable}"],
        cwd=clone,
        env={**os.environ, "MAKEFLAGS": "", "PYTHONPATH": "", **own, **environment},
        capture_output=True,
        text=True,
    )


def installed(clone):
    found = {path.stem for path in clone.glob(".venv/lib/*/site-packages/*.dist-info")}
    return {name for name in found if not name.startswith(("pip-", "setuptools-"))}


@pytest.mark.slow
def test_running_installs_the_least_even_with_no_torch_and_testing_adds_the_rest(clone):
    made = make(clone, ".venv/runnable")
    assert made.returncode == 0, made.stderr
    assert "goes without it" in made.stdout
    assert installed(clone) == {"likewise-1.0", "web-1.0", "forms-1.0"}

    for version in ("2.0", "2.0+cpu"):
        write_wheel(clone, "torch", version, needs=["algebra"])
    made = make(clone, "install")
    assert made.returncode == 0, made.stderr
    assert "goes without it" not in made.stdout
    added = {"checker-1.0", "types-1.0", "driver-1.0", "torch-2.0+cpu", "algebra-1.0", "models-1.0"}
    assert installed(clone) == {"likewise-1.0", "web-1.0", "forms-1.0", *added}
    assert "up to date" in make(clone, ".venv/runnable").stdout


@pytest.mark.parametrize("minor", [10, 15])
def test_an_unsupported_python_is_told_so_before_anything_is_made(clone, minor):
    (clone / "sitecustomize.py").write_text(f"import sys; sys.version_info = (3, {minor}, 0)")
    refused = make(clone, "run", PYTHONPATH=str(clone))
    assert refused.returncode
    assert not (clone / ".venv").exists()
    first, last = map(int, re.search(r"needs Python 3.(\d+) to 3.(\d+)", refused.stderr).groups())
    supported = SpecifierSet(PROJECT["requires-python"])
    assert [n for n in range(30) if f"3.{n}" in supported] == list(range(first, last + 1))


@pytest.mark.parametrize(
    ("system", "machine", "kernel", "has_torch"),
    [
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1", True),
        ("win32", "AMD64", "10.0.22631", True),
        ("darwin", "arm64", "Darwin Kernel Version 23.0.0: Fri Sep 15", True),
        ("darwin", "arm64", "Darwin Kernel Version 22.6.0: Wed Jul  5", False),
        ("darwin", "x86_64", "Darwin Kernel Version 23.0.0: Fri Sep 15", False),
    ],
)
def test_pip_asks_for_torch_only_where_it_has_a_wheel(system, machine, kernel, has_torch):
    (torch,) = (one for one in map(Requirement, PROJECT["dependencies"]) if one.name == "torch")
    where = {"sys_platform": system, "platform_machine": machine, "platform_version": kernel}
    assert torch.marker.evaluate(where) == has_torch


def test_the_lock_tells_what_running_needs_from_the_rest():
    to_run = set(map(name_in, pins_for(requirements([]))))
    assert {"django", "asgiref", "sympy", "mpmath"} <= to_run
    assert not {"playwright", "mypy", "pytest", "psycopg", "transformers"} & to_run
    to_embed = set(map(name_in, pins_for(requirements(EXTRAS["embeddings"]))))
    assert {"sentence-transformers", "tokenizers", "safetensors"} <= to_embed
    assert not {"fastapi", "openai", "pytest"} & to_embed
    locked = (CHECKOUT / "requirements.txt").read_text().splitlines()
    assert len(pins_for(requirements(EXTRAS["development"]))) == len(locked)


def test_the_modules_that_the_installer_compiles_exist():
    """It ignores a failure here, which would only make the first start slower."""
    exec(f"import {', '.join(OFTEN_IMPORTED)}")
