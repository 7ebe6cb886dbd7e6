"""The words of advice and feedback, which alone may show a score or an outcome."""

from collections.abc import Mapping, Sequence

from survey.rules.advice import Advice
from survey.rules.columns import CaseValues, Column, Value
from survey.rules.display import visible
from survey.rules.instrument import Instrument
from survey.rules.questions import Question, with_scores
from survey.rules.vignette import render

ANSWER = "answer:"  # and a question's key, as a placeholder
NO_ANSWER = "–"


def remark_html(
    text: str,
    instrument: Instrument,
    columns: Sequence[Column],
    case: tuple[str, CaseValues],
    *,
    advice: Advice | None,
    answers: Mapping[str, str],
    tells_outcome: bool,
) -> str:
    """Besides the case's values, the text can have these.

    `{advice}` is on the scale of the answers, and `{score}` as its source gives it. `{answer:key}`
    is the participant's own answer, and `{outcome}` what happened.
    """
    key, values = case
    own: dict[str, Value] = {}
    if advice and advice.has_source:
        score = advice.score(key, values, columns)
        own["score"] = own["advice"] = instrument.show(advice.column, score)
        if (number := advice.number(score)) is not None:
            own["advice"] = number
    for column in columns if tells_outcome else ():
        if column.role == "outcome":
            own["outcome"] = instrument.show(column.name, values[column.name])
    answers = with_scores(instrument.questions)(answers)
    for question in instrument.case_parts:
        own[ANSWER + question.key] = _as_value(question, answers.get(question.key))
    # A column that shares a name with one of these must not lend it its phrasing.
    phrasing = {name: rules for name, rules in instrument.phrasing.items() if name not in own}
    shown = {**visible(instrument, columns, values), **own}
    return render(text, shown, phrasing, instrument.wording.language)


def _as_value(question: Question, answer: str | None) -> Value:
    if answer is None:
        return NO_ANSWER
    return float(answer) if question.is_typed_number else question.label_of(answer)
