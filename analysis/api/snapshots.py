from django.db.models import QuerySet
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.models import Snapshot
from analysis.snapshots.freezing import open_snapshot, stream_without_pay
from survey.api.base import Endpoint, ListEndpoint
from survey.api.fields import Filters
from survey.api.schema import file_responses
from survey.domain.access import log_activity, require_role, studies_of
from survey.models import Role


class SnapshotSerializer(serializers.Serializer[Snapshot]):
    id = serializers.CharField(source="public_id")
    study = serializers.CharField(source="study.slug")
    digest = serializers.CharField(help_text="The SHA-256 of its file, uncompressed.")
    participant_count = serializers.IntegerField()
    simulated_count = serializers.IntegerField()
    judgment_count = serializers.IntegerField()
    of_models = serializers.BooleanField(help_text="Whether it holds language models, not people.")
    created_at = serializers.DateTimeField()
    withdrawn_at = serializers.DateTimeField(
        allow_null=True, help_text="When the erasure of a participant deleted its file."
    )


class SnapshotFilters(Filters):
    study = serializers.SlugField(source="study__slug", required=False)


class SnapshotEndpoint(Endpoint):
    serializer_class = SnapshotSerializer

    def get_queryset(self) -> QuerySet[Snapshot]:
        snapshots = Snapshot.objects.filter(study__in=studies_of(self.user), **self.filters)
        return snapshots.select_related("study")

    def find_snapshot(self, id: str) -> Snapshot:
        return get_object_or_404(self.get_queryset(), public_id=id)


@extend_schema(tags=["snapshots"], summary="List snapshots")
class SnapshotList(ListEndpoint, SnapshotEndpoint):
    """A snapshot is the included answers, frozen for a job."""

    filter_serializer = SnapshotFilters


@extend_schema(tags=["snapshots"], summary="Read a snapshot")
class SnapshotDetail(SnapshotEndpoint):
    """Its hash and counts."""

    def get(self, request: Request, id: str) -> Response:
        return Response(self.get_serializer(self.find_snapshot(id)).data)


@extend_schema(
    tags=["snapshots"],
    summary="Download a snapshot",
    responses=file_responses(["application/gzip"]),
)
class SnapshotFile(SnapshotEndpoint):
    """The exact answers that its jobs read. Needs an analyst.

    Only an owner's copy holds the pay terms, so in a paid study only that one matches `digest`.
    """

    def get(self, request: Request, id: str) -> HttpResponseBase:
        snapshot = self.find_snapshot(id)
        study = snapshot.study
        role = require_role(study=study, user=self.user, role=Role.ANALYST)
        if snapshot.withdrawn_at:
            raise NotFound("A participant was erased, so this snapshot’s answers are gone.")
        log_activity(study=study, actor=self.user, text=f"Downloaded the snapshot {snapshot}.")
        name = f"{study.slug}-{snapshot}.json.gz"
        if role == Role.OWNER:
            return FileResponse(open_snapshot(snapshot), as_attachment=True, filename=name)
        return StreamingHttpResponse(
            stream_without_pay(snapshot),
            content_type="application/gzip",
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )
