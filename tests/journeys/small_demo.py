"""Run by test_demo.py inside an installation: the demo with fewer repeats, worked and read."""

import json
from unittest import mock

from django.core.management import call_command

from analysis.dashboards.drawing import draw_chart
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.results import Result
from analysis.models import Job
from likewise import samples
from tests.support.jobs import run_all_jobs
from tests.support.phone import faults_on_a_phone

FEWER = {
    "metrics": {"repeats": 1, "bootstraps": 100},
    "sensitivity": {"repeats": 3},
    "moew": {"repeats": 2},
    "frontier": {"repeats": 2},
    "planning": {"repeats": 2},
}

for kind, settings in FEWER.items():
    samples.SETTINGS[kind] = samples.SETTINGS.get(kind, {}) | settings
call_command("demo", "--no-serve")
run_all_jobs()

done = [(job.kind, dashboard_of(Result(job))) for job in Job.objects.filter(state="done")]
charts = {(kind, name): chart for kind, one in done for name, chart in one.charts.items()}
faults = [fault for chart in charts.values() for fault in faults_on_a_phone(chart)]

# Drawing takes most of a report's time, so the widest chart stands for all.
widest = draw_chart(max(charts.values(), key=lambda chart: chart.size), "svg", mark="")
with mock.patch("analysis.sharing.report.rendering.draw_chart", return_value=widest):
    call_command("report", samples.SIMULATED, "report.html")

print(json.dumps([{kind: one.finding for kind, one in done}, len(charts), faults]))
