import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0004_erasures_pending"),
        ("survey", "0007_imports_and_tasks"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="errand",
            name="one_recurring_errand",
        ),
        migrations.AddField(
            model_name="errand",
            name="begun",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="survey.import",
            ),
        ),
        migrations.AddField(
            model_name="errand",
            name="onward",
            field=models.JSONField(null=True),
        ),
        migrations.AddConstraint(
            model_name="errand",
            constraint=models.UniqueConstraint(
                condition=models.Q(("asked_by", None), ("study", None)),
                fields=("kind",),
                name="one_recurring_errand",
            ),
        ),
    ]
