"""A language model's answers are kept apart from people's, and marked."""

import pytest

from analysis.sharing.report.methods import methods_paragraph
from survey.domain.fieldwork.counts import count_by_condition, count_participants
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.fieldwork.screening import model_names, override_inclusion
from survey.domain.fieldwork.thresholds import try_policy
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from survey.rules.shown import CHANGED_COLUMN, CHANGED_TO
from tests.support.api import api_client
from tests.support.design import revise
from tests.support.fieldwork import address, words
from tests.support.models import add_model
from tests.support.participants import take_part
from tests.support.raters import add_rater
from tests.support.templates import exported

ANSWERS = {"likelihood": "5", "bail": "no", "confidence": "5"}


def add_oracle(study):
    first, *_ = cases = study.protocol.case_keys
    changed = CaseAnswers(first, ANSWERS, 2, shown={CHANGED_COLUMN: "sex", CHANGED_TO: "Female"})
    return add_model(study, "oracle", [*(CaseAnswers(case, ANSWERS) for case in cases), changed])


def test_a_model_changes_no_count_payment_or_result(make_study, owner, run_job):
    study = make_study(quota=2)
    take_part(study, "a" * 24)
    add_rater(study, "ann", study.protocol.case_keys)

    def everything():
        return (
            count_participants(study),
            count_by_condition(study),
            try_policy(study, study.policy),
            exported(study, owner, "payments"),
            run_job(study, "summary").snapshot.digest,
        )

    before = everything()
    add_oracle(study)

    assert everything() == before
    assert take_part(study, "b" * 24).status == "finished"  # the last place was still free


def test_a_model_is_marked_in_pages_exports_the_api_and_the_methods(study, owner, owner_client):
    add_rater(study, "ann", study.protocol.case_keys)
    model = add_oracle(study)

    assert "oracle Language model" in words(owner_client.get(address("participants", study)))
    own_page = words(owner_client.get(address("participant", study, model)))
    assert "This is a language model." in own_page
    assert "Include or exclude" not in own_page
    assert "language model oracle" in words(owner_client.get(address("data", study)))
    rows = [row for row in exported(study, owner) if row["participant"] == "oracle"]
    assert {row["origin"] for row in rows} == {"model"}
    assert len(rows) == len(study.protocol.case_keys)  # without its answer about a changed copy
    listed = api_client(owner).get("/api/v1/studies/trial/participants/?origin=model").json()
    assert [(one["participant"], one["included"]) for one in listed["results"]] == [
        ("oracle", False)
    ]
    methods = methods_paragraph(study, with_pay=False)
    assert "answers of 1 participant," in methods
    assert "1 language model (oracle)" in methods


def test_a_model_cannot_be_included_by_hand(study, owner):
    with pytest.raises(Refusal, match="never count among people"):
        override_inclusion(participant=add_oracle(study), included=True, reason="Why", user=owner)


def test_a_models_answers_bind_the_design_until_it_is_erased(study, owner):
    model, fewer = add_oracle(study), study.protocol.instrument.questions[:2]
    with pytest.raises(Refusal, match="erase the model"):
        revise(study, owner, questions=fewer, attention_checks=[])

    erase_participant(participant=model, user=owner)
    revised = revise(study, owner, questions=fewer, attention_checks=[])

    assert (model_names(study), revised.erased_count) == ([], 0)
