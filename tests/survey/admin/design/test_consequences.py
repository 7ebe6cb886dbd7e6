"""A change that reaches beyond the design says so."""

from django.core.files.uploadedfile import SimpleUploadedFile

from survey.domain.design.case_sets import store_case_set
from survey.domain.design.studies import definition_of
from survey.domain.taking_part.simulation import simulate
from survey.models import Study
from survey.rules.definition import write_definition
from tests.support import made_up
from tests.support.fieldwork import address, words
from tests.support.participants import take_part


def upload(client, study, **changes):
    definition = definition_of(study).changed(
        instrument=study.protocol.instrument.changed(**changes)
    )
    file = SimpleUploadedFile("study.yaml", write_definition(definition).encode())
    return words(client.post(address("design-upload", study), {"file": file}, follow=True))


def test_mending_the_right_answers_says_that_earlier_ones_are_rescored(study, owner_client):
    take_part(study, stop_after=2)
    assert "earlier ones too" not in upload(owner_client, study, debrief="Thanks.")

    rating, decision, confidence = study.protocol.instrument.questions
    options = [each.changed(correct_for=1 - int(each.correct_for)) for each in decision.options]
    questions = [rating, decision.changed(options=options), confidence]
    assert "earlier ones too" in upload(owner_client, study, questions=questions)


def test_a_rehearsal_is_pointed_out_on_opening_and_when_it_goes(study, owner_client):
    simulate(study=study, count=1)
    Study.objects.update(state=Study.State.DRAFT)
    opened = owner_client.post(address("design-state", study), {"move": "open"}, follow=True)
    assert "Remove the simulated participants" in words(opened)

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
