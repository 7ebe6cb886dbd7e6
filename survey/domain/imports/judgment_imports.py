"""Importing judgments: a plan that can be previewed, and then stored."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import IntegrityError
from django.db.models import ProtectedError

from survey.domain.access import lock_study
from survey.domain.design.case_sets import check_short_name, store_case_set
from survey.domain.design.studies import add_protocol, create_study, redesign_study
from survey.domain.imports.destination import (
    Destination,
    cases_of,
    check_new_slug,
)
from survey.domain.imports.imported_design import Conditions, design_for, template_for_import
from survey.domain.imports.imported_people import add_people, complete_people
from survey.domain.imports.imported_roster import StudyRoster
from survey.domain.imports.storing import NO_CALLBACKS, Callbacks, store_import
from survey.domain.imports.unfinished import require_whole
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.gathering import Gathering
from survey.importers.judgments.own_cases import Cases
from survey.importers.judgments.people import Person, design_makers
from survey.importers.judgments.preview import Preview, preview_of
from survey.importers.judgments.upload import Mapped, Upload
from survey.importers.reader import naming, skipped_rows
from survey.models import CaseSet, Import, Researcher, Study
from survey.rules.definition import StudyDefinition
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class Plan:
    destination: Destination
    definition: StudyDefinition | None  # of a new study
    cases: Cases | None  # that the files describe
    roster: StudyRoster
    newcomers: list[Person]
    completed: list[Person]
    preview: Preview
    last_activity: int | None
    revised: Instrument | None = None  # the next version of the study's design, if it needs one
    trait_wording: dict[str, str] = field(default_factory=dict)


def map_upload(*, destination: Destination, upload: Upload, choices: Choices) -> Mapped:
    study, case_set = destination.study, destination.case_set
    instrument = study.protocol.instrument if study else None
    if destination.template and not study:
        instrument = template_for_import(destination.template).instrument
    if case_set is None or choices.case_columns or upload.has_profiles:
        return Mapped(upload, choices, instrument, None, cases_of(case_set) if case_set else None)
    return Mapped(upload, choices, instrument, case_set.cases.values_list("key", flat=True))


def about_redesign(destination: Destination) -> list[str]:
    if destination.emptied is None:
        return []
    return ["The study has no answers left, so this replaces its design, with any edits to that."]


def check_destination(destination: Destination) -> int | None:
    """Refuse one that can take no import now. Otherwise give a plan's `last_activity`."""
    if destination.existing is None:
        check_new_slug(destination.slug)
    else:
        require_whole(destination.existing)
    if destination.case_set is None:
        check_short_name(destination.new_cases, "cases")
    return _last_activity(destination.existing) if destination.existing else None


def plan_import(*, destination: Destination, mapped: Mapped) -> Plan:
    """Read and check everything, and store nothing."""
    study = destination.study
    last_activity = check_destination(destination)
    mapped.refuse_faults()
    similar_ids, conditions = mapped.choices.similar_ids, Conditions(study)
    roster = StudyRoster(destination.slug, destination.existing, mapped.instrument, similar_ids)
    gathering = Gathering(roster, conditions)
    if participants := mapped.participants:
        with naming(participants[0].name, "participants"):
            gathering.add_participants(*participants)
    for sheet, _, found in mapped.files:
        with naming(sheet.name):
            gathering.add_judgments(sheet, found)
    if not any(person.judgments or person.is_withdrawn for person in roster.people.values()):
        skipped = skipped_rows(gathering.skipped_rows)
        raise Refusal("There is no judgment to import.", *skipped, code="no_rows", field="file")

    newcomers = roster.newcomers()
    known = (person for key, person in roster.people.items() if key in roster.stored)
    completed = [own for own in known if own.added() or own.completed() or roster.changes(own)]
    if any(roster.has_new_answers_once(person) for person in roster.people.values()):
        gathering.notes.append(
            "Answers to questions that are asked once are stored only for new participants. To add "
            "them for others, undo the import that brought those, and import the files together."
        )
    if study:
        definition, policy, sample = None, study.policy, study.protocol.case_keys
    else:
        cases = cases_of(destination.case_set) if destination.case_set else mapped.cases
        assert cases, "a fault would have said why"
        definition, notes = design_for(
            destination=destination,
            mapped=mapped,
            cases=cases,
            people=design_makers(newcomers),
            conditions=conditions,
        )
        policy, sample = definition.screening, list(cases.values)
        gathering.notes += [*notes, *about_redesign(destination)]
    preview = preview_of(mapped, gathering, newcomers, completed, policy=policy, sample=sample)
    return Plan(
        destination,
        definition,
        mapped.cases,
        roster,
        newcomers,
        completed,
        preview,
        last_activity,
        trait_wording=mapped.trait_wording(),
    )


def commit_import(*, plan: Plan, user: Researcher, callbacks: Callbacks = NO_CALLBACKS) -> Study:
    """Store all of a plan or none of it."""
    existing, roster = plan.destination.existing, plan.roster
    changed_meanwhile = Refusal(
        "The study changed during the import, so nothing was stored. Try again.",
        code="changed_meanwhile",
    )

    def begin() -> Import:
        study = existing and lock_study(existing.pk)
        if study and _last_activity(study) != plan.last_activity:
            raise changed_meanwhile
        if plan.definition:
            study = _make_study(plan, plan.definition, study, user)
        assert study
        if plan.revised:
            add_protocol(study=study, instrument=plan.revised, version=study.protocol.version + 1)
        protocol = study.protocol if plan.definition or plan.revised else None
        return Import(
            study=study,
            protocol=protocol,
            trait_wording=plan.trait_wording,
            made_study=bool(plan.definition),
            made_cases=plan.destination.case_set is None,
        )

    def store(record: Import, people: Sequence[Person]) -> None:
        known = [person for person in people if person.key in roster.stored]
        present = record.study.participants.filter(pk__in=[roster.stored[p.key].pk for p in known])
        if present.count() < len(known):  # someone has just been erased
            raise changed_meanwhile
        new = [person for person in people if person.key not in roster.stored]
        add_people(record=record, people=new, roster=roster, user=user)
        complete_people(record=record, people=known, roster=roster, user=user)

    if plan.destination.study and plan.preview.is_empty:
        return plan.destination.study
    try:
        return store_import(
            begin=begin,
            people=[*plan.newcomers, *plan.completed],
            judgments_of=lambda own: (
                len(own.judgments) + len(own.comparisons) + 2 * len(own.stored)
            ),
            store=store,
            gain=plan.preview.gain,
            makes_study=existing is None,
            user=user,
            callbacks=callbacks,
        )
    except IntegrityError:  # someone in the file has just enrolled
        raise changed_meanwhile from None


def _make_study(
    plan: Plan, definition: StudyDefinition, emptied: Study | None, user: Researcher
) -> Study:
    case_set, name = plan.destination.case_set, plan.destination.new_cases
    old = _set_aside(emptied, name, user) if emptied and not case_set else None
    if case_set is None:
        assert plan.cases
        columns, cases = plan.cases.columns, plan.cases.values
        case_set = store_case_set(name=name, owner=user, columns=columns, cases=cases)
    if emptied is None:
        slug = plan.destination.slug
        return create_study(
            slug=slug, definition=definition, case_set=case_set, owner=user, closed=True
        )
    redesign_study(study=emptied, definition=definition, case_set=case_set)
    if old:
        with suppress(ProtectedError):  # by a result of the undone import
            old.delete()
    return emptied


def _set_aside(emptied: Study, name: str, user: Researcher) -> CaseSet | None:
    """Free the name of the case set that the undone import made, unless others use it."""
    old = emptied.case_set
    was_made = emptied.imports.filter(made_cases=True, case_set=old).exists()
    if not (was_made and (old.name, old.owner, old.studies.count()) == (name, user, 1)):
        return None
    old.name = f"{name[:40]}-{old.public_id}"
    old.save(update_fields=["name"])
    return old


def _last_activity(study: Study) -> int | None:
    """Imports, erasures and changes of design are logged, so this shows if one came between."""
    return study.activity.values_list("pk", flat=True).first()
