from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.case_imports import import_cases
from survey.importers.cases import suggest_column, suggest_columns, suggest_id
from survey.importers.reader import InputTable
from survey.management.base import LikewiseCommand, admin_user
from survey.management.files import pair, read_file
from survey.rules.columns import Column

CORRECTIONS = {
    "type": "number, category or text",
    "role": "feature, detail, outcome, score, or skip to leave the column out",
    "protected": "yes or no",
    "label": "what pages call the column",
}


class Command(LikewiseCommand):
    help = "Make a case set from a CSV, TSV or xlsx file with a row per case."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="a short name for the case set")
        parser.add_argument("file", type=Path)
        parser.add_argument("--id", metavar="COLUMN", help="the column of ids")
        parser.add_argument("--outcome", metavar="COLUMN", default="", help="what really happened")
        for aspect, values in CORRECTIONS.items():
            parser.add_argument(
                f"--{aspect}",
                type=pair,
                action="append",
                default=[],
                metavar="COLUMN=VALUE",
                help=values,
            )

    def handle(self, *, name: str, file: Path, **options: Any) -> None:
        user, table = admin_user(), read_file(file)
        id_column = table.require(options["id"]) if options["id"] else suggest_id(table)
        suggested = suggest_columns(table, id_column=id_column, outcome=options["outcome"])
        columns = _corrected(suggested, table, options)
        case_set, notes = import_cases(
            name=name, table=table, id_column=id_column, columns=columns, user=user
        )
        for note in notes:
            self.say(note)
        for column in case_set.columns:
            protected = ", protected" if column.protected else ""
            self.stdout.write(f"{column.name}: {column.type}, {column.role}{protected}")
        self.stdout.write(f"The case set {case_set} has {case_set.size:,} cases.")


def _corrected(suggested: list[Column], table: InputTable, options: dict[str, Any]) -> list[Column]:
    columns = {column.name: column for column in suggested}
    for aspect in ("type", "protected", "label", "role"):
        for typed, value in options[aspect]:
            name = table.require(typed)
            column = columns.pop(name, None) or suggest_column(table, name)
            if (aspect, value) != ("role", "skip"):
                columns[name] = column.changed(**{aspect: value})
    return [columns[name] for name in table.names if name in columns]
