"""Making a backup of a live installation."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone

from analysis.jobs.removals import scrub_results
from analysis.sharing.archives import ArchiveWriter, chunks_of, writing_archive
from likewise.backups.files import stored_places
from likewise.backups.layout import (
    BACKUP,
    FILES,
    LEFT_OUT_FOLDERS,
    LEFT_OUT_TABLES,
    Contents,
    TableEntry,
    table_file,
)
from likewise.backups.rows import columns_of, dump_rows
from likewise.backups.schema import (
    Tables,
    applied_migrations,
    is_migrated,
    present_tables,
    unknown_migrations,
)
from survey.rules.refusal import Refusal

ATTEMPTS = 3


def save_backup(*, file: IO[bytes]) -> Contents:
    """Write the installation, as it was at one instant, to a seekable file."""
    if is_migrated():
        scrub_results()  # in case an erasure was cut short
    for _ in range(ATTEMPTS):
        file.seek(0)
        file.truncate()
        with writing_archive(file, BACKUP) as archive:
            with _one_instant():
                migrations, tables = _check_migrations(), present_tables()
                created_at = timezone.now()
                # A file is stored before the row that names it, so all that are needed exist.
                needed = _needed_places(tables)
                missed = needed - _add_files(archive, _loose_places(tables) - needed)
                contents = Contents(
                    created_at=created_at,
                    migrations=migrations,
                    tables=_add_tables(archive, tables),
                    missing=tuple(sorted(missed)),
                )
            # Unless one has been erased since: then the tables need reading again.
            if missed <= _needed_places(tables):
                archive.finish(contents.plain())
                return contents
    raise Refusal("Participants were being erased all through the backup. Run it again.")


@contextmanager
def _one_instant() -> Iterator[None]:
    """A transaction that sees no later change, and holds up no writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        # On SQLite, `atomic` is set up to take the write lock.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _check_migrations() -> tuple[tuple[str, str], ...]:
    migrations = applied_migrations()
    if not migrations:
        raise Refusal("There is nothing to back up: this installation has not been set up.")
    if unknown := unknown_migrations(migrations):
        raise Refusal(
            f"A later release of Likewise has changed this database ({unknown[0]}). "
            "Make the backup with that release."
        )
    return tuple(migrations)


def _needed_places(tables: Tables) -> set[str]:
    snapshots = tables["analysis.snapshot"]._base_manager.filter(withdrawn_at=None)
    results = tables["analysis.job"]._base_manager.values_list("result_files", flat=True)
    places = {place for files in results for place in files.values()}
    if pictures := tables.get("survey.picture"):
        places.update(pictures._base_manager.exclude(file="").values_list("file", flat=True))
    return places.union(snapshots.values_list("file", flat=True))


def _loose_places(tables: Tables) -> set[str]:
    """Answers that no row names, such as the snapshot that an erasure is about to delete."""
    if (model := tables.get("work.loosefile") or tables.get("analysis.loosefile")) is None:
        return set()
    loose = model._base_manager.values_list("place", flat=True)
    return {place for place in loose if place.startswith(("snapshots/", "results/", "pictures/"))}


def _add_files(archive: ArchiveWriter, loose: set[str]) -> set[str]:
    added = set()
    for place in stored_places():
        if place not in loose and not place.startswith(LEFT_OUT_FOLDERS):
            with suppress(FileNotFoundError), default_storage.open(place) as file:
                archive.add(FILES + place, chunks_of(file))
                added.add(place)
    return added


def _add_tables(archive: ArchiveWriter, tables: Tables) -> dict[str, TableEntry]:
    entries = {}
    for label, model in sorted(tables.items()):
        if label not in LEFT_OUT_TABLES:
            archive.add(table_file(label), dump_rows(model))
            entries[label] = TableEntry(columns=columns_of(model), rows=model._base_manager.count())
    return entries
