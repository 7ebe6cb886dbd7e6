"""Planning an import of pairs and triplets. It is then stored as one of judgments is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from survey.domain.imports.destination import Destination, cases_of
from survey.domain.imports.imported_design import Conditions
from survey.domain.imports.imported_roster import StudyRoster
from survey.domain.imports.judgment_imports import Plan, about_redesign, check_destination
from survey.importers.comparisons.columns import arrange, columns_of, ids_in, of_model
from survey.importers.comparisons.repeats import add_new
from survey.importers.comparisons.rows import LikenessReader, Row, Rows, scale_in
from survey.importers.judgments.cells import Cells
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.overview import overview_of_comparisons
from survey.importers.judgments.own_cases import Cases
from survey.importers.judgments.people import Person, design_makers, named_model, read_people
from survey.importers.judgments.preview import Preview, about_people
from survey.importers.judgments.sheet import Arrangement, CaseIds, without_case_questions
from survey.importers.reader import RawFile, naming, skipped_rows, some
from survey.models import Participant, Study
from survey.rules.comparisons import ALIKE, CHOSEN, MAX_COMPARISONS_EACH, ODD, Compared, Comparisons
from survey.rules.definition import StudyDefinition
from survey.rules.fitting import fit_to_cases
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal
from survey.rules.screening import ScreeningPolicy


def plan_comparisons(*, destination: Destination, file: RawFile, choices: Choices) -> Plan:
    """Read and check everything, and store nothing."""
    last_activity, study = check_destination(destination), destination.study
    instrument = study.protocol.instrument if study else Instrument()
    design, conditions = instrument.comparisons, Conditions(study)
    roster = StudyRoster(destination.slug, destination.existing, instrument, choices.similar_ids)
    table = file.read()
    with naming(file.name):
        scale = design.pair_scale if design else ()
        sheet, found = arrange(table, choices, scale)
        if destination.case_set:
            cases = cases_of(destination.case_set)
        else:
            cases = Cases((), {key: {} for key in ids_in(sheet, found)})
            found.notes.append("The cases are the ids in the file, and have no columns.")
        # Exports number a scale's points from 1, which matters only if the study has its scale.
        has_scale = bool(design and design.pairs)
        is_export = has_scale and all(map(found.column_for, ("selection", "origin")))
        if not has_scale and (column := found.column_for(ALIKE)):
            scale = scale_in(column, sheet.table.column(column), choices.codes.get(ALIKE, {}))
            found.notes += [_about_scale(scale)] if scale else []
        sheet = replace(
            sheet, cases=CaseIds(cases.values), instrument=without_case_questions(instrument)
        )
        cells = Cells(sheet, found, conditions)
        skipped = _gather(cells, found, roster, LikenessReader(scale, is_export=is_export))

    newcomers = roster.newcomers()
    completed = [p for key, p in roster.people.items() if key in roster.stored and p.comparisons]
    people = [*newcomers, *completed]
    if not (people or (study and roster.people)):
        raise Refusal("There is no comparison to import.", *skipped, code="no_rows", field="file")
    compared = {case for person in people for one in person.comparisons for case in one[:3] if case}
    notes = [*found.notes, *sheet.table.notes, *cells.notes]
    if cells.times.assumed_utc:
        notes.append("Times that state no zone are read as UTC.")
    notes += about_redesign(destination)
    notes += about_people(newcomers, study.policy if study else ScreeningPolicy())
    definition = revised = None
    if study is None:
        asking = _asking(instrument, people, scale)
        definition = _new_design(destination.title, asking, cases, compared, people, conditions)
    elif people:
        revised = _revision(study, people, scale)
        if revised:
            notes.append("The study’s design gains these comparisons, as a new version.")
        if outside := len(compared.difference(study.protocol.case_keys)):
            notes.append(f"Cases outside the study’s sample, imported all the same: {outside:,}.")
    preview = Preview(
        participants=len(newcomers),
        judgments=sum(len(person.comparisons) for person in people),
        cases=len(compared),
        completed_participants=len(completed),
        skipped=skipped,
        notes=notes,
        overview=partial(overview_of_comparisons, people, scale),
        noun="comparison",
    )
    return Plan(
        destination,
        definition,
        cases,
        roster,
        newcomers,
        completed,
        preview,
        last_activity,
        revised,
    )


def _gather(
    cells: Cells, found: Arrangement, roster: StudyRoster, likeness: LikenessReader
) -> list[str]:
    """Give the roster's people their new comparisons, and say what was skipped."""
    passed_over = Counter(cells.table.skipped)
    by_person: dict[Person, list[Row]] = defaultdict(list)
    people = read_people(cells, found, roster, passed_over)
    for row in Rows(cells, columns_of(found), likeness):
        if person := people[row.place]:
            by_person[person].append(row)
    for block in found.blocks:
        # Not in the file's order, which would tell a package's reader which person came first.
        rows = Rows(cells, of_model(found, block), likeness)
        for row in sorted(rows, key=lambda row: (row.given.cases, row.given.answer)):
            if person := people[row.place]:
                model = named_model(roster, block.model, person.facts.get("condition", ""))
                by_person[model].append(row)
    cells.problems.refuse()
    known = sum(
        add_new(own, rows, _stored(roster.stored.get(own.key)), cells, found.column_for("position"))
        for own, rows in by_person.items()
    )
    cells.problems.refuse()
    skipped = skipped_rows(passed_over)
    if known:
        skipped.append(f"Comparisons that are stored already: {known:,}.")
    if left_out := [source.name for source in found.sources if not source.target]:
        skipped.append(f"Columns left out: {some(left_out)}.")
    return skipped


def _stored(participant: Participant | None) -> list[Compared]:
    if participant is None:
        return []
    rows: Iterable[Any] = participant.comparisons.order_by("pk").values_list(
        "answers", "anchor__key", "left__key", "right__key", "selection", "showing", "position"
    )
    return [
        Compared(anchor, left, right, *answers.values(), *details)
        for answers, anchor, left, right, *details in rows
    ]


def _asking(instrument: Instrument, people: Sequence[Person], scale: Sequence[str]) -> Instrument:
    """With each kind of comparison that these people made and it lacks, as many as they made."""
    design, gained = instrument.comparisons, {}
    for kind, question in (("triplets", CHOSEN), ("pairs", ALIKE), ("odd_ones", ODD)):
        each = (
            sum(one.question == question for one in own.comparisons)
            for own in design_makers(people)
        )
        if (most := min(max(each), MAX_COMPARISONS_EACH)) and not getattr(design, kind, 0):
            gained[kind] = max(most, design.shared, design.repeats) if design else most
    if not gained:
        return instrument
    asked = {**(design.plain() if design else {}), **gained, "pair_scale": scale}
    return instrument.changed(comparisons=Comparisons.parse(asked))


def _new_design(
    title: str,
    instrument: Instrument,
    cases: Cases,
    compared: Collection[str],
    people: Sequence[Person],
    conditions: Conditions,
) -> StudyDefinition:
    sample = [key for key in cases.values if key in compared]
    held = sorted({own.facts.get("condition", "") for own in people} & conditions.labels.keys())
    instrument = instrument.changed(
        sample={"method": "listed", "cases": sample} if len(sample) < len(cases.values) else {},
        conditions=[{"key": key, "label": conditions.labels[key]} for key in held],
    )
    instrument, _ = fit_to_cases(instrument, cases.columns, sample)
    return StudyDefinition(title=title).changed(instrument=instrument)


def _revision(study: Study, people: Sequence[Person], scale: Sequence[str]) -> Instrument | None:
    """The design that a study needs for these answers, unless it has it."""
    instrument = study.protocol.instrument
    if (revised := _asking(instrument, people, scale)) == instrument:
        return None
    if study.state != Study.State.CLOSED:
        raise Refusal(
            "The study does not ask this kind of comparison, and an import does not change what "
            "its participants will be asked. Add the kind on its Design tab, or close it first.",
            code="not_asked",
            field="slug",
        )
    return revised


def _about_scale(scale: Sequence[str]) -> str:
    return f"Pairs are on a scale from {scale[0]}, the least alike, to {scale[-1]}, the most."
