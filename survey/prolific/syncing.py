"""Reading a study's submissions and demographics from Prolific."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from survey.domain.access import lock_study
from survey.domain.fieldwork.consent import revoke_consent
from survey.domain.fieldwork.traces import id_digest, submission_digest
from survey.domain.imports.demographics import update_demographics
from survey.domain.taking_part.allocation import note_replacements
from survey.importers.demographics import read_demographics
from survey.importers.reader import fold, read_table
from survey.models import Identity, Study, Trace, Transfer
from survey.models.ledger import IS_UNKNOWN, IS_UNSETTLED
from survey.prolific.client import Prolific
from survey.prolific.linking import follow_state, read_listing, store
from survey.prolific.models import ProlificStudy, ProlificSubmission
from survey.prolific.replies import Entry
from survey.prolific.returns import replaced_unfinished
from survey.prolific.rules import SUBMITTED
from survey.prolific.settling import settle
from survey.prolific.tokens import connect
from survey.rules.prose import counted
from survey.rules.refusal import Refusal

# How long the schedule looks out for a bonus that Prolific accepted.
WATCHED_FOR = timedelta(days=1)
_SYNCED = ["identity", "status", "code", "completed_at", "return_requested_at"]


def sync(link: ProlificStudy, api: Prolific) -> str:
    """Bring all that is known here up to date. If it falls short, the link says why."""
    try:
        note = _sync(link, api)
    except Refusal as refusal:
        store(link, problem=" ".join(refusal.reasons))
        raise
    try:
        if not link.has_demographics and link.submissions.exists():
            if (content := api.demographics(link.remote_id)).strip():
                _store_demographics(link, content)
            store(link, has_demographics=True)
    except Refusal as refusal:
        store(link, problem=f"The demographics could not be read. {refusal}")
        return f"{note}\n{link.problem}"
    store(link, problem="")
    return note


def _sync(link: ProlificStudy, api: Prolific) -> str:
    problems = []
    if link.is_move_due:
        try:
            follow_state(link, api)
        except Refusal as refusal:  # which must not keep payments from being settled
            problems.append(f"Prolific has not been told the study’s state. {refusal}")
    read_listing(link, api)
    if link.requires_signature:
        store(link, keys=api.signing_keys() or link.keys)
    listed, missing = read_submissions(link, api)
    if missing:
        problems.append(f"Prolific counts {counted(missing, 'submission')} that it did not list.")
    notes = [f"Synced {counted(listed, 'submission')}.", *settle(link, api)]
    if problems:
        raise Refusal(*problems, *notes)
    return "\n".join(notes)


def sync_running_studies() -> None:
    recent = Q(sent_at__gt=timezone.now() - WATCHED_FOR)
    watched = Transfer.objects.filter(IS_UNKNOWN | (IS_UNSETTLED & recent))
    at_rest = Q(content__status__in=["unpublished", "completed"])
    running = ProlificStudy.objects.filter(
        ~at_rest
        | Q(study__state=Study.State.OPEN)
        | Q(is_move_due=True)
        | Q(study__in=watched.values("batch__study"))
    )
    for pk in list(running.order_by("synced_at").values_list("pk", flat=True)):
        if link := ProlificStudy.objects.filter(pk=pk).first():
            try:
                with connect(link.study) as api:
                    sync(link, api)
            except Refusal as refusal:
                store(link, problem=" ".join(refusal.reasons))


def read_submissions(link: ProlificStudy, api: Prolific) -> tuple[int, int]:
    """Store them, and say how many Prolific listed and how many it left out."""
    entries, missing = api.submissions(link.remote_id)
    _store_submissions(link, entries)
    return len(entries), missing


@transaction.atomic
def _store_submissions(link: ProlificStudy, entries: Sequence[Entry]) -> None:
    """Of those who never enrolled, only what was handed in is kept. No erased id comes back."""
    study = lock_study(link.study_id)
    if not ProlificStudy.objects.filter(pk=link.pk).exists():
        raise Refusal("The study has just been unlinked.")
    known = {one.recruiter_id.lower(): one for one in study.identities.all()}
    erased = set(study.traces.values_list("digest", flat=True))
    rows = {row.remote_id: row for row in link.submissions.exclude(remote_id="")}
    new, changed, unwanted = [], [], []
    for entry in entries:
        identity = known.get(entry.participant_id.lower())
        if identity and not _is_theirs(entry, identity, link):
            identity = None
        row = rows.get(entry.id)
        now = {
            "identity_id": identity.pk if identity else None,
            "status": entry.status,
            "code": entry.study_code[:100].replace("\0", ""),
            "completed_at": entry.completed_at or entry.started_at,
            "return_requested_at": entry.return_requested or (row and row.return_requested_at),
        }
        if not identity and (
            entry.status not in SUBMITTED or id_digest(study, entry.participant_id) in erased
        ):
            unwanted += [row.pk] if row else []
            if entry.status in SUBMITTED:
                new.append(ProlificSubmission(link=link, **now))
        elif row is None:
            ids = {"remote_id": entry.id, "recruiter_id": entry.participant_id}
            new.append(ProlificSubmission(link=link, **ids, **now))
        elif any(getattr(row, name) != value for name, value in now.items()):
            vars(row).update(now)
            changed.append(row)
    link.submissions.filter(Q(remote_id="") | Q(pk__in=unwanted)).delete()
    ProlificSubmission.objects.bulk_create(new, batch_size=500)
    ProlificSubmission.objects.bulk_update(changed, _SYNCED, batch_size=500)
    returned = [entry for entry in entries if entry.status == "returned"]
    # Prolific withholds a returned submission's data, as one whose consent is revoked.
    revoke_consent(study=study, submissions=[(one.participant_id, one.id) for one in returned])
    _trace_returns(study, entries)
    note_replacements(study, replaced_unfinished(study))
    if any(row.identity_id for row in (*new, *changed)):
        store(link, has_demographics=False)
    store(link, synced_at=timezone.now())


def _trace_returns(study: Study, entries: Sequence[Entry]) -> None:
    """So that a returned submission is known again, though its ids may not be kept."""
    returned = {submission_digest(study, one.id) for one in entries if one.status == "returned"}
    traces = study.traces.filter(of=Trace.Of.RETURNED)
    known = set(traces.values_list("digest", flat=True))
    made = (Trace(study=study, of=Trace.Of.RETURNED, digest=one) for one in returned - known)
    Trace.objects.bulk_create(made, batch_size=500)
    if missing := known - returned:
        listed = {submission_digest(study, one.id) for one in entries}
        traces.filter(digest__in=missing & listed).delete()  # their return was undone


def _is_theirs(entry: Entry, identity: Identity, link: ProlificStudy) -> bool:
    """Not if they took part through another study on Prolific, and were turned away from this."""
    came_by = identity.recruiter_study_id.lower()
    is_this_study = came_by in ("", link.remote_id.lower())
    return is_this_study or identity.submission_id.lower() == entry.id.lower()


def _store_demographics(link: ProlificStudy, content: bytes) -> None:
    found = read_demographics(read_table(content))
    people = {
        who: traits and {k: v for k, v in traits.items() if not _is_paperwork(k)}
        for who, traits in found.people.items()
    }
    update_demographics(study=link.study, demographics=replace(found, people=people))


def _is_paperwork(column: str) -> bool:
    """The API's documents name these columns otherwise than the file that people download."""
    return fold(column).startswith(("submission status", "time taken")) or "date-time" in column
