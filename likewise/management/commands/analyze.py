import json
from argparse import ArgumentParser
from pathlib import Path
from shlex import quote
from typing import Any

import pandas as pd
from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.dashboards.showing import dashboard_of
from analysis.jobs.kinds import KINDS, Kind, find_kind, superseded_notice
from analysis.jobs.launching import launch_job
from analysis.jobs.parameters import read_setting
from analysis.jobs.results import Result
from analysis.models import Job
from likewise.waiting import wait_for
from survey.importers.doubts import Undecided
from survey.management.base import LikewiseCommand, admin_user, find_study
from survey.rules.refusal import Refusal


class Command(LikewiseCommand):
    help = "Run an analysis to its end, on the running workers or on one of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("kind", help=", ".join(KINDS))
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help="a parameter; lists are comma-separated",
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        study, kind = find_study(options["slug"]), find_kind(options["kind"])
        parameters = dict(_read_setting(kind, setting) for setting in options["set"])
        try:
            job = launch_job(study=study, kind=kind.key, user=admin_user(), parameters=parameters)
        except Undecided as undecided:
            way = undecided.doubts[0].ways[0]
            setting = quote(f"{way.field}={way.values[0]}")
            raise Refusal(*undecided.reasons, f"For example, add --set {setting}.") from None
        self.say(f"Job {job.public_id} is queued: {job.name}.")
        wait_for(job, self.say)
        if job.state != Job.State.DONE:
            raise Refusal(job.note or "The job was cancelled.")
        if job.used_simulated_answers:
            self.say("These results include simulated participants.")
        elif job.is_simulated:
            self.say("These results are of simulated cases.")
        if notice := superseded_notice(job):
            self.say(f"This result is superseded. {notice}")
        result = Result(job)
        dashboard = dashboard_of(result)
        if options["json"]:
            printed = {"id": job.public_id, "kind": kind.key, "parameters": job.parameters}
            printed |= {"simulated": job.used_simulated_answers, "finding": dashboard.finding}
            printed |= {"cautions": list(dashboard.cautions), "tables": result.tables}
            self.stdout.write(json.dumps(printed, indent=1))
            return
        self.stdout.write(dashboard.finding)
        for caution in dashboard.cautions:
            self.stdout.write(f"Caution: {caution}")
        for name, rows in result.tables.items():
            if rows:
                table = pd.DataFrame(rows).dropna(axis="columns", how="all").round(3)
                text = table.to_string(index=False, max_rows=30, na_rep="–")
                self.stdout.write(f"\n{name}\n{text}")


def _read_setting(kind: Kind, setting: str) -> tuple[str, Any]:
    name, value = read_setting(setting)
    if isinstance(kind.form.base_fields.get(name), forms.FileField):
        return name, SimpleUploadedFile(Path(value).name, Path(value).read_bytes())
    return name, value
