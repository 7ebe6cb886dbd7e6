from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from survey.domain.design.lifecycle import entry_link
from survey.management.base import LikewiseCommand, admin_user, find_study
from survey.models import Study
from survey.prolific import linking, paying, syncing
from survey.prolific.client import Prolific
from survey.prolific.tokens import connect
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Link a study to one on Prolific, read its submissions, or pay all that is due."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["link", "sync", "pay"])
        parser.add_argument("slug")
        parser.add_argument("study_id", nargs="?", help="for link: the study's id on Prolific")
        parser.add_argument("--yes", action="store_true", help="for pay: send the money")

    def handle(self, *, action: str, slug: str, study_id: str, yes: bool, **options: Any) -> None:
        if bool(study_id) != (action == "link") or (yes and action != "pay"):
            raise Refusal("Use `link SLUG STUDY_ID`, `sync SLUG` or `pay SLUG [--yes]`.")
        study = find_study(slug)
        with connect(study, as_command=True) as api:
            if action == "link":
                self.link(study, api, linking.read_study_id(study_id))
                return
            link = linking.require_link(study)
            if action == "sync":
                linking.store(link, has_demographics=False)
                self.stdout.write(syncing.sync(link, api))
            elif yes:
                for note in paying.pay_all(link=link, api=api, user=admin_user()):
                    self.stdout.write(note)
            else:
                self.stdout.write("\n".join(paying.preview(link=link, api=api)))
                self.say("Nothing was sent. Add --yes to pay.")

    def link(self, study: Study, api: Prolific, remote_id: str) -> None:
        link = linking.link_study(
            study=study,
            api=api,
            remote_id=remote_id,
            user=admin_user(),
            uses_environment=bool(settings.PROLIFIC_TOKEN),
        )
        self.stdout.write(f"Linked {study.slug} to “{link.listing.name}” ({link.listing.status}).")
        for what, amount in [("Cost, with fees", link.cost), ("Balance", link.balance)]:
            if amount is not None:
                self.stdout.write(f"{what}: {linking.money(link, amount)}")
        for one in linking.differences_of(link, entry_link(None, study)):
            self.stdout.write(f"{one.what} differs. Here: {one.here}. On Prolific: {one.there}.")
