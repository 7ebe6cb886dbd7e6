"""Storing the people that an import gathered."""

from collections.abc import Sequence

from survey.domain.fieldwork.screening import exclusions
from survey.domain.imports.imported_roster import FACTS, StudyRoster
from survey.domain.taking_part.respondents import (
    BATCH_SIZE,
    Respondent,
    add_respondents,
    save_judgments,
)
from survey.importers.judgments.person import Person
from survey.models import (
    Identity,
    LedgerEntry,
    Origin,
    Override,
    PageAnswer,
    Participant,
    Researcher,
    Status,
    Study,
)


def add_people(
    *, study: Study, people: Sequence[Person], roster: StudyRoster, user: Researcher
) -> None:
    """Whoever was simulated stays so. Everyone else counts as imported, and is owed nothing."""
    for origin in (Origin.IMPORTED, Origin.SIMULATED):
        group = [p for p in people if p.is_simulated == (origin == Origin.SIMULATED)]
        if not group:
            continue
        respondents = [_respondent(person, roster) for person in group]
        added = add_respondents(study=study, respondents=respondents, origin=origin)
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
    *, study: Study, people: Sequence[Person], roster: StudyRoster, user: Researcher
) -> None:
    """Add to imported participants what a later file brings. No stored answer changes."""
    pairs = [(person, roster.stored[person.key]) for person in people]
    for person, participant in pairs:
        changes = roster.changes(person) | {"cases_judged": len(person.judgments), "flags_cover": 0}
        for name, value in changes.items():
            setattr(participant, name, value)
        participant.save(update_fields=list(changes))
        # Written afresh, with the notional pay that follows from them.
        participant.judgments.all().delete()
        participant.ledger.exclude(kind=LedgerEntry.Kind.ADJUSTMENT).delete()
    if pairs:
        answered = [(participant, list(person.judgments.values())) for person, participant in pairs]
        save_judgments(study=study, answered=answered)
        _keep_verdicts(study, pairs, user)


def _respondent(person: Person, roster: StudyRoster) -> Respondent:
    facts = {FACTS[name]: value for name, value in person.facts.items() if name in FACTS}
    if facts.get("status") == Status.WITHDRAWN:
        return Respondent(person.key, **facts)
    judgments, traits = list(person.judgments.values()), roster.traits(person)
    told = dict(sorted(person.background.items() - traits.items()))
    pages = [PageAnswer(kind="after", answers=told)] if told else []
    return Respondent(person.key, judgments, demographics=traits, page_answers=pages, **facts)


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
            reason = "As the imported file says."
            overrides.append(
                Override(participant=participant, included=verdict, reason=reason, author=user)
            )
    Override.objects.bulk_create(overrides, batch_size=BATCH_SIZE)
    overridden = [override.participant for override in overrides]
    Participant.objects.bulk_update(overridden, ["included_by_hand"], batch_size=BATCH_SIZE)
