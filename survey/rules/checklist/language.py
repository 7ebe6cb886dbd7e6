"""Finding the English that Likewise supplied, in a study that is in another language."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from survey.rules.checklist.item import Design, Item, Part
from survey.rules.definition import read_template, template_names
from survey.rules.instrument import Instrument
from survey.rules.prose import counted
from survey.rules.questions.choices import USUAL_SCALES
from survey.rules.questions.question import TYPES
from survey.rules.recruiters import RECRUITERS, recruiter_of
from survey.rules.wording import PROFILE_HEADINGS

# Shorter words, such as “No”, belong to many languages.
_WORD = re.compile(r"[a-zA-Z]{3}")
_PLACEHOLDER = re.compile(r"\{[^{}|]*\}")
QUOTED_LENGTH = 80
PICTURE_PHRASES = ("picture_failed", "picture_hint")


def check_language(design: Design) -> Iterator[Item]:
    language = design.instrument.wording.language
    if language.partition("-")[0] == "en":
        return
    english = _supplied() | set(design.supplied_labels)
    found: dict[Part, dict[str, None]] = {}
    for part, text in chain(_texts(design.instrument), _headings(design), _of_pictures(design)):
        for line in _lines(text):
            if line in english and _WORD.search(_PLACEHOLDER.sub("", line)):
                found.setdefault(part, {})[line] = None
    for part, (first, *others) in found.items():
        example = first if len(first) <= QUOTED_LENGTH else f"{first[:QUOTED_LENGTH]}…"
        yield Item(
            "warning",
            part,
            f"The study’s language is “{language}”, but it has "
            f"{counted(1 + len(others), 'phrase')} still in English, such as “{example}”",
        )


@cache
def _supplied() -> frozenset[str]:
    """Line by line, so that one paragraph left in a translated text is found."""
    blank = Instrument().changed(comparisons={"triplets": 1, "pairs": 1})
    instruments = [blank, *(read_template(name).instrument for name in template_names())]
    texts = [text for one in instruments for _, text in _texts(one)]
    texts += [text for one in instruments for _, text in one.wording]
    texts += [text for one in instruments for text in one.vignette.splitlines()]
    texts += [text for one in RECRUITERS.values() for text in one.phrases.values()]
    texts += chain.from_iterable(USUAL_SCALES.values())
    return frozenset(line for text in texts for line in _lines(text))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines()]


def _texts(instrument: Instrument) -> Iterator[tuple[Part, str]]:
    """All that participants can read, and where it is edited."""
    for text in (instrument.heading, instrument.consent, instrument.debrief):
        yield "texts", text
    for arm in instrument.arms:
        own = instrument.condition(arm)
        yield (
            "conditions" if own and own.instructions else "texts",
            instrument.instructions_for(arm),
        )
        if instrument.layout == "vignette":
            yield "conditions" if own and own.vignette else "vignette", instrument.vignette_for(arm)
        if advice := instrument.advice_for(arm):
            yield "conditions" if own and own.advice and own.advice.text else "advice", advice.text
        yield "advice", instrument.feedback_for(arm)
    if instrument.practice.size:
        yield "practice", instrument.practice.feedback
    yield from _questions(instrument)
    yield from _values(instrument)
    unseen = [*_unseen(instrument), *recruiter_of(instrument).unused_phrases]
    for name, text in instrument.wording:
        if name not in ("language", "direction", *unseen):
            yield "wording", text


def _questions(instrument: Instrument) -> Iterator[tuple[Part, str]]:
    choice = instrument.choice_question  # whose options are shown as the cases' headings
    for question in instrument.all_questions:
        yield "questions", question.text
        for option in question.options if question is not choice else ():
            yield "questions", option.label
    if (compared := instrument.comparisons) and compared.triplets:
        yield "comparisons", compared.triplet_question
    if compared and compared.pairs:
        yield "comparisons", "\n".join([compared.pair_question, *compared.pair_scale])


def _values(instrument: Instrument) -> Iterator[tuple[Part, str]]:
    drawn = instrument.factorial.by_name if instrument.factorial else {}
    for name, attribute in drawn.items():
        for level in attribute.levels:
            yield "attributes", instrument.show(name, level)
        if instrument.layout == "table":
            yield "attributes", instrument.heading_of(attribute.column)
    for name, rules in instrument.phrasing.items():
        is_shown = name in instrument.columns_ever_shown or instrument.has_feedback
        if is_shown and name not in drawn:
            yield "vignette", "\n".join([rules.alt, rules.blank, *rules.values.values()])


def _headings(design: Design) -> Iterator[tuple[Part, str]]:
    instrument = design.instrument
    if instrument.layout == "table" and not instrument.draws_profiles:
        shown = instrument.columns_ever_shown
        for column in design.columns:
            if column.name in shown:
                yield "vignette", instrument.heading_of(column)


def _of_pictures(design: Design) -> Iterator[tuple[Part, str]]:
    if design.pictures:
        yield from (("wording", getattr(design.instrument.wording, one)) for one in PICTURE_PHRASES)


def _unseen(instrument: Instrument) -> list[str]:
    """The phrases of those parts that this study does not have."""
    compared, is_tested = instrument.comparisons, bool(instrument.comprehension_questions)
    needed: dict[tuple[str, ...], object] = {
        ("follows",): any(one.show_if for one in instrument.all_questions),
        PICTURE_PHRASES: False,  # which the cases decide
        ("practice",): instrument.practice.size,
        PROFILE_HEADINGS[len(instrument.headings) :]: False,
        ("neither",): instrument.offers_neither,
        ("comprehension_title", "comprehension_retry"): is_tested,
        ("comprehension_failed",): is_tested and not instrument.comprehension_screens_out,
        ("comprehension_out",): is_tested and instrument.comprehension_screens_out,
        ("first_case", "second_case"): compared,
        ("anchor",): compared and compared.triplets,
        ("alike", "not_alike"): compared and compared.pairs and not compared.pair_scale,
        ("brier_rule",): instrument.pay.brier_bonus,
    }
    unseen = [name for names, is_used in needed.items() if not is_used for name in names]
    of_types = {name for one in TYPES.values() for name in one.model_construct().phrases()}
    for question in instrument.all_questions:
        of_types -= {name for name, is_shown in question.phrases().items() if is_shown}
    return [*unseen, *of_types]
