import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import survey.models.public_id


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0009_comparisons"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Restoration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="payoutbatch",
            name="approvals_sent_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="payoutbatch",
            name="confirmed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="payoutbatch",
            name="lines_shown_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="ProlificStudy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("remote_id", models.CharField(max_length=64, unique=True)),
                ("content", models.JSONField()),
                ("uses_environment", models.BooleanField(default=False)),
                ("is_move_due", models.BooleanField(default=False)),
                ("workspace", models.CharField(blank=True, max_length=64)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("cost", models.BigIntegerField(null=True)),
                ("balance", models.BigIntegerField(null=True)),
                ("requires_signature", models.BooleanField(default=False)),
                ("keys", models.JSONField(default=list)),
                ("synced_at", models.DateTimeField(null=True)),
                ("has_demographics", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific",
                        to="survey.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProlificSubmission",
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
                ("remote_id", models.CharField(blank=True, max_length=64)),
                ("recruiter_id", models.CharField(blank=True, max_length=64)),
                ("status", models.CharField(max_length=30)),
                ("code", models.CharField(blank=True, max_length=100)),
                ("consent_revoked", models.BooleanField(default=False)),
                ("bonuses", models.IntegerField(default=0)),
                ("other_bonuses", models.IntegerField(default=0)),
                ("vouched_for", models.IntegerField(null=True)),
                (
                    "identity",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="survey.identity",
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="survey.prolificstudy",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ProlificToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sealed", models.TextField()),
                ("checked_at", models.DateTimeField(null=True)),
                ("projects", models.JSONField(default=dict)),
                (
                    "given_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific_tokens",
                        to="survey.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Transfer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("amount", models.IntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("unknown", "Unknown"),
                            ("accepted", "Accepted"),
                            ("paid", "Paid"),
                            ("failed", "Not paid"),
                        ],
                        default="unknown",
                        max_length=10,
                    ),
                ),
                ("reference", models.CharField(blank=True, max_length=64)),
                ("alike_before", models.PositiveIntegerField(default=0)),
                ("sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="transfers",
                        to="survey.payoutbatch",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="transfers",
                        to="survey.participant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "failed"), _negated=True),
                        fields=("batch", "participant"),
                        name="transfer_once",
                    )
                ],
            },
        ),
    ]
