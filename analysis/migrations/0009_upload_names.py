from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0008_errands_move_to_work")]

    operations = [migrations.AddField("job", "upload_names", models.JSONField(default=dict))]
