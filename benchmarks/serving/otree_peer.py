"""oTree in production mode on its default SQLite, from a virtual environment of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import requests

from tests.support.deployment import family, kill_all
from tests.support.installation import free_port, wait_until
from tests.support.visitor import Visitor

VERSION = "6.0.15"


def install(environment: Path) -> None:
    if not (environment / "bin/otree").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        pip = [environment / "bin/pip", "install", "--quiet", f"otree=={VERSION}"]
        subprocess.run(pip, check=True, stdout=sys.stderr)


@contextmanager
def session(environment: Path, size: int) -> Iterator[tuple[subprocess.Popen, list[Visitor]]]:
    """The server, and `size` participants of one session who have yet to open their link."""
    address = f"127.0.0.1:{free_port()}"
    variables = {"PATH": f"{environment / 'bin'}:{os.defpath}", "OTREE_PRODUCTION": "1"}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(__file__).with_name("otree_project"), folder, dirs_exist_ok=True)
        Path(folder, "_static").mkdir()
        server = subprocess.Popen(
            [environment / "bin/otree", "prodserver", address],
            cwd=folder,
            env=variables,
            stdout=subprocess.DEVNULL,
        )
        try:
            link = wait_until(lambda: _create_session(f"http://{address}", size))
            visitors = [Visitor(link, "bail") for _ in range(size)]
            for visitor in visitors:
                visitor.link = f"{urlsplit(link).path}?participant_label={visitor.pid}"
            yield server, visitors
        finally:
            kill_all(family(server))
            server.wait()


def _create_session(url: str, size: int) -> str | None:
    with suppress(requests.ConnectionError):
        wanted = {"session_config_name": "bail", "num_participants": size}
        response = requests.post(f"{url}/api/sessions", json=wanted, timeout=120)
        response.raise_for_status()
        return response.json()["session_wide_url"]
    return None
