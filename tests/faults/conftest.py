import shutil
from contextlib import closing, contextmanager
from unittest import mock

import pytest
from django.db import ConnectionHandler, connections
from django.test import override_settings
from environ import Env

from analysis.jobs.kinds import KINDS
from analysis.jobs.launching import launch_job
from survey.management.base import admin_user, find_study
from tests.support.deployment import Deployment
from tests.support.services import Redis

LEASE = {"LIKEWISE_LEASE_SECONDS": "4"}


class LocalDeployment(Deployment):
    """Its jobs are launched from the test's own process, since another takes seconds to start."""

    def launch(self, *jobs, kind="toy", slug="trial"):
        own = connections["default"]
        connections["default"] = ConnectionHandler({"default": self._database()})["default"]
        try:
            with (
                closing(connections["default"]),
                override_settings(MEDIA_ROOT=self.home / "files"),
                mock.patch.dict(KINDS, toy="tests.support.toy.kind.TOY"),
            ):
                asked = {"study": find_study(slug), "kind": kind, "user": admin_user()}
                return [launch_job(**asked, parameters=parameters).pk for parameters in jobs]
        finally:
            connections["default"] = own

    def _database(self):
        if url := self.environment["DATABASE_URL"]:
            return Env.db_url_config(url)
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": self.home / "likewise.sqlite3",
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 60},
        }


@pytest.fixture(autouse=True)
def other_databases(django_db_blocker):
    with django_db_blocker.unblock():
        yield


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def sqlite_template(made_once, home_template):
    def add_study(home):
        Deployment(shutil.copytree(home_template, home, dirs_exist_ok=True)).make_study()

    return made_once("with-study", add_study)


@pytest.fixture(scope="session")
def postgres_template(tmp_path_factory, postgres):
    url = postgres.new_database()
    deployment = Deployment(tmp_path_factory.mktemp("template"), DATABASE_URL=url)
    deployment.run("setup")
    deployment.make_study()
    return url.rpartition("/")[2]


@pytest.fixture(scope="session")
def make_embedded(tmp_path_factory, sqlite_template):
    def make():
        home = shutil.copytree(sqlite_template, tmp_path_factory.mktemp("embedded") / "home")
        return LocalDeployment(home, **LEASE)

    return make


@pytest.fixture(scope="session")
def make_production(tmp_path_factory, postgres, postgres_template):
    def make(redis):
        url, home = postgres.new_database(postgres_template), tmp_path_factory.mktemp("production")
        return LocalDeployment(home, DATABASE_URL=url, REDIS_URL=redis.url, **LEASE)

    return make


@pytest.fixture
def embedded(make_embedded):
    """SQLite and the in-process broker, with the open study `trial`."""
    with closing(make_embedded()) as deployment:
        yield deployment


@pytest.fixture
def production(make_production, redis):
    """PostgreSQL and Redis, with the open study `trial`."""
    with closing(make_production(redis)) as deployment:
        yield deployment


@pytest.fixture(params=["embedded", "production"])
def deployment(request):
    return request.getfixturevalue(request.param)


@contextmanager
def at_work(deployment):
    with (deployment.home / "log").open("w") as log, deployment.working(stderr=log):
        yield deployment


# Starting a worker is most of a test's cost, so those that leave it sound share one.


@pytest.fixture(scope="module")
def embedded_at_work(make_embedded):
    with at_work(make_embedded()) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def shared_redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def production_at_work(make_production, shared_redis):
    with at_work(make_production(shared_redis)) as deployment:
        yield deployment


@pytest.fixture(params=["embedded", "production"])
def site(request):
    """A deployment whose worker is running, and writes to `log` in its home."""
    return request.getfixturevalue(f"{request.param}_at_work")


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
