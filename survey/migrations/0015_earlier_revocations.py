from typing import Any

from django.db import migrations
from django.db.models import F, Q


def catch_up(apps: Any, schema_editor: Any) -> None:
    submissions = apps.get_model("survey", "ProlificSubmission").objects.exclude(identity=None)
    is_theirs = Q(identity__submission_id="") | Q(identity__submission_id__iexact=F("remote_id"))
    revoked = submissions.filter(is_theirs, Q(consent_revoked=True) | Q(status="returned"))
    people = apps.get_model("survey", "Participant").objects
    people.filter(pk__in=revoked.values("identity__participant")).update(consent="revoked")

    # What an owner said of these bonuses took the screen-out's reward for one of them.
    submissions.filter(status="screened out").update(other_bonuses=0, vouched_for=None)

    # Earlier erasures may have left traces in the file. See `survey.domain.fieldwork.purging`.
    if (
        schema_editor.connection.vendor == "sqlite"
        and apps.get_model("survey", "Study").objects.exists()
    ):
        schema_editor.execute("PRAGMA user_version = 1")


class Migration(migrations.Migration):
    dependencies = [("survey", "0014_rewards_and_consent")]

    operations = [migrations.RunPython(catch_up, migrations.RunPython.noop)]
