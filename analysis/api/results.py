"""The parts of a finished job, as files."""

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from analysis.api.jobs import JobEndpoint
from analysis.dashboards.downloads import TABLE_FORMATS
from analysis.dashboards.drawing import CONTENT_TYPES
from analysis.dashboards.responses import chart_response, file_response, table_response
from analysis.dashboards.showing import result_for
from analysis.jobs.results import Result
from analysis.models import Job
from survey.api.schema import file_responses, path_choice


class ResultEndpoint(JobEndpoint):
    def find_result(self, id: str) -> Result:
        job = self.find_job(id)
        if job.state != Job.State.DONE:
            raise NotFound(f"This job has no result: its state is “{job.state}”.")
        return result_for(job, self.user)


@extend_schema(
    tags=["results"],
    summary="Download a result table",
    parameters=[path_choice("extension", TABLE_FORMATS)],
    responses=file_responses(content_type for content_type, _ in TABLE_FORMATS.values()),
)
class ResultTable(ResultEndpoint):
    """As unrounded CSV, or as a LaTeX `tabular` for booktabs."""

    def get(self, request: Request, id: str, name: str, extension: str) -> HttpResponseBase:
        result = self.find_result(id)
        return table_response(result=result, name=name, format=extension, user=self.user)


@extend_schema(
    tags=["results"],
    summary="Download a chart",
    parameters=[path_choice("extension", CONTENT_TYPES)],
    responses=file_responses(CONTENT_TYPES.values()),
)
class ResultChart(ResultEndpoint):
    """One of the job's `charts`."""

    def get(self, request: Request, id: str, name: str, extension: str) -> HttpResponseBase:
        return chart_response(result=self.find_result(id), name=name, format=extension)


@extend_schema(
    tags=["results"],
    summary="Download a file",
    responses={(200, "*/*"): {"description": "The file, whose extension gives its type."}},
)
class ResultFile(ResultEndpoint):
    """One of the job's `files`, such as a learned metric."""

    def get(self, request: Request, id: str, name: str) -> HttpResponseBase:
        return file_response(result=self.find_result(id), name=name, user=self.user)
