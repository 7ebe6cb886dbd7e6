from argparse import ArgumentParser
from typing import Any

from likewise.worker import run_worker
from survey.management.base import LikewiseCommand


class Command(LikewiseCommand):
    help = "The worker process that `serve` and `analyze` start. Use `serve --only worker`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--processes", type=int, required=True)
        parser.add_argument("--job", type=int, action="append", default=[])

    def handle(self, *args: Any, **options: Any) -> None:
        run_worker(processes=options["processes"], only_jobs=options["job"])
