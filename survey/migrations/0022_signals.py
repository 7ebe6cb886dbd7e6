from typing import Any

from django.db import migrations, models


def exclude_by_no_flag(apps: Any, schema_editor: Any) -> None:
    """A new study excludes by one. Those that exist keep the people whom they include."""
    studies = apps.get_model("survey", "Study").objects.using(schema_editor.connection.alias)
    for pk, screening in list(studies.values_list("pk", "screening")):
        studies.filter(pk=pk).update(screening={"exclude_flags": [], **screening})


class Migration(migrations.Migration):
    dependencies = [("survey", "0021_ids_of_the_withdrawn")]

    operations = [
        migrations.AddField("participant", "signals", models.JSONField(default=dict)),
        migrations.RunPython(exclude_by_no_flag, migrations.RunPython.noop),
    ]
