from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("survey", "0026_language_models")]

    operations = [
        migrations.AddField(
            model_name="import",
            name="request_key",
            field=models.CharField(blank=True, max_length=64),
        ),
    ]
