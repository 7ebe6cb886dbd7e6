"""Checks of the words around the cases."""

from collections.abc import Iterator

from survey.rules.checklist.item import Design, Item, Part, braced
from survey.rules.vignette import placeholders
from survey.rules.wording import Wording

TEXT_PLACEHOLDERS = {
    "cases": "how many cases each participant reads, with repeats",
    "comparisons": "how many pairs and triplets each participant answers, with repeats",
    "minutes": "the expected time",
    "base": "the base pay",
    "bonus": "the bonus for a right decision",
    "penalty": "the penalty for a wrong one",
    "most_bonus": "the largest bonus that anyone can earn",
}


def text_faults(text: str) -> list[str]:
    """What is wrong with consent, instructions or a debrief, as phrases that follow its name."""
    unknown = [name for name in placeholders(text) if name not in TEXT_PLACEHOLDERS]
    return [f"can use {braced(TEXT_PLACEHOLDERS)}, but not {braced(unknown)}"] if unknown else []


def check_texts(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if not instrument.consent.strip():
        yield Item("fault", "texts", "There is no consent text for participants to agree to.")
    texts: list[tuple[Part, str, str]] = [
        ("texts", "The consent text", instrument.consent),
        ("texts", "The instructions", instrument.instructions),
        ("texts", "The debrief", instrument.debrief),
    ]
    for arm in instrument.conditions:
        texts.append(("conditions", f"The instructions of “{arm.label}”", arm.instructions))
    for part, name, text in texts:
        yield from (Item("fault", part, f"{name} {fault}.") for fault in text_faults(text))
        if "minutes" in placeholders(text) and not instrument.expected_minutes:
            yield Item("fault", "pay", f"{name} cannot give {{minutes}} without an expected time.")


def check_wording(design: Design) -> Iterator[Item]:
    wording = design.instrument.wording
    for (_, own), (_, standard) in zip(wording, Wording(), strict=True):
        if unknown := [name for name in placeholders(own) if name not in placeholders(standard)]:
            yield Item("fault", "wording", f"The wording “{own}” cannot use {braced(unknown)}.")
    if design.instrument.attention_checks and "answer" not in placeholders(wording.attention_check):
        yield Item(
            "fault", "wording", "An attention check must say what to choose: keep {answer} in it."
        )
