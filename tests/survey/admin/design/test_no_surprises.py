"""The builder never loses, doubles or misreads what a researcher gave it."""

from itertools import pairwise
from random import Random

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from survey.domain.design.case_sets import find_case_set, store_case_set
from survey.domain.design.readiness import checklist_of
from survey.domain.taking_part.blocks import Assignment, draw_slots
from survey.models import Study
from survey.rules.definition import read_definition, read_template
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.design import address, fields_in, instrument_of, revise, stored, submit, told
from tests.support.participants import take_part


def test_an_older_tab_conflicts_and_then_keeps_both_changes(owner_client, study):
    page = address("design-pay", study)
    older = fields_in(owner_client.get(page))
    submit(owner_client, page, {"base": "9.00", "completed": "NEWCODE", "expected_minutes": "60"})

    conflict = owner_client.post(page, older | {"quota": "5", "expected_minutes": "65"})
    assert "Nothing was saved, because “Base pay”, “Completion code” and “Expected" in conflict.text
    assert "Saving replaces what this has now, which is: 60" in conflict.text
    assert stored(study).quota is None
    owner_client.post(page, fields_in(conflict))
    instrument = instrument_of(study)
    assert (str(instrument.pay.base), instrument.codes.completed) == ("9.00", "NEWCODE")
    assert (stored(study).quota, instrument.expected_minutes) == (5, 65)


def test_a_list_that_changed_meanwhile_is_kept_and_other_parts_never_conflict(owner_client, study):
    page, texts = address("design-question", study, "bail"), address("design-texts", study)
    older, elsewhere = (fields_in(owner_client.get(one)) for one in (page, texts))
    submit(owner_client, page, {"options-0-label": "Grant"})
    conflict = owner_client.post(page, older | {"text": "Bail?"})
    owner_client.post(page, fields_in(conflict))
    assert owner_client.post(texts, elsewhere | {"heading": "New"}).status_code == 302
    question = instrument_of(study).question("bail")
    assert (conflict.status_code, question.text, question.options[0].label) == (
        200,
        "Bail?",
        "Grant",
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Low", "", "", "", "High"], {"1": "Low", "2": "2", "3": "3", "4": "4", "5": "High"}),
        (["", "Low", "High", "", ""], {"1": "Low", "2": "High"}),
        (list("01234"), {point: point for point in "01234"}),
        (["−1 Bad", "", "+1 Good", "", ""], {"-1": "−1 Bad", "0": "0", "1": "+1 Good"}),
        (["0–9", "1–19", "Older", "", ""], {"1": "0–9", "2": "1–19", "3": "Older"}),
    ],
)
def test_a_scale_has_the_points_that_were_meant(owner_client, study, labels, expected):
    rows = {f"options-{place}-label": label for place, label in enumerate(labels)}
    page = address("design-question-new", study, "questions", "scale")
    submit(owner_client, page, {"text": "How much?", **rows})
    scale = instrument_of(study).questions[-1]
    assert {option.key: option.label for option in scale.options} == expected
    assert scale.numbers == {key: int(key) for key in expected}


def test_a_usual_scale_needs_only_its_question(owner_client, owner, study):
    page = address("design-question-new", study, "questions", "scale")
    submit(owner_client, f"{page}?scale=0+to+10", {"text": "How sure?"})
    *others, scale = instrument_of(study).questions
    assert (scale.ends, scale.options[10].label) == ((0, 10), "10 Extremely")
    study = revise(study, owner, questions=[*others, scale.changed(first_point=1)])
    assert any("count from 0, but analyses count from 1" in one.text for one in checklist_of(study))


def test_saving_warns_of_conditions_that_it_misses_and_of_answered_words(owner_client, make_study):
    arms = [{"key": "a", "label": "Plain"}, {"key": "b", "label": "Own", "vignette": "{age}"}]
    study = make_study(conditions=arms)
    saved = submit(owner_client, address("design-vignette", study), {"vignette": "Aged {age}."})
    assert "The change to the vignette does not reach “Own”, which has its own" in told(saved)[-1]
    take_part(stored(study))
    page = address("design-question", study, "bail")
    saved = submit(owner_client, page, {"options-0-label": "No, refuse"})
    assert "“Yes” now reads “No, refuse”" in told(saved)[-1]


def test_adding_a_member_again_changes_no_role(owner_client, study, make_researcher):
    colleague = make_researcher("colleague", study, "owner")
    again = submit(
        owner_client, address("team", study), {"username": "colleague", "role": "viewer"}
    )
    assert "already on the team, as owner" in again.text
    assert study.memberships.get(user=colleague).role == "owner"


def test_case_sets_of_one_name_are_told_apart(owner, owner_client, case_set, make_researcher):
    colleague, third = make_researcher("colleague"), make_researcher("third")
    cases = made_up.defendants(9)
    theirs = store_case_set(name="made-up", owner=colleague, columns=made_up.COLUMNS, cases=cases)
    for slug, one in (("a", case_set), ("b", theirs)):
        study = made_up.bail_study(slug=slug, case_set=one, owner=third, cases=5)
        study.memberships.create(user=owner, role="owner")

    submit(owner_client, f"{reverse('admin:study-new')}?cases={theirs.public_id}", {"title": "New"})
    new = Study.objects.get(slug="new")
    assert new.case_set == theirs
    assert told(submit(owner_client, address("design-cases", new)))[-1] == "Nothing was changed."
    submit(owner_client, address("design-cases", new), {"case_set": "admin/made-up"})
    assert stored(new).case_set == find_case_set(name="made-up", user=owner) == case_set
    with pytest.raises(Refusal, match=r"Choose from .*colleague/made-up"):
        find_case_set(name="made-up", user=third)


@pytest.mark.parametrize(
    ("protocol", "reason"),
    [
        ("{vignete: x}", "protocol › vignete: there is no such setting here. Perhaps “vignette”"),
        ("{phrasing: {sex: {vals: {}}}}", "Perhaps “values” is meant"),
        ("{pay: {base: £8}}", "protocol › pay › base: give a number"),
        ("{cases_each: 0}", "this must be 1 or more"),
        ("{recruiter: mturk}", "choose from anonymous, prolific, sona"),
        ("{questions: {key: a}}", "give a list"),
        ("{questions: [{key: A b, text: x, type: text}]}", "1 › key: use lower-case letters"),
        ("{questions: [{key: a, type: text}]}", "1 › text: this is needed"),
        ("{vignette: {age}}", "Quote text that starts with {"),
        ("{factorial: {attributes: [{name: a, levels: [x]}]}}", "levels: this needs at least 2"),
    ],
)
def test_a_fault_in_a_file_is_told_in_plain_words(protocol, reason):
    with pytest.raises(Refusal) as refusal:
        read_definition(f"title: A\nprotocol: {protocol}")
    (only,) = refusal.value.reasons
    assert reason in only


@pytest.mark.parametrize(
    ("page", "typed", "reason"),
    [
        ("comparisons", {"triplets": "3", "shared": "5"}, ">Shared and repeated questions are"),
        ("practice", {"count": "1", "practice_cases": "1"}, ">Give either a count"),
        ("attributes", {"draws": "pair"}, ">Give an attribute and its levels"),
        (
            "attributes",
            {"draws": "pair", "attributes-0-label": "Town", "attributes-0-levels": "Leeds"},
            "Give two levels or more",
        ),
    ],
)
def test_a_fault_in_an_editor_names_no_place_in_a_file(owner_client, study, page, typed, reason):
    assert reason in submit(owner_client, address(f"design-{page}", study), typed).text


def test_phrasing_needs_its_column(owner, study):
    with pytest.raises(Refusal, match="phrasing for “Sex”, but the cases have no such column"):
        revise(study, owner, phrasing={"Sex": {"blank": "unknown"}})


def test_a_preview_that_a_change_ended_says_so(owner_client, owner, study):
    link = owner_client.post(address("design-preview", study))["Location"]
    revise(study, owner, heading="Changed")
    assert "This preview has ended" in owner_client.get(link).text


@given(st.integers(2, 8), st.integers(1, 8), st.integers())
def test_no_repeat_follows_itself(count, repeats, seed):
    asked = {"pairs": count, "repeats": min(repeats, count)}
    bail = read_template("bail").instrument
    instrument = bail.changed(repeated_cases=repeats, attention_checks=[], comparisons=asked)
    cases = list("abcdefgh")
    slots = draw_slots(Assignment(instrument, Random(seed), cases=cases[:count], sample=cases))[1:]
    subjects = [slot.get("case") or {slot["left"], slot["right"]} for slot in slots]
    assert len(subjects) == 2 * (count + min(repeats, count))
    assert all(one != following for one, following in pairwise(subjects))


def test_reloading_the_page_of_a_new_token_makes_no_second_one(owner_client, owner):
    page = reverse("admin:tokens")
    sent = fields_in(owner_client.get(page)) | {"name": "Laptop"}
    assert "Your new token" in owner_client.post(page, sent).text
    assert "was made already" in told(owner_client.post(page, sent))[-1]
    assert owner.auth_token_set.count() == 1


@pytest.mark.parametrize(
    ("page", "typed"),
    [
        (("design-question-new", "questions_after", "text"), {"text": "Why?"}),
        (("design-condition-new",), {"label": "Control"}),
    ],
)
def test_a_double_click_saves_once(owner_client, study, page, typed):
    url = address(page[0], study, *page[1:])
    sent = fields_in(owner_client.get(url)) | typed
    first, second = (owner_client.post(url, sent) for _ in range(2))
    assert first["Location"] == second["Location"]
    assert len(instrument_of(study).questions_after + instrument_of(study).conditions) == 1
    submit(owner_client, url, typed)
    assert len(instrument_of(study).questions_after + instrument_of(study).conditions) == 2
