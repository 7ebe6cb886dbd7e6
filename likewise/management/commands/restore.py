from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from likewise.backups.restoring import restore_backup
from survey.management.base import LikewiseCommand


class Command(LikewiseCommand):
    help = "Make this installation the one in a backup, from this release or an earlier one."
    needs_setup = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="erase the studies and case sets that are here"
        )

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        with file.open("rb") as backup:
            contents = restore_backup(file=backup, replace=replace)
        when = f"{contents.created_at:%Y-%m-%d %H:%M} UTC"
        self.say(f"Restored the backup of {when} ({contents.summary}).")
        self.say("Sign in with the passwords of that time.")
