from datetime import timedelta

import pytest
from django.utils import timezone

from analysis.jobs.launching import launch_job
from analysis.kinds.registry import KINDS
from analysis.models import Unit


@pytest.fixture(autouse=True)
def toy_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "toy", "tests.support.toy.kind.TOY")


@pytest.fixture
def launch(study, owner):
    return lambda **given: launch_job(study=study, kind="toy", user=owner, parameters=given)


@pytest.fixture
def lapse():
    """Let every lease run out."""
    return lambda: Unit.objects.update(due_at=timezone.now() - timedelta(minutes=1))
