from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.design.readiness import checklist_of
from survey.domain.design.starting import new_study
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
        definition = None
        if options["file"]:
            with options["file"].open("rb") as file:
                definition = read_definition_file(file)
        study, notes = new_study(
            user=admin_user(),
            slug=options["slug"],
            template=options["template"] or "",
            definition=definition,
            cases=options["cases"] or "",
            opens=options["open"],
        )
        remarks = [item for item in checklist_of(study) if item.level != "passed"]
        for line in [*notes, *(f"{item.level.capitalize()}: {item.text}" for item in remarks)]:
            self.say(line)
        self.stdout.write(f"Made the {study.state} study “{study.slug}”.")
