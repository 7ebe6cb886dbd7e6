"""Reading a study's answers as given without advice or after it."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.snapshots.answers import Answers, values_of
from survey.rules.questions import Question
from survey.rules.refusal import Refusal

# The parameters that turn a score into a recommendation.
CUTS = ("yes_from", "yes_below")


def before_and_after(answers: Answers, parameters: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each judgment, with its `condition`, and NaN for a `first` or `final` it lacks."""
    instrument, judgments = answers.instrument, answers.judgments
    arms = judgments["participant"].map(answers.participants["condition"])
    given = judgments[["participant", "case"]].assign(condition=arms)
    for name in ("first", "final"):
        question = instrument.question(parameters[name])
        assert question is not None
        given[name] = values_of(judgments, question)
    if instrument.has_advice:
        advice = {arm: instrument.advice_for(arm) for arm in arms.unique()}
        timing = arms.map({arm: one.shown if one else "never" for arm, one in advice.items()})
        given.loc[timing == "first", "first"] = float("nan")
        given.loc[timing == "never", "final"] = float("nan")
    return given


def as_answers(advice: pd.Series, question: Question, parameters: Mapping[str, Any]) -> pd.Series:
    """The advice as numbers. For a decision, 1 recommends the affirmative and 0 the other."""
    words = {one for one in advice.unique() if isinstance(one, str)}
    if words:
        return advice.map({word: _recommended(word, question) for word in words}).astype(float)
    numbers, (least, limit) = advice.astype(float), map(parameters.get, CUTS)
    if least is None and limit is None:
        return numbers
    ends = -math.inf if least is None else least, math.inf if limit is None else limit
    return numbers.between(*ends, inclusive="left").astype(float).where(numbers.notna())


def _recommended(word: str, question: Question) -> float:
    for option in question.options if question.is_binary else ():
        if word.casefold() in (option.key.casefold(), option.label.casefold()):
            return question.value(option.key)
    raise Refusal(f"The advice “{word}” is not an answer to “{question.text}”.")


def labels_of(decision: Question) -> list[str]:
    """Of the answer that counts as 0, and then of the one that counts as 1."""
    return [one.label for one in sorted(decision.options, key=lambda one: decision.value(one.key))]


def check_scale(advice: pd.Series, question: Question) -> None:
    """Refuse advice that cannot be on the scale of the answers."""
    values, (low, high) = advice.dropna(), question.ends
    if values.empty:
        raise Refusal(
            "The advice has no number on the scale of the answers. Choose a column that has."
        )
    least, most = values.min(), values.max()
    if question.is_binary and not values.isin((0, 1)).all():
        raise Refusal(
            f"The advice is a score from {least:g} to {most:g}. Say from which value, or below "
            f"which, it recommends “{question.affirmative.label}”."
        )
    if least < low or most > high:
        raise Refusal(
            f"The advice runs from {least:g} to {most:g}, and the answers from {low:g} to "
            f"{high:g}. Choose a column that has the advice on the scale of the answers."
        )


def looks_unscaled(advice: pd.Series, question: Question) -> bool:
    """Deciles and fractions lie between 0 and 100 too."""
    return question.type == "probability" and advice.max() <= 10
