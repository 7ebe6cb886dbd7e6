"""Install Likewise into this interpreter, at the versions locked in requirements.txt."""

import argparse
import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "requirements.txt"
PYTORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def pip_install(*arguments: str, quietly: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=quietly, check=False).returncode == 0


def install_cpu_torch() -> None:
    """On Linux the default torch brings 3 GB of CUDA, so ask for the CPU build first."""
    if sys.platform != "linux" or importlib.util.find_spec("torch"):
        return
    (version,) = re.findall(r"^torch==(\S+)", LOCK.read_text(), re.MULTILINE)
    sources: list[list[str]] = [[]]
    if os.environ.get("LIKEWISE_OFFLINE", "") in ("", "0"):
        sources.append(["--index-url", PYTORCH_CPU_INDEX, "--retries", "1"])
    print("Installing the CPU build of torch.", flush=True)
    wanted = ["--no-deps", f"torch=={version}+cpu"]
    if not any(pip_install(*wanted, *source, quietly=True) for source in sources):
        print("No CPU build was found. The default one is several gigabytes.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-dev", action="store_true", help="only what production needs")
    project = [".[postgres]"] if parser.parse_args().no_dev else ["--editable", ".[dev,postgres]"]
    install_cpu_torch()
    print("Installing Likewise and its dependencies. This takes a few minutes, once.", flush=True)
    if not pip_install("--quiet", "--constraint", LOCK.name, *project):
        sys.exit("The installation failed: pip’s message is above.")


if __name__ == "__main__":
    main()
