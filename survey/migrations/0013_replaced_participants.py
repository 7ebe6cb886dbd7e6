from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("survey", "0012_adaptive")]

    operations = [
        migrations.AddField("participant", "is_replaced", models.BooleanField(default=False))
    ]
