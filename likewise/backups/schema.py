"""The database's tables as its applied migrations define them, which may lag behind the models."""

from collections.abc import Iterable
from typing import Any

from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations import Migration
from django.db.migrations.exceptions import InconsistentMigrationHistory
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.db.models import Model

from survey.rules.refusal import Refusal

MigrationName = tuple[str, str]
Tables = dict[str, type[Model]]


def applied_migrations() -> list[MigrationName]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def unknown_migrations(names: Iterable[MigrationName]) -> list[str]:
    """Those that this release has neither on disk nor inside a squashed migration."""
    on_disk = MigrationLoader(None).disk_migrations
    known = {*on_disk, *(name for migration in on_disk.values() for name in migration.replaces)}
    return [".".join(name) for name in names if name not in known]


def is_migrated() -> bool:
    """Whether the tables are the ones that this release's models describe."""
    return set(applied_migrations()) == set(MigrationLoader(None).disk_migrations)


def present_tables() -> Tables:
    """A model for each table, link tables too, by its label."""
    state = ProjectState()
    for migration in _recorded_plan():
        migration.mutate_state(state, preserve=False)
    models = state.apps.get_models(include_auto_created=True)
    return {
        model._meta.label_lower: model
        for model in models
        if model._meta.managed and not model._meta.proxy and not model._meta.swapped
    }


def rebuild_schema(*, old: Tables, migrations: Iterable[MigrationName]) -> Tables:
    """Replace the `old` tables with empty ones as they were after `migrations`."""
    with connection.schema_editor() as editor:
        for model in old.values():
            table = editor.quote_name(model._meta.db_table)
            editor.execute(editor.sql_delete_table % {"table": table})
    # With the record in place first, Django treats squashed migrations as it does in an upgrade.
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    recorder.flush()
    for app, name in migrations:
        recorder.record_applied(app, name)
    tables = present_tables()
    with connection.schema_editor() as editor:
        for model in tables.values():
            if not model._meta.auto_created:  # a link table comes with its model
                editor.create_model(model)
    return tables


def migrate_forward() -> None:
    def settle(*progress: Any) -> None:
        # PostgreSQL will not alter a table that has checks still deferred.
        if progress[0] == "apply_success":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    state = executor.migrate(executor.loader.graph.leaf_nodes())
    state.clear_delayed_apps_cache()
    emit_post_migrate_signal(0, False, connection.alias, apps=state.apps)


def _recorded_plan() -> list[Migration]:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    try:
        loader.check_consistent_history(connection)
    except InconsistentMigrationHistory as error:
        raise Refusal(f"The record of migrations is damaged. {error}") from None
    plan = executor.migration_plan(loader.graph.leaf_nodes(), clean_start=True)
    return [step for step, _ in plan if (step.app_label, step.name) in loader.applied_migrations]
