"""Importing judgments: a plan that can be previewed, then one transaction that stores it all."""

from dataclasses import dataclass

from django.db import IntegrityError, transaction

from survey.domain.access import lock_study, log_activity
from survey.domain.design.case_sets import check_short_name
from survey.domain.design.studies import create_study
from survey.domain.imports.imported_design import TEMPLATE, Conditions, design_for
from survey.domain.imports.imported_people import add_people, complete_people
from survey.domain.imports.imported_roster import StudyRoster
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.gathering import Gathering
from survey.importers.judgments.person import Person
from survey.importers.judgments.preview import Preview, preview_of
from survey.importers.judgments.upload import Mapped, Upload
from survey.importers.reader import naming
from survey.models import CaseSet, Researcher, Study
from survey.rules.definition import StudyDefinition, read_template
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class Destination:
    """The study that judgments go into, which need not exist yet."""

    slug: str
    title: str
    case_set: CaseSet
    study: Study | None = None

    @classmethod
    def of(cls, study: Study) -> "Destination":
        return cls(study.slug, study.title, study.case_set, study)


@dataclass(frozen=True)
class Plan:
    destination: Destination
    definition: StudyDefinition | None  # of a new study
    roster: StudyRoster
    newcomers: list[Person]
    completed: list[Person]
    preview: Preview
    last_activity: int | None


def map_upload(*, destination: Destination, upload: Upload, choices: Choices) -> Mapped:
    study = destination.study
    instrument = study.protocol.instrument if study else read_template(TEMPLATE).instrument
    case_keys = destination.case_set.cases.values_list("key", flat=True)
    return Mapped(upload, choices, instrument, case_keys)


def plan_import(*, destination: Destination, mapped: Mapped) -> Plan:
    """Read and check everything, and store nothing."""
    study = destination.study
    if study is None:
        check_new_slug(destination.slug)
    mapped.refuse_faults()
    last_activity = _last_activity(study) if study else None
    roster, conditions = StudyRoster(destination.slug, study, mapped.instrument), Conditions(study)
    gathering = Gathering(mapped.instrument, roster, conditions)
    if participants := mapped.participants():
        with naming(participants[0].name):
            gathering.add_participants(*participants)
    for sheet, _, found in mapped.files:
        with naming(sheet.name):
            gathering.add_judgments(sheet, found)
    if not any(person.judgments or person.is_withdrawn for person in roster.people.values()):
        skipped = (f"Rows {why}: {n:,}." for why, n in gathering.skipped_rows.items() if n)
        raise Refusal("There is no judgment to import.", *skipped)

    newcomers = roster.newcomers()
    known = (person for key, person in roster.people.items() if key in roster.stored)
    completed = [own for own in known if own.added() or own.completed() or roster.changes(own)]
    if study:
        definition, policy, sample = None, study.policy, study.protocol.case_keys
    else:
        definition, notes = design_for(
            title=destination.title,
            case_set=destination.case_set,
            people=newcomers,
            conditions=conditions,
        )
        policy, sample = definition.screening, definition.instrument.sample.cases
        gathering.notes += notes
    preview = preview_of(mapped, gathering, newcomers, completed, policy=policy, sample=sample)
    return Plan(destination, definition, roster, newcomers, completed, preview, last_activity)


def commit_import(*, plan: Plan, user: Researcher) -> Study:
    """Store all of a plan or none of it."""
    changed_meanwhile = Refusal(
        "The study changed during the import, so nothing was stored. Try again."
    )
    try:
        with transaction.atomic():
            study = _study_for(plan, user)
            if plan.destination.study and _last_activity(study) != plan.last_activity:
                raise changed_meanwhile
            add_people(study=study, people=plan.newcomers, roster=plan.roster, user=user)
            complete_people(study=study, people=plan.completed, roster=plan.roster, user=user)
            if plan.newcomers or plan.completed:
                log_activity(study=study, actor=user, text=f"Imported {plan.preview.gain}.")
    except IntegrityError:  # someone in the file has just enrolled
        raise changed_meanwhile from None
    return study


def check_new_slug(slug: str) -> None:
    check_short_name(slug)
    if Study.objects.filter(slug=slug).exists():
        raise Refusal(f"There is already a study named “{slug}”.")


def _study_for(plan: Plan, user: Researcher) -> Study:
    destination = plan.destination
    if destination.study:
        return lock_study(destination.study.pk)
    assert plan.definition
    return create_study(
        slug=destination.slug,
        definition=plan.definition,
        case_set=destination.case_set,
        owner=user,
        closed=True,
    )


def _last_activity(study: Study) -> int | None:
    """Imports, erasures and changes of design are logged, so this shows if one came between."""
    return study.activity.values_list("pk", flat=True).first()
