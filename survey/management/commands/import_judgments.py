from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.destination import destination_named
from survey.domain.imports.judgment_imports import map_upload, plan_import
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.suggestions import likely_questions, require_questions
from survey.importers.judgments.upload import Upload
from survey.importers.reader import File, read_files
from survey.management import importing
from survey.management.base import LikewiseCommand, admin_user
from survey.management.files import read_bytes, read_file
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Import answers gathered elsewhere. A new study needs --new-question or --template."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        formats = "CSV, TSV, xlsx, JSON, SPSS, Stata or zip"
        add("files", nargs="+", type=Path, metavar="FILE", help=formats)
        add("--cases", metavar="NAME", default="", help="the case set, which a new study needs")
        add("--template", metavar="NAME", default="", help="a new study's design, such as bail")
        importing.add_lists(parser, "new_question", "scale", "question", "split", "task_columns")
        add("--case-columns", metavar="A,B", help="make the case set NAME from these columns")
        importing.add_column_options(parser)
        add("--layout", choices=LAYOUTS, help="worked out from the file if not given")
        add("--pattern", help="a wide file's headers: Defendant_{case}_{question}")
        add("--loop-map", type=Path, metavar="FILE", help="a table with the columns loop and case")
        add("--participants", type=Path, metavar="FILE", help="shaped like the participants export")
        add(
            "--unnamed",
            choices=["same", "different"],
            help="whether respondents without ids are those whom an earlier such file brought",
        )
        importing.add_answer_options(parser)

    @importing.naming_options()
    def handle(self, *, slug: str, files: list[Path], dry_run: bool, **options: Any) -> None:
        user, choices = admin_user(), _choices(files, options)
        extras = (options["participants"], options["loop_map"])
        upload = Upload(
            [file for path in files for file in read_files(path.name, read_bytes(path))],
            *(path and File(path.name, read_file(path)) for path in extras),
        )
        destination = destination_named(
            slug=slug,
            cases=options["cases"],
            user=user,
            makes_cases=bool(choices.case_columns) or upload.has_profiles,
            template=options["template"],
            keeps_design=not (options["template"] or choices.questions),
        )
        mapped = map_upload(destination=destination, upload=upload, choices=choices)
        require_questions(mapped)
        for doubt in likely_questions(mapped):
            self.say(f"Left out. {importing.with_options(doubt._replace(ways=doubt.ways[:1]))}")
        plan = plan_import(destination=destination, mapped=mapped)
        importing.carry_out(self, plan, user, dry_run=dry_run)


def _choices(files: list[Path], options: dict[str, Any]) -> Choices:
    choices, questions = Choices.of(options), options["question"]
    if questions and len(questions) != len(files):
        raise Refusal("Give --question once for each file.")
    if choices.positive and not choices.case_columns:
        raise Refusal("--positive goes with --case-columns.")
    named = dict(zip((path.name for path in files), questions, strict=False))
    return choices.merged({"renames": named})
