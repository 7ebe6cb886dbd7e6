from survey.domain.access import require_role
from survey.domain.activity import log_activity
from survey.domain.fieldwork.screening import exclusions
from survey.domain.pay.ledger import IS_BASE, unpaid_entries
from survey.models import Participant, Researcher, Role, Status, Study
from survey.recruiters.reconciliation import Reconciliation, Record, reconcile
from survey.recruiters.submissions import read_submissions
from survey.rules.screening import is_known_time


def reconcile_export(*, study: Study, content: bytes, user: Researcher) -> Reconciliation:
    """Compare Prolific's export with the study's participants. Nothing of the file is kept."""
    require_role(study=study, user=user, role=Role.OWNER)
    submissions = read_submissions(content)
    policy = study.policy
    unapproved = set(unpaid_entries(study).filter(IS_BASE).values_list("participant", flat=True))
    people = study.participants.filter(identity__isnull=False).counted()
    records = [
        Record(
            public_id=person.public_id,
            recruiter_id=person.identity.recruiter_id,
            submission_id=person.identity.submission_id,
            finished=_did_finish(person),
            progress=_progress(person),
            checks_failed=person.checks_failed,
            seconds=person.seconds if is_known_time(person.seconds) else None,
            exclusions=[exclusion.reason for exclusion in exclusions(person, policy)],
            awaits_approval=person.pk in unapproved,
        )
        for person in people.select_related("identity").order_by("pk")
    ]
    text = f"Reconciled with an export of Prolific’s submissions ({len(submissions):,})."
    log_activity(study=study, actor=user, text=text)
    return reconcile(records, submissions)


def _did_finish(person: Participant) -> bool:
    """Someone who withdrew afterwards has still earned their pay."""
    withdrew_afterwards = person.status == Status.WITHDRAWN and person.finished_at is not None
    return person.status == Status.FINISHED or withdrew_afterwards


def _progress(person: Participant) -> str:
    if person.status == Status.STARTED:
        return f"stopped after {person.cases_judged} of the cases"
    return "withdrew" if person.status == Status.WITHDRAWN else "was screened out"
