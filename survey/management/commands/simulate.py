from argparse import ArgumentParser
from typing import Any

from survey.domain.activity import log_activity
from survey.domain.simulation import simulate
from survey.management.base import LikewiseCommand, admin_user, find_study


class Command(LikewiseCommand):
    help = "Add simulated participants to a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("-n", type=int, required=True, help="how many")
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *args: Any, slug: str, n: int, seed: int, **options: Any) -> None:
        study = find_study(slug)
        simulate(study=study, count=n, seed=seed)
        done = f"Added {n} simulated participant{'s' * (n != 1)}."
        log_activity(study=study, actor=admin_user(), text=done)
        self.stdout.write(done)
