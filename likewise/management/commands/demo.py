import webbrowser
from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command
from django.urls import reverse

from likewise.processes import default_workers
from likewise.samples import analyse_samples, make_samples
from likewise.serving import require_free_port, serve
from likewise.tour import OPEN, participant_link
from survey.management.base import LikewiseCommand, admin_user
from survey.models import Study

HOST = "127.0.0.1"
FETCH_SECONDS = 12


class Command(LikewiseCommand):
    help = "Set up, make and analyse the sample studies, and serve them."
    needs_setup = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-browser", action="store_true", help="do not open the admin")
        parser.add_argument("--no-serve", action="store_true", help="make the studies, then stop")

    def handle(
        self, *args: Any, port: int, no_browser: bool, no_serve: bool, **options: Any
    ) -> None:
        if not no_serve:
            require_free_port(HOST, port)
        call_command("setup", stdout=self.stdout, stderr=self.stderr)
        self.stdout.flush()
        admin = admin_user()
        # A script that goes on to use the published study would rather wait for it.
        patience = None if no_serve else FETCH_SECONDS
        answered = make_samples(owner=admin, say=self.say, patience=patience)
        analyse_samples(answered=answered, owner=admin, say=self.say)
        if no_serve:
            self.say(f"The studies “{OPEN}” and “{answered.slug}” are ready for `likewise serve`.")
            return
        serve(
            host=HOST,
            port=port,
            workers=default_workers(),
            only=None,
            on_ready=lambda: self._welcome(f"http://{HOST}:{port}", open_browser=not no_browser),
        )

    def _welcome(self, site: str, *, open_browser: bool) -> None:
        link = participant_link(Study.objects.get(slug=OPEN))
        admin_url = site + reverse("admin:index")
        self.stdout.write(f"Participant link: {site}{link}")
        self.stdout.write(f"Admin: {admin_url}")
        self.stdout.flush()
        self.say("Likewise is running. Ctrl-C stops it.")
        if open_browser:
            webbrowser.open(admin_url)
