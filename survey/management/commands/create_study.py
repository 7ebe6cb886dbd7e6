from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from survey.domain.design.lifecycle import open_study
from survey.domain.design.readiness import checklist_of
from survey.domain.design.starting import case_set_for, start_study
from survey.domain.design.studies import template_definition
from survey.management.base import LikewiseCommand, admin_user
from survey.rules.definition import read_definition_file, template_names


class Command(LikewiseCommand):
    help = "Make a study from a template or a definition file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the study’s short name, which its link will hold")
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--template", metavar="NAME", help=", ".join(template_names()))
        source.add_argument("--from", dest="file", type=Path, help="a definition file")
        parser.add_argument("--cases", metavar="NAME", help="a case set, in place of its own")
        parser.add_argument("--open", action="store_true", help="open it to participants")

    def handle(self, *args: Any, **options: Any) -> None:
        owner = admin_user()
        if options["file"]:
            with options["file"].open("rb") as file:
                definition = read_definition_file(file)
        else:
            definition = template_definition(options["template"])
        name = options["cases"] or definition.case_set
        case_set = case_set_for(definition=definition, name=name, user=owner)

        # A study that cannot open is not kept, so the same command works once the fault is mended.
        with transaction.atomic():
            study, notes = start_study(
                slug=options["slug"],
                definition=definition,
                case_set=case_set,
                owner=owner,
                fit=not options["file"],
            )
            if options["open"]:
                open_study(study=study, user=owner)

        remarks = [item for item in checklist_of(study) if item.level != "passed"]
        for line in [*notes, *(f"{item.level.capitalize()}: {item.text}" for item in remarks)]:
            self.say(line)
        self.stdout.write(f"Made the {study.state} study “{study.slug}”.")
