import socket
from argparse import ArgumentParser
from typing import Any

from survey.management.base import LikewiseCommand
from survey.rules.refusal import Refusal
from work.workers import any_worker_alive


class Command(LikewiseCommand):
    help = "The worker process that `serve` starts. Use `serve --only worker`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--processes", type=int, default=1)
        parser.add_argument(
            "--check", action="store_true", help="only ask whether one is alive on this machine"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["check"]:
            from likewise.worker import run_worker  # slow, and a monitor checks again and again

            run_worker(processes=options["processes"])
        elif not any_worker_alive(prefix=f"{socket.gethostname()}:"):
            raise Refusal("No worker is alive on this machine.")
