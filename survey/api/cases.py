from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.base import Endpoint, ListEndpoint
from survey.api.fields import Filters
from survey.domain.access import case_sets_of
from survey.models import Case, CaseSet


class CaseSerializer(serializers.Serializer[Case]):
    case = serializers.CharField(source="key")
    values = serializers.DictField(help_text="By column name.")


class CaseFilters(Filters):
    case = serializers.CharField(source="key", required=False)
    in_sample = serializers.BooleanField(
        required=False, help_text="Whether the latest protocol shows the case."
    )


@extend_schema(tags=["data"], summary="List a study's cases")
class CaseList(ListEndpoint):
    """The whole case set, in its file's order."""

    serializer_class = CaseSerializer
    filter_serializer = CaseFilters

    def get_queryset(self) -> QuerySet[Case]:
        in_sample = self.filters.pop("in_sample", None)
        cases = self.study.case_set.cases.filter(**self.filters)
        if in_sample is None:
            return cases
        sample = self.study.protocol.case_keys
        if len(sample) == self.study.case_set.size:  # may be more ids than one query can hold
            return cases if in_sample else cases.none()
        return cases.filter(key__in=sample) if in_sample else cases.exclude(key__in=sample)


class ColumnSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.CharField()
    role = serializers.CharField()
    protected = serializers.BooleanField()
    positive = serializers.CharField(allow_blank=True, help_text="An outcome's event.")


class CaseSetSerializer(serializers.Serializer[CaseSet]):
    id = serializers.CharField(source="public_id")
    name = serializers.CharField()
    owner = serializers.CharField(source="owner.username", allow_null=True)
    size = serializers.IntegerField(help_text="How many cases.")
    columns = ColumnSerializer(many=True)
    credit = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()


@extend_schema(tags=["cases"], summary="Read a case set")
class CaseSetDetail(Endpoint):
    """Its columns, with what each was taken to be."""

    serializer_class = CaseSetSerializer

    def get(self, request: Request, id: str) -> Response:
        case_set = get_object_or_404(case_sets_of(self.user), public_id=id)
        return Response(self.get_serializer(case_set).data)
