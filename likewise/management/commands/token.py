from argparse import ArgumentParser
from typing import Any

from likewise.accounts.models import User
from likewise.accounts.tokens import create_token
from survey.management.base import LikewiseCommand
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Print a new API token for a researcher."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="Command line", help="what the admin lists it as")
        parser.add_argument("--read-only", action="store_true", help="it can change nothing")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(username=options["username"]).first()
        if user is None:
            raise Refusal(f"There is no researcher named “{options['username']}”.")
        token = create_token(user=user, name=options["name"], read_only=options["read_only"])
        self.stdout.write(token)
