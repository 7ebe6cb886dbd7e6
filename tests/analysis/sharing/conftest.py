import pytest

from analysis.sharing.package import writing
from analysis.sharing.report import rendering
from tests.support.mixed_study import mixed_study


@pytest.fixture
def mixed(case_set, owner):
    return mixed_study(case_set=case_set, owner=owner)[0]


@pytest.fixture
def charts_left_blank(monkeypatch):
    """Drawing takes most of the time of a report or a package."""
    for module in (rendering, writing):
        monkeypatch.setattr(module, "draw_chart", lambda *arguments, **options: b"")
