"""Restoring a backup, all or nothing.

One transaction rebuilds the tables as they were when the backup was made, fills them, and
migrates them to this release. Both databases can roll all of that back.
"""

from contextlib import ExitStack
from typing import IO

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction

from analysis.models import Job, Unit
from analysis.sharing.archives import ArchiveReader, read_archive
from likewise.backups.files import replacing_files
from likewise.backups.layout import BACKUP, LEFT_OUT_TABLES, Contents, table_file
from likewise.backups.rows import columns_of, load_rows
from likewise.backups.schema import (
    Tables,
    applied_migrations,
    migrate_forward,
    present_tables,
    rebuild_schema,
    unknown_migrations,
)
from survey.domain.fieldwork.purging import purge_on_commit
from survey.domain.pay.doubts import note_restoration
from survey.models import ModelRun
from survey.rules.refusal import Refusal
from work.models import Errand

_BAD_ROWS = (DataError, IntegrityError, ProgrammingError, ValidationError)
_BAD_JSON = (OverflowError, RecursionError, TypeError, ValueError)


def restore_backup(*, file: IO[bytes], replace: bool = False) -> Contents:
    """Make this installation the one in the backup. Without `replace`, it must hold no work."""
    archive = read_archive(file, BACKUP)
    contents = Contents.parse(archive.manifest)
    if unknown := unknown_migrations([*contents.migrations, *applied_migrations()]):
        raise Refusal(
            f"The backup or this database comes from a later release of Likewise ({unknown[0]}). "
            "Upgrade, then restore."
        )
    # SQLite alters tables only with these checks off. They are made once the rows are in.
    with connection.constraint_checks_disabled(), ExitStack() as files, transaction.atomic():
        old = present_tables()
        if not replace:
            _require_no_work(old)
        tables = rebuild_schema(old=old, migrations=contents.migrations)
        _load_tables(archive, contents, tables)
        migrate_forward()
        _restart_unfinished_jobs()
        ModelRun.objects.stop("A backup was restored.")  # since it would spend unasked
        note_restoration()
        if replace:
            purge_on_commit()
        # Entered on the outer stack, so that a commit which fails puts the old files back too.
        files.enter_context(replacing_files(archive, erase_others=replace))
    return contents


def _require_no_work(tables: Tables) -> None:
    if "survey.study" not in tables:
        return
    studies = tables["survey.study"]._base_manager.values_list("slug", flat=True)
    case_sets = tables["survey.caseset"]._base_manager.exclude(owner=None)
    if names := sorted(studies) or sorted(case_sets.values_list("name", flat=True)):
        raise Refusal(
            f"This installation has {'studies' if studies else 'case sets'} "
            f"({', '.join(names[:10])}), which restoring would erase. "
            "Add --replace to erase them, or restore into a new LIKEWISE_HOME or database."
        )


def _load_tables(archive: ArchiveReader, contents: Contents, tables: Tables) -> None:
    expected = {label: sorted(columns_of(model)) for label, model in tables.items()}
    found = {label: sorted(entry.columns) for label, entry in contents.tables.items()}
    for label in sorted({*found, *(set(expected) - LEFT_OUT_TABLES), "survey.study"}):
        if label not in found or found[label] != expected.get(label):
            raise BACKUP.damaged(f"the table {label} does not match its migrations")
    try:
        for label, entry in contents.tables.items():
            with archive.open(table_file(label)) as rows:
                if load_rows(tables[label], entry.columns, rows) != entry.rows:
                    raise BACKUP.damaged(f"the table {label} has the wrong number of rows")
        connection.check_constraints()
    except (*_BAD_ROWS, *_BAD_JSON) as error:
        raise BACKUP.damaged(f"its rows cannot be stored ({error})") from None
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _restart_unfinished_jobs() -> None:
    """A backup holds no partial outputs, so these jobs start again from their first unit."""
    Unit.objects.update(state=Unit.State.WAITING, publisher="", attempt=0, due_at=None, output="")
    unfinished = Errand.objects.unfinished()
    unfinished.update(state=Errand.State.WAITING, publisher="", attempt=0, due_at=None)
    running = Job.objects.filter(state=Job.State.RUNNING)
    running.update(state=Job.State.QUEUED, started_at=None, note="")
