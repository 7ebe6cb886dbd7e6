"""Reading a study's answers as given without advice or after it."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from analysis.snapshots.answers import Answers, values_of
from survey.rules.questions import Question
from survey.rules.refusal import Refusal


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


def check_scale(advice: Iterable[Any], question: Question) -> None:
    """Refuse advice that cannot be on the scale of the answers."""
    values, (low, high) = pd.Series(list(advice), dtype=float).dropna(), question.ends
    if values.empty:
        raise Refusal(
            "The advice has no number on the scale of the answers. Choose a column that has."
        )
    least, most = values.min(), values.max()
    if least < low or most > high:
        raise Refusal(
            f"The advice runs from {least:g} to {most:g}, and the answers from {low:g} to "
            f"{high:g}. Choose a column that has the advice on the scale of the answers."
        )


def looks_unscaled(advice: Iterable[Any], question: Question) -> bool:
    """Deciles and fractions lie between 0 and 100 too."""
    return question.type == "probability" and pd.Series(list(advice), dtype=float).max() <= 10
