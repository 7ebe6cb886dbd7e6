import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0013_replaced_participants"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="ledgerentry",
            name="earn_once",
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="found_unpaid_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="shown_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="consent",
            field=models.CharField(
                choices=[("given", "Given"), ("revoked", "Revoked"), ("renewed", "Renewed")],
                default="given",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="is_erased",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="prolificsubmission",
            name="completed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="prolificsubmission",
            name="return_requested_at",
            field=models.DateTimeField(null=True),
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
                    ("reward", "Difference in the recruiter’s reward"),
                    ("top_up", "Rest of the base pay"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="payoutbatch",
            name="created_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="trace",
            name="of",
            field=models.CharField(
                choices=[
                    ("recruiter_id", "Recruiter Id"),
                    ("key", "Key"),
                    ("returned", "Returned"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddConstraint(
            model_name="ledgerentry",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind__in", ["base", "screen_out", "bonus"])),
                fields=("participant", "kind"),
                name="earn_once",
            ),
        ),
    ]
