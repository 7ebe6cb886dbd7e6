from django.core.files.storage import default_storage

from survey.admin.design.urls import design
from survey.domain.fieldwork.counts import count_participants
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.taking_part.simulation import simulate
from survey.models import CaseSet, Role, Study
from tests.support.design import address, revise, stored, told
from tests.support.participants import take_part

ARGUMENTS = {"place": 0, "group": "questions", "type_": "scale", "key": "bail", "version": 1}
FOR_EVERYONE = {"design", "design-version"}


def move(client, study, name):
    return client.post(address("design-state", study), {"move": name})


def test_opening_pausing_and_closing_decide_who_can_enter(owner_client, client, loans):
    def takes_people():
        return "I agree to take part" in client.get("/s/loans/").text

    assert not takes_people()
    for name, state in [
        ("open", "open"),
        ("pause", "paused"),
        ("open", "open"),
        ("close", "closed"),
    ]:
        move(owner_client, loans, name)
        assert (stored(loans).state, takes_people()) == (state, state == "open")
    assert [line.text.split()[0] for line in loans.activity.all()] == [
        "Closed",
        "Opened",
        "Paused",
        "Opened",
        "Created",
    ]


def test_a_study_with_a_fault_does_not_open(owner_client, owner, draft):
    revise(draft, owner, codes={})
    assert "no completion code" in owner_client.get(address("design", draft)).text
    assert "no completion code" in " ".join(told(move(owner_client, draft, "open")))
    assert stored(draft).state == "draft"


def test_a_draft_can_be_previewed_in_each_condition_without_counting(owner_client, loans):
    for key in ("hidden", "hidden", "shown"):
        page = owner_client.post(address("design-preview", loans), {"condition": key}, follow=True)
        assert "This is a preview" in page.text
        assert loans.participants.latest("pk").condition == key
    assert count_participants(loans).started == 0


def test_links(owner_client, settings, study, loans):
    assert owner_client.get(address("design", loans)).context["link"] == (
        "http://testserver/s/loans/"
    )
    settings.LIKEWISE_URL = "https://lab.example.org"
    assert owner_client.get(address("design", study)).context["link"] == (
        "https://lab.example.org/s/trial/?PROLIFIC_PID={{%PROLIFIC_PID%}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )


def test_other_members_read_the_design_without_pay_or_codes(
    study, owner_client, make_researcher, client_of
):
    analyst = client_of(make_researcher("ana", study, Role.ANALYST))
    secrets = ["8.50", study.protocol.instrument.codes.completed]
    assert all(secret in owner_client.get(address("design", study)).text for secret in secrets)
    pages = analyst.get(address("design", study)).text
    pages += analyst.get(address("design-version", study, 1)).text
    assert "Should this person be granted bail?" in pages
    assert not any(secret in pages for secret in secrets)


def test_every_other_page_is_for_owners_and_none_for_outsiders(study, make_researcher, client_of):
    analyst = client_of(make_researcher("ana", study, Role.ANALYST))
    outsider = client_of(make_researcher("otto"))
    for route in design:
        url = address(route.name, study, *(ARGUMENTS[name] for name in route.pattern.converters))
        assert analyst.post(url).status_code == (200 if route.name in FOR_EVERYONE else 403), url
        assert outsider.post(url).status_code == 404, url


def test_a_rehearsed_study_is_deleted_with_its_files(
    owner_client, study, run_job, django_capture_on_commit_callbacks
):
    simulate(study=study, count=3)
    job = run_job(study, "summary")
    places = [job.snapshot.file.name, *job.result_files.values()]
    assert job.result_files
    with django_capture_on_commit_callbacks(execute=True):
        owner_client.post(address("design-delete", study))
    assert not Study.objects.exists()
    assert not any(map(default_storage.exists, places))
    assert CaseSet.objects.get().cases.count() == 300


def test_a_study_that_someone_took_here_is_not_deleted(owner_client, study):
    take_part(study, stop_after=0)
    assert "has real participants" in told(owner_client.post(address("design-delete", study)))[0]
    assert stored(study).participants.count() == 1


def test_a_study_that_has_paid_someone_since_erased_is_not_deleted(owner_client, owner, study):
    erase_participant(participant=take_part(study), user=owner)
    owner_client.post(address("design-delete", study))
    assert stored(study).ledger.exists()
