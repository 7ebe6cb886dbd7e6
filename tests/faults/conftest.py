import shutil
import subprocess
from contextlib import closing

import pytest

from tests.support.deployment import Deployment, family, kill_all
from tests.support.installation import free_port, is_healthy, wait_until
from tests.support.local_deployment import LocalDeployment
from tests.support.services import Redis


class Site(LocalDeployment):
    """Starting a process is most of a test's cost, so a file's tests share the worker or server.

    Each asks for it, and it is started again only if an earlier one has killed it.
    """

    def __init__(self, home, **environment):
        limits = {"LIKEWISE_LEASE_SECONDS": "4", "LIKEWISE_UNIT_SECONDS": "10"}
        super().__init__(home, **limits | environment)
        self.worker = self.server = None
        self.url, self.log = f"http://127.0.0.1:{free_port()}", home / "log"

    def keep_working(self):
        self.worker = self._kept(self.worker, "worker", "--workers", 1)
        return self

    def keep_serving(self):
        self.server = self._kept(self.server, "web", "--port", self.url.rpartition(":")[2])
        wait_until(lambda: self.server.poll() is not None or is_healthy(self.url), seconds=180)
        assert self.server.poll() is None, self.log.read_text()
        return self

    def _kept(self, process, *arguments):
        if process and process.poll() is None:
            return process
        with self.log.open("a") as log:
            return self.start("serve", "--only", *arguments, stderr=log)

    def cut_power(self, process):
        kill_all(family(process))
        process.wait()

    def close(self):
        for process in self.started:
            if process.poll() is None:
                self.cut_power(process)


@pytest.fixture(scope="module", autouse=True)
def other_databases(django_db_blocker):
    with django_db_blocker.unblock():
        yield


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def make_embedded(tmp_path_factory, home_template):
    """SQLite and the in-process broker, with the open study `trial`."""

    def make(**environment):
        home = shutil.copytree(home_template, tmp_path_factory.mktemp("embedded") / "home")
        (site := Site(home, **environment)).make_study()
        return closing(site)

    return make


@pytest.fixture
def embedded(make_embedded):
    with make_embedded() as site:
        yield site


@pytest.fixture(scope="module")
def production(made_once, tmp_path_factory, postgres, redis):
    """PostgreSQL and Redis, with the open study `trial`."""

    def set_up(folder):
        Deployment(folder, DATABASE_URL=(url := postgres.new_database())).run("setup")
        subprocess.run([postgres.programs / "pg_dump", "-f", folder / "dump", url], check=True)

    dump, url = made_once("set-up-on-postgresql", set_up) / "dump", postgres.new_database()
    subprocess.run([postgres.programs / "psql", "-Xqf", dump, url], check=True)
    site = Site(tmp_path_factory.mktemp("production"), DATABASE_URL=url, REDIS_URL=redis.url)
    site.make_study()
    with closing(site):
        yield site


class Gate:
    """Holds a toy job's later units until it is opened, so that a fault always lands mid-job."""

    def __init__(self, folder):
        self.folder = folder

    def job(self, **changes):
        return {"mischief": "gate", "folder": str(self.folder), **changes}

    def starts(self, number):
        """The id of the process behind each start of that unit."""
        noted = self.folder / "starts"
        lines = noted.read_text().splitlines() if noted.exists() else []
        return [int(pid) for unit, pid in map(str.split, lines) if int(unit) == number]

    def open(self):
        (self.folder / "gate-open").touch()


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)
