import pytest
from django.core.management import CommandError, call_command
from django.forms.models import model_to_dict

from survey.domain.design.lifecycle import close_study
from survey.domain.fieldwork.erasure import erase_participant, erase_recruiter_ids, withdraw
from survey.domain.pay.adjustments import withhold_pay
from survey.domain.taking_part.allocation import is_full, places_taken
from survey.prolific.models import ProlificStudy, ProlificSubmission
from survey.prolific.returns import is_returned
from survey.prolific.syncing import sync, sync_running_studies
from survey.rules.refusal import Refusal
from tests.support.design import revise
from tests.support.fieldwork import address, words
from tests.support.jobs import run_all_jobs
from tests.support.mixed_study import ARMS
from tests.support.participants import carry_on
from tests.support.prolific import TOKEN
from work.errands import schedule_recurring


def stored():
    return str([model_to_dict(row) for row in ProlificSubmission.objects.all()])


@pytest.mark.parametrize("count", [20, 21, 250])
def test_every_submission_is_synced_once(prolific, link, api, count):
    for _ in range(count):
        prolific.add_submission(link.remote_id)
    assert [sync(link, api) for _ in range(2)] == [f"Synced {count} submissions."] * 2
    assert sorted(link.submissions.values_list("remote_id", flat=True)) == sorted(
        prolific.submissions
    )


@pytest.mark.slow
def test_the_schedule_keeps_reconciliation_and_demographics_current(
    prolific, study, link, arrive, owner_client
):
    stayed, left = arrive(), arrive("RETURNED")
    stranger = prolific.add_submission(link.remote_id)

    schedule_recurring()
    run_all_jobs()

    found = owner_client.get(address("reconcile", study)).context["found"]
    assert [line.public_id for line in found.took_back] == [left.public_id]
    assert [line.recruiter_id for line in found.without_data] == [stranger["participant"]]
    assert dict(study.participants.values_list("pk", "demographics")) == {
        stayed.pk: {"Age": "34", "Sex": "Female"},
        left.pk: {},
    }
    assert not study.imports.exists()

    stayed.submission["status"] = "RETURNED"
    sync_running_studies()
    assert list(study.participants.values_list("demographics", flat=True)) == [{}, {}]


def test_a_return_frees_a_place_once(study, owner, link, api, arrive):
    study.quota = 4
    people = [arrive("ACTIVE", stop_after=1), arrive(), arrive(), arrive("TIMED-OUT")]
    sync(link, api)
    assert is_full(study)

    for person in people[:3]:
        person.submission["status"] = "RETURNED"
    withhold_pay(participant=people[2], reason="Returned", user=owner)
    sync(link, api)

    assert (is_full(study), places_taken(study)) == (False, 1)


def test_a_replacement_takes_the_condition_that_was_returned(study, owner, link, api, arrive):
    revise(study, owner, conditions=ARMS)
    link.refresh_from_db()
    people = [arrive("ACTIVE", stop_after=1) for _ in range(10)]
    returned = [person for person in people if person.condition == people[0].condition]
    for person in returned:
        person.submission["status"] = "RETURNED"
    sync(link, api)

    replacements = [arrive("ACTIVE", stop_after=1) for _ in returned]

    assert [person.condition for person in replacements] == [people[0].condition] * 5
    assert places_taken(study) == 10


def test_someone_who_timed_out_holds_a_place_again_if_they_go_on(study, link, api, arrive):
    finisher, readmitted = (arrive("TIMED-OUT", stop_after=1) for _ in range(2))
    sync(link, api)
    assert places_taken(study) == 0

    carry_on(finisher)
    assert places_taken(study) == 1
    readmitted.submission["status"] = "ACTIVE"
    sync(link, api)
    assert places_taken(study) == 2


@pytest.mark.slow
def test_no_erased_id_is_kept_or_brought_back(
    prolific, study, owner, owner_client, link, api, arrive, pay
):
    erased, withdrawn, kept = arrive(), arrive(stop_after=1), arrive("APPROVED", stop_after=1)
    declined = prolific.add_submission(link.remote_id, "RETURNED")
    sync(link, api)
    assert erased.submission["id"] in stored()

    erase_participant(participant=erased, user=owner)
    withdraw(participant=withdrawn)
    pay()
    assert prolific.paid_for(erased.submission) == 870
    for _ in range(2):
        for gone in (erased.submission, withdrawn.submission, declined):
            assert gone["id"] not in stored()
            assert gone["participant"] not in stored()
        sync(link, api)
    found = owner_client.get(address("reconcile", study)).context["found"]
    assert [line.public_id for line in found.without_data] == [kept.public_id]
    assert len(found.erased) == 2
    batches = owner_client.get(address("pay", study)).context["batches"]
    assert batches.get(created_by=owner).people == 1
    assert is_returned(study, declined["id"].upper())

    withdraw(participant=kept)
    close_study(study=study, user=owner)
    with pytest.raises(Refusal, match="told to stop"):
        erase_recruiter_ids(study=study, user=owner)
    run_all_jobs()
    erase_recruiter_ids(study=study, user=owner)
    assert (stored(), ProlificStudy.objects.count()) == ("[]", 0)
    assert not is_returned(study, declined["id"])


@pytest.mark.slow
def test_a_failed_sync_keeps_what_was_known_and_says_why(
    prolific, study, link, api, arrive, owner_client
):
    arrive()
    sync(link, api)
    before, prolific.token = stored(), "another"
    sync_running_studies()
    assert "has been revoked" in words(owner_client.get(address("prolific", study)))
    assert stored() == before

    prolific.token = TOKEN
    sync_running_studies()
    assert "fell short" not in words(owner_client.get(address("prolific", study)))


@pytest.mark.slow
def test_demographics_that_cannot_be_read_are_tried_again(prolific, study, link, api, arrive):
    arrive()
    prolific.fail("demographic-export", reply=(500, {}))
    assert sync(link, api).startswith("Synced 1 submission.\nThe demographics could not be read.")
    sync(link, api), sync(link, api)
    assert study.participants.get().demographics
    assert prolific.count("demographic-export") == 2


@pytest.mark.slow
def test_a_finished_study_is_left_alone(prolific, study, owner, link):
    close_study(study=study, user=owner)
    run_all_jobs()
    prolific.calls.clear()
    sync_running_studies()
    assert prolific.calls == []


@pytest.mark.slow
def test_the_commands_need_only_the_environments_token(prolific, study, settings, capsys):
    remote = prolific.add_study(reward=800)["id"]
    with pytest.raises(CommandError, match="Set LIKEWISE_PROLIFIC_TOKEN"):
        call_command("prolific", "link", "trial", remote)
    settings.PROLIFIC_TOKEN = TOKEN
    for arguments, refusal in [
        (["sync", "trial"], "not linked"),
        (["link", "trial"], "Use `link SLUG STUDY_ID`"),
        (["link", "trial", "../users/me"], "not a study’s id"),
        (["link", "trial", "0" * 24], "Not found"),
    ]:
        with pytest.raises(CommandError, match=refusal):
            call_command("prolific", *arguments)

    call_command("prolific", "link", "trial", remote)
    call_command("prolific", "sync", "trial")
    call_command("prolific", "pay", "trial", "--yes")

    printed = capsys.readouterr().out
    assert "Cost, with fees: £112.00\nBalance: £10,000.00" in printed
    assert "Reward differs. Here: £8.50. On Prolific: £8.00." in printed
    assert printed.endswith("Synced 0 submissions.\nNothing is due.\n")
    assert not study.prolific_tokens.exists()
