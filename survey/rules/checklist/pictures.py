"""Checks of the pictures that a study's texts show."""

import re
from collections.abc import Collection, Iterator, Sequence

from survey.rules.checklist.item import Design, Item, Part, braced
from survey.rules.columns import CaseValues, as_text
from survey.rules.instrument import Instrument
from survey.rules.pictures import is_on_own_site, pictures_in, sources_in
from survey.rules.prose import counted
from survey.rules.questions.text import Note
from survey.rules.vignette import placeholders, render

_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]+:|[/\\]{2}|www\.", re.IGNORECASE)
_UPLOAD = "Upload the pictures with the cases"


def picture_faults(text: str, pictures: Collection[str], cases: Sequence[CaseValues]) -> list[str]:
    """What is wrong with a text's pictures, as phrases that follow its name."""
    faults = []
    for source in pictures_in(render(text, {})):
        names = [source]
        if (used := placeholders(source)) and source.strip("{ }") == used[0]:
            names = [name for case in cases if (name := as_text(case.get(used[0])))]
        if (unknown := next((name for name in names if name not in pictures), None)) is None:
            continue
        if _ELSEWHERE.match(unknown):
            faults.append(
                f"loads “{unknown[:80]}” from another site, which could change it and would learn "
                f"who takes part. {_UPLOAD}"
            )
        else:
            faults.append(f"shows “{unknown[:80]}”, which is no picture of the case set. {_UPLOAD}")
    return faults


def check_pictures(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if pictures_in(render(instrument.consent, {})):
        text = "The consent text cannot show a picture, since only participants may fetch one."
        yield Item("fault", "texts", text)
    drawn = instrument.factorial.by_name if instrument.factorial else {}
    levels = [{name: level} for name, attribute in drawn.items() for level in attribute.levels]
    for part, name, text in dict.fromkeys(_texts(instrument)):
        for fault in picture_faults(text, design.pictures, [*design.shown, *levels]):
            yield Item("fault", part, f"{name} {fault}.")
        for source, alt in sources_in(render(text, {})):
            if is_on_own_site(source):
                why = f"{name} loads “{source}”, which is shown only if your own server serves it."
                yield Item("warning", part, why)
            elif not alt.strip() and not placeholders(source):
                why = f"{name} has no words for “{source}”. Put some in its square brackets."
                yield Item("warning", part, why)
    usable = {column.name for column in design.columns if not column.is_hidden}
    for name, phrasing in instrument.phrasing.items():
        if unusable := [one for one in placeholders(phrasing.alt) if one not in usable]:
            text = f"The alternative text of “{name}” cannot use {braced(unusable)}."
            yield Item("fault", "vignette", text)
    if absent := sum(not is_stored for is_stored in design.pictures.values()):
        text = f"The package that brought these cases left out {counted(absent, 'picture')}."
        yield Item("fault", "cases", text)


def _texts(instrument: Instrument) -> Iterator[tuple[Part, str, str]]:
    yield "vignette", "The vignette", instrument.vignette
    yield "texts", "The text of the instructions", instrument.instructions
    yield "texts", "The debrief", instrument.debrief
    yield "advice", "The feedback", instrument.feedback
    yield "practice", "The practice feedback", instrument.practice.feedback
    if instrument.advice:
        yield "advice", "The advice", instrument.advice.text
    for arm in instrument.conditions:
        for text in (arm.vignette, arm.instructions, arm.advice.text if arm.advice else ""):
            yield "conditions", f"The condition “{arm.label}”", text
    for question in instrument.all_questions:
        if isinstance(question, Note):
            yield "questions", f"“{question.text}”", question.body
