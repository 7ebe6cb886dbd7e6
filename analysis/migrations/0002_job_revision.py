from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
    ]
