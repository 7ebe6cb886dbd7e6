import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models

import survey.models.study


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0005_is_timed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Trace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "of",
                    models.CharField(
                        choices=[("recruiter_id", "Recruiter Id"), ("key", "Key")], max_length=12
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("link", models.CharField(blank=True, max_length=64)),
                ("code", models.CharField(blank=True, max_length=40)),
            ],
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="erasure",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="flags",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="participant",
            name="flags_cover",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="was_screened_out",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="salt",
            field=models.CharField(default=survey.models.study.new_salt, max_length=32),
        ),
        migrations.AlterField(
            model_name="ledgerentry",
            name="kind",
            field=models.CharField(
                choices=[
                    ("base", "Base"),
                    ("screen_out", "Screen-out"),
                    ("bonus", "Bonus"),
                    ("adjustment", "Adjustment"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="identity",
            index=models.Index(
                models.F("study"),
                django.db.models.functions.text.Lower("recruiter_id"),
                name="ids_in_any_case",
            ),
        ),
        migrations.AddField(
            model_name="trace",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="traces",
                to="survey.study",
            ),
        ),
        migrations.AddConstraint(
            model_name="trace",
            constraint=models.UniqueConstraint(fields=("study", "digest"), name="one_trace"),
        ),
    ]
