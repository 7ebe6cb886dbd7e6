from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from survey.api.base import Filters, ListEndpoint
from survey.models import Case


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
