from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0008_errands_move_to_work")]

    operations = [
        migrations.AddField("snapshot", "of_models", models.BooleanField(default=False)),
        migrations.AddField(
            "job",
            "model_snapshot",
            models.ForeignKey("analysis.snapshot", models.RESTRICT, null=True, related_name="+"),
        ),
    ]
