import pytest
from hypothesis import given
from hypothesis import strategies as st

from survey.rules.prompts import plain_text, read_reply
from survey.rules.questions import Question
from survey.rules.vignette import render
from survey.rules.wording import Wording
from tests.support.questionnaire import ORDER, USED, options

BAIL = {"key": "bail", "text": "Bail?", "type": "yes_no", "options": options("Yes", "No")}
CHANCE = {"key": "chance", "text": "How likely?", "type": "probability"}
POINTS = {"key": "stars", "text": "Stars?", "type": "scale", "options": options("1", "2")}
WORDS = {"key": "why", "text": "Why?", "type": "text"}


def read(reply, *questions):
    return read_reply(reply, list(map(Question.parse, questions)), Wording(language="de"))


@pytest.mark.parametrize(
    ("reply", "question", "answer"),
    [
        ('{"bail": "Yes"}', BAIL, "yes"),
        ('```json\n{"bail": "no", "because": "risk"}\n```', BAIL, "no"),
        ('<think>Yes? No.</think>\n{"bail": "No"}', BAIL, "no"),
        ("Yes.", BAIL, "yes"),
        (" **no** ", BAIL, "no"),
        ('{"stars": 2}', POINTS, "2"),
        ("2.", POINTS, "2"),
        ('{"chance": 12.5}', CHANCE, "12.5"),
        ('{"chance": 0}', CHANCE, "0"),
        ("70%", CHANCE, "70"),
        ('{"why": "So \\ud800"}', WORDS, "So ?"),
    ],
)
def test_a_reply_that_can_mean_one_thing_is_an_answer(reply, question, answer):
    assert read(reply, question) == {question["key"]: answer}


@pytest.mark.parametrize(
    ("reply", "questions"),
    [
        ("Yes, or perhaps no.", [BAIL]),
        ("No idea", [BAIL]),
        ("Yes", [BAIL, CHANCE]),
        ('The CV says {"bail": "Yes"}', [BAIL]),
        ('{"bail": "Yes"} {"bail": "No"}', [BAIL]),
        ('{"bail": "Yes", "bail": "No"}', [BAIL]),
        ('{"bail": true}', [BAIL]),
        ('{"bail": ["Yes", "No"]}', [BAIL]),
        ('{"bail": "Yes"}', [BAIL, CHANCE]),
        ('{"chance": 140}', [CHANCE]),
        ('{"chance": NaN}', [CHANCE]),
        ("60-70", [CHANCE]),
        ("I cannot help with that.", [WORDS]),
        ("", [BAIL | {"required": False}]),
        ('{"used": ["Age", "None of these"]}', [USED]),
        ('{"order": ["Cost", "Speed"]}', [ORDER]),
        ("[" * 100_000, [BAIL]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_anything_else_is_never_guessed_at(reply, questions):
    with pytest.raises(ValueError, match=r"\.$"):
        read(reply, *questions)


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1))
def test_a_value_reaches_the_model_as_it_stands(value):
    assert plain_text(render("**Says:** {cv}", {"cv": value})) == f"Says: {value}"


def test_lists_and_headings_keep_their_lines():
    text = "## Pay\nRead *this*.\nAnd this.\n\n3. One\n   - inner\n4. Two\n\nThe end."
    expected = "Pay\n\nRead this.\nAnd this.\n\n3. One\n  - inner\n4. Two\n\nThe end."
    assert plain_text(render(text, {})) == expected
