import fcntl
import gc
import os
import shutil
from itertools import chain
from pathlib import Path

import pytest
from django.db import connection
from django.test import Client
from hypothesis import settings as hypothesis_settings
from matplotlib.axis import Axis
from matplotlib.text import Text
from playwright.sync_api import sync_playwright

from analysis.dashboards.drawing import drawn
from analysis.jobs.launching import launch_job
from survey.domain.design.case_sets import store_case_set
from tests.support import made_up, pretrained
from tests.support.browser import PASSWORD
from tests.support.deployment import Deployment
from tests.support.installation import Installation
from tests.support.jobs import run_all_jobs
from tests.support.services import Postgres

# The folders of tests whose subjects can behave otherwise on PostgreSQL than on SQLite.
DATABASE_LAYERS = {
    *("adaptive", "api", "backups", "domain", "exports"),
    *("jobs", "participant", "prolific", "snapshots", "work"),
}
# These folders' tests start first, so that none is left running alone at the end.
LONGEST = {"faults", "journeys", "referee"}
DRAWING = ("dashboards.responses", "sharing.package.writing", "sharing.report.rendering")

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI has everything that a test could need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    if connection.vendor != "postgresql":
        items[:] = [item for item in items if not item.get_closest_marker("postgresql_only")]
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("slow")
        if not item.get_closest_marker("slow") and meets_the_database_itself(item):
            item.add_marker("postgresql_too")
    yield
    items.sort(key=lambda item: item.path.parent.name not in LONGEST)


def pytest_collection_finish():
    """All that has been imported stays, so no later search for cycles need walk it."""
    gc.freeze()


def meets_the_database_itself(item):
    """Whether it commits, or tests a layer that locks rows, writes SQL or relies on an order."""
    if "transactional_db" in item.fixturenames or item.get_closest_marker("django_db"):
        return True
    folders = item.path.relative_to(Path(__file__).parent).parts
    return "db" in item.fixturenames and not DATABASE_LAYERS.isdisjoint(folders)


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.getbasetemp() / "files" / os.urandom(6).hex()


@pytest.fixture
def make_researcher(db, django_user_model):
    def make(username, study=None, role=None):
        user = django_user_model.objects.create_user(username, password=PASSWORD, is_staff=True)
        if study:
            study.memberships.create(user=user, role=role)
        return user

    return make


@pytest.fixture
def owner(make_researcher):
    """The researcher that commands act as."""
    return make_researcher("admin")


@pytest.fixture
def client_of():
    def sign_in(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def owner_client(client_of, owner):
    return client_of(owner)


@pytest.fixture
def case_set(owner):
    cases = made_up.defendants(300)
    return store_case_set(name="made-up", owner=owner, columns=made_up.COLUMNS, cases=cases)


@pytest.fixture
def make_study(case_set, owner):
    def make(slug="trial", cases=6, **changes):
        defaults = {"case_set": case_set, "owner": owner}
        return made_up.bail_study(slug=slug, cases=cases, **{**defaults, **changes})

    return make


@pytest.fixture
def study(make_study):
    return make_study()


@pytest.fixture
def run_job(owner):
    """Launch a job and run it to its end, whatever that is."""

    def run(study, kind, **parameters):
        job = launch_job(study=study, kind=kind, user=owner, parameters=parameters)
        run_all_jobs()
        job.refresh_from_db()
        return job

    return run


@pytest.fixture
def charts_left_blank(monkeypatch):
    """Drawing takes most of the time of a dashboard, a report or a package."""
    for module in DRAWING:
        monkeypatch.setattr(f"analysis.{module}.draw_chart", lambda *_, **__: b"")


@pytest.fixture
def charts_as_words(monkeypatch):
    """For a test that searches the words of unchanging jobs' charts, which a PDF would hide."""
    words = {}

    def draw(chart, format, *, mark, is_narrow=False):
        if (key := (chart.name, chart.description)) not in words:
            with drawn(chart) as figure:
                ticks = (axis.get_ticklabels() for axis in figure.findobj(Axis))
                texts = chain(*ticks, figure.findobj(Text))
                words[key] = "\n".join(text.get_text() for text in texts)
        return f"{words[key]}\n{mark}".encode()

    for module in DRAWING:
        monkeypatch.setattr(f"analysis.{module}.draw_chart", draw)


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("LIKEWISE_DATA", "")).resolve()
    if not (folder / "wang-2019").is_dir():
        pytest.skip("needs the public data: set LIKEWISE_DATA, as docs/contributing.md describes")
    return folder


@pytest.fixture(scope="session")
def text_model():
    return pretrained.require_model(pretrained.TEXT_MODEL)


@pytest.fixture(scope="session")
def picture_model():
    return pretrained.require_model(pretrained.PICTURE_MODEL)


@pytest.fixture(scope="session")
def chat_model():
    return pretrained.require_model(pretrained.CHAT_MODEL)


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path / "home")


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives the folder of that name, which `fill` fills once for all of a run's processes."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def folder(name, fill):
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (shared / name).exists():
                fill(filled := tmp_path_factory.mktemp(name))
                (shared / name).symlink_to(filled)
        return (shared / name).resolve()

    return folder


@pytest.fixture(scope="session")
def home_template(made_once):
    def set_up(home):
        (home / "password").write_text(Deployment(home).run("setup").stdout.split()[-1])

    return made_once("set-up", set_up)


@pytest.fixture
def home(home_template, tmp_path):
    """A folder as `likewise setup` leaves it, with the admin's password in the file `password`."""
    return shutil.copytree(home_template, tmp_path / "home")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    # The shell is the same engine without the windows, and takes half the CPU.
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("needs `chromium-headless-shell` or `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        yield context.new_page()
