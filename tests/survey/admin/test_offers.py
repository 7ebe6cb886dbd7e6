"""A study is offered only the tabs, parts of a design and tables that it can use."""

import re

import pytest
from django.urls import reverse

from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import Origin, Study
from survey.rules.recruiters import Recruit
from tests.support.participants import take_part
from tests.support.templates import from_template

ALWAYS = {"Overview", "Design", "Participants", "Analyses", "Data", "Team"}
UNPAID = {"recruiter": "anonymous", "pay": {}}


def page_of(client, name, study):
    return client.get(reverse(f"admin:{name}", args=[study.slug])).text


def tabs(client, study):
    bar = page_of(client, "study", study).partition('aria-label="Study"')[2].partition("</nav>")[0]
    return set(re.findall(r">(\w+)</a>", bar)) - ALWAYS


def test_fieldwork_and_pay_are_for_studies_that_recruit(make_study, owner_client):
    paid, anonymous = make_study(recruiter="prolific"), make_study("open", **UNPAID)
    take_part(anonymous)
    assert tabs(owner_client, paid) == {"Monitor", "Pay", "Prolific"}
    assert tabs(owner_client, anonymous) == {"Monitor"}
    assert "Credit list" in page_of(owner_client, "data", paid)

    unused = make_study("elsewhere", recruiter="prolific")
    simulate(study=unused, count=1)
    enrol(study=paid, recruit=Recruit("someone", "study", "attempt"))
    Study.objects.update(state=Study.State.CLOSED)
    assert tabs(owner_client, paid) == {"Monitor", "Pay", "Prolific"}
    assert tabs(owner_client, unused) == set()
    assert "Credit list" not in page_of(owner_client, "data", unused)


def test_models_get_a_tab_once_one_has_joined_the_study(make_study, owner_client):
    study = make_study(recruiter="anonymous")
    assert reverse("admin:model-ask", args=[study.slug]) in page_of(owner_client, "study", study)
    assert "Models" not in tabs(owner_client, study)
    add_respondents(study=study, respondents=[Respondent("small")], origin=Origin.MODEL)
    assert "Models" in tabs(owner_client, study)


@pytest.mark.parametrize(
    ("template", "parts", "tables"),
    [
        ("bail", {"Attributes", "Pairs", "Advice", "Attention"}, set()),
        ("advice", {"Attributes", "Pairs", "Advice", "Attention"}, {"Practice"}),
        ("conjoint", {"Attributes", "Attention"}, set()),
        ("triplets", {"Pairs"}, {"Comparisons"}),
    ],
)
def test_a_design_is_offered_what_goes_with_it(
    template, parts, tables, owner, owner_client, case_set
):
    cases = None if template == "conjoint" else case_set
    study = from_template(template, owner, cases, is_open=False, sample={})
    design, data = (page_of(owner_client, name, study) for name in ("design", "data"))
    assert set(re.findall("<h2>(Attributes|Pairs|Advice|Attention)", design)) == parts
    assert set(re.findall("<h3>(Practice|Comparisons)", data)) == tables
