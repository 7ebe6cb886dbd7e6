"""Release 1.0 kept the ids of those who withdrew until their study closed."""

from typing import Any

from django.db import migrations
from django.db.models import Q, Sum
from django.utils.crypto import salted_hmac


def _digest(study: Any, of: str, text: str) -> str:
    return salted_hmac(
        f"{study.slug} {of}", text.lower(), study.salt, algorithm="sha256"
    ).hexdigest()


def _code(person: Any) -> str:
    codes = person.protocol.content["codes"]
    if person.finished_at:
        return (person.checks_failed >= 2 and codes["failed_attention"]) or codes["completed"]
    return (person.was_screened_out and codes["screened_out"]) or codes["no_consent"]


def _is_owed(person: Any) -> bool:
    unpaid = person.ledger.filter(batch__paid_at=None)
    waiting = unpaid.aggregate(net=Sum("amount", filter=Q(batch=None), default=0))["net"]
    return waiting > 0 or unpaid.exclude(batch=None).exists()


def erase_ids(apps: Any, schema_editor: Any) -> None:
    """As `forget_withdrawn` does: a digest stays, so that they cannot take part again."""
    identities = apps.get_model("survey", "Identity").objects
    for one in identities.filter(participant__status="withdrawn", participant__is_erased=False):
        study, person = one.study, one.participant
        if _is_owed(person):
            continue
        trace = {"of": "recruiter_id"}
        if person.origin == "live":
            secret = one.submission_id or f"study {one.recruiter_study_id}"
            trace["link"] = _digest(study, "link", f"{one.recruiter_id} {secret}")
            trace["code"] = _code(person)
        digest = _digest(study, "recruiter_id", one.recruiter_id)
        study.traces.get_or_create(digest=digest, defaults=trace)
        one.delete()


class Migration(migrations.Migration):
    dependencies = [("survey", "0020_settled_slot")]

    operations = [migrations.RunPython(erase_ids, migrations.RunPython.noop)]
