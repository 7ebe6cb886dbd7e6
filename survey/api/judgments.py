from django.db.models import F, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.base import ListEndpoint
from survey.api.participants import ParticipantFilters, filter_participants
from survey.domain.access import log_activity
from survey.exports.fields import ORIGIN
from survey.models import Judgment, Role


class JudgmentSerializer(serializers.Serializer[Judgment]):
    participant = serializers.CharField(source="participant.key")
    origin = serializers.ChoiceField(list(ORIGIN.options), source="participant.origin")
    condition = serializers.CharField(source="participant.condition", allow_blank=True)
    case = serializers.CharField(source="case_key")
    showing = serializers.IntegerField()
    position = serializers.IntegerField(allow_null=True)
    task = serializers.IntegerField(allow_null=True, help_text="Groups profiles shown together.")
    profile = serializers.IntegerField(allow_null=True, help_text="The place within the task.")
    answers = serializers.DictField(
        child=serializers.CharField(), help_text="Question key to option key, number or text."
    )
    shown = serializers.DictField(
        allow_null=True, help_text="Any advice, drawn levels and order of rows, as in the export."
    )
    seconds = serializers.FloatField(allow_null=True)
    advice_seconds = serializers.FloatField(allow_null=True, help_text="On the page after advice.")
    submitted_at = serializers.DateTimeField(allow_null=True)


class JudgmentFilters(ParticipantFilters):
    case = serializers.CharField(source="case_key", required=False)


@extend_schema(tags=["data"], summary="List a study's judgments")
class JudgmentList(ListEndpoint):
    """Needs an analyst, and is logged, as the export is. The export is far quicker for all rows."""

    serializer_class = JudgmentSerializer
    filter_serializer = JudgmentFilters
    role = Role.ANALYST

    def get(self, request: Request, **address: str) -> Response:
        page = super().get(request)
        if "cursor" not in request.query_params:
            log_activity(study=self.study, actor=self.user, text="Read judgments through the API.")
        return page

    def get_queryset(self) -> QuerySet[Judgment]:
        case = self.filters.pop("case_key", None)
        participants = filter_participants(self.study, **self.filters)
        judgments = Judgment.objects.filter(participant__in=participants)
        if case is not None:
            judgments = judgments.filter(case__in=self.study.case_set.cases.filter(key=case))
        return judgments.annotate(case_key=F("case__key")).prefetch_related("participant")
