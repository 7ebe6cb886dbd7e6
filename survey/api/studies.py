from dataclasses import asdict, fields
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import (
    OpenApiExample,
    extend_schema,
    extend_schema_field,
    extend_schema_view,
    inline_serializer,
)
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.base import Endpoint, ListEndpoint
from survey.api.fields import Fields, Filters
from survey.api.media import JSONParser
from survey.domain.access import require_role, studies_of
from survey.domain.design.from_options import OPTIONS, TEMPLATE, make_study
from survey.domain.design.lifecycle import change_state, entry_link
from survey.domain.fieldwork.counts import Counts, count_participants
from survey.models import Role, Study
from survey.rules.definition import StudyDefinition, read_definition, read_definition_file
from survey.rules.refusal import Refusal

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
    link = serializers.SerializerMethodField(
        help_text="For participants, with the recruiter's placeholders. Only an owner gets it."
    )

    class Meta:
        model = Study
        fields = [
            *("slug", "title", "state", "role", "case_set", "quota", "credit", "created_at"),
            *("questions", "conditions", "counts", "link"),
        ]

    @extend_schema_field(serializers.ChoiceField(Role.values))
    def get_role(self, study: Study) -> str:
        return require_role(study=study, user=self.context["request"].user, role=Role.VIEWER)

    @extend_schema_field(COUNTS)
    def get_counts(self, study: Study) -> dict[str, int]:
        return asdict(count_participants(study))

    def get_link(self, study: Study) -> str | None:
        is_owner = self.get_role(study) == Role.OWNER
        return entry_link(self.context["request"], study) if is_owner else None


class ChangedStudySerializer(StudySerializer):
    notes = serializers.ListField(
        child=serializers.CharField(),
        read_only=True,
        help_text="What was adapted to the cases, and what the checklist has against the design.",
    )

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "notes"]


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "object"}]})
class DefinitionField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> StudyDefinition:
        try:
            if isinstance(data, str):
                return read_definition(data)
            if isinstance(data, UploadedFile):
                return read_definition_file(data)
            return StudyDefinition.parse(data)
        except Refusal as refusal:
            raise Refusal(*refusal.reasons, code=refusal.code, field="definition") from None


class NewStudySerializer(Fields):
    options = (*OPTIONS, TEMPLATE)
    definition = DefinitionField(
        required=False,
        help_text="A definition file, its text, or what it holds as an object. Or give `template`.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("definition" in attrs) == bool(attrs["template"]):
            raise Refusal("Give either a definition or a template.", field="definition")
        return attrs


class MoveSerializer(Fields):
    state = serializers.ChoiceField(["open", "paused", "closed"])


class StudyFilters(Filters):
    state = serializers.ChoiceField(Study.State.values, required=False)


class StudyEndpoint(Endpoint):
    parser_classes = [JSONParser, MultiPartParser]
    serializer_class = StudySerializer


@extend_schema(tags=["studies"])
@extend_schema_view(get=extend_schema(summary="List your studies"))
class StudyList(ListEndpoint, StudyEndpoint):
    """The studies of which the token's researcher is a member."""

    filter_serializer = StudyFilters

    def get_queryset(self) -> QuerySet[Study]:
        return studies_of(self.user).filter(**self.filters)

    @extend_schema(
        summary="Make a study",
        request=NewStudySerializer,
        responses={201: ChangedStudySerializer},
        examples=[
            OpenApiExample("Template", {"slug": "loans", "template": "loans"}, request_only=True)
        ],
    )
    def post(self, request: Request) -> Response:
        """A draft that you own, as `likewise create_study` makes. A repeat gives the same one."""
        given = NewStudySerializer.read(request.data)
        definition = given.get("definition")
        study, notes = make_study(given, definition=definition, user=self.user, may_exist=True)
        address = request.build_absolute_uri(reverse("api:study", args=[study.slug]))
        body = {**self.get_serializer(study).data, "notes": notes}
        return Response(body, status.HTTP_201_CREATED, headers={"Location": address})


@extend_schema(tags=["studies"])
class StudyDetail(StudyEndpoint):
    @extend_schema(summary="Read a study")
    def get(self, request: Request, slug: str) -> Response:
        """The questions and conditions are those of the latest version of its protocol."""
        return Response(self.get_serializer(self.study).data)

    @extend_schema(
        summary="Open, pause or close a study",
        request=MoveSerializer,
        responses=ChangedStudySerializer,
    )
    def patch(self, request: Request, slug: str) -> Response:
        """As the Design tab does. Needs an owner. A study opens only if it passes the checklist."""
        study = self.find_study(slug, Role.OWNER)
        warnings = change_state(study=study, user=self.user, **MoveSerializer.read(request.data))
        return Response({**self.get_serializer(study).data, "notes": warnings})
