from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0015_earlier_revocations"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="prolificsubmission",
            name="consent_revoked",
        ),
    ]
