import pytest
from django.core.exceptions import PermissionDenied

from survey.domain.design.case_sets import store_case_set
from survey.domain.design.revisions import revise_study
from survey.domain.design.studies import add_protocol, definition_of
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.taking_part.enrolment import enrol
from survey.domain.taking_part.simulation import simulate
from survey.exports.fields import case_question_fields
from survey.models import Role, Study
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.design import instrument_of, revise, stored
from tests.support.participants import take_part
from tests.support.templates import short_advice_study

AREA = {
    "key": "area",
    "text": "Where do you live?",
    "type": "choice",
    "options": [{"key": "town", "label": "Town"}, {"key": "city", "label": "City"}],
}
ARMS = [{"key": "a", "label": "A"}, {"key": "b", "label": "B", "vignette": "{age}"}]


def versions(study):
    return list(study.protocols.order_by("version").values_list("version", flat=True))


@pytest.fixture
def answered(make_study):
    study = make_study(cases=2, questions_after=[AREA], conditions=ARMS, attention_checks=[])
    take_part(study)
    return study


def test_an_unanswered_protocol_is_replaced_and_its_previews_go(study, owner):
    enrol(study=study, preview=True)
    revise(study, owner, debrief="Thanks.", sample={"method": "random", "size": 9})
    assert versions(study) == [1]
    assert len(stored(study).protocol.case_keys) == 9
    assert not study.participants.exists()
    assert study.activity.first().text == "Changed the debrief, sample in version 1."


def test_an_answered_protocol_is_kept_and_later_changes_share_one_new_version(answered, owner):
    before = answered.protocol.instrument
    revise(answered, owner, debrief="Once.")
    study = revise(answered, owner, debrief="Twice.")
    assert versions(study) == [1, 2]
    assert study.participants.get().protocol.instrument == before
    assert take_part(study).protocol.instrument.debrief == "Twice."
    assert versions(revise(study, owner, debrief="Thrice.")) == [1, 2, 3]


def test_someone_who_has_only_consented_keeps_their_version(study, owner):
    participant = take_part(study, stop_after=0)
    assert versions(revise(study, owner, debrief="New.")) == [1, 2]
    assert study.participants.get() == participant


def test_the_quota_and_title_make_no_version(answered, owner):
    definition = definition_of(answered).changed(title="Renamed", quota=7)
    assert revise_study(study=answered, user=owner, definition=definition) == ["title", "quota"]
    assert (stored(answered).title, stored(answered).quota) == ("Renamed", 7)
    assert versions(answered) == [1]


def test_no_change_leaves_no_trace(answered, owner):
    lines = answered.activity.count()
    assert revise_study(study=answered, user=owner, definition=definition_of(answered)) == []
    assert answered.activity.count() == lines


def area(*options, **changes):
    listed = [{"key": key, "label": label} for key, label in options]
    return {"questions_after": [{**AREA, "options": listed or AREA["options"], **changes}]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"questions_after": []}, "must stay"),
        (area(key="place"), "must stay, with its key “area”"),
        (area(type="scale"), "must keep its type"),
        (area(("city", "City"), ("town", "Town")), "must keep its options"),
        (area(("town", "City"), ("city", "Town")), "cannot move the label"),
        ({"conditions": ARMS[:1]}, "“B” must stay"),
        ({"conditions": [{"key": "b", "label": "A"}, {"key": "a", "label": "B"}]}, "cannot move"),
        ({"pay": {"currency": "USD", "base": "20"}}, "currency must stay GBP"),
    ],
)
def test_what_old_answers_rely_on_cannot_change(answered, owner, changes, cause):
    with pytest.raises(Refusal, match=cause):
        revise(answered, owner, **changes)
    assert versions(answered) == [1]


def test_an_answered_scale_cannot_grow(answered, owner):
    scale, *others = answered.protocol.instrument.questions
    longer = scale.changed(options=[*scale.options, {"key": "6", "label": "Certain"}])
    with pytest.raises(Refusal, match="points of its scale"):
        revise(answered, owner, questions=[longer, *others])


def test_an_answered_choice_can_be_reworded_and_extended(answered, owner):
    revise(answered, owner, **area(("town", "A town"), ("city", "A city"), ("farm", "A farm")))
    assert instrument_of(answered).questions_after[0].numbers == {"town": 1, "city": 2, "farm": 3}


def test_the_case_set_can_change_only_until_someone_answers(make_study, answered, owner):
    store_case_set(name="other", owner=owner, columns=made_up.COLUMNS, cases=made_up.defendants(3))
    fresh = make_study("fresh")
    revise_study(study=fresh, user=owner, definition=definition_of(fresh).changed(case_set="other"))
    assert sorted(stored(fresh).protocol.case_keys) == ["1", "2", "3"]
    assert stored(fresh).case_set.name == "other"
    definition = definition_of(answered).changed(case_set="other")
    with pytest.raises(Refusal, match="case set must stay"):
        revise_study(study=answered, user=owner, definition=definition)


def test_a_rehearsal_stays_while_it_fits_and_never_blocks_a_change(study, owner):
    simulate(study=study, count=1)
    study = revise(study, owner, debrief="Second.")
    assert study.participants.count() == 1

    fewer = {"questions": study.protocol.instrument.questions[:2], "attention_checks": []}
    study = revise(study, owner, **fewer)
    assert (versions(study), study.participants.count()) == ([1, 2], 0)
    assert "confidence" not in [field.name for field in case_question_fields(study)]

    simulate(study=study, count=1)
    store_case_set(name="other", owner=owner, columns=made_up.COLUMNS, cases=made_up.defendants(3))
    revise_study(study=study, user=owner, definition=definition_of(study).changed(case_set="other"))
    assert (versions(study), study.participants.count()) == ([2], 0)


def test_a_refused_change_keeps_the_rehearsal_and_a_made_one_keeps_real_answers(answered, owner):
    study = revise(answered, owner, conditions=[*ARMS, {"key": "c", "label": "C"}])
    simulate(study=study, count=3)
    with pytest.raises(Refusal, match="must stay"):
        revise(study, owner, questions_after=[])
    assert study.participants.count() == 4

    revise(study, owner, conditions=ARMS)
    assert study.participants.get().origin == "live"


def test_two_questions_cannot_swap_their_words(answered, owner):
    first, second, third = answered.protocol.instrument.questions
    swapped = [first.changed(text=third.text), second, third.changed(text=first.text)]
    with pytest.raises(Refusal, match="cannot move to another question"):
        revise(answered, owner, questions=swapped)


@pytest.mark.parametrize("key", ["started_at", "finished_at"])
def test_a_question_cannot_take_the_name_of_an_exported_column(study, owner, key):
    with pytest.raises(Refusal, match="names a column of the exports"):
        revise(study, owner, **area(key=key))


def test_the_currency_outlasts_erased_participants(answered, owner):
    erase_participant(participant=answered.participants.get(), user=owner)
    with pytest.raises(Refusal, match="currency must stay GBP"):
        revise(answered, owner, pay={"currency": "USD", "base": "20"})


def test_an_open_study_cannot_be_given_a_fault_but_a_paused_one_can(study, owner):
    with pytest.raises(Refusal, match="gives away the outcome"):
        revise(study, owner, vignette="{two_year_recid}")
    Study.objects.update(state=Study.State.PAUSED)
    assert instrument_of(revise(study, owner, vignette="{two_year_recid}")).vignette[0] == "{"


def test_a_change_made_meanwhile_is_not_overwritten(study, owner):
    mine = definition_of(study).changed(
        instrument=study.protocol.instrument.changed(debrief="Mine")
    )
    revise(study, owner, debrief="Theirs")
    with pytest.raises(Refusal, match="a moment ago"):
        revise_study(study=study, user=owner, definition=mine)
    assert instrument_of(study).debrief == "Theirs"


def test_only_owners_revise(study, make_researcher):
    with pytest.raises(PermissionDenied):
        revise(study, make_researcher("ana", study, Role.ANALYST), debrief="Mine")


@pytest.mark.parametrize(
    ("then", "now"), [("between", "first"), ("first", "between"), ("between", "never")]
)
def test_an_answered_condition_keeps_the_timing_of_its_advice(then, now, owner, case_set):
    def arms(shown):
        return [{"key": "a", "label": "A", "advice": {"shown": shown}}, {"key": "b", "label": "B"}]

    study = short_advice_study(owner, case_set, conditions=arms(then))
    take_part(study)
    with pytest.raises(Refusal, match="The advice in “A” must stay"):
        revise(study, owner, conditions=arms(now))


def test_two_steps_cannot_swap_what_one_may_not(answered, owner):
    take_part(revise(answered, owner, **area(("town", "Small"), ("city", "Large"))))
    with pytest.raises(Refusal, match="cannot move the label “City”"):
        revise(answered, owner, **area(("town", "City"), ("city", "Town")))


def test_a_value_cannot_come_to_read_as_another_of_the_sample(make_study, owner):
    study = make_study(cases=20, phrasing={})
    take_part(study, stop_after=2)
    with pytest.raises(Refusal, match="“Male” cannot read as “Female”"):
        revise(study, owner, phrasing={"sex": {"values": {"Male": "Female"}}})


def test_a_change_that_an_earlier_release_allowed_stops_no_other(answered, owner):
    swapped = answered.protocol.instrument.changed(**area(("town", "City"), ("city", "Town")))
    add_protocol(study=answered, instrument=swapped, version=2)
    take_part(stored(answered))
    assert versions(revise(answered, owner, debrief="Thanks.")) == [1, 2, 3]
