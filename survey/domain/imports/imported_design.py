"""The design of a study that is made for imported judgments."""

import hashlib
import math
import re
from collections.abc import Sequence

from survey.domain.design.studies import template_definition
from survey.domain.imports.destination import Destination
from survey.importers.judgments.own_cases import Cases
from survey.importers.judgments.people import Person
from survey.importers.judgments.upload import Mapped
from survey.importers.reader import fold, quoted, some
from survey.models import Study
from survey.rules.columns import as_text
from survey.rules.definition import StudyDefinition
from survey.rules.fitting import fit_to_cases
from survey.rules.instrument import MAX_CASES_EACH, Instrument
from survey.rules.refusal import Refusal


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


def template_for_import(name: str) -> StudyDefinition:
    """No file says what was drawn or advised, so a design that does either gives only questions."""
    template = template_definition(name)
    if not (instrument := template.instrument).questions:
        why = f"The template “{name}” asks nothing about single cases."
        raise Refusal(why, code="unknown_template", field="template")
    if instrument.factorial or instrument.advice:
        questions = [question.changed(after_advice=False) for question in instrument.questions]
        return StudyDefinition(title=name).changed(
            instrument=Instrument().changed(questions=questions)
        )
    return template


def design_for(
    *,
    destination: Destination,
    mapped: Mapped,
    cases: Cases,
    people: Sequence[Person],
    conditions: Conditions,
) -> tuple[StudyDefinition, list[str]]:
    """A study of the cases that these people judged, and a note on what was assumed.

    It has the file's own questions and nothing else, or else it is a template's.
    """
    title = destination.title
    if destination.template:
        template = template_for_import(destination.template)
    else:
        template = StudyDefinition(title=title).changed(instrument=mapped.instrument)
    judged = list(dict.fromkeys(case for person in people for case, _ in person.judgments))
    is_whole = mapped.holds_cases and len(judged) == len(cases.values)
    held = sorted(
        {person.facts.get("condition", "") for person in people} & conditions.labels.keys()
    )
    most = max(len({case for case, _ in person.judgments}) for person in people)
    instrument = template.instrument.changed(
        sample={"method": "all"} if is_whole else {"method": "listed", "cases": judged},
        repeated_cases=min(template.instrument.repeated_cases, most),
        cases_each=min(most, MAX_CASES_EACH) if most < len(judged) else None,
        conditions=[{"key": key, "label": conditions.labels[key]} for key in held],
    )
    instrument, _ = fit_to_cases(instrument, cases.columns, judged)
    instrument, notes = _marked_by_outcome(instrument, cases)
    if held:
        notes.insert(0, f"The conditions are {some([conditions.labels[key] for key in held])}.")
    screening = template.screening
    if any(_is_included_though_fast(person, screening.min_minutes) for person in people):
        screening = screening.changed(min_minutes=None)
        notes.append("No least time is set, since the file says who is included.")
    return template.changed(title=title, instrument=instrument, screening=screening), notes


def _is_included_though_fast(person: Person, least_minutes: float | None) -> bool:
    is_fast = person.facts.get("duration", math.inf) < 60 * (least_minutes or 0)
    return is_fast and bool(person.facts.get("included"))


def _marked_by_outcome(instrument: Instrument, cases: Cases) -> tuple[Instrument, list[str]]:
    """A template marks decisions by an outcome of 0 or 1, which files also write as words."""
    outcome = next((column for column in cases.columns if column.role == "outcome"), None)
    if not (outcome and (decision := instrument.with_role("decision"))):
        return instrument, []
    values = {as_text(case[outcome.name]).casefold() for case in cases.values.values()}
    pairs = (("0", "1"), ("no", "yes"), ("false", "true"), ("n", "y"))
    pair = next((pair for pair in pairs if values & set(pair)), None)
    if not (pair and decision.predicts):
        advice = f"To mark decisions, say on the Design tab which “{outcome.name}” is right."
        return instrument, [advice]
    options = [one.changed(correct_for=pair[one.correct_for == "1"]) for one in decision.options]
    marked = decision.changed(options=options)
    questions = [marked if question == decision else question for question in instrument.questions]
    note = (
        f"In {quoted(marked.key)}, {quoted(marked.affirmative.label)} counts as right where "
        f"{quoted(outcome.name)} is {marked.predicts}."
    )
    return instrument.changed(questions=questions), [note]
