from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.case_imports import import_cases
from survey.importers.cases import case_rows, header_doubt, suggest_columns, suggest_id
from survey.importers.doubts import Undecided
from survey.importers.judgments.choices import CORRECTIONS, pair
from survey.importers.row_filter import RowFilter
from survey.management.base import LikewiseCommand, admin_user
from survey.management.files import read_file
from survey.management.importing import add_column_options, add_lists, naming_options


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
    def handle(self, *, name: str, file: Path, header: str | None, **options: Any) -> None:
        user, table = admin_user(), read_file(file, has_header=header != "no")
        if not header and (doubt := header_doubt(table)):
            raise Undecided(doubt)
        table = case_rows(table, RowFilter.of(options))
        id_column = table.require(options["id"]) if options["id"] else suggest_id(table)
        table = table.blanking(options["missing"], set(table.names) - {id_column})
        columns = suggest_columns(
            table,
            id_column=id_column,
            outcome=options["outcome"],
            corrections=_corrections(options),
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
            remarks = [column.type, column.role, column.unit]
            if column.protected:
                remarks.append("protected")
            self.stdout.write(f"{column.name}: {', '.join(filter(None, remarks))}")
        self.stdout.write(f"The case set {case_set} has {case_set.size:,} cases.")


def _corrections(options: dict[str, Any]) -> dict[str, dict[str, str]]:
    corrections: dict[str, dict[str, str]] = {}
    for aspect in CORRECTIONS:
        for name, value in map(pair, options[aspect]):
            corrections.setdefault(name, {})[aspect] = value
    return corrections
