from typing import Any

from django.db import migrations

UNFINISHED = ("a file that is not wholly stored yet", "part of a file")


def fill(apps: Any, schema_editor: Any) -> None:
    for record in apps.get_model("survey", "Import").objects.select_related("study", "protocol"):
        # One that only added comparisons to the design added a later version.
        record.made_study = record.protocol is not None and record.protocol.version == 1
        record.case_set_id = record.study.case_set_id if record.protocol else None
        record.is_partial = not record.is_undone and record.gain in UNFINISHED
        record.save()


class Migration(migrations.Migration):
    dependencies = [("survey", "0017_what_imports_made")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
