"""The Prolific tab, with the workers run in this process."""

import io
import logging
import time

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.test import Client

from likewise.backups.saving import save_backup
from likewise.logs import RedactingFormatter
from survey.domain.design.deletion import delete_study
from survey.domain.design.lifecycle import close_study, open_study, pause_study
from survey.domain.design.team import set_role
from survey.domain.fieldwork.erasure import withdraw
from survey.domain.pay.accounts import Account
from survey.domain.pay.doubts import note_restoration
from survey.domain.pay.ledger import amount_owed
from survey.models import Participant, Study
from survey.prolific.models import ProlificStudy
from survey.prolific.replies import Listing
from survey.prolific.syncing import sync, sync_running_studies
from survey.prolific.terms import differences, terms_of
from survey.prolific.tokens import connect, is_connected
from survey.rules.refusal import Refusal
from tests.support.design import revise
from tests.support.fieldwork import address, words
from tests.support.jobs import run_all_jobs
from tests.support.participants import SCREENER, read_form
from tests.support.prolific import BUSY, PROJECT, TOKEN, TRIES_WHEN_BUSY, WORKSPACE
from tests.support.zips import unzipped
from work.models import Errand

pytestmark = pytest.mark.slow

DRAFT = {"action": "draft", "project": PROJECT, "name": "Bail", "description": "1 < 2", "places": 4}
REASON = "You failed two of the attention checks, each of which said what to choose. " * 2


@pytest.fixture
def draft(prolific, connected, click):
    click(address("prolific", connected), **DRAFT)
    (made,) = prolific.studies.values()
    return made


@pytest.fixture
def publish(study, owner_client, click):
    def ask():
        page = address("prolific-publish", study)
        shown = owner_client.get(page).context["form"].initial
        return lambda: words(click(page, **shown))

    return ask


@pytest.mark.django_db(transaction=True)
def test_a_token_is_checked_and_then_appears_nowhere(prolific, study, click):
    page = address("prolific", study)
    assert "wrong or has been revoked" in words(click(page, action="token", token="wrong"))
    assert "not a token" in words(click(page, action="token", token="two\nlines"))
    assert not study.prolific_tokens.exists()

    shown = click(page, action="token", token=f" Token {TOKEN}\n")
    click(page, action="token", token="wrong")

    sealed = study.prolific_tokens.get().sealed
    save_backup(file=(file := io.BytesIO()))
    saved = b"".join(unzipped(file.getvalue()).values()).decode()
    logged = RedactingFormatter().format(logging.makeLogRecord({"msg": f"Token {TOKEN}"}))
    assert "Lab: Fairness" in shown.text
    assert TOKEN not in shown.text + sealed + saved + logged
    assert sealed not in saved


def test_a_token_serves_only_while_its_giver_owns_the_study(
    connected, owner, make_researcher, settings
):
    settings.PROLIFIC_TOKEN = TOKEN  # which is not for studies that were not linked with it
    other = make_researcher("other", connected, "owner")
    assert is_connected(connected)
    settings.SECRET_KEY = "another"
    with pytest.raises(Refusal, match="another secret key"):
        connect(connected)
    set_role(study=connected, user=other, username=owner.username, role="analyst")
    with pytest.raises(Refusal, match="has no token"):
        connect(connected)


def test_a_draft_whose_reply_was_lost_is_found_and_not_made_again(prolific, connected, click):
    page = address("prolific", connected)
    prolific.fail("v1/studies/", acts=True)
    failed = click(page, **DRAFT)
    assert "connection to Prolific broke" in words(failed)
    assert "1 &lt; 2" in failed.text

    text = words(click(page, **DRAFT))

    (made,) = prolific.studies.values()
    assert (made["reward"], made["description"]) == (850, "<p>1 &lt; 2</p>")
    assert made["external_study_url"].startswith("http://testserver/s/trial/?PROLIFIC_PID={{%")
    assert "Cost, with fees £47.60 Balance £10,000.00" in text
    assert "agree with the design" in text


def test_the_terms_give_each_code_its_action_and_differences_are_named(study):
    codes = {"completed": "A", "no_consent": "B", "screened_out": "C", "failed_attention": "D"}
    instrument = study.protocol.instrument.changed(
        codes=codes,
        expected_minutes=9,
        screening_questions=[SCREENER],
        pay={"base": "2", "screen_out": "0.15"},
    )
    link = "https://example.org/s/trial/?PROLIFIC_PID=x"
    terms = terms_of(instrument, address=link, screen_outs=7)

    def differing(quota=None, currency="GBP", address=link, **changes):
        listing = Listing(id="1", **terms | changes)
        found = differences(instrument, listing, address=address, quota=quota, currency=currency)
        return {one.what: one.is_serious for one in found}

    assert {one["code"]: one["actions"][0]["action"] for one in terms["completion_codes"]} == {
        **dict.fromkeys("AD", "MANUALLY_REVIEW"),
        **{"B": "REQUEST_RETURN", "C": "FIXED_SCREEN_OUT_PAYMENT"},
    }
    assert terms["maximum_allowed_time"] == 2 + 18 + 6
    assert differing() == differing(address="/s/trial/", external_study_url=f"{link}&x=1") == {}
    assert differing(external_study_url="https://example.org/s/trial/") == {"Link": True}
    assert differing(3, "USD", reward=1) == {"Currency": True, "Reward": True, "Places": False}
    approving = [{"code": code, "actions": [{"action": "AUTOMATICALLY_APPROVE"}]} for code in "ABC"]
    assert differing(completion_codes=approving) == {
        "Code for finishing": False,
        "Code for failed attention checks": True,
        "Code for declining": True,
        "Code for being screened out": True,
    }


def test_publishing_spends_only_the_amount_that_was_shown(prolific, study, draft, publish):
    Study.objects.update(state="draft")
    confirm = publish()
    draft["total_available_places"] = 400
    assert "the cost is now £4,760.00" in confirm()
    prolific.balance = 1_000
    assert "the workspace on Prolific has £10.00" in publish()()
    prolific.balance, confirm = 500_000, publish()
    note_restoration()
    assert "no longer stands" in confirm()
    prolific.fail("transition", reply=(400, {"detail": "Verify your account"}))
    assert "Verify your account" in publish()()
    assert (draft["status"], Study.objects.get().state) == ("UNPUBLISHED", "draft")

    confirm = publish()
    for _ in range(2):
        assert "is active on Prolific" in confirm()
    assert (prolific.balance, Study.objects.get().state) == (24_000, "open")


def test_the_checklists_advice_is_shown_before_money_is_spent(study, owner, draft, owner_client):
    revise(study, owner, conditions=[{"key": "a", "label": "A"}, {"key": "b", "label": "B"}])
    assert "show the same things" in words(owner_client.get(address("prolific-publish", study)))


def test_a_study_that_nobody_could_reach_is_not_published(connected, owner_client, click, settings):
    settings.LIKEWISE_URL = "http://localhost:8000"
    click(address("prolific", connected), **DRAFT)
    Study.objects.update(state="draft")
    page = address("prolific-publish", connected)
    shown = owner_client.get(page).context["form"].initial
    # No worker runs from here on, so nothing is sent to this address.
    settings.PROLIFIC_URL = "https://prolific.invalid/api/v1/"

    refused = owner_client.post(page, shown, follow=True)

    assert "Nothing was published, since the study’s address works on this" in words(refused)
    assert Study.objects.get().state == "draft"
    assert not Errand.objects.filter(kind="prolific_publish").exists()


def test_a_draft_must_match_the_design_and_can_be_made_to(study, owner, draft, publish, click):
    revise(study, owner, pay={"base": "12"})
    assert "differs in: reward" in publish()()
    click(address("prolific-act", study), action="update")
    publish()()
    assert (draft["reward"], draft["status"]) == (1_200, "ACTIVE")


def test_the_design_says_when_it_has_left_the_terms_on_prolific(study, owner, owner_client, draft):
    assert "differs from" not in words(owner_client.get(address("design", study)))
    revise(study, owner, pay={"base": "12"}, codes={"completed": "NEW"})
    page = words(owner_client.get(address("design", study)))
    assert "differs from the study on Prolific in: code for finishing, reward." in page


def test_pausing_and_closing_reach_prolific_even_if_it_is_down_at_first(
    prolific, study, owner, owner_client, link
):
    remote = prolific.studies[link.remote_id]
    with pytest.raises(Refusal, match="may still send people"):
        delete_study(study=study, user=owner)
    for move, status in [(pause_study, "PAUSED"), (open_study, "ACTIVE")]:
        move(study=study, user=owner)
        run_all_jobs()
        assert remote["status"] == status
    remote["status"] = "PAUSED"  # by hand, which a sync does not undo
    sync_running_studies()
    assert remote["status"] == "PAUSED"

    prolific.fail("transition", reply=(500, {}))
    close_study(study=study, user=owner)
    run_all_jobs()
    assert "has not yet heard" in words(owner_client.get(address("design", study)))
    sync_running_studies()
    assert (remote["status"], ProlificStudy.objects.get().is_move_due) == ("COMPLETED", False)


def test_one_study_on_prolific_serves_one_here(prolific, link, make_study, owner, click):
    other = make_study("other", cases=2)
    click(address("prolific", other), action="token", token=TOKEN)
    typed = f"https://app.prolific.com/researcher/workspaces/studies/{link.remote_id}/submissions"
    page = click(address("prolific", other), action="link", study_id=typed)
    assert "Another study here is linked" in words(page)


def test_only_those_who_gave_grounds_are_rejected_or_asked_to_return(
    prolific, study, link, api, arrive, click, pay
):
    good, careless, asked = arrive(), arrive(), arrive()
    unfinished = arrive(stop_after=1)
    Participant.objects.filter(pk__in=[careless.pk, asked.pk]).update(checks_failed=2)
    sync(link, api)

    def act(person, **fields):
        row = link.submissions.get(remote_id=person.submission["id"])
        return words(click(address("prolific-submission", study, row), **fields))

    assert "Choose a ground" in act(good, action="reject", message=REASON)
    act(good, action="return", reason="Withdrew consent")
    assert "at least 100 characters" in act(careless, action="reject", message="No.")
    prolific.fail("transition", reply=BUSY, times=TRIES_WHEN_BUSY)
    assert REASON.strip() in act(careless, action="reject", message=REASON)
    assert not Account.of(careless).is_withheld

    for _ in range(2):
        act(careless, action="reject", message=REASON)
        act(asked, action="return", reason="Failed 2 attention checks")
    act(unfinished, action="return", reason="Didn’t finish the study")
    pay()

    assert [status for status, _ in prolific.paid()][:3] == [
        "APPROVED",
        "REJECTED",
        "AWAITING REVIEW",
    ]
    assert ["return_requested" in one for one in prolific.submissions.values()] == [0, 0, 1, 1]
    assert prolific.count("request-return") == 2
    assert prolific.count("transition") == TRIES_WHEN_BUSY + 1


def test_every_ground_that_prolific_allows_can_be_given(prolific, study, link, api, arrive, click):
    lazy, unfinished = arrive().submission, arrive(stop_after=1).submission
    absent = prolific.add_submission(link.remote_id, entered_code="NOCODE")
    code = study.protocol.instrument.codes.no_consent
    declined = prolific.add_submission(link.remote_id, entered_code=code)
    sync(link, api)

    for one, ground in [(declined, "NO_DATA"), (lazy, "NO_DATA"), (lazy, "LOW_EFFORT")]:
        page = address("prolific-submission", study, link.submissions.get(remote_id=one["id"]))
        click(page, action="reject", ground=ground, message=REASON)
    for one in (unfinished, absent):
        page = address("prolific-submission", study, link.submissions.get(remote_id=one["id"]))
        click(page, action="reject", message=REASON)

    given = [body["rejection_category"] for _, path, body in prolific.calls if "transition" in path]
    assert given == ["LOW_EFFORT", "NO_DATA", "NO_DATA"]
    assert [status for status, _ in prolific.paid()] == [*["REJECTED"] * 3, "AWAITING REVIEW"]
    assert amount_owed(study) == 0


def test_the_day_that_prolific_pays_and_a_requested_return_are_shown(
    prolific, study, link, api, arrive, click, owner_client
):
    careless, _ = arrive(), arrive()
    Participant.objects.filter(pk=careless.pk).update(checks_failed=2)
    code = study.protocol.instrument.codes.no_consent
    prolific.add_submission(link.remote_id, entered_code=code, completed_at="2026-12-30T23:00:00Z")
    sync(link, api)
    page = address("prolific-submission", study, careless.identity.submissions.get())

    asked = words(click(page, action="return", reason="Failed 2 attention checks"))

    assert "asked on 1 Jan 2027 to return" in asked
    assert "Request a return" not in asked
    for name, rows, text in [
        ("pay", [], "pay 2 waiting submissions that no batch would approve, the first on 20 Jan"),
        ("participant-pay", [careless], "Prolific pays it on 22 Jan 2027"),
        ("reconcile", [], "Prolific pays it on 20 Jan 2027. Declined"),
        ("reconcile", [], "Return requested on 1 Jan 2027. Prolific pays it on 22 Jan 2027"),
    ]:
        assert text in words(shown := owner_client.get(address(name, study, *rows)))
    assert "Reject it" not in words(shown)


def test_a_study_that_prolific_has_paused_is_pointed_out_and_resumed(
    prolific, study, link, api, arrive, click, owner_client
):
    remote = prolific.studies[link.remote_id]
    remote["total_available_places"] = 1
    prolific.move(arrive().submission, "RETURNED")
    sync(link, api)
    for name in ("study", "monitor", "design", "prolific"):
        assert "paused on Prolific, so nobody new" in words(owner_client.get(address(name, study)))

    assert "paused on" not in words(click(address("prolific-act", study), action="resume"))
    assert remote["status"] == "ACTIVE"


def test_someone_who_withdrew_keeps_id_and_pay_until_prolific_has_rejected_them(
    prolific, study, link, api, arrive, click
):
    person = arrive()
    Participant.objects.update(checks_failed=2)
    withdraw(participant=person)
    sync(link, api)
    page = address("prolific-submission", study, link.submissions.get())

    prolific.fail("transition", reply=BUSY, times=TRIES_WHEN_BUSY)
    assert "Prolific is busy" in words(click(page, action="reject", message=REASON))
    assert (Account.of(person).is_withheld, study.identities.count()) == (False, 1)

    assert "The submission is rejected" in words(click(page, action="reject", message=REASON))
    assert (Account.of(person).is_withheld, study.identities.count()) == (True, 0)


def test_signed_links_are_required_only_once_prolific_signs_them(prolific, study, draft, click):
    prolific.can_sign = False
    assert "cannot sign links" in words(click(address("prolific-act", study), action="signed"))
    draft["status"] = "ACTIVE"
    assert "does not sign" in words(click(address("prolific-act", study), action="signed"))
    assert not ProlificStudy.objects.get().requires_signature


def test_only_a_signed_link_enrols_and_nobody_waits_on_prolific(
    prolific, study, owner, draft, click
):
    click(address("prolific-act", study), action="signed")
    submission, visitor = prolific.add_submission(draft["id"]), Client()
    signed = prolific.link_for(submission)
    bare = signed.partition("&prolific_token=")[0]
    ids = {"PROLIFIC_PID": submission["participant"], "SESSION_ID": submission["id"]}
    elsewhere = ids | {"STUDY_ID": "e" * 24, "workspace_id": "f" * 24}
    prolific.calls.clear()

    for forged in [
        bare,
        f"{bare}&prolific_token=nonsense",
        signed.replace(submission["participant"], "d" * 24, 1),
        prolific.link_for(submission, exp=int(time.time()) - 60),
        prolific.link_for(submission, aud="http://testserver/s/other/"),
        prolific.link_for(submission, iss="https://example.org"),
        prolific.link_for(submission, key=rsa.generate_private_key(65537, 2048)),
        prolific.link_for(submission, prolific=elsewhere).replace(draft["id"], "e" * 24, 1),
    ]:
        assert visitor.get(forged).status_code == visitor.post(forged).status_code == 403
    sampled = prolific.link_for(submission, prolific=elsewhere | {"workspace_id": WORKSPACE})
    assert visitor.get(sampled.replace(draft["id"], "e" * 24, 1)).status_code == 200

    # The signature has lapsed by the time they agree, and the terms have changed too.
    form = read_form(visitor.get(signed).text).hidden
    assert visitor.post(bare.replace(submission["id"], "d" * 24), form).status_code == 403
    revise(study, owner, debrief="Thank you.")
    form = read_form(visitor.post(bare, form).text).hidden
    assert (
        visitor.post(bare, form).url
        == visitor.get(bare).url
        == study.participants.get().resume_path
    )
    assert prolific.calls == []


@pytest.mark.parametrize("then", ["https://example.org/", "//example.org", "javascript:alert(1)"])
def test_a_wait_leads_back_only_to_this_site(study, link, click, then):
    page = click(address("prolific-act", study), action="sync", then=then)
    assert (page.redirect_chain, "Synced 0 submissions." in words(page)) == ([], True)
