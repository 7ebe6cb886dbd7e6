import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("survey", "0016_consent_of_participants")]

    operations = [
        migrations.AddField("import", "made_study", models.BooleanField(default=False)),
        migrations.AddField("import", "is_partial", models.BooleanField(default=False)),
        migrations.AddField("import", "trait_wording", models.JSONField(default=dict)),
        migrations.AddField(
            "import",
            "case_set",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="survey.caseset",
            ),
        ),
    ]
