import re
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from survey.domain.design.starting import case_set_named
from survey.domain.imports.destination import Destination
from survey.domain.imports.judgment_imports import map_upload, plan_import
from survey.importers.doubts import Undecided
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.suggestions import likely_questions
from survey.importers.judgments.upload import Upload
from survey.importers.reader import File, read_files, some
from survey.management.base import LikewiseCommand, admin_user
from survey.management.files import add_column_options, corrections_in, pair, read_bytes, read_file
from survey.management.importing import add_rename_option, carry_out, destination_named
from survey.models import Researcher
from survey.rules.questions import QuestionType
from survey.rules.refusal import Refusal

TYPES = get_args(QuestionType)
OF_QUESTIONS = re.compile("not an answer|to a question|which question")
OWN_QUESTIONS = (
    "A new study gets the bail questions. For the file’s own, such as a scale from 1 to 7, add "
    "--new-question COLUMN=TYPE for each."
)


class Command(LikewiseCommand):
    help = "Import answers gathered elsewhere. A new study gets the bail questions, or new ones."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        several: dict[str, Any] = {"action": "append", "default": []}
        add("slug")
        add(
            "files", nargs="+", type=Path, metavar="FILE", help="CSV, TSV, xlsx, SPSS, Stata or zip"
        )
        add("--cases", metavar="NAME", default="", help="the case set, which a new study needs")
        add(
            "--new-question",
            type=pair,
            metavar="COLUMN=TYPE",
            help=f"a new study's question, in place of the bail study's: {', '.join(TYPES)}",
            **several,
        )
        add("--scale", type=pair, metavar="COLUMN=1..7", help="a new scale's ends", **several)
        add(
            "--case-columns",
            default="",
            metavar="A,B",
            help="make the case set NAME from these columns of the file",
        )
        add_column_options(parser)
        add("--only", type=pair, metavar="COLUMN=VALUE", help="read just these rows", **several)
        add(
            "--similar-ids",
            choices=["same", "different"],
            default="",
            help="whether ids such as ANNA and anna, or 7 and 7.0, are one participant's",
        )
        add("--layout", choices=LAYOUTS, default="", help="worked out from the file if not given")
        add("--pattern", default="", help="a wide file's headers: Defendant_{case}_{question}")
        add_rename_option(parser)
        add(
            "--question",
            metavar="KEY",
            help="what each one-question file answers, in order",
            **several,
        )
        add(
            "--code", type=pair, metavar="QUESTION:CODE=OPTION", help="such as bail:2=no", **several
        )
        add("--loop-map", type=Path, metavar="FILE", help="a table with the columns loop and case")
        add("--participants", type=Path, metavar="FILE", help="shaped like the participants export")
        add(
            "--time-zone",
            default="",
            metavar="ZONE",
            help="of times that state none; UTC if not given",
        )
        add("--dates", choices=["dmy", "mdy"], default="", help="how to read 01/02/2024")
        add("--dry-run", action="store_true", help="say what would happen, and store nothing")

    def handle(self, *, slug: str, files: list[Path], dry_run: bool, **options: Any) -> None:
        user, choices = admin_user(), _choices(files, options)
        destination = _destination(slug, options["cases"], choices, user)
        extras = (options["participants"], options["loop_map"])
        upload = Upload(
            [file for path in files for file in read_files(path.name, read_bytes(path))],
            *(path and File(path.name, read_file(path)) for path in extras),
        )
        mapped = map_upload(destination=destination, upload=upload, choices=choices)
        for doubt in likely_questions(mapped):
            self.say(f"Left out. {doubt._replace(ways=doubt.ways[:1])}")
        try:
            plan = plan_import(destination=destination, mapped=mapped)
        except Undecided:
            raise
        except Refusal as refusal:
            is_of_questions = any(map(OF_QUESTIONS.search, refusal.reasons))
            hints = [OWN_QUESTIONS] * (destination.is_bail and is_of_questions)
            raise Refusal(*refusal.reasons, *hints) from None
        carry_out(self, plan, user, dry_run=dry_run)


def _destination(slug: str, cases: str, choices: Choices, user: Researcher) -> Destination:
    if (destination := destination_named(slug, cases)).study:
        return destination
    cases = cases or destination.new_cases
    if choices.case_columns and not cases:
        raise Refusal("Name the case set that these columns make, with --cases NAME.")
    case_set = None if choices.case_columns else case_set_named(name=cases, user=user)
    return replace(destination, case_set=case_set, new_cases=cases, is_bail=not choices.questions)


def _questions(options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    questions = {name: {"type": kind.lower()} for name, kind in options["new_question"]}
    if unknown := {asked["type"] for asked in questions.values()}.difference(TYPES):
        raise Refusal(f"{some(unknown)} is no type of question. Choose from {', '.join(TYPES)}.")
    for name, ends in options["scale"]:
        if questions.get(name, {}).get("type") != "scale" or ends.count("..") != 1:
            raise Refusal(f"--scale goes with --new-question {name}=scale, as in {name}=1..7.")
        questions[name]["ends"] = ends.split("..")
    return questions


def _case_columns(options: dict[str, Any]) -> dict[str, dict[str, str]]:
    names = filter(None, map(str.strip, options["case_columns"].split(",")))
    columns: dict[str, dict[str, str]] = {name: {} for name in names}
    corrections = corrections_in(options)
    if outcome := options["outcome"]:
        corrections.setdefault(outcome, {})["role"] = "outcome"
    if (corrections or options["positive"]) and not columns:
        raise Refusal(
            "--outcome, --positive, --type, --role, --protected and --label go with --case-columns."
        )
    return columns | corrections


def _choices(files: list[Path], options: dict[str, Any]) -> Choices:
    renames = dict(options["rename"])
    if questions := options["question"]:
        if len(questions) != len(files):
            raise Refusal("Give --question once for each file.")
        renames.update(zip((path.name for path in files), questions, strict=True))
    codes: dict[str, dict[str, str]] = {}
    for coded, option in options["code"]:
        question, colon, code = coded.partition(":")
        if not colon:
            raise Refusal(f"--code needs the question too, as in bail:{coded}={option}.")
        codes.setdefault(question, {})[code] = option
    return Choices.parse(
        {
            **{name: options[name] for name in ("layout", "pattern", "time_zone", "similar_ids")},
            "missing": options["missing"],
            "positive": options["positive"],
            "only": dict(options["only"]),
            "questions": _questions(options),
            "case_columns": _case_columns(options),
            "renames": renames,
            "codes": codes,
            "date_order": options["dates"],
        }
    )
