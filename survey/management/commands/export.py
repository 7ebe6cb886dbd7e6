import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.exports.catalogue import all_exports
from survey.exports.exporting import export_table
from survey.exports.writers import FORMATS
from survey.management.base import LikewiseCommand, admin_user, find_study
from survey.management.file_names import extension_of, require_extension
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Write one of a study's tables to standard output or to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("table", help=", ".join(all_exports()))
        parser.add_argument(
            "--format", choices=FORMATS, help="by default the output's extension, or else csv"
        )
        parser.add_argument("--output", type=Path, metavar="FILE")
        parser.add_argument(
            "--included",
            action="store_const",
            const=True,
            help="only the participants whom analyses use",
        )
        parser.add_argument("--condition", default="", help="only this condition's participants")

    def handle(self, *args: Any, **options: Any) -> None:
        output = options["output"]
        if output and not options["format"]:
            advice = "End its name with .csv, .jsonl or .xlsx. R, SPSS and Stata all read CSV."
            require_extension(output, [*FORMATS, "txt"], advice=advice)
        extension = extension_of(output) if output else ""
        format = options["format"] or (extension if extension in FORMATS else "csv")
        if format == "xlsx" and not output and sys.stdout.isatty():
            raise Refusal("A workbook cannot be shown in a terminal. Give --output FILE.")
        download = export_table(
            study=find_study(options["slug"]),
            table=options["table"],
            user=admin_user(),
            format=format,
            is_included=options["included"],
            condition=options["condition"],
        )
        if output:
            with output.open("wb") as file:
                file.writelines(download.content)
            self.say(f"Wrote {output}.")
        else:
            sys.stdout.buffer.writelines(download.content)
            sys.stdout.flush()
