from dataclasses import asdict, fields
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.base import Endpoint, Filters, ListEndpoint
from survey.domain.access import require_role, studies_of
from survey.domain.fieldwork.counts import Counts, count_participants
from survey.models import Role, Study

COUNTS = inline_serializer(
    "Counts", {field.name: serializers.IntegerField() for field in fields(Counts)}
)


class OptionSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        # A serializer has a `label` of its own, so these cannot be declared as attributes.
        return {"key": serializers.CharField(), "label": serializers.CharField()}


class QuestionSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    text = serializers.CharField()
    type = serializers.CharField()
    role = serializers.CharField(allow_null=True)
    after_advice = serializers.BooleanField()
    options = OptionSerializer(many=True)


class StudySerializer(serializers.ModelSerializer[Study]):
    role = serializers.SerializerMethodField(help_text="Yours.")
    case_set = serializers.CharField(source="case_set.name")
    questions = QuestionSerializer(source="protocol.instrument.case_parts", many=True)
    conditions = OptionSerializer(source="protocol.instrument.conditions", many=True)
    counts = serializers.SerializerMethodField()

    class Meta:
        model = Study
        fields = [
            *("slug", "title", "state", "role", "case_set", "quota", "credit", "created_at"),
            *("questions", "conditions", "counts"),
        ]

    @extend_schema_field(serializers.ChoiceField(Role.values))
    def get_role(self, study: Study) -> str:
        return require_role(study=study, user=self.context["request"].user, role=Role.VIEWER)

    @extend_schema_field(COUNTS)
    def get_counts(self, study: Study) -> dict[str, int]:
        return asdict(count_participants(study))


class StudyFilters(Filters):
    state = serializers.ChoiceField(Study.State.values, required=False)


@extend_schema(tags=["studies"], summary="List your studies")
class StudyList(ListEndpoint):
    """The studies of which the token's researcher is a member."""

    serializer_class = StudySerializer
    filter_serializer = StudyFilters

    def get_queryset(self) -> QuerySet[Study]:
        return studies_of(self.user).filter(**self.filters)


@extend_schema(tags=["studies"], summary="Read a study")
class StudyDetail(Endpoint):
    """The questions and conditions are those of the latest version of its protocol."""

    serializer_class = StudySerializer

    def get(self, request: Request, slug: str) -> Response:
        return Response(self.get_serializer(self.study).data)
