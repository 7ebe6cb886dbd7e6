import pytest

from survey.domain.design.starting import case_set_named, start_study
from survey.domain.design.studies import template_definition
from survey.models import Study


@pytest.fixture
def draft(study):
    study.state = Study.State.DRAFT
    study.save()
    return study


@pytest.fixture
def loans(owner):
    definition = template_definition("loans")
    case_set = case_set_named(name=definition.case_set, user=owner)
    return start_study(
        slug="loans", definition=definition, case_set=case_set, owner=owner, fit=True
    ).study
