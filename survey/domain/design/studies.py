"""Making a study, and reading its definition back."""

import secrets

from django.db import IntegrityError, transaction

from survey.domain.access import log_activity
from survey.domain.design.case_sets import check_short_name
from survey.models import CaseSet, Protocol, Researcher, Role, Study
from survey.rules.definition import StudyDefinition, read_template
from survey.rules.instrument import Instrument
from survey.rules.ordering import draw_sample
from survey.rules.refusal import Refusal


def create_study(
    *,
    slug: str,
    definition: StudyDefinition,
    case_set: CaseSet,
    owner: Researcher,
    credit: str = "",
    closed: bool = False,
) -> Study:
    """Make a draft study or, for answers that were gathered elsewhere, a closed one."""
    check_short_name(slug)
    try:
        with transaction.atomic():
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
            add_protocol(study=study, instrument=definition.instrument, version=1)
            log_activity(study=study, actor=owner, text="Created the study.")
    except IntegrityError:
        raise Refusal(f"There is already a study named “{slug}”.") from None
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
    available = list(study.case_set.cases.order_by("pk").values_list("key", flat=True))
    study.protocol = study.protocols.create(
        version=version,
        content=instrument.plain(),
        case_keys=draw_sample(instrument.sample, available),
    )
    return study.protocol


def definition_of(study: Study) -> StudyDefinition:
    return StudyDefinition(title=study.title).changed(
        case_set=study.case_set.name,
        quota=study.quota,
        screening=study.policy,
        instrument=study.protocol.instrument,
    )


def with_new_code(definition: StudyDefinition) -> StudyDefinition:
    """The definition with completion codes of its own, since a shared code can be guessed."""
    instrument = definition.instrument
    if instrument.recruiter != "prolific":
        return definition
    endings = {"completed", "no_consent", *(ending for ending, code in instrument.codes if code)}
    if instrument.screening_questions:
        endings.add("screened_out")
    codes = {ending: f"C{secrets.token_hex(4)[:7].upper()}" for ending in endings}
    return definition.changed(instrument=instrument.changed(codes=codes))


def template_definition(name: str) -> StudyDefinition:
    return with_new_code(read_template(name))
