import pytest
from django.utils import timezone

from survey.domain.design.case_sets import store_case_set
from survey.domain.pay.payouts import create_batch
from survey.domain.taking_part.enrolment import enrol
from survey.prolific import paying
from survey.prolific.tokens import offer_token
from survey.rules.recruiters import Recruit
from tests.support.fieldwork import rightly, wrongly
from tests.support.jobs import run_all_jobs
from tests.support.made_up import COLUMNS, defendants
from tests.support.participants import carry_on
from tests.support.prolific import PROJECT, TOKEN, StandIn, checked_stand_in, without_waiting


@pytest.fixture
def prolific(request, settings, monkeypatch):
    """Checking against the schema is slow, so the quick tests do without it."""
    without_waiting(monkeypatch)
    with checked_stand_in() if request.node.get_closest_marker("slow") else StandIn() as stand_in:
        settings.PROLIFIC_URL, settings.PROLIFIC_TOKEN = stand_in.url, ""
        yield stand_in


@pytest.fixture
def api(prolific):
    with prolific.client() as opened:
        yield opened


@pytest.fixture
def case_set(owner):
    return store_case_set(name="made-up", owner=owner, columns=COLUMNS, cases=defendants(12))


@pytest.fixture
def study(make_study):
    """Two cases, so a bonus of 20 pence for whoever is right."""
    return make_study(cases=2, attention_checks=[], repeated_cases=0)


@pytest.fixture
def connected(study, owner, prolific):
    token = offer_token(study=study, token=TOKEN, user=owner)
    token.checked_at, token.projects = timezone.now(), {PROJECT: "Lab: Fairness"}
    token.save()
    return study


@pytest.fixture
def link(connected, owner, prolific):
    return prolific.link(connected, owner)


@pytest.fixture
def arrive(link, prolific):
    """Someone whom Prolific sent. Their `submission` is the stand-in's record of them."""

    def take_part(status="AWAITING REVIEW", right=True, **options):
        submission = prolific.add_submission(link.remote_id, status)
        recruit = Recruit(submission["participant"], link.remote_id, submission["id"])
        person = enrol(study=link.study, recruit=recruit)
        carry_on(person, rightly if right else wrongly, **options)
        person.submission = submission
        return person

    return take_part


@pytest.fixture
def pay(link, api, owner):
    return lambda: "\n".join(paying.pay_all(link=link, api=api, user=owner))


@pytest.fixture
def make_batch(study, owner):
    return lambda: create_batch(study=study, user=owner)


@pytest.fixture
def click(owner_client):
    """Send a form, let the workers do what it asks, and return the page that follows."""

    def send(address, **fields):
        response = owner_client.post(address, fields)
        run_all_jobs()
        return (
            owner_client.get(response.url, follow=True) if response.status_code == 302 else response
        )

    return send
