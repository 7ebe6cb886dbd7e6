import os
import time

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from survey.models import CaseSet
from tests.support.imports import filled_in, held_files, upload

CASES = "id;age;sex;zip;risk_score\n007;31,5;F;10115;3\n8;?;M;20095;9\n"


@pytest.fixture
def review_url(owner_client):
    form = {"file": upload(CASES, "My Loans.csv")}
    return owner_client.post(reverse("admin:case-set-upload"), form).url


def test_suggestions_can_be_corrected_before_anything_is_stored(owner_client, review_url):
    page = owner_client.get(review_url)
    assert not CaseSet.objects.exists()

    corrections = {"type_3": "category", "role_3": "detail", "label_3": "Postcode"}
    shown = owner_client.post(review_url, filled_in(page, **corrections), follow=True)

    case_set = CaseSet.objects.get(name="my-loans")
    assert [(c.title, c.type, c.role, c.protected) for c in case_set.columns] == [
        ("Age", "number", "feature", False),
        ("Sex", "category", "feature", True),
        ("Postcode", "category", "detail", False),
        ("Risk score", "number", "score", False),
    ]
    assert case_set.cases.get(key="007").values["age"] == 31.5
    assert "Postcode" in shown.text
    assert not held_files()


def test_a_wrong_type_names_the_cell_and_keeps_the_upload(owner_client, review_url):
    page = owner_client.post(review_url, filled_in(owner_client.get(review_url), type_2="number"))

    assert "Row 2, column “sex”: “F” is not a number." in page.text
    assert not CaseSet.objects.exists()
    assert held_files()


def test_an_unreadable_file_is_refused_and_not_kept(owner_client):
    page = owner_client.post(reverse("admin:case-set-upload"), {"file": upload("a,b\n")})

    assert "no rows below it" in page.text
    assert not held_files()


def test_an_upload_is_private(review_url, client_of, make_researcher):
    page = client_of(make_researcher("other")).get(review_url, follow=True)

    assert "That upload is gone" in page.text
    assert "10115" not in page.text


def test_an_upload_lasts_a_day(owner_client, review_url):
    yesterday = time.time() - 25 * 3600
    for name in held_files():
        os.utime(default_storage.path(f"pending/{name}"), (yesterday, yesterday))

    assert "That upload is gone" in owner_client.get(review_url, follow=True).text
    assert not held_files()


def test_discarding_removes_the_file(owner_client, review_url):
    owner_client.post(review_url, {"discard": ""})

    assert not held_files()


def test_case_sets_are_private(case_set, owner_client, client_of, make_researcher):
    stranger = client_of(make_researcher("other"))

    assert "made-up" in owner_client.get(reverse("admin:case-sets")).text
    assert "made-up" not in stranger.get(reverse("admin:case-sets")).text
    assert stranger.get(reverse("admin:case-set", args=[case_set.public_id])).status_code == 404


def test_only_an_unused_case_set_is_deleted(case_set, study, owner_client):
    url = reverse("admin:case-set-delete", args=[case_set.public_id])

    assert "cannot be deleted" in owner_client.post(url, follow=True).text
    study.delete()
    owner_client.post(url)
    assert not CaseSet.objects.exists()


def review(client, text):
    return client.post(reverse("admin:case-set-upload"), {"file": upload(text)}).url


def test_a_missing_header_is_asked_about_before_anything_is_stored(owner_client):
    url = review(owner_client, "41,Retail\n29,Farming\nUnknown,Retail\n33,Office\n")
    page = owner_client.post(url, filled_in(owner_client.get(url)))
    assert "Is it the header?" in page.text
    assert not CaseSet.objects.exists()

    page = owner_client.post(url, {"header": "False"}, follow=True)
    owner_client.post(url, filled_in(page, missing="unknown"))
    ages = CaseSet.objects.get().cases.order_by("pk").values_list("values", flat=True)
    assert [case["Column 1"] for case in ages] == [41, 29, None, 33]


def test_choosing_another_outcome_holds_out_what_gives_that_one_away(owner_client):
    rows = "".join(f"{n},{n * 7 % 5},{n % 2},{'ny'[n % 2]}\n" for n in range(20))
    url = review(owner_client, f"id,age,repaid,closed\n{rows}")
    page = owner_client.post(url, filled_in(owner_client.get(url), role_2="outcome"))
    assert "giving the outcome away: “closed”" in page.text
    assert not CaseSet.objects.exists()

    owner_client.post(url, filled_in(page))
    assert [c.role for c in CaseSet.objects.get().columns] == ["feature", "outcome", "held_out"]
