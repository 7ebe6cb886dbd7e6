import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0002_slots"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("condition", models.CharField(blank=True, max_length=40)),
                ("people", models.PositiveIntegerField(default=0)),
                ("cases", models.JSONField(default=dict)),
            ],
        ),
        migrations.AddField(
            model_name="participant",
            name="is_tallied",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                fields=["study", "origin", "is_tallied", "status", "last_seen_at"], name="places"
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(fields=["study", "origin", "started_at"], name="arrivals"),
        ),
        migrations.AddField(
            model_name="tally",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tallies",
                to="survey.study",
            ),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(fields=("study", "condition"), name="one_tally"),
        ),
    ]
