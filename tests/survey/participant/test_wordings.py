"""Drawn levels that have several wordings, such as names."""

import pytest

from survey.domain.design.readiness import checklist_of
from survey.domain.taking_part.simulation import simulate
from survey.rules.definition import read_template
from survey.rules.factorial import Factorial
from survey.rules.meaning import changes_of_meaning
from survey.rules.refusal import Refusal
from tests.support.design import address, instrument_of, stored, submit, told
from tests.support.participants import take_part
from tests.support.templates import NAMES, audit, exported, from_template, send

CONJOINT = read_template("conjoint").instrument
RATED = {"questions": CONJOINT.questions[1:], "attention_checks": []}


def said(study, level):
    return [item.text for item in checklist_of(stored(study)) if item.level == level]


def test_only_the_name_is_shown_and_it_is_stored_with_its_levels(client, owner):
    study = from_template("conjoint", owner, factorial=audit(), cases_each=5, **RATED)
    person, pages = take_part(study, stop_after=1), []
    for _ in range(5):
        pages.append(client.get(person.resume_path).text)
        send(client, person, suitability="3")
    rows = exported(study, owner)
    for page, row in zip(pages, rows, strict=True):
        assert row["drawn_name"] in NAMES[row["drawn_race"], row["drawn_sex"]]
        assert f"<td>{row['drawn_name']}</td>" in page
        assert row["drawn_race"] not in page
    # Some levels came twice, but under another name they are another case, and no repeat.
    assert [row["showing"] for row in rows] == ["1"] * 5


@pytest.mark.parametrize("draws", ["profile", "pair", "attributes"])
def test_nobody_meets_a_name_again_until_its_list_has_run_out(owner, case_set, draws):
    study = from_template(
        "conjoint",
        owner,
        case_set if draws == "attributes" else None,
        factorial=audit(draws),
        vignette="{name}",
        cases_each=12,
        **RATED,
    )
    for person in simulate(study=study, count=5):
        met = [one["drawn_name"] for one in person.judgments.values_list("shown", flat=True)]
        for names in NAMES.values():
            assert max(map(met.count, names)) - min(map(met.count, names)) <= 1


def test_names_are_built_in_two_steps_and_outlive_other_edits(owner_client, owner):
    unworded = audit() | {"wordings": []}
    study = from_template("conjoint", owner, is_open=False, factorial=unworded, **RATED)
    page = address("design-wordings", study)
    named = {"wordings-0-label": "First name", "wordings-0-attributes": ["race", "sex"]}
    assert submit(owner_client, page, named).url == page
    assert said(study, "fault") == ["“First name” has no wording for “White, Man”."]

    lists = {f"wordings-0-list_{n}": "\r\n".join(own) for n, own in enumerate(NAMES.values(), 1)}
    submit(owner_client, page, lists)
    (wordings,) = instrument_of(study).factorial.wordings
    assert wordings.name == "first_name"
    assert wordings.by_levels == {levels: tuple(own) for levels, own in NAMES.items()}
    assert said(study, "fault") == []
    assert any("4 wordings for “White, Man” would run out" in one for one in said(study, "warning"))

    retyped = {"attributes-0-levels": "White\r\nAsian"}
    saved = submit(owner_client, address("design-attributes", study), retyped)
    assert "Black, Man: Jamal, Darnell" in told(saved)[-1]
    assert [*instrument_of(study).factorial.wordings[0].by_levels] == [*NAMES][:2]


@pytest.mark.parametrize(
    ("names", "fault"),
    [
        ({("Man", "White"): ["Greg"]}, "needs a level of each of these, in order: race, sex"),
        ({("White", "Man"): ["Sam"], ("White", "Woman"): ["Sam"]}, "“Sam” is used twice"),
    ],
)
def test_lists_that_cannot_be_right_are_refused(names, fault):
    with pytest.raises(Refusal, match=fault):
        Factorial.parse(audit(names=names))


@pytest.mark.parametrize(
    ("revised", "effects"),
    [
        (audit(names=NAMES | {("White", "Man"): ["Greg", "Jay"]}), ["alters"]),
        (audit(names={("Black", "Man"): ["Greg"]}), ["breaks", "alters"]),
        (audit() | {"wordings": []}, ["breaks"]),
    ],
)
def test_once_answered_a_name_may_be_replaced_but_not_moved(revised, effects):
    answered = CONJOINT.changed(factorial=audit())
    changes = changes_of_meaning(answered, answered.changed(factorial=revised))
    assert [change.effect for change in changes] == effects
