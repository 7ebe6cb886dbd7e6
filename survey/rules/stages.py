"""What advice and feedback can say besides the case's own values, by placeholder."""

from collections.abc import Mapping, Sequence

from survey.rules.advice import Advice
from survey.rules.columns import CaseValues, Column, Value
from survey.rules.instrument import Instrument
from survey.rules.vignette import Phrasing

ANSWER = "answer:"  # and a question's key
NO_ANSWER = "–"


def advice_values(
    instrument: Instrument, advice: Advice, case: str, values: CaseValues, columns: Sequence[Column]
) -> dict[str, Value]:
    """`{advice}` is on the scale of the answers, and `{score}` as its source gives it."""
    if not advice.has_source:
        return {}
    score = advice.score(case, values, columns)
    worded, number = _worded(instrument, advice.column, score), advice.number(score)
    return {"advice": worded if number is None else number, "score": worded}


def outcome_values(
    instrument: Instrument, outcome: Column | None, values: CaseValues
) -> dict[str, Value]:
    return {"outcome": _worded(instrument, outcome.name, values[outcome.name])} if outcome else {}


def answer_values(instrument: Instrument, answers: Mapping[str, str]) -> dict[str, Value]:
    """The participant's own answers about the case, as they saw them."""
    values: dict[str, Value] = {}
    for question in instrument.questions:
        given = answers.get(question.key, NO_ANSWER)
        values[ANSWER + question.key] = (
            option.label if (option := question.option(given)) else given
        )
    return values


def _worded(instrument: Instrument, column: str, value: Value) -> str:
    return (instrument.phrasing.get(column) or Phrasing()).phrase(value)
