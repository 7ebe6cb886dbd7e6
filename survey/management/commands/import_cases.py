from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.case_imports import import_cases
from survey.importers.cases import CaseChoices
from survey.management.base import LikewiseCommand, admin_user
from survey.management.importing import add_column_options, add_lists, naming_options, raw_file


class Command(LikewiseCommand):
    help = "Make a case set from a table with a row per case."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="a short name for the case set")
        parser.add_argument("file", type=Path, help="CSV, TSV, xlsx, JSON, SPSS, Stata or zip")
        parser.add_argument("--id", metavar="COLUMN", help="the column of ids")
        parser.add_argument("--header", choices=["yes", "no"], help="whether the file has one")
        add_column_options(parser)
        add_lists(parser, "missing", "only", "skip")

    @naming_options()
    def handle(self, *, file: Path, **options: Any) -> None:
        user, choices = admin_user(), CaseChoices.of(options)
        case_set, notes = import_cases(file=raw_file(file), choices=choices, user=user)
        for note in notes:
            self.say(note)
        for column in case_set.columns:
            remarks = [column.type, column.role, column.unit]
            if column.protected:
                remarks.append("protected")
            self.stdout.write(f"{column.name}: {', '.join(filter(None, remarks))}")
        self.stdout.write(f"The case set {case_set} has {case_set.size:,} cases.")
