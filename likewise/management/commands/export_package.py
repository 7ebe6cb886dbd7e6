from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.sharing.package.choosing import NOW, find_snapshot
from analysis.sharing.package.writing import write_package
from likewise.output_files import whole_file
from survey.management.base import LikewiseCommand, admin_user, find_study


class Command(LikewiseCommand):
    help = "Write a replication package: a snapshot’s data and the analyses made from it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--snapshot",
            default="",
            help=f"the start of its hash, or `{NOW}`; by default, that of the latest analysis",
        )

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> None:
        snapshot = find_snapshot(study=find_study(slug), name=options["snapshot"])
        with whole_file(file) as output:
            selection = write_package(snapshot=snapshot, user=admin_user(), file=output)
        for job, reason in selection.left_out:
            self.say(f"Left out the job {job}, because {reason}.")
        self.say(
            f"Saved {file} (snapshot: {snapshot}, participants: {snapshot.participant_count:,}, "
            f"simulated: {snapshot.simulated_count:,}, analyses: {len(selection.jobs)})."
        )
