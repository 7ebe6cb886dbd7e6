"""A job as the API shows it."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers

from analysis.dashboards.showing import dashboard_of, result_for
from analysis.jobs.files import MissingFile
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.models import Job


class JobSerializer(serializers.Serializer[Job]):
    id = serializers.CharField(source="public_id")
    study = serializers.CharField(source="study.slug")
    kind = serializers.CharField()
    name = serializers.CharField(source="__str__", help_text="From its settings, unless renamed.")
    state = serializers.ChoiceField(Job.State.values)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    note = serializers.CharField(allow_blank=True, help_text="Its progress, or why it failed.")
    parameters = serializers.DictField(help_text="With every default filled in.")
    snapshot = serializers.CharField(source="snapshot.public_id", allow_null=True)
    model_snapshot = serializers.CharField(
        source="model_snapshot.public_id",
        allow_null=True,
        help_text="Of language models' answers, if the job reads any.",
    )
    simulated = serializers.BooleanField(
        source="used_simulated_answers", help_text="Whether any of its participants are simulated."
    )
    used_erased_answers = serializers.BooleanField()
    superseded = serializers.SerializerMethodField(
        help_text="What was wrong with the result, if its method has been corrected since."
    )
    versions = serializers.DictField(child=serializers.CharField(), help_text="Of its libraries.")
    created_by = serializers.CharField(source="created_by.username")
    created_at = serializers.DateTimeField()
    started_at = serializers.DateTimeField(allow_null=True)
    finished_at = serializers.DateTimeField(allow_null=True)

    # These are absent from lists, and until the job is done. `with_result` adds them.
    # A job has no `dashboard`, so this source keeps its stored finding out of lists.
    finding = serializers.CharField(
        source="dashboard.finding", required=False, help_text="The result in a sentence or two."
    )
    cautions = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="What limits the finding."
    )
    tables = serializers.DictField(
        child=serializers.ListField(child=serializers.DictField()),
        required=False,
        help_text="Rows by table name, once the job is done.",
    )
    charts = serializers.DictField(child=serializers.URLField(), required=False)
    files = serializers.DictField(child=serializers.URLField(), required=False)

    def get_superseded(self, job: Job) -> str:
        return superseded_notice(job)

    def with_result(self) -> dict[str, Any]:
        job = self.instance
        assert isinstance(job, Job)
        if job.state != Job.State.DONE:
            return dict(self.data)
        result = result_for(job, self.context["request"].user)
        try:
            dashboard = dashboard_of(result)
        except MissingFile as missing:
            return {**self.data, "note": str(missing)}

        files = [*result.file_names, *find_kind(job.kind).made_files(result)]

        def address(view: str, *arguments: str) -> str:
            path = reverse(view, args=[job.public_id, *arguments])
            return self.context["request"].build_absolute_uri(path)

        return {
            **self.data,
            "finding": dashboard.finding,
            "cautions": list(dashboard.cautions),
            "tables": result.tables,
            "charts": {name: address("api:job-chart", name, "svg") for name in dashboard.charts},
            "files": {name: address("api:job-file", name) for name in files},
        }
