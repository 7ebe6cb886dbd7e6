"""Checks of advice and feedback."""

from collections.abc import Collection, Iterator

from survey.rules.advice import Advice
from survey.rules.checklist.item import Design, Item, Part, braced
from survey.rules.columns import as_text
from survey.rules.questions import Question, parts_of
from survey.rules.stages import ANSWER
from survey.rules.vignette import placeholders


def check_stages(design: Design) -> Iterator[Item]:
    """Each finding once, though several conditions may share it."""
    items = (item for arm in design.instrument.arms for item in _check_arm(design, arm))
    yield from dict.fromkeys(items)
    instrument = design.instrument
    if not instrument.has_advice and any(one.after_advice for one in instrument.questions):
        text = "Some questions are asked after advice, but no participant is given any."
        yield Item("fault", "advice", text)
    if instrument.repeated_cases and (instrument.has_advice or instrument.feedback):
        text = "A repeated case comes after its advice or outcome, so it tests memory of those."
        yield Item("warning", "cases", text)


def _check_arm(design: Design, arm: str) -> Iterator[Item]:
    instrument, condition = design.instrument, design.instrument.condition(arm)
    advice, stages = instrument.advice_for(arm), instrument.stages_for(arm)
    where = f" in “{condition.label}”" if condition else ""
    if instrument.questions and not stages[0]:
        yield Item("fault", "questions", f"No question is asked before any advice{where}.")
    elif instrument.questions and not stages[-1]:
        text = f"No question is asked after the advice{where}. Add one, or show the advice first."
        yield Item("fault", "questions", text)

    of_advice = {"advice", "score"} if advice and advice.has_source else set()
    if advice:
        part: Part = "conditions" if condition and condition.advice else "advice"
        name = f"The advice{where}" if part == "conditions" else "The advice"
        if not advice.text.strip():
            yield Item("fault", part, f"{name} has no words.")
        known = of_advice | _answers(*stages[:-1])
        yield from _check_text(design, advice.text, known, part, name)
        if advice.gives_score:
            yield from _check_source(design, advice, parts_of(stages[-1]), part, name)

    known = of_advice | _answers(*stages) | ({"outcome"} if design.outcome else set())
    yield from _check_text(
        design, instrument.feedback_for(arm), known, "advice", f"The feedback{where}"
    )
    if instrument.practice.size and (text := instrument.practice.feedback):
        yield from _check_text(design, text, known, "practice", f"The practice feedback{where}")
    yield from _check_outcomes(design, arm)


def _check_outcomes(design: Design, arm: str) -> Iterator[Item]:
    for cases, is_practice in ((design.cases, False), (design.practice.values(), True)):
        text = design.instrument.feedback_for(arm, is_practice=is_practice)
        if design.outcome and "outcome" in placeholders(text):
            name, which = design.outcome.name, "practice cases" if is_practice else "cases"
            if blanks := sum(not as_text(case.get(name)) for case in cases):
                text = f"{blanks:,} of the {which} have no outcome to give as feedback."
                yield Item("warning", "practice" if is_practice else "advice", text)


def _answers(*stages: tuple[Question, ...]) -> set[str]:
    return {ANSWER + question.key for stage in stages for question in parts_of(stage)}


def _check_text(
    design: Design, text: str, known: Collection[str], part: Part, name: str
) -> Iterator[Item]:
    shown = {column.name for column in design.columns if not column.is_hidden}
    if unknown := [one for one in placeholders(text) if one not in shown and one not in known]:
        usable = f", and {braced(sorted(known))}" if known else ""
        text = f"{name} cannot use {braced(unknown)}. It can use what a vignette can{usable}."
        yield Item("fault", part, text)


def _check_source(
    design: Design, advice: Advice, asked: tuple[Question, ...], part: Part, name: str
) -> Iterator[Item]:
    if advice.column and advice.column not in [c.name for c in design.columns if c.role == "score"]:
        yield Item("fault", part, f"{name} needs a score, and “{advice.column}” is no such column.")
        return
    pairs = zip([*design.keys, *design.practice], design.shown, strict=True)
    scores = [advice.score(key, values, design.columns) for key, values in pairs]
    numbers = [number for score in scores if (number := advice.number(score)) is not None]
    known = len(numbers) if advice.values else sum(as_text(score) != "" for score in scores)
    if known < len(scores):
        yield Item("fault", part, f"{name} has no value for {len(scores) - known:,} of the cases.")
        return
    yield Item("passed", part, f"{name} shows a score, deliberately, and every case has one.")
    scale = next((one for one in asked if one.is_quantity and one.role != "confidence"), None)
    if scale and numbers:
        (low, high), least, most = scale.ends, min(numbers), max(numbers)
        if least < low or most > high or (scale.type == "probability" and most <= 10):
            yield Item(
                "warning",
                part,
                f"{name} runs from {least:g} to {most:g}, which does not look like the scale of "
                f"“{scale.text}”. The weight on advice needs both on one scale.",
            )
