import errno
import shutil
import sys
from contextlib import contextmanager

import pytest
from django.core.cache import cache
from django.db import OperationalError, connection
from django.urls import reverse

from likewise import cli
from survey import disk
from tests.support.participants import filled_in, take_part

NO_SPACE = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(autouse=True)
def forget_failures():
    yield
    cache.clear()


@contextmanager
def full_database():
    """Writes fail with the error that the database's own driver gives."""

    def refuse(execute, sql, params, many, context):
        if sql.startswith(("INSERT", "UPDATE", "WITH")):
            error = connection.Database.OperationalError()
            error.sqlite_errorname, error.sqlstate = (
                ("SQLITE_FULL", None) if connection.vendor == "sqlite" else (None, "53100")
            )
            raise OperationalError from error
        return execute(sql, params, many, context)

    with connection.execute_wrapper(refuse):
        yield


def test_health_and_researchers_pages_watch_the_free_space(client, owner_client, monkeypatch):
    assert disk.FULL not in owner_client.get(reverse("admin:index")).text
    usage = shutil.disk_usage(".")._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)

    health = client.get("/healthz")
    assert (health.status_code, health.text) == (503, "disk full\n")
    assert disk.FULL in owner_client.get(reverse("admin:index")).text


def test_health_hears_of_a_database_whose_disk_is_out_of_sight(client, study, caplog):
    link = take_part(study, stop_after=1).resume_path
    form = filled_in(client.get(link).text)
    with full_database():
        assert client.post(link, form).status_code == 503

    assert client.get("/healthz").text == "disk full\n"
    assert disk.FULL in caplog.text


def test_a_researchers_failed_change_names_the_cause(owner_client, study):
    owner_client.raise_request_exception = False
    with full_database():
        page = owner_client.post(reverse("admin:simulated-add", args=["trial"]), {"count": 1})
    assert (page.status_code, disk.FULL in page.text) == (500, True)


def test_other_faults_are_not_blamed_on_the_disk():
    assert not disk.is_cause_of(OperationalError("database is locked"))
    assert not disk.is_cause_of(PermissionError(errno.EACCES, "Permission denied"))


@pytest.mark.parametrize(("fault", "code"), [(KeyboardInterrupt(), 130), (NO_SPACE, disk.FULL)])
def test_a_command_cut_short_while_it_loads_ends_plainly(monkeypatch, fault, code):
    def fail():
        raise fault

    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    monkeypatch.setattr("django.setup", fail)
    monkeypatch.setattr(sys, "argv", ["likewise", "setup"])
    with pytest.raises(SystemExit) as stopped:
        cli.main()
    assert stopped.value.code == code
