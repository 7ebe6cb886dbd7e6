from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.sharing.asking import PACKAGE_OPTIONS, package_extras
from analysis.sharing.contents import Coverage, find_jobs, finished_jobs
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.writing import write_package
from likewise.output_files import whole_file
from survey.management.base import LikewiseCommand, admin_user, find_study
from survey.management.file_names import require_extension
from survey.management.options import add_options


class Command(LikewiseCommand):
    help = "Write a replication package: a snapshot’s data and the analyses made from it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        add_options(parser, PACKAGE_OPTIONS)

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> None:
        require_extension(file, ["zip"], advice="A package is a zip, so end its name with .zip.")
        study = find_study(slug)
        jobs = find_jobs(study, options["job"] or None)
        snapshot = find_snapshot(study=study, name=options["snapshot"], jobs=jobs)
        with whole_file(file) as output:
            selection = write_package(
                snapshot=snapshot,
                user=admin_user(),
                file=output,
                jobs=jobs,
                **package_extras(options),
            )
        reasons = dict(selection.left_out)
        for job in finished_jobs(study):
            if job in selection.jobs:
                brought = "" if job in selection.chosen else ", which another builds on"
                self.say(f"Holds {job}{brought}.")
            elif job in reasons:
                self.say(f"Left out the job {job}, because {reasons[job]}.")
            elif job.snapshot not in (None, snapshot):
                self.say(f"Left out the job {job}, because it used the snapshot {job.snapshot}.")
            else:
                self.say(f"Not chosen: {job}.")
        self.say(
            f"Saved {file} (snapshot: {snapshot}, participants: {snapshot.participant_count:,}, "
            f"simulated: {snapshot.simulated_count:,}, analyses: {len(selection.jobs)})."
        )
        for notice in Coverage.of(snapshot).notices():
            self.say(notice)
