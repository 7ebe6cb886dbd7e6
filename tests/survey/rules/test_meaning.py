import pytest

from survey.rules.definition import read_template
from survey.rules.instrument import Instrument
from survey.rules.meaning import COMPARED_IN_PARTS, WITHOUT_BEARING, changes_of_meaning
from tests.support import made_up

ADVICE, CONJOINT, TRIPLETS = (
    read_template(name).instrument for name in ("advice", "conjoint", "triplets")
)
FIRST, FINAL = ADVICE.questions
CASES = list(made_up.defendants(40).values())
AGE = {"key": "years", "text": "Your age?", "type": "number", "minimum": 18, "maximum": 99}
ASKS_AGE = ADVICE.changed(questions_after=[AGE])
PAIRS = TRIPLETS.changed(comparisons={"pairs": 5})
ARMS = ADVICE.changed(
    conditions=[{"key": "a", "label": "A"}, {"key": "b", "label": "B", "vignette": "{age}"}]
)


def effects(answered, **changes):
    found = changes_of_meaning(answered, answered.changed(**changes), made_up.COLUMNS, CASES)
    return {change.effect for change in found}


def age(**changes):
    return {"questions_after": [AGE | changes]}


def reads(instrument, column, **phrasing):
    return {"phrasing": instrument.phrasing | {column: phrasing}}


def worded(instrument, **words):
    return {"wording": instrument.wording.changed(**words)}


def arms(first, second):
    return {
        "conditions": [{"key": "a", "label": "A", **first}, {"key": "b", "label": "B", **second}]
    }


def flipped(question):
    return question.changed(options=[o.changed(is_right=not o.is_right) for o in question.options])


def labelled(first, second):
    one, other, *rest = CONJOINT.factorial.attributes
    attributes = [one.changed(label=first), other.changed(label=second), *rest]
    return {"factorial": CONJOINT.factorial.changed(attributes=attributes)}


BREAKING = {
    "a higher minimum": (ASKS_AGE, age(minimum=21)),
    "a lower maximum": (ASKS_AGE, age(maximum=65)),
    "a first maximum": (ADVICE.changed(**age(maximum=None)), age()),
    "a longer slider": (ADVICE.changed(**age(slider=True)), age(slider=True, maximum=120)),
    "swapped levels": (CONJOINT, reads(CONJOINT, "age", values={"24": "56", "56": "24"})),
    "a level read as another": (CONJOINT, reads(CONJOINT, "age", values={"56": "24"})),
    "swapped values": (ADVICE, reads(ADVICE, "sex", values={"Male": "woman", "Female": "man"})),
    "a value read as one unphrased": (
        ADVICE,
        reads(ADVICE, "race", values={"Hispanic": "Caucasian"}),
    ),
    "a blank read as a value": (ADVICE, reads(ADVICE, "c_charge_desc", blank="Battery")),
    "swapped labels of attributes": (CONJOINT, labelled("Skills test", "Experience")),
    "another row's heading": (TRIPLETS, reads(TRIPLETS, "priors_count", heading="Age")),
    "swapped profiles": (
        CONJOINT,
        worded(CONJOINT, first_profile="Applicant B", second_profile="Applicant A"),
    ),
    "swapped sides": (TRIPLETS, worded(TRIPLETS, first_case="Case B", second_case="Case A")),
    "swapped yes and no": (PAIRS, worded(PAIRS, alike="No", not_alike="Yes")),
    "swapped vignettes": (ARMS, arms({"vignette": "{age}"}, {"instructions": "Other words."})),
    "a condition made another": (ARMS, arms({}, {})),
    "a question turned into its opposite": (
        ADVICE,
        {"questions": [FIRST.changed(text="Will they stay clean?", chance_of="0"), FINAL]},
    ),
    "a flipped right answer": (
        ADVICE,
        {"comprehension_questions": [flipped(ADVICE.comprehension_questions[0])]},
    ),
}
ALTERING = {
    "a wider range": (ASKS_AGE, age(maximum=120)),
    "an optional question": (ASKS_AGE, age(required=False)),
    "a reworded level": (CONJOINT, reads(CONJOINT, "age", values={"24": "24 years"})),
    "a reworded heading": (TRIPLETS, reads(TRIPLETS, "age", heading="Alter")),
    "a reworded attribute": (CONJOINT, labelled("Years of work", "Skills test")),
    "a reworded answer": (PAIRS, worded(PAIRS, alike="Alike")),
    "one condition's vignette": (ARMS, arms({}, {"vignette": "Aged {age}"})),
    "the instructions": (ADVICE, {"instructions": "Guess."}),
    "the layout": (ADVICE, {"layout": "table"}),
    "the advice's scale": (ADVICE, {"advice": ADVICE.advice.changed(values={}, times=10)}),
    "the bonus": (ADVICE, {"pay": ADVICE.pay.changed(brier_bonus="0.5")}),
}
HARMLESS = {
    "the debrief": (ADVICE, {"debrief": "Thanks."}),
    "the base pay": (ADVICE, {"pay": ADVICE.pay.changed(base="9")}),
    "a button": (ADVICE, worded(ADVICE, next="Next")),
    "a new question": (ADVICE, age()),
    "a dropped comprehension question": (ADVICE, {"comprehension_questions": []}),
    "a new condition": (ARMS, {"conditions": [*ARMS.conditions, {"key": "c", "label": "C"}]}),
}


@pytest.mark.parametrize("name", BREAKING)
def test_what_would_misread_earlier_answers_breaks_them(name):
    answered, changes = BREAKING[name]
    assert "breaks" in effects(answered, **changes)


@pytest.mark.parametrize("name", ALTERING)
def test_what_later_people_see_differently_only_alters(name):
    answered, changes = ALTERING[name]
    assert effects(answered, **changes) == {"alters"}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_no_answer_depends_on_changes_no_meaning(name):
    answered, changes = HARMLESS[name]
    assert effects(answered, **changes) == set()


def test_another_outcome_for_a_chance_rescores():
    assert effects(ADVICE, questions=[FIRST.changed(chance_of="0"), FINAL]) == {"rescores"}


def test_the_lists_name_real_fields_and_any_other_field_alters():
    assert set(Instrument.model_fields) > WITHOUT_BEARING | COMPARED_IN_PARTS
    assert effects(TRIPLETS, shuffle_rows=False) == {"alters"}
