from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0009_model_snapshots")]

    operations = [migrations.AddField("job", "upload_names", models.JSONField(default=dict))]
