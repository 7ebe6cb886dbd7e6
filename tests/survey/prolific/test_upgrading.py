import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from survey.domain.pay.ledger import ledger_totals
from survey.models import Participant
from survey.prolific.syncing import read_submissions


@pytest.mark.slow
@pytest.mark.postgresql_too
@pytest.mark.django_db(transaction=True)
def test_what_release_1_1_knew_and_got_wrong_is_put_right(study, owner, link, api, arrive):
    revoked, returned, _ = (arrive(status) for status in ("APPROVED", "RETURNED", "APPROVED"))
    screened_out = arrive("SCREENED OUT", stop_after=0)
    read_submissions(link, api)
    Participant.objects.update(consent="given")
    batch = study.batches.create(created_by=owner, paid_at=timezone.now())
    for kind in ("screen_out", "adjustment"):
        screened_out.ledger.create(study=study, kind=kind, amount=20, batch=batch)
    batch.transfers.create(participant=screened_out, amount=20, state="paid")
    screened_out.identity.submissions.update(bonuses=20)
    due = ledger_totals(study).due

    call_command("migrate", "survey", "0014", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE survey_prolificsubmission SET consent_revoked = true WHERE remote_id = %s",
            [revoked.submission["id"]],
        )
    call_command("migrate", verbosity=0)

    assert set(study.participants.filter(consent="revoked")) == {revoked, returned}
    assert (ledger_totals(study).paid, ledger_totals(study).due) == (20, due + 20)
