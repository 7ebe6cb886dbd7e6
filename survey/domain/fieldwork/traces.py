"""Knowing an erased id again, so that it gets no second attempt and no file brings it back."""

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from survey.domain.fieldwork.purging import purge_on_commit
from survey.models import Identity, Participant, Study, Trace


def digest(study: Study, of: str, text: str) -> str:
    return salted_hmac(f"{study.slug} {of}", text, study.salt, algorithm="sha256").hexdigest()


def id_digest(study: Study, recruiter_id: str) -> str:
    return digest(study, Trace.Of.RECRUITER_ID, recruiter_id.lower())


def link_digest(study: Study, recruiter_id: str, secret: str) -> str:
    return digest(study, "link", f"{recruiter_id} {secret}".lower())


def link_secret(study_id: str, submission_id: str) -> str:
    """What a link knows that others do not: its submission or, lacking one, its study."""
    return submission_id or f"study {study_id}"


def submission_digest(study: Study, submission_id: str) -> str:
    return digest(study, Trace.Of.RETURNED, submission_id.lower())


def erase_identities(study: Study, identities: QuerySet[Identity]) -> None:
    if identities.exists():
        trace_identities(study, identities)
        identities.delete()
        purge_on_commit()


def trace_identities(study: Study, identities: QuerySet[Identity]) -> None:
    traces = []
    for one in identities.select_related("participant").prefetch_related("participant__protocol"):
        trace = Trace(
            study=study, of=Trace.Of.RECRUITER_ID, digest=id_digest(study, one.recruiter_id)
        )
        if one.participant.answered_here:
            secret = link_secret(one.recruiter_study_id, one.submission_id)
            trace.link = link_digest(study, one.recruiter_id, secret)
            trace.code = one.participant.completion_code
        traces.append(trace)
    Trace.objects.bulk_create(traces, ignore_conflicts=True)


def trace_keys(study: Study, people: QuerySet[Participant]) -> None:
    traces = [
        Trace(study=study, of=Trace.Of.KEY, digest=digest(study, Trace.Of.KEY, key))
        for key in people.values_list("key", flat=True)
    ]
    Trace.objects.bulk_create(traces, ignore_conflicts=True)
