from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.jobs.results import Result
from analysis.sharing.asking import REPORT_OPTIONS
from analysis.sharing.contents import (
    coverage_notices,
    find_jobs,
    finished_jobs,
    reported_by_default,
)
from analysis.sharing.report.rendering import render_report
from likewise.output_files import whole_file
from survey.management.base import LikewiseCommand, admin_user, find_study
from survey.management.file_names import require_extension
from survey.management.options import add_options

ONLY_HTML = (
    "The report is a web page, so end its name with .html. For a PDF, print it from a browser. "
    "For Word or LibreOffice, copy it from the browser and paste it into a document."
)


class Command(LikewiseCommand):
    help = "Write a study’s report, with its methods and results, as one HTML file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        add_options(parser, REPORT_OPTIONS)

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> None:
        require_extension(file, ("html", "htm"), advice=ONLY_HTML)
        study = find_study(slug)
        jobs = find_jobs(study, options["job"] or None) or reported_by_default(study)
        with whole_file(file) as output:
            html = render_report(study=study, user=admin_user(), with_pay=True, jobs=jobs)
            output.write(html.encode())
        for job in finished_jobs(study):
            if job not in jobs:
                self.say(f"Not chosen: {job}.")
            elif not Result(job).is_whole:
                self.say(f"A file of {job} is missing, so the report may leave it out.")
            else:
                self.say(" ".join([f"Holds {job}.", *coverage_notices(job)]))
        self.say(f"Saved {file}.")
