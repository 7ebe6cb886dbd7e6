from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from survey.domain.design.starting import case_set_named
from survey.domain.imports.comparison_imports import plan_comparisons
from survey.domain.imports.destination import free_name
from survey.importers.reader import File
from survey.management.base import LikewiseCommand, admin_user
from survey.management.files import read_file
from survey.management.importing import add_rename_option, carry_out, destination_named


class Command(LikewiseCommand):
    help = "Import answers to triplets and pairs, and make the study if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add(
            "file",
            type=Path,
            metavar="FILE",
            help="with participant, left and right, and either anchor and chosen, or alike",
        )
        add("--cases", metavar="NAME", default="", help="the case set; else the ids in the file")
        add_rename_option(parser)
        add("--dry-run", action="store_true", help="say what would happen, and store nothing")

    def handle(self, *, slug: str, file: Path, cases: str, dry_run: bool, **options: Any) -> None:
        user, destination = admin_user(), destination_named(slug, cases)
        if cases and not destination.study:
            destination = replace(destination, case_set=case_set_named(name=cases, user=user))
        elif not destination.existing:
            destination = replace(destination, new_cases=free_name(slug, user))
        read, renames = File(file.name, read_file(file)), dict(options["rename"])
        plan = plan_comparisons(destination=destination, file=read, renames=renames)
        carry_out(self, plan, user, dry_run=dry_run)
