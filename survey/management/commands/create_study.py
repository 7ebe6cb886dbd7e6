from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from survey.domain.design.from_options import OPTIONS, TEMPLATE, make_study
from survey.management.base import LikewiseCommand, admin_user
from survey.management.options import add_options
from survey.rules.definition import read_definition_file


class Command(LikewiseCommand):
    help = "Make a study from a template or a definition file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        add_options(source, [TEMPLATE])
        source.add_argument("--from", dest="file", type=Path, help="a definition file")
        add_options(parser, OPTIONS)

    def handle(self, *args: Any, **given: Any) -> None:
        definition = None
        if given["file"]:
            with given["file"].open("rb") as file:
                definition = read_definition_file(file)
        study, notes = make_study(given, definition=definition, user=admin_user())
        for note in notes:
            self.say(note)
        self.stdout.write(f"Made the {study.state} study “{study.slug}”.")
