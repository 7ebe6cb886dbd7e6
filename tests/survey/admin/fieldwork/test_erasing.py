from survey.domain.design.lifecycle import close_study
from survey.domain.pay.payouts import create_batch, mark_paid
from tests.support.fieldwork import address, finisher, words
from tests.support.participants import take_part


def test_the_page_says_that_what_is_owed_stays_payable(study, owner_client):
    page = address("participant-erase", study, finisher(study, "ann"))
    assert "still owed £9.10, which stays payable" in words(owner_client.get(page))
    assert "Their ids go once that is paid" in words(owner_client.post(page, follow=True))
    assert "Due £9.10" in words(owner_client.get(address("pay", study)))


def test_the_page_says_whom_erasing_the_ids_could_leave_unpaid(study, owner, owner_client):
    finisher(study, "ann")
    take_part(study, pid="gone", stop_after=2)
    study.participants.update(last_seen_at=None)
    page = address("erase-ids", study)
    assert "Close the study first" in words(owner_client.get(page))

    close_study(study=study, user=owner)
    mark_paid(batch=create_batch(study=study, user=owner), user=owner)
    assert "1 who dropped out can still come back" in words(owner_client.get(page))
