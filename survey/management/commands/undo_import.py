from argparse import ArgumentParser
from typing import Any

from survey.domain.imports.undoing import undo_import
from survey.management.base import LikewiseCommand, admin_user, find_study


class Command(LikewiseCommand):
    help = "Take back a study's latest import of answers or demographics, without asking."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **options: Any) -> None:
        self.stdout.write(undo_import(study=find_study(slug), user=admin_user()))
