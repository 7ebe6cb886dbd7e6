from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from likewise.backups.saving import save_backup
from likewise.output_files import whole_file
from survey.management.base import LikewiseCommand
from survey.management.file_names import require_extension
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Save the whole installation to one zip file. It may be in use meanwhile."
    needs_setup = False  # a backup is most wanted just before an upgrade's migrations

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        own = (settings.MEDIA_ROOT, settings.DATABASES["default"]["NAME"])
        if any(file.resolve().is_relative_to(str(path)) for path in own):
            raise Refusal(f"{file} is among the installation’s own files. Write it elsewhere.")
        require_extension(file, ["zip"], advice="A backup is a zip, so end its name with .zip.")
        with whole_file(file) as output:
            contents = save_backup(file=output)
        self.say(f"Saved {file} ({contents.summary}).")
        for place in contents.missing:
            self.say(f"The stored file {place} is missing, so the backup lacks it too.")
        self.say("It holds recruiter ids, resume links and password hashes: keep it private.")
