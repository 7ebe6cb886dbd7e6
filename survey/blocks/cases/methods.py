"""The sentences of the methods that say what was drawn, advised and practised."""

from collections.abc import Iterator

from survey.rules.factorial import Attribute
from survey.rules.instrument import Instrument
from survey.rules.prose import counted, listed

TIMINGS = {
    "between": "answered, saw advice, and answered again",
    "first": "saw advice before they answered",
}


def describe_design(instrument: Instrument) -> Iterator[str]:
    if instrument.has_tasks:
        yield _task(instrument)
    if factorial := instrument.factorial:
        each = "profile" if instrument.draws_profiles else "case and participant"
        attributes = listed(list(map(_attribute, factorial.attributes)))
        yield f"For each {each}, we drew at random {attributes}."
        for rule in factorial.forbidden:
            parts = [f"{factorial.by_name[name].title} {' or '.join(rule[name])}" for name in rule]
            yield f"We never drew {' with '.join(parts)}."
        for one in factorial.wordings:
            stands_for = listed([factorial.by_name[name].title for name in one.attributes])
            lists = "; ".join(
                f"{', '.join(own.levels)}: {', '.join(own.texts)}" for own in one.lists
            )
            yield (
                f"“{one.title}” stood for {stands_for}. We drew it from the list for those levels "
                f"({lists}), and no participant met one twice until its list ran out."
            )
    if instrument.layout == "table" and instrument.shuffle_rows:
        yield "Cases stood in a table, whose rows were ordered at random once for each participant."
    if instrument.has_advice or instrument.feedback:
        yield from map(_stages, [instrument] * len(instrument.arms), instrument.arms)
    before = {
        "comprehension question": len(instrument.comprehension_questions),
        "practice case": instrument.practice.size,
    }
    if unscored := [counted(count, noun) for noun, count in before.items() if count]:
        yield f"They began with {listed(unscored)}, which no analysis or bonus counts."


def _task(instrument: Instrument) -> str:
    shown = "profiles" if instrument.draws_profiles else "cases, grouped and placed at random"
    text = f"Each page showed {instrument.cases_per_page} {shown}."
    if not instrument.choice_question:
        return text
    if instrument.offers_neither:
        return f"{text} Participants chose one of them, or “{instrument.wording.neither}”."
    return f"{text} Participants had to choose one of them."


def _attribute(attribute: Attribute) -> str:
    weights = ":".join(f"{weight:g}" for weight in attribute.weights)
    return f"{attribute.title} ({', '.join(attribute.levels)}{weights and f'; weights {weights}'})"


def _stages(instrument: Instrument, key: str) -> str:
    advice, arm = instrument.advice_for(key), instrument.condition(key)
    who = f"In “{arm.label}”, participants" if arm else "Participants"
    did = TIMINGS[advice.shown] if advice else "answered without advice"
    if instrument.feedback_for(key):
        did += ", and got feedback on each case"
    return f"{who} {did}."
