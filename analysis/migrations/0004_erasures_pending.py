from django.apps.registry import Apps
from django.db import migrations, models


def mark_earlier_erasures(apps: Apps, schema_editor: object) -> None:
    """Release 1.0 left an erased participant's rows and files in the results that had used them."""
    apps.get_model("analysis", "Job").objects.filter(used_erased_answers=True).update(
        erasures_pending=1
    )


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0003_errands"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="erasures_pending",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(mark_earlier_erasures, migrations.RunPython.noop),
    ]
