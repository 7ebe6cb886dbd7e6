from django.db.models import QuerySet
from django.http import QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import OpenApiExample, extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.api.launches import LaunchFormSerializer, LaunchSerializer, nested
from analysis.api.serializers import JobSerializer
from analysis.jobs.ending import cancel_job
from analysis.jobs.kinds import KINDS
from analysis.jobs.launching import launch_job
from analysis.models import Job
from survey.api.base import Endpoint, ListEndpoint
from survey.api.fields import Filters
from survey.api.media import JSONParser
from survey.domain.access import require_role, studies_of
from survey.models import Role


class JobEndpoint(Endpoint):
    serializer_class = JobSerializer

    def find_job(self, id: str) -> Job:
        job = get_object_or_404(Job, study__in=studies_of(self.user), public_id=id)
        require_role(study=job.study, user=self.user, role=self.role)
        return job

    def describe(self, job: Job) -> Response:
        return Response(JobSerializer(job, context=self.get_serializer_context()).with_result())


class JobFilters(Filters):
    study = serializers.SlugField(source="study__slug", required=False)
    kind = serializers.ChoiceField(list(KINDS), required=False)
    state = serializers.ChoiceField(Job.State.values, required=False)


@extend_schema(tags=["jobs"])
@extend_schema_view(get=extend_schema(summary="List jobs"))
class JobList(ListEndpoint, JobEndpoint):
    """The jobs of all your studies, without their results."""

    filter_serializer = JobFilters
    parser_classes = [JSONParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Job]:
        jobs = Job.objects.filter(study__in=studies_of(self.user), **self.filters)
        return jobs.select_related(
            "study", "snapshot", "model_snapshot", "created_by"
        ).prefetch_related("sources")

    @extend_schema(
        summary="Launch a job",
        request={"application/json": LaunchSerializer, "multipart/form-data": LaunchFormSerializer},
        responses={201: JobSerializer},
        examples=[
            OpenApiExample(
                "Summary",
                {"study": "wang-2019", "kind": "summary", "parameters": {"seed": 0}},
                request_only=True,
            )
        ],
    )
    def post(self, request: Request) -> Response:
        """Needs an analyst. The job is queued: read its address until its state is final.

        A repeat gives the same job, until the answers change or it has been done for an hour.
        """
        form = request.data
        asked = LaunchSerializer.read(nested(form) if isinstance(form, QueryDict) else form)
        study = self.find_study(asked.pop("study"), Role.ANALYST)
        job = launch_job(study=study, user=self.user, key=f"API {self.user.pk}", **asked)
        response = self.describe(job)
        response.status_code = status.HTTP_201_CREATED
        response["Location"] = request.build_absolute_uri(reverse("api:job", args=[job.public_id]))
        return response


@extend_schema(tags=["jobs"], summary="Read a job and its result")
class JobDetail(JobEndpoint):
    """Once it is done, this has its finding and tables, and its charts' and files' addresses."""

    def get(self, request: Request, id: str) -> Response:
        return self.describe(self.find_job(id))


@extend_schema(tags=["jobs"], summary="Cancel a job", request=None)
class JobCancel(JobEndpoint):
    """Needs an analyst. A job that has already ended is refused."""

    role = Role.ANALYST

    def post(self, request: Request, id: str) -> Response:
        job = self.find_job(id)
        cancel_job(job=job, user=self.user)
        return self.describe(job)
