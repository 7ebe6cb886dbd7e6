import math
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from likewise.processes import default_workers
from likewise.serving import serve
from survey.domain.fieldwork.purging import purge
from survey.management.base import LikewiseCommand
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Run the web server and a worker until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--workers", type=int, default=default_workers(), help="processes that run jobs"
        )
        parser.add_argument("--only", choices=["web", "worker"])

    def handle(
        self, *args: Any, host: str, port: int, workers: int, only: str | None, **options: Any
    ) -> None:
        if workers < 1:
            raise Refusal("--workers must be 1 or more. To run no jobs, use --only web.")
        address = settings.LIKEWISE_URL or f"http://{host}:{port}"
        ready = "Waiting for jobs" if only == "worker" else f"Serving {address}/admin/"
        serve(
            host=host,
            port=port,
            workers=workers,
            only=only,
            on_ready=lambda: self.say(f"{ready} (Ctrl-C stops it)"),
        )
        if only is None:  # or the other half may still be at work
            purge(math.inf)
