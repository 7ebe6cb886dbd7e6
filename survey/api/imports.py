"""Files that come in: cases, vectors and answers, with the options of the commands as fields."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.base import Endpoint, ListEndpoint
from survey.api.cases import CaseSetSerializer
from survey.api.fields import Fields
from survey.api.following import (
    AcceptedSerializer,
    ImportRecordSerializer,
    ImportSerializer,
    NewCaseSetSerializer,
    answer_for,
)
from survey.domain.access import case_sets_of
from survey.domain.design.case_sets import check_short_name
from survey.domain.imports import options
from survey.domain.imports.from_options import ImportOrder
from survey.domain.imports.requested import request_import
from survey.domain.imports.undoing import undo_or_send
from survey.domain.imports.vector_imports import NOT_THEIRS
from survey.models import CaseSet, Import, Role, Study
from survey.rules.options import Option

KINDS = ("judgments", "comparisons", "demographics")


class CaseFileSerializer(Fields):
    options = options.CASES


class VectorFileSerializer(Fields):
    options = options.VECTORS


class AnswerFileSerializer(Fields):
    """Comparisons and demographics take one file, and only the fields that their commands have."""

    options: Sequence[Option] = (*options.DEMOGRAPHICS, *options.COMPARISONS, *options.JUDGMENTS)
    kind = serializers.ChoiceField(KINDS, default="judgments", help_text="What the file holds.")


class JudgmentFields(AnswerFileSerializer):
    options = options.JUDGMENTS


class ComparisonFields(AnswerFileSerializer):
    options = options.COMPARISONS


class DemographicFields(AnswerFileSerializer):
    options = options.DEMOGRAPHICS


FIELDS = dict(zip(KINDS, (JudgmentFields, ComparisonFields, DemographicFields), strict=True))


@extend_schema(tags=["cases"])
@extend_schema_view(get=extend_schema(summary="List case sets"))
class CaseSetList(ListEndpoint):
    """Your own, the built-in ones that are stored, and those of your studies."""

    parser_classes = [MultiPartParser]
    serializer_class = CaseSetSerializer

    def get_queryset(self) -> QuerySet[CaseSet]:
        return case_sets_of(self.user).select_related("owner")

    @extend_schema(
        summary="Upload cases",
        request=CaseFileSerializer,
        responses={201: NewCaseSetSerializer, 202: AcceptedSerializer},
    )
    def post(self, request: Request) -> HttpResponseBase:
        """As `likewise import_cases` does. The same cases under the same name are stored once."""
        given = CaseFileSerializer.read(request.data)
        return answer_for(request_import("cases", ImportOrder(given, self.user)), request, 201)


@extend_schema(
    tags=["cases"],
    summary="Upload vectors",
    request=VectorFileSerializer,
    responses={201: NewCaseSetSerializer, 202: AcceptedSerializer},
)
class Vectors(Endpoint):
    """As `likewise import_vectors` does. Only whoever uploaded the cases may."""

    parser_classes = [MultiPartParser]

    def post(self, request: Request, id: str) -> HttpResponseBase:
        case_set = get_object_or_404(case_sets_of(self.user), public_id=id)
        if case_set.owner != self.user:
            raise PermissionDenied(NOT_THEIRS)
        given = VectorFileSerializer.read(request.data) | {"cases": case_set.name}
        return answer_for(request_import("vectors", ImportOrder(given, self.user)), request, 201)


@extend_schema(tags=["data"])
@extend_schema_view(get=extend_schema(summary="List a study's imports"))
class Imports(ListEndpoint):
    """Those of answers and demographics. Needs an owner."""

    parser_classes = [MultiPartParser]
    serializer_class = ImportRecordSerializer
    role = Role.OWNER

    def get_queryset(self) -> QuerySet[Import]:
        return self.study.imports.all()

    @extend_schema(
        summary="Import answers",
        request=AnswerFileSerializer,
        responses={200: ImportSerializer, 201: ImportSerializer, 202: AcceptedSerializer},
    )
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """As `likewise import_judgments`, `import_comparisons` and `import_demographics` do.

        Needs an owner. If no study has this short name, one is made. A dry run answers 200.
        """
        check_short_name(slug, "slug")
        study = self.study if Study.objects.filter(slug=slug).exists() else None
        form: Any = request.data
        given = FIELDS.get(form.get("kind"), JudgmentFields).read(form)
        if (kind := given.pop("kind")) == "demographics":
            study = self.study  # which they cannot make
        errand = request_import(kind, ImportOrder({**given, "slug": slug}, self.user, study))
        return answer_for(errand, request, 200 if given["dry_run"] else 201)


@extend_schema(
    tags=["data"],
    summary="Undo an import",
    request=None,
    responses={200: ImportRecordSerializer, 202: AcceptedSerializer},
)
class ImportUndo(Endpoint):
    """Needs an owner. It must be the latest import that stands. A repeat undoes no other."""

    role = Role.OWNER

    def post(self, request: Request, slug: str, number: int) -> HttpResponseBase:
        record = get_object_or_404(self.study.imports, pk=number)
        if errand := undo_or_send(record=record, user=self.user):
            return answer_for(errand, request)
        record.refresh_from_db()
        return Response(ImportRecordSerializer(record).data)
