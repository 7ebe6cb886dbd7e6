from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.case_imports import import_cases
from survey.importers.cases import header_doubt, suggest_columns, suggest_id
from survey.importers.doubts import Undecided
from survey.management.base import LikewiseCommand, admin_user
from survey.management.files import add_column_options, corrections_in, read_file


class Command(LikewiseCommand):
    help = "Make a case set from a table with a row per case."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="a short name for the case set")
        parser.add_argument("file", type=Path, help="CSV, TSV, xlsx, SPSS or Stata, zipped or not")
        parser.add_argument("--id", metavar="COLUMN", help="the column of ids")
        parser.add_argument("--header", choices=["yes", "no"], help="whether the file has one")
        add_column_options(parser)

    def handle(self, *, name: str, file: Path, header: str | None, **options: Any) -> None:
        user, table = admin_user(), read_file(file, has_header=header != "no")
        if not header and (doubt := header_doubt(table)):
            raise Undecided(doubt)
        id_column = table.require(options["id"]) if options["id"] else suggest_id(table)
        table = table.blanking(options["missing"], set(table.names) - {id_column})
        columns = suggest_columns(
            table,
            id_column=id_column,
            outcome=options["outcome"],
            corrections=corrections_in(options),
        )
        case_set, notes = import_cases(
            name=name,
            table=table,
            id_column=id_column,
            columns=columns,
            user=user,
            positive=options["positive"],
        )
        for note in notes:
            self.say(note)
        for column in case_set.columns:
            remarks = [column.type, column.role, column.unit, "protected" * column.protected]
            self.stdout.write(f"{column.name}: {', '.join(filter(None, remarks))}")
        self.stdout.write(f"The case set {case_set} has {case_set.size:,} cases.")
