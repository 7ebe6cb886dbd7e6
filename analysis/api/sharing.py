"""A study's report and its replication package, which a worker writes."""

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from analysis.sharing.asking import (
    PACKAGE_OPTIONS,
    REPORT_OPTIONS,
    frozen_already,
    package_extras,
    package_for,
    report_for,
)
from analysis.sharing.contents import find_jobs
from analysis.sharing.package.writing import make_package
from analysis.sharing.report.rendering import make_report
from survey.api.base import Endpoint
from survey.api.fields import Filters
from survey.api.following import AcceptedSerializer, answer_for
from survey.api.schema import file_responses
from survey.domain.errands import ask_for_file
from survey.domain.imports.unfinished import require_whole
from survey.models import Role


class ReportFilters(Filters):
    options = REPORT_OPTIONS


class PackageFilters(Filters):
    options = PACKAGE_OPTIONS


class SharingEndpoint(Endpoint):
    def job_ids(self) -> list[str] | None:
        """Refusing at once what the worker would."""
        require_whole(self.study)
        ids = self.filters["job"] or None
        find_jobs(self.study, ids)
        return ids


@extend_schema(
    tags=["results"],
    summary="Fetch a study's report",
    responses={202: AcceptedSerializer, **file_responses(["text/html"])},
)
class Report(SharingEndpoint):
    """Its methods and results as one web page, as `likewise report` writes it."""

    filter_serializer = ReportFilters

    def get(self, request: Request, slug: str) -> HttpResponseBase:
        asked = report_for(self.study, self.user)
        return answer_for(ask_for_file(make_report, **asked, jobs=self.job_ids()), request)


@extend_schema(
    tags=["results"],
    summary="Fetch a replication package",
    responses={202: AcceptedSerializer, **file_responses(["application/zip"])},
)
class Package(SharingEndpoint):
    """As `likewise export_package` writes it. Needs an analyst.

    A read-only token freezes no answers, so it can package only a snapshot that exists.
    """

    filter_serializer = PackageFilters
    role = Role.ANALYST

    def get(self, request: Request, slug: str) -> HttpResponseBase:
        study, ids, name = self.study, self.job_ids(), self.filters["snapshot"]
        if self.is_read_only:
            jobs = find_jobs(study, ids)
            name = frozen_already(study=study, user=self.user, name=name, jobs=jobs).digest
        asked = package_for(study, self.user) | package_extras(self.filters)
        return answer_for(ask_for_file(make_package, **asked, snapshot=name, jobs=ids), request)
