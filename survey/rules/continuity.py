"""What a new version must keep of an answered one, so that the old answers stay readable."""

from collections.abc import Iterable, Iterator, Mapping

from survey.rules.comparisons import Comparisons
from survey.rules.instrument import Condition, Instrument
from survey.rules.questions import Option, Question

TIMINGS = {"first": "before any answer", "between": "between two answers", "never": "withheld"}


def broken_promises(answered: Instrument, revised: Instrument) -> Iterator[str]:
    """A sentence for each change that would orphan or distort what was collected."""
    if revised.pay.currency != answered.pay.currency:
        yield f"The currency must stay {answered.pay.currency}, since a study has only one."
    for one in answered.conditions:
        if not revised.condition(one.key):
            yield f"The condition “{one.label}” must stay, with its key “{one.key}”."
    for label in _moved(*(_labels(each.conditions) for each in (answered, revised))):
        yield f"The name “{label}” cannot move to another condition."
    if _grid(answered) != _grid(revised):
        yield (
            "What is drawn must stay: the attributes, their levels and weights, and the forbidden "
            "combinations. How a level reads can be changed under the vignette."
        )
    if (old := answered.comparisons) and not _keeps_comparisons(old, revised.comparisons):
        yield "The pairs and triplets must stay, and any scale of likeness must keep its points."
    for key in answered.arms:
        then, now = (_timing(each, key) for each in (answered, revised))
        # Analyses tell an answer without advice from one with it by the condition's timing.
        if now != then and (then, now) != ("never", "between"):
            where = f" in “{arm.label}”" if (arm := answered.condition(key)) else ""
            yield f"The advice{where} must stay {TIMINGS[then]}. A new condition can differ."
    for before, after in (
        (answered.questions, revised.questions),
        (answered.background_questions, revised.background_questions),
    ):
        by_key = {question.key: question for question in after}
        for question in before:
            if fault := _question_fault(question, by_key.get(question.key)):
                yield f"The question “{question.text}” {fault}."
        for text in _moved(*({q.key: q.text for q in asked} for asked in (before, after))):
            yield f"The words “{text}” cannot move to another question."


def rereads_answers(answered: Instrument, revised: Instrument) -> bool:
    """Whether roles or right answers differ. That is allowed, so that a wrong one can be mended."""

    def reading(question: Question) -> tuple[object, ...]:
        right = {o.key: o.correct_for for o in question.options if o.correct_for}
        return question.role, question.chance_of, right

    pairs = ((old, revised.question(old.key)) for old in answered.questions)
    return any(new and reading(old) != reading(new) for old, new in pairs)


def rewordings(answered: Instrument, revised: Instrument) -> list[tuple[str, str]]:
    """The old and new words of each question and option. Mending a typo is allowed."""
    old, new = _words(answered), _words(revised)
    return [(old[key], new[key]) for key in old if new.get(key, old[key]) != old[key]]


def _timing(instrument: Instrument, arm: str) -> str:
    return advice.shown if (advice := instrument.advice_for(arm)) else "never"


def _words(instrument: Instrument) -> dict[tuple[str, str], str]:
    words = {}
    for question in (*instrument.questions, *instrument.background_questions):
        words[question.key, ""] = question.text
        words |= {(question.key, option.key): option.label for option in question.options}
    if asked := instrument.comparisons:
        texts = (asked.triplet_question, asked.pair_question, *asked.pair_scale)
        words |= {("", str(place)): text for place, text in enumerate(texts)}
    return words


def _keeps_comparisons(old: Comparisons, new: Comparisons | None) -> bool:
    if new is None or (old.triplets and not new.triplets):
        return False
    labels = (dict(zip(one.likeness, one.pair_scale, strict=False)) for one in (old, new))
    return not old.pairs or bool(new.pairs and old.likeness == new.likeness and not _moved(*labels))


def _grid(instrument: Instrument) -> tuple[object, ...] | None:
    if (factorial := instrument.factorial) is None:
        return None
    levels = {one.name: list(one.weighted.items()) for one in factorial.attributes}
    return factorial.draws, levels, factorial.forbidden


def _question_fault(old: Question, new: Question | None) -> str | None:
    if new is None:
        return f"must stay, with its key “{old.key}”"
    if new.type != old.type:
        return "must keep its type"
    if new.after_advice != old.after_advice:
        return f"must stay {'after' if old.after_advice else 'before'} the advice"
    old_keys, new_keys = list(old.numbers), list(new.numbers)
    # Analyses number options by their place, and a longer scale gives each number a new meaning.
    if old.type == "scale" and new.numbers != old.numbers:
        return "must keep the points of its scale, in their order"
    if new_keys[: len(old_keys)] != old_keys:
        return "must keep its options, in their order. New ones can follow them"
    if moved := _moved(_labels(old.options), _labels(new.options)):
        return f"cannot move the label “{moved[0]}” to another option"
    return None


def _labels(items: Iterable[Condition | Option]) -> dict[str, str]:
    return {item.key: item.label for item in items}


def _moved(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The words that one key has given up and another has taken."""
    then, now = ({key: text.casefold() for key, text in each.items()} for each in (old, new))
    given_up = {text for key, text in then.items() if now.get(key, text) != text}
    return [new[key] for key, text in now.items() if text in given_up and then.get(key) != text]
