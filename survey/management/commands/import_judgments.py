from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.design.starting import case_set_named
from survey.domain.imports.judgment_imports import (
    Destination,
    commit_import,
    map_upload,
    plan_import,
)
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.importers.judgments.upload import File, Upload
from survey.importers.reader import quoted
from survey.management.base import LikewiseCommand, admin_user
from survey.management.files import pair, read_file
from survey.models import Researcher, Study
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Import answers gathered elsewhere. A new study gets the bail questions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        several: dict[str, Any] = {"action": "append", "default": []}
        add("slug")
        add("files", nargs="+", type=Path, metavar="FILE", help="CSV, TSV or xlsx")
        add("--cases", metavar="NAME", default="", help="the case set, which a new study needs")
        add("--layout", choices=LAYOUTS, default="", help="worked out from the file if not given")
        add("--pattern", default="", help="a wide file's headers: Defendant_{case}_{question}")
        add(
            "--rename",
            type=pair,
            metavar="OLD=NEW",
            help="what a column holds; OLD= leaves it out",
            **several,
        )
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
        destination = _destination(slug, options["cases"], user)
        extras = (options["participants"], options["loop_map"])
        upload = Upload([_read(path) for path in files], *(path and _read(path) for path in extras))
        mapped = map_upload(destination=destination, upload=upload, choices=choices)
        for name, question in mapped.likely_questions().items():
            self.say(
                f"{quoted(name)} looks like {question}. If so, add --rename '{name}={question}'."
            )
        plan = plan_import(destination=destination, mapped=mapped)
        for line in (*plan.preview.notes, *(f"Skipped. {what}" for what in plan.preview.skipped)):
            self.say(line)
        if not dry_run:
            commit_import(plan=plan, user=user)
        done = "Would import" if dry_run else "Imported"
        where = slug if destination.study else f"the new study {slug}"
        self.stdout.write(f"{done} into {where}: {plan.preview.gain}.")


def _read(path: Path) -> File:
    return File(path.name, read_file(path))


def _destination(slug: str, cases: str, user: Researcher) -> Destination:
    if (study := Study.objects.filter(slug=slug).first()) is None:
        return Destination(slug, slug, case_set_named(name=cases, user=user))
    if cases not in ("", study.case_set.name):
        raise Refusal(f"The study {slug} uses the case set “{study.case_set}”, and not “{cases}”.")
    return Destination.of(study)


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
            **{name: options[name] for name in ("layout", "pattern", "time_zone")},
            "renames": renames,
            "codes": codes,
            "date_order": options["dates"],
        }
    )
