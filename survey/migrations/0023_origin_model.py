from django.db import migrations, models

ORIGINS = ("live", "preview", "imported", "simulated", "model")


class Migration(migrations.Migration):
    dependencies = [("survey", "0022_signals")]

    operations = [
        migrations.AlterField(
            "participant",
            "origin",
            models.CharField(max_length=10, choices=[(one, one.title()) for one in ORIGINS]),
        ),
    ]
