"""Whoever revokes their consent on Prolific leaves every analysis and package at once."""

import io

import pytest
from django.core.management import call_command

from analysis.jobs.results import Result
from analysis.jobs.tidying import upgrade
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.writing import write_package
from analysis.sharing.report.methods import methods_paragraph
from survey.domain.fieldwork.consent import revoke_consent
from survey.domain.fieldwork.screening import included_participants, override_inclusion
from survey.domain.pay.ledger import ledger_totals
from survey.exports.catalogue import all_exports
from survey.exports.exporting import export_table
from survey.models import Participant
from survey.prolific.reconciling import reconcile_export
from survey.prolific.syncing import sync
from survey.rules.refusal import Refusal
from tests.support.api import api_client
from tests.support.fieldwork import address, words
from tests.support.jobs import run_all_jobs
from tests.support.zips import unzipped
from work.errands import enqueue


@pytest.fixture
def ann(study, arrive):
    study.screening = {"exclude_flags": []}
    study.save()
    arrive(), arrive(right=False)
    return arrive()


@pytest.fixture(params=["sync", "reconciling", "demographics"])
def tell(request, prolific, study, owner, link, api, tmp_path):
    """Let Likewise hear of the stand-in's submissions, by each way that it can."""

    def by_file():
        (file := tmp_path / "export.csv").write_bytes(api.demographics(link.remote_id))
        if request.param == "reconciling":
            reconcile_export(study=study, content=file.read_bytes(), user=owner)
        else:
            call_command("import_demographics", "trial", file)

    return (lambda: sync(link, api)) if request.param == "sync" else by_file


def test_they_are_out_whatever_an_owner_decided_and_are_still_owed(
    prolific, study, owner, ann, tell
):
    override_inclusion(participant=ann, included=True, reason="Fine", user=owner)
    prolific.move(ann.submission, "RETURNED")
    tell()

    assert included_participants(study).count() == 2
    assert "1 revoked their consent" in methods_paragraph(study, with_pay=False)
    assert (ann.judgments.count(), ledger_totals(study).due) == (2, 3 * 850 + 40)
    with pytest.raises(Refusal, match="revoked their consent"):
        override_inclusion(participant=ann, included=True, reason="Please", user=owner)


def test_no_export_holds_their_answers_and_they_can_still_be_paid(study, owner, ann):
    ann.page_answers.create(kind="practice", answers={"likelihood": "3"})
    Participant.objects.filter(pk=ann.pk).update(demographics={"Town": "Annsville"})

    def holding(text):
        exports = (export_table(study=study, table=table, user=owner) for table in all_exports())
        return {one.filename for one in exports if text.encode() in b"".join(one.content)}

    def listed():
        page = api_client(owner).get("/api/v1/studies/trial/judgments/").json()
        return {judgment["participant"] for judgment in page["results"]}

    of_people = {f"trial-{table}.csv" for table in ("participants", "payments", "recruiter_ids")}
    of_answers = {f"trial-{table}.csv" for table in ("judgments", "judgments_wide", "practice")}
    assert holding(ann.key) == of_people | of_answers
    assert (ann.key in listed(), len(holding("Annsville"))) == (True, 1)
    revoke_consent(study=study, submissions=[(ann.identity.recruiter_id, "")])
    assert holding(ann.key) == of_people
    assert (ann.key in listed(), len(holding("Annsville"))) == (False, 0)


def test_returning_a_second_attempt_revokes_nothing(prolific, study, link, ann, tell):
    prolific.add_submission(link.remote_id, "RETURNED", participant=ann.submission["participant"])
    tell()
    assert included_participants(study).count() == 3


@pytest.mark.parametrize("since", ["this release", "an earlier release"])
def test_what_was_frozen_before_no_longer_holds_them(
    prolific, study, owner, link, api, ann, run_job, since
):
    job = run_job(study, "summary")
    assert ann.key in str(Result(job).tables)
    if since == "this release":
        prolific.fail("demographic-export", reply=(500, {}))
        prolific.move(ann.submission, "RETURNED")
        sync(link, api)
    else:
        Participant.objects.filter(pk=ann.pk).update(consent="revoked")
        enqueue(upgrade)
        run_all_jobs()

    job.refresh_from_db()
    assert (job.used_erased_answers, ann.key in str(Result(job).tables)) == (True, False)
    snapshot = find_snapshot(study=study)
    write_package(snapshot=snapshot, user=owner, file=(file := io.BytesIO()))
    assert snapshot.participant_count == 2
    assert ann.key.encode() not in b"".join(unzipped(file.getvalue()).values())


def test_an_owner_can_record_that_they_agreed_again(prolific, study, link, api, ann, click):
    prolific.move(ann.submission, "RETURNED")
    sync(link, api)
    page = address("participant-consent", study, ann)
    assert "no analysis or package uses" in words(click(page, reason=" "))

    assert "Consented again: By message" in words(click(page, reason="By message"))
    sync(link, api)
    assert included_participants(study).count() == 3
