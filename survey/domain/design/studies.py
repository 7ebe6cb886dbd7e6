"""Making a study, and reading its definition back."""

import secrets

from django.db import IntegrityError, transaction

from survey.domain.access import log_activity
from survey.domain.design.case_sets import check_short_name
from survey.domain.design.profiles import example_profiles, profile_set_for, store_profiles
from survey.models import CaseSet, Protocol, Researcher, Role, Study
from survey.rules.definition import StudyDefinition, read_template
from survey.rules.fitting import phrasing_for
from survey.rules.instrument import Instrument
from survey.rules.recruiters import RECRUITERS, recruiter_of
from survey.rules.refusal import Refusal
from survey.rules.sampling import DrawnCases, draw_cases


def create_study(
    *,
    slug: str,
    definition: StudyDefinition,
    case_set: CaseSet | None,
    owner: Researcher,
    credit: str = "",
    closed: bool = False,
) -> Study:
    """Make a draft study or, for answers that were gathered elsewhere, a closed one.

    One that draws profiles gets a case set of its own.
    """
    check_short_name(slug, "slug")
    instrument = definition.instrument
    try:
        with transaction.atomic():
            if instrument.factorial and instrument.draws_profiles:
                case_set = profile_set_for(instrument.factorial, slug=slug, owner=owner)
            assert case_set, "only profiles need no case set"
            study = Study.objects.create(
                slug=slug,
                title=definition.title,
                case_set=case_set,
                state=Study.State.CLOSED if closed else Study.State.DRAFT,
                quota=definition.quota,
                screening=definition.screening.plain(),
                credit=credit,
            )
            study.memberships.create(user=owner, role=Role.OWNER)
            add_protocol(study=study, instrument=instrument, version=1)
            log_activity(study=study, actor=owner, text="Created the study.")
    except IntegrityError:
        raise Refusal(
            f"There is already a study named “{slug}”.", code="slug_taken", field="slug"
        ) from None
    return study


def redesign_study(*, study: Study, definition: StudyDefinition, case_set: CaseSet) -> None:
    """Give a study that has no participants, but perhaps previews, a wholly new design."""
    study.participants.all().delete()
    study.protocols.all().delete()
    study.case_set, study.screening = case_set, definition.screening.plain()
    study.save(update_fields=["case_set", "screening"])
    add_protocol(study=study, instrument=definition.instrument, version=1)


def add_protocol(*, study: Study, instrument: Instrument, version: int) -> Protocol:
    """Store a version of the instrument, with its sample drawn, as the study's current one."""
    if instrument.factorial and instrument.draws_profiles:
        examples = example_profiles(instrument.factorial)
        store_profiles(study.case_set, examples)
        drawn = DrawnCases(list(examples))
    else:
        available = study.case_set.cases.order_by("pk").values_list("key", flat=True)
        drawn = draw_cases(instrument, list(available))
    if study.has_tasks != instrument.has_tasks and not study.participants.counted().exists():
        study.has_tasks = instrument.has_tasks
        study.save(update_fields=["has_tasks"])
    study.protocol = study.protocols.create(
        version=version,
        content=instrument.plain(),
        case_keys=drawn.sample,
        practice_keys=drawn.practice,
    )
    return study.protocol


def definition_of(study: Study) -> StudyDefinition:
    return StudyDefinition(title=study.title).changed(
        case_set="" if study.case_set.is_drawn else study.case_set.name,
        quota=study.quota,
        screening=study.policy,
        instrument=study.protocol.instrument,
    )


def definition_to_copy(study: Study, protocol: Protocol | None = None) -> StudyDefinition:
    """Without phrasing for columns that it once had, which a new study would take for a slip."""
    instrument = (protocol or study.protocol).instrument
    phrasing = phrasing_for(instrument, study.case_set.columns)
    return definition_of(study).changed(instrument=instrument.changed(phrasing=phrasing))


def with_new_code(definition: StudyDefinition) -> StudyDefinition:
    """With completion codes of its own, and no recruiter's settings: either can claim pay."""
    instrument = definition.instrument
    recruiter = recruiter_of(instrument)
    endings = {ending for ending, code in instrument.codes if code}
    if recruiter.needs_codes:
        endings |= {"completed", "no_consent"}
        if instrument.can_screen_out:
            endings.add("screened_out")
    codes = {ending: f"C{secrets.token_hex(4)[:7].upper()}" for ending in endings}
    settings = dict.fromkeys(instrument.sections.keys() & RECRUITERS.keys())
    return definition.changed(instrument=instrument.changed(codes=codes, **settings))


def template_definition(name: str) -> StudyDefinition:
    return with_new_code(read_template(name))
