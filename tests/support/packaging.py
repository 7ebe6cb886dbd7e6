"""Installing this checkout as a user would."""

import subprocess
import sys
import sysconfig

from tests.support.deployment import ROOT


def install(requirement, folder):
    """A new environment holding Likewise alone, which borrows this one's dependencies."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder]
    subprocess.run([*pip, "install", "-q", "--no-deps", "--no-compile", requirement], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = [folder / "bin/python", "-E", "-c", "import moew; print(moew.__file__)"]
    assert str(folder) in subprocess.check_output(where, cwd=folder, text=True)
    return folder / "bin/likewise"


def wheel(folder):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", folder]
    subprocess.run([*build, ROOT], check=True)
    return next(folder.glob("*.whl"))
