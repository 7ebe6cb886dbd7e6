from typing import Any

from django.db import migrations, models


def drop_notional_entries(apps: Any, schema_editor: Any) -> None:
    """What imported and simulated people would have earned follows from their answers."""
    apps.get_model("survey", "LedgerEntry").objects.filter(payable=False).delete()


class Migration(migrations.Migration):
    dependencies = [("survey", "0018_earlier_imports")]

    operations = [
        migrations.RunPython(drop_notional_entries, migrations.RunPython.noop),
        # Going back, every entry that is left is payable.
        migrations.AlterField("ledgerentry", "payable", models.BooleanField(default=True)),
        migrations.RemoveField("ledgerentry", "payable"),
    ]
