from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.models import Job
from analysis.sharing.package.comparing import Match
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import Rerun, launch_reruns
from likewise.waiting import wait_for
from survey.management.base import LikewiseCommand, admin_user
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Rebuild a study from a replication package and, if asked, check its numbers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--slug", default="", help="a short name other than the package’s")
        parser.add_argument(
            "--rerun", action="store_true", help="run each analysis, and fail unless all match"
        )

    def handle(self, *args: Any, file: Path, slug: str, rerun: bool, **options: Any) -> None:
        with file.open("rb") as package:
            rebuilt = import_package(file=package, user=admin_user(), slug=slug)
            relation = "are identical to" if rebuilt.same_answers else "differ in form from"
            self.say(f"Made the study “{rebuilt.study.slug}”. Its answers {relation} the snapshot.")
            if not rerun:
                return
            reruns = launch_reruns(rebuilt=rebuilt, user=admin_user())
            checks = [self._check(one) for one in reruns]
        if failed := sum(not (check and check.matches) for check in checks):
            raise Refusal(f"Analyses not reproduced: {failed} of {len(checks)}.")
        if any(check and check.superseded for check in checks):
            self.say("The study now holds the corrected results. All else is reproduced.")
        else:
            self.say(
                "Every analysis is reproduced." if checks else "The package holds no analysis."
            )

    def _check(self, rerun: Rerun) -> Match | None:
        if job := rerun.job:
            self.say(f"Running {rerun.name}.")
            wait_for(job, self.say)
            if job.state == Job.State.CANCELLED:
                raise Refusal("The rerun was cancelled. The study is imported.")
        if not job or job.state != Job.State.DONE:
            self.stdout.write(f"{rerun.name}: not run. {job.note if job else rerun.obstacle}")
            return None
        comparison = rerun.compare()
        mark = " (includes simulated participants)" if job.used_simulated_answers else ""
        self.stdout.write(f"{rerun.name}{mark}: {comparison}.")
        if not comparison.matches and (changed := rerun.changed_versions()):
            self.stdout.write(f"  The software differs: {', '.join(changed)}.")
        return comparison
