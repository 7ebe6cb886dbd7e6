"""The design of a study that is made for imported judgments."""

import hashlib
import re
from collections.abc import Sequence
from statistics import median

from survey.domain.design.studies import template_definition
from survey.importers.judgments.own_cases import Cases
from survey.importers.judgments.person import Person
from survey.importers.judgments.upload import Mapped
from survey.importers.reader import fold, some
from survey.models import Status, Study
from survey.rules.columns import as_text
from survey.rules.definition import StudyDefinition
from survey.rules.fitting import fit_to_cases
from survey.rules.instrument import MAX_CASES_EACH, Instrument

TEMPLATE = "bail"


class Conditions:
    """Gives the key of the condition that a cell names. A new study takes any that it is given."""

    def __init__(self, study: Study | None) -> None:
        self._is_open = study is None
        protocols = study.protocols.order_by("version") if study else ()
        self.labels = {arm.key: arm.label for p in protocols for arm in p.instrument.conditions}
        self._keys = {fold(name): key for key in self.labels for name in (self.labels[key], key)}

    def __call__(self, cell: str) -> str:
        if fold(cell) in self._keys:
            return self._keys[fold(cell)]
        if not self._is_open:
            known = f"Use {some(self.labels)}, or" if self.labels else "It has none. Add them, or"
            raise ValueError(f"is not a condition of the study. {known} leave the column out")
        key = fold(cell).replace(" ", "_")
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", key):
            is_plain = re.fullmatch(r"[a-z0-9_]{1,30}", key)
            key = f"condition_{key if is_plain else hashlib.sha256(key.encode()).hexdigest()[:6]}"
        self.labels[key] = min(cell[:200], self.labels.get(key, cell[:200]))
        return key


def design_for(
    *, title: str, mapped: Mapped, cases: Cases, people: Sequence[Person], conditions: Conditions
) -> tuple[StudyDefinition, list[str]]:
    """A study of the cases that these people judged, and a note on what was assumed.

    It has the file's own questions and nothing else, or else it is the bail study.
    """
    if mapped.has_own_questions:
        template = StudyDefinition(title=title).changed(instrument=mapped.instrument)
    else:
        template = template_definition(TEMPLATE)
    judged = list(dict.fromkeys(case for person in people for case, _ in person.judgments))
    is_whole = mapped.holds_cases and len(judged) == len(cases.values)
    held = sorted(
        {person.facts.get("condition", "") for person in people} & conditions.labels.keys()
    )
    most = max(len({case for case, _ in person.judgments}) for person in people)
    instrument = template.instrument.changed(
        sample={"method": "all"} if is_whole else {"method": "listed", "cases": judged},
        cases_each=min(most, MAX_CASES_EACH) if most < len(judged) else None,
        conditions=[{"key": key, "label": conditions.labels[key]} for key in held],
    )
    instrument, _ = fit_to_cases(instrument, cases.columns, judged)
    instrument, outcome_notes = _marked_by_outcome(instrument, cases, mapped.has_own_questions)
    least, timing_notes = _least_minutes(template, people)
    definition = template.changed(
        title=title, instrument=instrument, screening=template.screening.changed(min_minutes=least)
    )
    arms = [f"The conditions are {some([conditions.labels[key] for key in held])}."] * bool(held)
    return definition, [*arms, *outcome_notes, *timing_notes]


def _marked_by_outcome(
    instrument: Instrument, cases: Cases, is_own: bool
) -> tuple[Instrument, list[str]]:
    """The template marks decisions by an outcome of 0 or 1, which files also write as words."""
    outcome = next((column for column in cases.columns if column.role == "outcome"), None)
    if not (outcome and (decision := instrument.with_role("decision"))):
        return instrument, []
    values = {as_text(case[outcome.name]).casefold() for case in cases.values.values()}
    pairs = (("0", "1"), ("no", "yes"), ("false", "true"), ("n", "y"))
    if is_own or not (pair := next((pair for pair in pairs if values & set(pair)), None)):
        return instrument, [
            f"To mark decisions, say on the Design tab which “{outcome.name}” is right."
        ]
    options = [option.changed(correct_for=pair[option.key == "no"]) for option in decision.options]
    questions = [q.changed(options=options) if q == decision else q for q in instrument.questions]
    note = f"Granting bail counts as right where “{outcome.name}” is {pair[0]}."
    return instrument.changed(questions=questions), [note]


def _least_minutes(
    template: StudyDefinition, people: Sequence[Person]
) -> tuple[float | None, list[str]]:
    """The template's least time, unless these people evidently took another kind of study."""
    least, size = template.screening.min_minutes, template.instrument.sample.size
    timed = [
        person
        for person in people
        if "duration" in person.facts and person.facts.get("status") in (None, Status.FINISHED)
    ]
    if not (timed and least and size):
        return least, []
    fast = [person for person in timed if person.facts["duration"] < least * 60]
    if any(person.facts.get("included") for person in fast):
        return None, ["No least time is set, since the file says who is included."]
    each = median(len(person.judgments) for person in timed)
    if len(fast) > len(timed) / 2 and each < size:
        scaled = round(least * each / size, 1)
        return scaled, [
            f"The bail study’s least time, {least:g} minutes for {size} cases, would exclude most "
            f"people. It is scaled to {scaled:g} minutes for their {each:g} cases."
        ]
    return least, []
