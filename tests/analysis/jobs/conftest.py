from datetime import timedelta

import pytest
from django.utils import timezone

from analysis.jobs.kinds import KINDS
from analysis.jobs.launching import launch_job
from analysis.models import Unit
from likewise.backups.files import stored_places
from work.models import Errand


@pytest.fixture(autouse=True)
def toy_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "toy", "tests.support.toy.kind.TOY")


@pytest.fixture
def launch(study, owner):
    return lambda **given: launch_job(study=study, kind="toy", user=owner, parameters=given)


@pytest.fixture
def lapse():
    """Let every lease run out."""
    past = timezone.now() - timedelta(minutes=1)
    return lambda: [model.objects.update(due_at=past) for model in (Unit, Errand)]


@pytest.fixture
def stored(db):
    return lambda: list(stored_places())


@pytest.fixture
def large(monkeypatch):
    """Make any study with answers too large for a request."""
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", 0)
    monkeypatch.setattr("survey.exports.exporting.WORKBOOK_CELLS_AT_ONCE", 0)
