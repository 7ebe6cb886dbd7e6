"""A kind of job that reads an upload and an earlier job's result. It is its own runner."""

from django import forms

from analysis.dashboards.layout import Dashboard
from analysis.jobs.kinds import Kind
from analysis.jobs.parameters import ParametersForm
from analysis.jobs.results import Findings
from analysis.models import Job


class TallyForm(ParametersForm):
    numbers = forms.FileField()
    source = forms.ModelChoiceField(Job.objects.all(), to_field_name="public_id", required=False)


def conclude(work):
    total = sum(map(int, work.upload("numbers").split()))
    if source := work.parameters["source"]:
        total += work.source(source).tables["tally"][0]["total"]
    return Findings(tables={"tally": [{"total": total}]})


TALLY = Kind(
    key="tally",
    title="Tally",
    description="Adds numbers.",
    form=TallyForm,
    runner=__name__,
    dashboard=lambda result: Dashboard(finding="Added numbers.", sections=[], method=[]),
)
