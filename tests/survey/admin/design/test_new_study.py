import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from survey.domain.design.studies import definition_of
from survey.models import Role, Study
from tests.support.design import address, stored, submit, told
from tests.support.participants import take_part


def start(client, **fields):
    return submit(client, reverse("admin:study-new"), {"title": "My study", **fields})


def made():
    return Study.objects.get(slug="my-study")


def test_a_blank_study_lists_what_participants_may_see(owner_client, case_set):
    response = start(owner_client, start="blank", case_set="made-up")
    assert response.url == address("design", made())
    vignette = made().protocol.instrument.vignette
    assert "{age}" in vignette
    assert "two_year_recid" not in vignette
    assert "2 things must be put right" in owner_client.get(response.url).text


def test_a_template_on_other_cases_says_what_changed(owner_client, case_set):
    response = start(owner_client, start="loans", case_set="made-up")
    assert "written for other columns" in told(response)[0]
    assert "{race}" not in made().protocol.instrument.vignette_for("hidden")


def test_a_copy_has_the_design_but_its_own_code_and_nobody_in_it(owner_client, study):
    take_part(study)
    start(owner_client, start="copy", original=study.slug)
    theirs, own = study.protocol.instrument, made().protocol.instrument
    assert own.changed(codes=theirs.codes) == theirs
    assert own.codes.completed not in ("", theirs.codes.completed)
    assert (made().state, made().participants.count()) == ("draft", 0)


def test_only_owners_can_copy_a_study(study, make_researcher, client_of):
    analyst = client_of(make_researcher("ana", study, Role.ANALYST))
    assert "original" in start(analyst, start="copy", original=study.slug).context["form"].errors


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"start": "blank"}, "A blank study needs this."),
        ({"start": "file"}, "A definition file needs this."),
        ({"start": "loans", "slug": "trial"}, "already a study named"),
        ({"start": "loans", "slug": "my study"}, "cannot be a short name"),
        ({"start": "loans", "title": "研究"}, "Give a short name"),
    ],
)
def test_a_refusal_names_its_cause(owner_client, study, fields, cause):
    assert cause in start(owner_client, **fields).text
    assert Study.objects.count() == 1


def test_a_downloaded_definition_uploads_unchanged(owner_client, loans):
    content = owner_client.get(address("design-download", loans, 1)).content
    file = {"file": SimpleUploadedFile("loans.yaml", content)}
    assert told(submit(owner_client, address("design-upload", loans), file)) == [
        "Nothing was changed."
    ]
    start(owner_client, start="file", title=loans.title, file=SimpleUploadedFile("a", content))
    copy = Study.objects.get(slug="loan-applications")
    assert owner_client.get(address("design-download", copy, 1)).content == content


def test_an_upload_replaces_the_design_unless_it_is_faulty(owner_client, loans):
    def upload(content):
        file = SimpleUploadedFile("loans.yaml", content)
        return submit(owner_client, address("design-upload", loans), {"file": file})

    before = definition_of(loans)
    assert "protocol › cases_each" in upload(b"title: T\nprotocol: {cases_each: many}").text
    assert definition_of(stored(loans)) == before
    upload(b"title: T\nprotocol: {cases_each: 5}")
    assert (stored(loans).title, stored(loans).protocol.cases_each) == ("T", 5)
