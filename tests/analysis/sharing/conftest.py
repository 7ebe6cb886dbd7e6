import pytest

from tests.support.mixed_study import mixed_study


@pytest.fixture
def mixed(case_set, owner):
    return mixed_study(case_set=case_set, owner=owner)[0]
