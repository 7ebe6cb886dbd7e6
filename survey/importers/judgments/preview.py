"""Saying what an import adds, what it passes over, and what it assumes."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from survey.importers.judgments.gathering import Gathering
from survey.importers.judgments.overview import Overview, overview_of
from survey.importers.judgments.people import Person
from survey.importers.judgments.upload import Mapped
from survey.importers.reader import quoted, skipped_rows, some
from survey.rules.prose import counted
from survey.rules.questions import Question
from survey.rules.screening import ScreeningPolicy

NAMED_FILES = 5
NAMED_COLUMNS = 30
_MODEL_NAME = re.compile(r"gpt[\W_]?\d|(claude|gemini|gemma|llama|mistral|qwen)[-_\d]", re.I)


@dataclass(frozen=True)
class Preview:
    participants: int
    judgments: int
    cases: int
    completed_participants: int  # in the study already, and added to
    skipped: list[str]
    notes: list[str]
    overview: Callable[[], Overview]  # which takes a while, and is not always wanted
    noun: str = "judgment"

    @property
    def gain(self) -> str:
        """What the study gains, to end a sentence."""
        parts = []
        if self.judgments or self.participants:
            judgments = counted(self.judgments, self.noun)
            people = counted(self.participants, "new participant")
            parts.append(f"{judgments} of {counted(self.cases, 'case')}, with {people}")
        if self.completed_participants:
            people = counted(self.completed_participants, "participant")
            parts.append(f"more about {people} whom the study has already")
        return ", and ".join(parts) or "nothing new"

    @property
    def is_empty(self) -> bool:
        return not (self.participants or self.completed_participants)


def preview_of(
    mapped: Mapped,
    gathering: Gathering,
    newcomers: Sequence[Person],
    completed: Sequence[Person],
    *,
    policy: ScreeningPolicy,
    sample: Collection[str],
) -> Preview:
    people = [*newcomers, *completed]
    cases = {given.case for person in people for given in person.added()}
    notes = [*_how_it_was_read(mapped), *gathering.notes, *about_people(newcomers, policy)]
    if outside := len(cases.difference(sample)):
        notes.append(f"Cases outside the study’s sample, imported all the same: {outside:,}.")
    if filled := sum(len(person.completed()) for person in completed):
        notes.append(f"Stored judgments that gain a missing answer or time: {filled:,}.")

    return Preview(
        participants=len(newcomers),
        judgments=sum(len(person.judgments) - len(person.stored) for person in people),
        cases=len(cases),
        completed_participants=len(completed),
        skipped=list(_skipped(mapped, gathering)),
        notes=list(dict.fromkeys(notes)),
        overview=partial(overview_of, people, mapped.instrument.case_parts),
    )


def _how_it_was_read(mapped: Mapped) -> Iterator[str]:
    for place, (sheet, layout, found) in enumerate(mapped.files):
        pattern = f", with the pattern {found.pattern}" if found.pattern else ""
        whole = next((f", answering {s.target}" for s in found.sources if s.name == sheet.name), "")
        tool = f", as {sheet.export.tool} writes it" if sheet.export.tool else ""
        if place < NAMED_FILES:
            yield f"Read {quoted(sheet.name)} in the {layout.key} layout{tool}{pattern}{whole}."
        elif place == NAMED_FILES:
            yield f"Read {counted(len(mapped.files) - place, 'more file')}."
        yield from found.notes
        if sheet.export.time_zone:
            yield f"Times are in {sheet.export.time_zone}, as the file says."
    if mapped.has_own_questions:
        yield from map(_described, mapped.instrument.case_parts)
    if mapped.cases:
        yield from mapped.cases.notes
    targets = {source.target for _, source in mapped.sources()}
    keys = {one.key: [own.key for own in one.columns] for one in mapped.instrument.questions}
    if missing := [key for key, own in keys.items() if own and targets.isdisjoint(own)]:
        yield f"This import has no answers to {some(missing)}. Analyses give what they can without."


def _described(question: Question) -> str:
    labels = [option.label for option in question.options]
    low, high = question.ends
    kind = {
        "scale": f"a scale from {low} to {high}",
        "yes_no": "yes or no",
        "choice": f"a choice of {some(labels)}",
        "text": "text",
    }.get(question.type, f"a {question.type}")
    if question.type == "scale" and labels != list(question.numbers):
        kind += f": {some(labels, 11)}"
    role = f" Analyses take it as the {question.role}." if question.role else ""
    return f"The question {quoted(question.key)} is {kind}.{role}"


def _skipped(mapped: Mapped, gathering: Gathering) -> Iterator[str]:
    yield from skipped_rows(gathering.skipped_rows)
    if gathering.repeats:
        yield f"Judgments that are stored already, or given twice alike: {gathering.repeats:,}."
    if left_out := [source.name for _, source in mapped.sources() if not source.target]:
        yield f"Columns left out: {some(dict.fromkeys(left_out), NAMED_COLUMNS)}."


def about_people(everyone: Sequence[Person], policy: ScreeningPolicy) -> Iterator[str]:
    people = [person for person in everyone if not person.is_model]
    if models := [person.key for person in everyone if person.is_model]:
        yield f"Language models, whose answers never enter people’s results: {some(models)}."
    if named := [person.key for person in people if _MODEL_NAME.search(person.key)]:
        yield (
            f"Imported as people, though named like language models: {some(named)}. If they are "
            "models, undo this import, and give their origin as “model”."
        )
    finishers = [p for p in people if p.facts.get("status", "finished") == "finished"]
    times = [person.facts["duration"] for person in finishers if "duration" in person.facts]
    least = policy.min_minutes or 0
    counts = {
        "Participants who did not finish, whom analyses leave out": len(people) - len(finishers),
        f"Participants who took under {least:g} minutes, whom screening leaves out": sum(
            time < least * 60 for time in times
        ),
        "Participants who are simulated, and stay marked so": sum(
            person.is_simulated for person in people
        ),
        "Participants whose recruiter’s id or e-mail address is kept apart, for owners only": sum(
            bool(person.recruiter_id) for person in people
        ),
    }
    yield from (f"{what}: {count:,}." for what, count in counts.items() if count)
    if people and not any("status" in person.facts for person in people):
        yield "Nothing that was read says who finished, so everyone counts as finished."
    if finishers and least and not times:
        yield "There are no total times, so the timing filter does not apply."
