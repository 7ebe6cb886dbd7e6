"""What a new version must keep of an answered one, so that the old answers stay readable."""

from collections.abc import Iterator

from survey.rules.instrument import Instrument
from survey.rules.questions import Question


def broken_promises(answered: Instrument, revised: Instrument) -> Iterator[str]:
    """A sentence for each change that would orphan or distort what was collected."""
    if revised.pay.currency != answered.pay.currency:
        yield f"The currency must stay {answered.pay.currency}, since a study has only one."
    for arm in answered.conditions:
        if not revised.condition(arm.key):
            yield f"The condition “{arm.label}” must stay, with its key “{arm.key}”."
    for before, after in (
        (answered.questions, revised.questions),
        (answered.background_questions, revised.background_questions),
    ):
        by_key = {question.key: question for question in after}
        for question in before:
            if fault := _question_fault(question, by_key.get(question.key)):
                yield f"The question “{question.text}” {fault}."


def _question_fault(old: Question, new: Question | None) -> str | None:
    if new is None:
        return f"must stay, with its key “{old.key}”"
    if new.type != old.type:
        return "must keep its type"
    old_keys, new_keys = list(old.numbers), list(new.numbers)
    # Analyses number options by their place, and a longer scale gives each number a new meaning.
    if old.type == "scale" and new_keys != old_keys:
        return "must keep the points of its scale, in their order"
    if new_keys[: len(old_keys)] != old_keys:
        return "must keep its options, in their order. New ones can follow them"
    meant = {option.label.casefold(): option.key for option in old.options}
    for option in new.options:
        if meant.get(option.label.casefold(), option.key) != option.key:
            return f"cannot move the label “{option.label}” to another option"
    return None
