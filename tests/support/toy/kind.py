"""A kind of job for testing the job layer: its units draw numbers, wait or misbehave."""

from django import forms

from analysis.dashboards.layout import Dashboard
from analysis.jobs.kinds import Call, Kind
from analysis.jobs.parameters import ParametersForm
from analysis.models import Job


class ToyForm(ParametersForm):
    units = forms.IntegerField(initial=3)
    stages = forms.IntegerField(initial=1)
    # What each unit from `from_unit` on does first: see `MISCHIEF` in runner.py.
    mischief = forms.CharField(initial="", required=False)
    from_unit = forms.IntegerField(initial=0)
    # A folder where each start of a unit is noted, and which holds the gate.
    folder = forms.CharField(initial="", required=False)
    source = forms.ModelChoiceField(Job.objects.all(), to_field_name="public_id", required=False)

    def participants_needed(self):
        return 0


def plan(parameters, answers):
    return [
        [Call("draw", stage=stage, number=number) for number in range(parameters["units"])]
        for stage in range(parameters["stages"])
    ]


TOY = Kind(
    key="toy",
    title="Toy",
    description="Draws numbers.",
    form=ToyForm,
    runner="tests.support.toy.runner",
    plan=plan,
    dashboard=lambda result: Dashboard(finding="Drew numbers.", sections=[], method=[]),
)
