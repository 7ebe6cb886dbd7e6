import pytest

from survey.domain.pay.payouts import create_batch
from tests.support.fieldwork import address, finisher


@pytest.fixture
def ann(study):
    return finisher(study, "secret-id")


@pytest.fixture
def open_pages(study, ann):
    names = ("study", "monitor", "monitor-figures", "participants", "screening")
    return [*(address(name, study) for name in names), address("participant", study, ann)]


@pytest.fixture
def owners_pages(study, ann, owner):
    batch = create_batch(study=study, user=owner)
    of_study = ("pay", "batch-new", "reconcile", "erase-ids", "screening-apply", "simulated-add")
    return [
        *(address(name, study) for name in (*of_study, "simulated-remove")),
        address("doubts", study),
        *(address(name, study, batch) for name in ("batch", "batch-paid", "batch-discard")),
        *(address(f"participant-{name}", study, ann) for name in ("pay", "erase", "override")),
    ]


@pytest.mark.parametrize("role", ["viewer", "analyst"])
def test_only_owners_see_ids_and_money_or_change_anything(
    study, open_pages, owners_pages, owner_client, make_researcher, client_of, role
):
    client = client_of(make_researcher("colleague", study, role))

    for_owner = "".join(owner_client.get(page).text for page in open_pages)
    responses = [client.get(page) for page in open_pages]
    for_colleague = "".join(response.text for response in responses)

    assert {response.status_code for response in responses} == {200}
    for private in ("secret-id", "£"):
        assert private in for_owner
        assert private not in for_colleague
    assert ("Run analysis" in for_colleague) == (role == "analyst")
    for page in owners_pages:
        assert client.get(page).status_code == client.post(page).status_code == 403


def test_another_study_s_owner_finds_nothing(
    study, ann, open_pages, owners_pages, make_study, make_researcher, client_of
):
    theirs = make_study("theirs")
    client = client_of(make_researcher("stranger", theirs, "owner"))
    through_their_own = [
        page.replace("/trial/", "/theirs/")
        for page in open_pages + owners_pages
        if ann.public_id in page or study.batches.get().public_id in page
    ]

    for page in open_pages + owners_pages + through_their_own:
        assert client.post(page).status_code == 404
