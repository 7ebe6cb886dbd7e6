"""Errands and loose files move to the application `work`. An errand takes over its unit's lease."""

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

KEPT = ("public_id", "kind", "arguments", "asked_by_id", "role", "progress", "note", "file")


def move_rows(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    errands, units = (apps.get_model("analysis", name).objects for name in ("Errand", "Unit"))
    # Workers make the recurring ones afresh.
    for old in errands.exclude(study=None, asked_by=None).order_by("pk"):
        new = apps.get_model("work", "Errand")(**{name: getattr(old, name) for name in KEPT})
        new.filename, new.finished_at = old.filename, old.finished_at
        new.makes_file = old.kind in ("report", "package", "workbook")
        if old.job_id:
            new.subject_model, new.subject_id = "analysis.job", old.job_id
        elif old.study_id:
            new.subject_model, new.subject_id = "survey.study", old.study_id
        if old.arguments.get("purpose") == "package":
            new.kind = "rebuilding"
        if old.begun_id:
            new.result = {"record": old.begun_id}
        if old.kind == "importing" and new.kind == old.kind:
            new.result["back"] = old.onward[0] if old.onward else old.arguments["address"]
        if unit := units.filter(errand=old).first():
            new.state, new.attempt, new.due_at = unit.state, unit.attempt, unit.due_at
        else:
            new.state = old.state
        if old.state == "failed" and old.begun and not old.begun.is_undone:  # left for tidying
            new.kind, new.arguments = "abandoning", {"record": old.begun_id}
            new.state, new.finished_at = "waiting", None
        if old.onward and old.state == "done":
            new.note = "\n".join(text for _, text in old.onward[1])
        new.save()
    units.filter(job=None).delete()
    loose = apps.get_model("analysis", "LooseFile").objects.values()
    moved = apps.get_model("work", "LooseFile")
    moved.objects.bulk_create(moved(**row) for row in loose)
    # PostgreSQL will not alter a table that has checks still deferred.
    schema_editor.connection.check_constraints()


def queue_repairs(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if apps.get_model("survey", "Study").objects.exists():
        apps.get_model("work", "Errand").objects.create(kind="upgrading")


class Migration(migrations.Migration):
    dependencies = [("analysis", "0007_undone_imports"), ("work", "0001_initial")]

    operations = [
        migrations.RunPython(move_rows, migrations.RunPython.noop),
        migrations.RemoveField("unit", "errand"),
        migrations.AlterField(
            "unit",
            "job",
            models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="units",
                to="analysis.job",
            ),
        ),
        migrations.AlterField(
            "unit",
            "state",
            models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("published", "Published"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.DeleteModel("Errand"),
        migrations.DeleteModel("LooseFile"),
        migrations.DeleteModel("Worker"),
        migrations.RunPython(queue_repairs, migrations.RunPython.noop),
    ]
