"""A change that reaches beyond the design says so."""

from django.core.files.uploadedfile import SimpleUploadedFile

from survey.domain.design.case_sets import store_case_set
from survey.domain.design.studies import definition_of
from survey.domain.taking_part.simulation import simulate
from survey.models import Study
from survey.rules.definition import write_definition
from tests.support import made_up
from tests.support.design import address, fields_in, instrument_of, stored, submit
from tests.support.fieldwork import rightly, words
from tests.support.participants import take_part


def upload(client, study, posted=(), **changes):
    definition = definition_of(study).changed(
        instrument=study.protocol.instrument.changed(**changes)
    )
    file = SimpleUploadedFile("study.yaml", write_definition(definition).encode())
    page = address("design-upload", study)
    return words(client.post(page, {"file": file, **dict(posted)}, follow=True))


def test_right_answers_are_mended_only_on_confirmation_and_no_pay_changes(study, owner_client):
    earned = list(take_part(study, answer=rightly).ledger.values())
    page = address("design-question", study, "bail")
    flipped = {"options-0-correct_for": "1", "options-1-correct_for": "0"}
    held = submit(owner_client, page, flipped)
    assert "Nothing was saved, since earlier answers would be rescored" in words(held)
    assert stored(study).protocol.version == 1

    assert 'name="_rescore"' in held.text
    saved = owner_client.post(page, fields_in(held) | {"_rescore": "on"}, follow=True)
    assert "earlier ones too" in words(saved)
    assert instrument_of(study).question("bail").predicts == "1"
    assert list(study.ledger.values()) == earned
    assert "Saved the debrief" in upload(owner_client, stored(study), debrief="Thanks.")


def test_an_uploaded_file_rescores_only_on_confirmation_too(study, owner_client):
    take_part(study, stop_after=2)
    rating, *others = study.protocol.instrument.questions
    questions = [rating.changed(role=None), *others]
    assert "Nothing was saved" in upload(owner_client, study, questions=questions)
    assert "earlier ones too" in upload(
        owner_client, study, {"_rescore": "on"}, questions=questions
    )


def test_a_rehearsal_is_pointed_out_on_opening_and_when_it_goes(study, owner_client):
    simulate(study=study, count=1)
    Study.objects.update(state=Study.State.DRAFT)
    opened = owner_client.post(address("design-state", study), {"move": "open"}, follow=True)
    assert "simulated participants until a real one finishes" in words(opened)

    fewer = {"questions": study.protocol.instrument.questions[:2], "attention_checks": []}
    assert "removed the simulated participants" in upload(owner_client, study, **fewer)


def test_a_replication_refuses_a_colleagues_case_set_of_the_same_name(
    study, make_study, make_researcher, owner_client
):
    cases, bob = made_up.defendants(9, seed=1), make_researcher("bob")
    theirs = store_case_set(name="made-up", owner=bob, columns=made_up.COLUMNS, cases=cases)
    make_study("original", case_set=theirs)

    chosen = {"case_set": "made-up", "method": "study", "other_study": "original"}
    assert "another case set" in words(owner_client.post(address("design-cases", study), chosen))
