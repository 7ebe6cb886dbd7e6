from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.sharing.report.rendering import render_report
from likewise.output_files import whole_file
from survey.management.base import LikewiseCommand, admin_user, find_study


class Command(LikewiseCommand):
    help = "Write a study’s report, with its methods and latest results, as one HTML file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> None:
        study = find_study(slug)
        with whole_file(file) as output:
            output.write(render_report(study=study, user=admin_user(), with_pay=True).encode())
        self.say(f"Saved {file}.")
