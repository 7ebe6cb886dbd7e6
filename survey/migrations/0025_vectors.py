import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0024_pictures"),
    ]

    operations = [
        migrations.CreateModel(
            name="VectorSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("column", models.TextField()),
                ("model", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("text", "Text"), ("picture", "Picture"), ("given", "Given")],
                        max_length=10,
                    ),
                ),
                ("revision", models.CharField(max_length=64)),
                ("dimensions", models.PositiveIntegerField()),
                (
                    "case_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vector_sets",
                        to="survey.caseset",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("numbers", models.BinaryField()),
                (
                    "vector_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="survey.vectorset",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="vectorset",
            constraint=models.UniqueConstraint(
                fields=("case_set", "column", "model"), name="vector_set_model"
            ),
        ),
        migrations.AddConstraint(
            model_name="vector",
            constraint=models.UniqueConstraint(fields=("vector_set", "key"), name="vector_key"),
        ),
    ]
