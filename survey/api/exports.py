from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from survey.api.base import Endpoint
from survey.api.following import AcceptedSerializer, answer_for
from survey.api.participants import SelectionFilters
from survey.api.schema import file_responses, path_choice
from survey.domain.errands import ask_for_file
from survey.exports.catalogue import all_exports
from survey.exports.exporting import export_table, make_workbook, needs_worker
from survey.exports.writers import FORMATS
from survey.models import Role


class ExportFile(Endpoint):
    """A whole table as a file. Needs an analyst, or an owner for payments and recruiter ids.

    A worker makes a large workbook, so that answers 202.
    """

    filter_serializer = SelectionFilters

    @extend_schema(
        tags=["data"],
        summary="Export a table",
        parameters=[path_choice("table", all_exports()), path_choice("extension", FORMATS)],
        responses={
            **file_responses(format.content_type for format in FORMATS.values()),
            202: AcceptedSerializer,
        },
    )
    def get(self, request: Request, slug: str, table: str, extension: str) -> HttpResponseBase:
        if table not in all_exports() or extension not in FORMATS:
            raise NotFound(
                f"The tables are {', '.join(all_exports())}; each as {', '.join(FORMATS)}."
            )
        study = self.find_study(slug, all_exports()[table].role)
        asked = {"study": study, "table": table, **self.filters}
        if needs_worker(format=extension, **asked):
            errand = ask_for_file(make_workbook, user=self.user, role=Role.ANALYST, **asked)
            return answer_for(errand, request)
        return export_table(user=self.user, format=extension, **asked).response()
