import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import work.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LooseFile",
            fields=[
                ("place", models.CharField(max_length=400, primary_key=True, serialize=False)),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Errand",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
                (
                    "public_id",
                    models.CharField(
                        default=work.models.new_errand_id,
                        editable=False,
                        max_length=12,
                        unique=True,
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("arguments", models.JSONField(default=dict)),
                ("subject_model", models.CharField(blank=True, max_length=100)),
                ("subject_id", models.BigIntegerField(null=True)),
                ("role", models.CharField(blank=True, max_length=10)),
                ("progress", models.FloatField(default=0)),
                ("note", models.TextField(blank=True)),
                ("result", models.JSONField(default=dict)),
                ("makes_file", models.BooleanField(default=False)),
                ("file", models.CharField(blank=True, max_length=200)),
                ("filename", models.CharField(blank=True, max_length=400)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "asked_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("asked_by", None), ("subject_id", None)),
                        fields=("kind",),
                        name="one_of_each_recurring_errand",
                    )
                ],
            },
        ),
    ]
