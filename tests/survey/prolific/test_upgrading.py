from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone

from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.adjustments import withhold_pay
from survey.domain.pay.ledger import ledger_totals
from survey.models import Participant
from survey.prolific.syncing import read_submissions
from tests.support.participants import take_part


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


def test_ids_that_release_1_0_kept_of_the_withdrawn_go_once_they_are_owed_nothing(study, owner):
    early, owed, withheld = take_part(study, stop_after=1), take_part(study), take_part(study)
    withhold_pay(participant=withheld, reason="No effort.", user=owner)
    Participant.objects.update(status="withdrawn")
    with transaction.atomic():
        forget_withdrawn(study=study)
        expected = set(study.traces.values_list("of", "digest", "link", "code"))
        transaction.set_rollback(True)

    import_module("survey.migrations.0021_ids_of_the_withdrawn").erase_ids(apps, None)

    assert [one.participant for one in study.identities.all()] == [owed]
    assert set(study.traces.values_list("of", "digest", "link", "code")) == expected
    assert {code for *_, code in expected} == {early.completion_code, withheld.completion_code}
