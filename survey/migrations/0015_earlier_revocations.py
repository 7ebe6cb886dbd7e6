from typing import Any

from django.db import migrations
from django.db.models import F, Q


def note_revocations(apps: Any, schema_editor: Any) -> None:
    submissions = apps.get_model("survey", "ProlificSubmission").objects.exclude(identity=None)
    is_theirs = Q(identity__submission_id="") | Q(identity__submission_id__iexact=F("remote_id"))
    revoked = submissions.filter(is_theirs, Q(consent_revoked=True) | Q(status="returned"))
    people = apps.get_model("survey", "Participant").objects
    people.filter(pk__in=revoked.values("identity__participant")).update(consent="revoked")


def forget_screen_outs_as_bonuses(apps: Any, schema_editor: Any) -> None:
    """An adjustment that equalled the reward was called paid, and never sent. It is due again."""
    entries = apps.get_model("survey", "LedgerEntry").objects
    rows = apps.get_model("survey", "ProlificSubmission").objects.filter(status="screened out")
    for person, listed in rows.exclude(identity=None).values_list(
        "identity__participant", "bonuses"
    ):
        own = entries.filter(participant=person)
        if own.filter(kind="screen_out", as_bonus=False, amount=listed).exists():
            transfers = apps.get_model("survey", "Transfer").objects
            found = transfers.filter(participant=person, reference="", amount=listed)
            own.filter(kind="adjustment", batch__in=found.values("batch")).update(batch=None)
            found.delete()
    rows.update(other_bonuses=0, vouched_for=None)


def ask_for_a_purge(apps: Any, schema_editor: Any) -> None:
    """Earlier erasures left copies in SQLite's file. See `survey.domain.fieldwork.purging`."""
    has_studies = apps.get_model("survey", "Study").objects.exists()
    if schema_editor.connection.vendor == "sqlite" and has_studies:
        schema_editor.execute("PRAGMA user_version = 1")


class Migration(migrations.Migration):
    dependencies = [("survey", "0014_rewards_and_consent")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (note_revocations, forget_screen_outs_as_bonuses, ask_for_a_purge)
    ]
