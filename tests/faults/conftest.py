import shutil

import pytest

from tests.support.deployment import Deployment
from tests.support.services import Redis

LEASE = {"LIKEWISE_LEASE_SECONDS": "4"}


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


def prepared(home, **environment):
    deployment = Deployment(home, **environment)
    deployment.run("setup")
    deployment.make_study()
    return deployment


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("template")).home


@pytest.fixture(scope="session")
def postgres_template(tmp_path_factory, postgres):
    url = postgres.new_database()
    prepared(tmp_path_factory.mktemp("template"), DATABASE_URL=url)
    return url.rpartition("/")[2]


@pytest.fixture
def embedded(tmp_path, sqlite_template):
    """SQLite and the in-process broker, with the open study `trial`."""
    return Deployment(shutil.copytree(sqlite_template, tmp_path / "embedded"), **LEASE)


@pytest.fixture
def production(tmp_path, postgres, postgres_template, redis):
    """PostgreSQL and Redis, with the open study `trial`."""
    url = postgres.new_database(template=postgres_template)
    return Deployment(tmp_path / "production", DATABASE_URL=url, REDIS_URL=redis.url, **LEASE)


@pytest.fixture(params=["embedded", "production"])
def deployment(request):
    return request.getfixturevalue(request.param)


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
