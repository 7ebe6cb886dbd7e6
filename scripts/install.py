"""Install Likewise into this interpreter, at the versions locked in requirements.txt."""

import argparse
import os
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "requirements.txt"
PYTORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", "--quiet"]
# pip says the second in place of the first if its own configuration has constraints.
NO_SUCH_BUILD = re.compile("No matching distribution found|ResolutionImpossible")
PIPS = 4
FAILED = "The installation failed: pip’s message is above."
WITHOUT_TORCH = (
    "PyTorch has no build for this machine, so Likewise goes without it. Everything works but "
    "MOEW’s networks, its autoencoder and pretrained models."
)
NEED_TORCH = {"accelerate", "sentence-transformers", "torch"}
EXTRAS = {
    "demo": [],
    "embeddings": ["embeddings"],
    "production": ["embeddings", "postgres"],
    "development": ["dev", "embeddings", "postgres"],
}
# Importing these, in two halves at once, compiles the small part that every start needs.
OFTEN_IMPORTED = (
    "scipy.stats, analysis.fairness, analysis.metric_learning, moew",
    "pandas, openpyxl, matplotlib.figure, django.contrib.admin, celery.app.base, survey.datasets",
)


def try_pip_install(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [*PIP_INSTALL, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def pip_install(*arguments: str) -> None:
    if (finished := try_pip_install("--constraint", LOCK.name, *arguments)).returncode:
        sys.exit(finished.stderr + FAILED)


def name_in(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0].lower()


def requirements(extras: list[str]) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = (line for extra in extras for line in project["optional-dependencies"][extra])
    return [*project["dependencies"], *optional]


def pins_for(wanted: list[str]) -> list[str]:
    """The locked versions of these and of all that they need, by the lock's "via" comments."""
    lines = (line.partition("# via ") for line in LOCK.read_text().splitlines())
    needed_by = {pin.strip(): set(users.split(", ")) for pin, _, users in lines}
    names = set(map(name_in, wanted))
    while more := {name_in(pin) for pin, users in needed_by.items() if users & names} - names:
        names |= more
    return [pin for pin in needed_by if name_in(pin) in names]


def without(names: set[str], lines: list[str]) -> list[str]:
    return [line for line in lines if name_in(line) not in names]


def install_torch(options: list[str]) -> bool:
    """Install torch alone, without what it needs. False if this machine can have none."""
    (version,) = re.findall(r"^torch==(\S+)", LOCK.read_text(), re.MULTILINE)
    with suppress(metadata.PackageNotFoundError):
        if metadata.version("torch").partition("+")[0] == version:
            return True

    def install_build(*wanted: str) -> bool:
        finished = try_pip_install(*options, "--no-deps", "--only-binary", "torch", *wanted)
        if finished.returncode and not NO_SUCH_BUILD.search(finished.stderr):
            sys.exit(finished.stderr + FAILED)
        return finished.returncode == 0

    if sys.platform == "linux":  # where the default build brings 3 GB of CUDA
        sources: list[list[str]] = [[]]
        if os.environ.get("LIKEWISE_OFFLINE", "") in ("", "0"):
            sources.append(["--index-url", PYTORCH_CPU_INDEX, "--retries", "1"])
        if any(install_build(f"torch=={version}+cpu", *source) for source in sources):
            return True
        print("Found no CPU build of torch. Trying the default, of several gigabytes.", flush=True)
    return install_build(f"torch=={version}")


def compile_by_importing(modules: str) -> None:
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", f"import {modules}"]
    subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, check=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    purpose = parser.add_mutually_exclusive_group()
    choose = partial(purpose.add_argument, dest="purpose", action="store_const")
    choose("--demo", const="demo", help="only what `make run` needs")
    choose("--embeddings", const="embeddings", help="that, and what pretrained models need")
    choose("--no-dev", const="production", help="only what production needs")
    chosen = parser.parse_args().purpose or "development"
    # Compiling every module takes half of the time, and Python compiles those that it imports.
    # Production needs it done now, because its user cannot write beside them.
    is_production = chosen == "production"
    options, project = ([], ["."]) if is_production else (["--no-compile"], ["--editable", "."])

    print("Installing Likewise and its dependencies. This takes a minute or so, once.", flush=True)
    wanted = requirements(EXTRAS[chosen])
    pins = without({"torch"}, pins_for(wanted))
    # pip fetches and unpacks one package at a time. The lock leaves it nothing to work out, so
    # several can share the list.
    with ThreadPoolExecutor(PIPS + 2) as pool:
        torch = pool.submit(install_torch, options)
        shares = [
            pool.submit(try_pip_install, *options, "--no-deps", *pins[first::PIPS])
            for first in range(PIPS)
        ]
        pip_install(*options, "--no-deps", *project)
        wait(shares)
        for modules in OFTEN_IMPORTED:
            pool.submit(compile_by_importing, modules)
        # One pip adds whatever is still missing, such as CUDA for torch's default build, or says
        # why it cannot.
        pip_install(*options, *(wanted if torch.result() else without(NEED_TORCH, wanted)))
    if not torch.result():
        print(WITHOUT_TORCH)


if __name__ == "__main__":
    main()
