from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.imports.comparison_imports import plan_comparisons
from survey.domain.imports.destination import destination_named
from survey.importers.judgments.choices import Choices
from survey.management.base import LikewiseCommand, admin_user
from survey.management.importing import add_answer_options, carry_out, naming_options, raw_file


class Command(LikewiseCommand):
    help = "Import answers to triplets, pairs and odd ones out, and make the study if it is new."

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
        add_answer_options(parser)

    @naming_options()
    def handle(self, *, slug: str, file: Path, cases: str, dry_run: bool, **options: Any) -> None:
        user, read, choices = admin_user(), raw_file(file), Choices.of(options)
        destination = destination_named(slug=slug, cases=cases, user=user, makes_cases=not cases)
        plan = plan_comparisons(destination=destination, file=read, choices=choices)
        carry_out(self, plan, user, dry_run=dry_run)
