from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0004_fill_tallies"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="is_timed",
            field=models.BooleanField(default=True),
        ),
    ]
