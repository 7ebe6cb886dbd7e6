import pytest

from tests.support.design import address, instrument_of, submit, told


def options(*labels):
    rows = {f"options-{row}-label": label for row, label in enumerate(labels)}
    return {**rows, "options-TOTAL_FORMS": len(labels)}


def add(client, study, group, type_, fields):
    return submit(client, address("design-question-new", study, group, type_), fields)


def test_a_scale_of_any_length_is_numbered_from_one(owner_client, draft):
    labels = [f"{share}%" for share in range(101)]
    add(owner_client, draft, "questions", "scale", {"text": "Chance?", **options(*labels)})
    question = instrument_of(draft).question("chance")
    assert [option.key for option in question.options] == [str(n) for n in range(1, 102)]


def test_a_choice_takes_its_codes_from_its_labels(owner_client, draft):
    fields = {"text": "Status", **options("Employed", "", "Retraité", "学生")}
    add(owner_client, draft, "questions_before", "choice", fields)
    (question,) = instrument_of(draft).questions_before
    assert question.key == "status_2"  # exports have a column named status
    assert list(question.numbers) == ["employed", "retraite", "3"]


def test_a_screening_question_can_end_the_study(owner_client, draft):
    fields = {"text": "Have you been a juror?", "options-1-screens_out": "on"}
    add(owner_client, draft, "screening_questions", "yes_no", fields)
    (question,) = instrument_of(draft).screening_questions
    assert {one.key: one.screens_out for one in question.options} == {"yes": False, "no": True}


def test_numbers_and_text_can_be_optional(owner_client, draft):
    age = {"text": "Age?", "minimum": 18, "maximum": 99}
    add(owner_client, draft, "questions_after", "number", age)
    add(owner_client, draft, "questions_after", "text", {"text": "Why?", "required": None})
    age, why = instrument_of(draft).questions_after
    assert (age.read_answer("17"), age.read_answer("18"), age.required) == (None, "18", True)
    assert (why.type, why.required) == ("text", False)


def test_right_answers_are_chosen_from_the_outcomes(owner_client, draft):
    swapped = {"options-0-correct_for": "1", "options-1-correct_for": "0"}
    submit(owner_client, address("design-question", draft, "bail"), swapped)
    assert instrument_of(draft).question("bail").option("yes").correct_for == "1"


@pytest.mark.parametrize(
    ("group", "type_", "fields", "cause"),
    [
        ("questions", "scale", options("Only"), "needs two options or more"),
        ("questions", "choice", options("Same", "same"), "is used twice"),
        ("questions", "yes_no", {"options-1-label": ""}, "Both yes and no need a label."),
        ("questions", "yes_no", {"role": "decision"}, "only one question can"),
        ("questions", "yes_no", {"key": "bail"}, "“bail” is used twice"),
        ("questions", "yes_no", {"key": "My key"}, "Use lower-case letters"),
        ("questions_after", "number", {"minimum": 5, "maximum": 1}, "below the lowest"),
    ],
)
def test_a_faulty_question_is_refused(owner_client, draft, group, type_, fields, cause):
    assert cause in add(owner_client, draft, group, type_, {"text": "Q", **fields}).text
    assert instrument_of(draft) == draft.protocol.instrument


def test_checks_follow_a_renamed_question_and_go_with_a_removed_one(owner_client, draft):
    submit(owner_client, address("design-question", draft, "likelihood"), {"key": "risk"})
    url = address("design-question-arrange", draft, "confidence")
    assert "That removed 2 attention checks." in told(owner_client.post(url, {"remove": ""}))
    assert [check.question for check in instrument_of(draft).attention_checks] == ["risk"] * 3


def test_questions_can_be_reordered(owner_client, draft):
    owner_client.post(address("design-question-arrange", draft, "confidence"))
    keys = [question.key for question in instrument_of(draft).questions]
    assert keys == ["likelihood", "confidence", "bail"]


def test_attention_checks_can_be_added_and_removed(owner_client, draft):
    fields = {f"checks-{row}-answer": "" for row in range(1, 5)} | {"checks-5-answer": "bail:no"}
    submit(owner_client, address("design-checks", draft), fields)
    checks = [(check.question, check.answer) for check in instrument_of(draft).attention_checks]
    assert checks == [("likelihood", "2"), ("bail", "no")]


def test_a_grid_is_pasted_and_saves_untouched_as_it_was(owner_client, draft):
    fields = {"text": "Trust", "rows": "relied = I relied on it\n\nI doubted it (reversed)"}
    add(owner_client, draft, "questions_after", "grid", fields | {"pasted": "No\nSomewhat\nYes"})
    (grid,) = instrument_of(draft).questions_after
    assert [(row.key, row.text, row.reversed) for row in grid.rows] == [
        ("relied", "I relied on it", False),
        ("trust2", "I doubted it", True),
    ]
    assert grid.numbers == {"1": 1, "2": 2, "3": 3}
    again = submit(owner_client, address("design-question", draft, "trust"))
    assert told(again)[-1] == "Nothing was changed."


def test_a_follow_up_keeps_to_its_question(owner_client, draft):
    used = {"text": "Used", "options-1-exclusive": "on", **options("Age", "None")}
    add(owner_client, draft, "questions_before", "several", used)
    add(owner_client, draft, "questions_after", "text", {"text": "Why", "show_if": ["used:age"]})
    assert instrument_of(draft).questions_before[0].options[1].exclusive

    submit(owner_client, address("design-question", draft, "used"), {"key": "cues"})
    submit(owner_client, address("design-question", draft, "why"))
    assert instrument_of(draft).questions_after[0].show_if.plain() == {
        "question": "cues",
        "answers": ["age"],
    }
    removed = owner_client.post(
        address("design-question-arrange", draft, "cues"), {"remove": ""}, follow=True
    )
    assert "“Why” is shown only after" in removed.text


def test_a_duplicate_follows_its_original_under_new_keys(owner_client, draft):
    fields = {"text": "Trust", "rows": "relied = I relied on it", "pasted": "No\nYes"}
    add(owner_client, draft, "questions", "grid", fields)
    for key in ("trust", "trust", "likelihood"):
        owner_client.post(address("design-question-arrange", draft, key), {"duplicate": ""})
    parts = instrument_of(draft).case_parts
    assert [part.key for part in parts] == [
        *("likelihood", "likelihood_2", "bail", "confidence"),
        *("relied", "trust", "relied_3", "trust_3", "relied_2", "trust_2"),
    ]
    assert [part.role for part in parts[:2]] == ["rating", None]
