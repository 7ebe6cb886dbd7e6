from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.judgment_imports import plan_judgments
from survey.importers.doubts import Doubt
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.upload import Upload
from survey.management import importing
from survey.management.base import LikewiseCommand, admin_user
from survey.management.importing import raw_file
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
        upload = Upload.read(map(raw_file, files), *(path and raw_file(path) for path in extras))
        plan = plan_judgments(
            slug=slug,
            upload=upload,
            choices=choices,
            user=user,
            cases=options["cases"],
            template=options["template"],
            on_left_out=self.mention,
        )
        importing.carry_out(self, plan, user, dry_run=dry_run)

    def mention(self, doubt: Doubt) -> None:
        self.say(f"Left out. {importing.with_options(doubt._replace(ways=doubt.ways[:1]))}")


def _choices(files: list[Path], options: dict[str, Any]) -> Choices:
    choices, questions = Choices.of(options), options["question"]
    if questions and len(questions) != len(files):
        raise Refusal("Give --question once for each file.")
    named = dict(zip((path.name for path in files), questions, strict=False))
    return choices.merged({"renames": named})
