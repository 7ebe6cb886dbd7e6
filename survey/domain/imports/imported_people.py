"""Storing the people that an import gathered."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Count, Max

from survey.domain.fieldwork.screening import exclusions
from survey.domain.imports.imported_roster import FACTS, StudyRoster
from survey.domain.taking_part.respondents import Respondent, add_answers, add_respondents
from survey.domain.taking_part.storing import BATCH_SIZE
from survey.importers.judgments.people import Person
from survey.models import (
    Identity,
    Import,
    ImportChange,
    Origin,
    Override,
    Participant,
    Researcher,
    Status,
    Study,
)
from survey.models.answer import Comparison
from survey.rules.records import CaseAnswers, PageAnswers, Record

FILES_WORD = "As the imported file says."
# Among an `ImportChange`'s fields: the participant's comparisons after this one are the import's.
LAST_COMPARISON = "last_comparison"


def add_people(
    *, record: Import, people: Sequence[Person], roster: StudyRoster, user: Researcher
) -> None:
    """None of them is owed anything."""
    study = record.study
    for origin in (Origin.IMPORTED, Origin.SIMULATED, Origin.MODEL):
        group = [person for person in people if person.origin == origin]
        if not group:
            continue
        respondents = [_respondent(person, roster) for person in group]
        added = add_respondents(study=study, respondents=respondents, origin=origin)
        changes = (ImportChange(made_by=record, participant=one, is_new=True) for one in added)
        ImportChange.objects.bulk_create(changes, batch_size=BATCH_SIZE)
        pairs = [
            pair for pair in zip(group, added, strict=True) if pair[1].status != Status.WITHDRAWN
        ]
        identities = (
            Identity(study=study, participant=participant, recruiter_id=person.recruiter_id)
            for person, participant in pairs
            if person.recruiter_id
        )
        Identity.objects.bulk_create(identities, batch_size=BATCH_SIZE)
        _keep_verdicts(study, pairs, user)


def complete_people(
    *, record: Import, people: Sequence[Person], roster: StudyRoster, user: Researcher
) -> None:
    """Add to imported participants what a later file brings. No stored answer changes."""
    pairs = [(person, roster.stored[person.key]) for person in people]
    for person, participant in pairs:
        changes = roster.changes(person)
        before = {name: _plain(getattr(participant, name)) for name in changes}
        if person.comparisons:
            before |= participant.comparisons.aggregate(**{LAST_COMPARISON: Max("pk", default=0)})
        record.changes.create(
            participant=participant,
            is_new=False,
            fields=before,
            judgments=[list(map(_plain, given)) for given in person.stored.values()],
        )
        for name, value in changes.items():
            setattr(participant, name, value)
        participant.save(update_fields=list(changes))
    if compared := [(own, person.comparisons) for person, own in pairs if person.comparisons]:
        add_answers(study=record.study, answered=compared)
    if pairs:
        answered = [(participant, list(person.judgments.values())) for person, participant in pairs]
        replace_judgments(study=record.study, answered=answered)
        _keep_verdicts(record.study, pairs, user)


def replace_judgments(
    *, study: Study, answered: list[tuple[Participant, list[CaseAnswers]]]
) -> None:
    """Write them afresh."""
    comparisons = Comparison.objects.filter(participant__in=[own for own, _ in answered])
    compared = dict(comparisons.values_list("participant").annotate(Count("pk")))
    for participant, judgments in answered:
        participant.cases_judged = len(judgments) + compared.get(participant.pk, 0)
        participant.flags, participant.flags_cover = "", 0
        participant.save(update_fields=["cases_judged", "flags", "flags_cover"])
        participant.judgments.all().delete()
    add_answers(study=study, answered=answered)


def _plain(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else value


def _respondent(person: Person, roster: StudyRoster) -> Respondent:
    facts = {FACTS[name]: value for name, value in person.facts.items() if name in FACTS}
    if facts.get("status") == Status.WITHDRAWN:
        return Respondent(person.key, **facts)
    judgments, traits = list(person.judgments.values()), roster.traits(person)
    told = dict(sorted(person.background.items() - traits.items()))
    pages = [PageAnswers("after", told)] if told else []
    records: list[Record] = [*judgments, *person.comparisons, *pages]
    return Respondent(person.key, records, demographics=traits, **facts)


def _keep_verdicts(
    study: Study, pairs: Sequence[tuple[Person, Participant]], user: Researcher
) -> None:
    """Where a file says who is included and the thresholds disagree, the file's word stands."""
    policy, overrides = study.policy, []
    for person, participant in pairs:
        verdict = person.facts.get("included")
        is_open = participant.included_by_hand is None and participant.status != Status.SCREENED_OUT
        if is_open and verdict is not None and verdict == bool(exclusions(participant, policy)):
            participant.included_by_hand = verdict
            overrides.append(
                Override(participant=participant, included=verdict, reason=FILES_WORD, author=user)
            )
    Override.objects.bulk_create(overrides, batch_size=BATCH_SIZE)
    overridden = [override.participant for override in overrides]
    Participant.objects.bulk_update(overridden, ["included_by_hand"], batch_size=BATCH_SIZE)
