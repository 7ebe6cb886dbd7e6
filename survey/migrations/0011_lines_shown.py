from typing import Any

from django.db import migrations, models


def note_lines_shown(apps: Any, schema_editor: Any) -> None:
    """Until now, making a batch showed its lines."""
    batches = apps.get_model("survey", "PayoutBatch").objects
    batches.filter(paid_at=None).update(lines_shown_at=models.F("created_at"))


class Migration(migrations.Migration):
    dependencies = [("survey", "0010_prolific")]

    operations = [migrations.RunPython(note_lines_shown, migrations.RunPython.noop)]
