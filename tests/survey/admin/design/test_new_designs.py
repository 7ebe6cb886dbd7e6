"""Advice and factorial studies, built and changed in the builder alone."""

import pytest

from survey.domain.design.readiness import checklist_of
from survey.domain.design.studies import definition_of
from survey.rules.definition import read_definition, write_definition
from tests.support.design import address, instrument_of, stored, submit, told
from tests.support.participants import take_part
from tests.support.templates import exported, from_template


def faults(study):
    return [item.text for item in checklist_of(stored(study)) if item.level == "fault"]


def attribute(place, label, levels, weights=""):
    row = {"label": label, "levels": levels, "weights": weights}
    return {f"attributes-{place}-{name}": value for name, value in row.items()}


@pytest.mark.parametrize("name", ["advice", "conjoint", "triplets"])
def test_saving_any_editor_untouched_changes_nothing(owner_client, owner, case_set, name):
    study = from_template(name, owner, None if name == "conjoint" else case_set)
    instrument = study.protocol.instrument
    parts = [
        "cases",
        "attributes",
        "vignette",
        "advice",
        "practice",
        "comparisons",
        "checks",
        "pay",
        "wording",
    ]
    if name == "conjoint":
        parts.append("forbidden")
    pages = [address(f"design-{part}", study) for part in parts]
    pages += [address("design-question", study, one.key) for one in instrument.all_questions]
    pages += [address("design-condition", study, arm.key) for arm in instrument.conditions]
    for page in pages:
        assert told(submit(owner_client, page))[-1:] == ["Nothing was changed."], page
    assert read_definition(write_definition(definition_of(study))) == definition_of(study)
    assert [item.text for item in checklist_of(study) if item.level != "passed"] == []


def test_a_bail_study_becomes_an_advice_study(owner_client, owner, draft):
    advice = {"shown": "between", "advice_text": "It says {advice}%.", "times": "10"}
    advice |= {"source": "column:decile_score", "feedback": "Outcome: {outcome}."}
    preview = owner_client.post(address("design-live-preview", draft), advice).text
    first = draft.case_set.cases.get(key=draft.protocol.case_keys[0]).values
    assert f"It says {first['decile_score']}0%." in preview
    assert f"Outcome: {first['two_year_recid']}." in preview

    submit(owner_client, address("design-advice", draft), advice)
    submit(owner_client, address("design-pay", draft), {"brier_bonus": "0.04"})
    assert len(faults(draft)) == 2
    asked = {"text": "Chance?", "after_advice": "on", "chance_of": "1"}
    submit(owner_client, address("design-question-new", draft, "questions", "probability"), asked)
    reason = {"text": "Why?", "after_advice": "on", "optional": "on", "long": "on"}
    submit(owner_client, address("design-question-new", draft, "questions", "text"), reason)
    assert faults(draft) == []
    *_, chance, why = instrument_of(draft).questions
    assert (chance.has_slider, chance.required, why.required, why.long) == (True, True, False, True)

    new = address("design-condition-new", draft)
    submit(owner_client, new, {"label": "Alone", "shown": "never", "withholds_feedback": "on"})
    submit(owner_client, new, {"label": "Early", "shown": "first", "advice_text": "{score}/10"})
    instrument = instrument_of(draft)
    assert (instrument.advice_for("alone"), instrument.feedback_for("alone")) == (None, "")
    early = instrument.advice_for("early")
    assert (early.text, early.column, early.times) == ("{score}/10", "decile_score", 10)
    assert faults(draft) == [
        "There is a bonus for right decisions, but the decision is not asked in “Early”.",
        "There is a bonus for accurate chances, but no outcome’s chance is asked in “Alone”.",
    ]


def test_a_bail_study_becomes_a_conjoint_and_turns_back(owner_client, owner, draft):
    submit(owner_client, address("design-pay", draft), {"bonus_per_right": "0"})
    page = address("design-attributes", draft)
    rows = attribute(0, "Job", "Nurse\r\n\r\n Judge ", "3\r\n1") | attribute(1, "Age", "20\r\n60")
    submit(owner_client, page, {"draws": "pair", "pages": "4", "attributes-TOTAL_FORMS": 2, **rows})
    never = {"forbidden-0-levels": ["job|Judge", "age|20"]}
    submit(owner_client, address("design-forbidden", draft), never)
    factorial = instrument_of(draft).factorial
    assert factorial.shares("job") == pytest.approx({"Nurse": 6 / 7, "Judge": 1 / 7})
    assert faults(draft) == []

    gone = submit(owner_client, page, attribute(0, "Job", "Nurse\r\nCook"))
    assert "removed 1 forbidden combination" in told(gone)[-1]
    submit(owner_client, page, {"draws": "", "real_cases": "made-up"})
    assert (stored(draft).case_set.name, stored(draft).has_tasks) == ("made-up", False)
    assert not owner.case_sets.filter(is_drawn=True).exists()


def test_the_race_shown_is_randomised_by_naming_it(owner_client, owner, study):
    page, race = address("design-attributes", study), attribute(0, "Race", "Black\r\nwhite")
    refused = submit(owner_client, page, {"draws": "attributes", **race})
    assert "“Race” is drawn but never shown. Put {race} in the vignette." in refused.text
    submit(owner_client, address("design-vignette", study), {"vignette": "{age}, {race}"})
    submit(owner_client, page, {"draws": "attributes", **race})
    take_part(stored(study))
    assert {row["drawn_race"] for row in exported(study, owner)} <= {"Black", "white"}


@pytest.mark.slow
def test_a_trained_model_advises_and_its_scores_stay_in_the_study(
    owner_client, owner, case_set, study, run_job
):
    job = run_job(study, "moew", budget="quick", repeats=1)
    advised = from_template("advice", owner, case_set, slug="advised")
    chosen = {"source": f"model:{job.public_id}", "times": "100", "values": ""}
    submit(owner_client, address("design-advice", advised), chosen)
    scores = instrument_of(advised).advice.scores
    assert scores.keys() == {*advised.protocol.case_keys, *advised.protocol.practice_keys}
    assert len(set(scores.values())) > 100

    job.delete()
    assert (
        told(submit(owner_client, address("design-advice", advised)))[-1] == "Nothing was changed."
    )
    for _ in range(3):
        take_part(stored(advised))
    rows = [row for row in exported(advised, owner) if row["condition"] != "alone"]
    assert len(rows) == 60
    for row in rows:
        assert float(row["shown_advice"]) == pytest.approx(100 * scores[row["case"]], abs=0.5)


def test_a_version_shows_what_is_drawn_and_what_is_compared(owner_client, owner, case_set):
    drawn = from_template("conjoint", owner, is_open=False)
    page = owner_client.get(address("design-version", drawn, 1)).text
    assert "One conviction for theft (weight 1) · No record (weight 3)" in page
    assert "Never together: Age: 24; Experience: 15 years." in page
    compared = from_template("triplets", owner, case_set, slug="compared", is_open=False)
    page = owner_client.get(address("design-version", compared, 1)).text
    assert "Whom should a judge treat more like the reference case?" in page
