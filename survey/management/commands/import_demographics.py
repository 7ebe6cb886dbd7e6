from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.demographics import import_demographics
from survey.importers.row_filter import RowFilter
from survey.management.base import LikewiseCommand, admin_user, find_study
from survey.management.importing import add_lists, naming_options, raw_file
from survey.rules.prose import counted


class Command(LikewiseCommand):
    help = "Join Prolific's demographic export to a study's participants."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="store nothing")
        add_lists(parser, "only", "skip")

    @naming_options()
    def handle(self, *, slug: str, file: Path, dry_run: bool, **options: Any) -> None:
        join = import_demographics(
            study=find_study(slug),
            file=raw_file(file),
            rows=RowFilter.of(options),
            user=admin_user(),
            dry_run=dry_run,
        )
        for note in join.notes:
            self.say(note)
        done = "would change" if dry_run else "changed"
        matched = counted(join.matched, "participant")
        self.stdout.write(f"Matched {matched}, and {done} {len(join.changed):,}.")
