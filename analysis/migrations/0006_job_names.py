from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0005_imports_as_errands"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="finding",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="job",
            name="name",
            field=models.CharField(blank=True, max_length=160),
        ),
    ]
