import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import survey.models.public_id


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0025_vectors"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelServer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "public_id",
                    models.CharField(
                        default=survey.models.public_id.new_public_id,
                        editable=False,
                        max_length=12,
                        unique=True,
                    ),
                ),
                ("name", models.CharField(max_length=60, unique=True)),
                ("url", models.CharField(max_length=500)),
                ("sealed", models.TextField(blank=True)),
                ("is_shared", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ModelRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("conversation", models.CharField(max_length=20)),
                ("turn", models.PositiveSmallIntegerField()),
                ("is_last", models.BooleanField()),
                ("shown", models.JSONField()),
                ("body", models.TextField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("invalid", "No valid answer"),
                            ("refused", "Refused"),
                            ("cut", "Cut short"),
                            ("busy", "Server busy"),
                            ("error", "No reply"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("reply", models.TextField(blank=True)),
                ("response", models.TextField(blank=True)),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("replied_as", models.CharField(blank=True, max_length=200)),
                ("tokens", models.PositiveIntegerField(null=True)),
                ("seconds", models.FloatField()),
                ("ended_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_requests",
                        to="survey.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "public_id",
                    models.CharField(
                        default=survey.models.public_id.new_public_id,
                        editable=False,
                        max_length=12,
                        unique=True,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("published", "Published"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("publisher", models.CharField(blank=True, max_length=200)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("name", models.CharField(max_length=200)),
                ("options", models.JSONField()),
                ("server", models.CharField(blank=True, max_length=60)),
                ("url", models.CharField(max_length=500)),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cap", models.PositiveIntegerField()),
                ("sent", models.PositiveIntegerField(default=0)),
                ("conversations", models.PositiveIntegerField()),
                ("conversations_done", models.PositiveIntegerField(default=0)),
                ("note", models.TextField(blank=True)),
                (
                    "asked_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "participants",
                    models.ManyToManyField(related_name="model_runs", to="survey.participant"),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_runs",
                        to="survey.study",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "name"), name="model_run_name")
                ],
            },
        ),
    ]
