from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0006_job_names")]

    operations = [
        migrations.AddField("job", "used_undone_import", models.BooleanField(default=False)),
    ]
