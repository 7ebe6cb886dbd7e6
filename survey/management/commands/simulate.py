from argparse import ArgumentParser
from typing import Any

from survey.domain.taking_part.simulation import rehearse
from survey.management.base import LikewiseCommand, admin_user, find_study


class Command(LikewiseCommand):
    help = "Add simulated participants to a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("-n", type=int, required=True, help="how many")
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *args: Any, slug: str, n: int, seed: int, **options: Any) -> None:
        self.stdout.write(rehearse(study=find_study(slug), user=admin_user(), count=n, seed=seed))
