from typing import Any

from django.db.models import F, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.base import ListEndpoint
from survey.api.participants import ParticipantFilters, filter_participants
from survey.domain.access import log_activity
from survey.domain.imports.unfinished import require_whole
from survey.exports.fields import ORIGIN
from survey.models import Comparison, Judgment, Role
from survey.models.answer import OF_THE_CASE
from survey.models.participant import IS_REVOKED
from survey.rules.comparisons import CHOSEN, ODD, PLACES, SELECTIONS, SIDES
from survey.rules.questions import with_scores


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
        allow_null=True,
        help_text="Any advice, drawn levels, order of rows and how a model was asked, as exported.",
    )
    seconds = serializers.FloatField(allow_null=True)
    advice_seconds = serializers.FloatField(allow_null=True, help_text="On the page after advice.")
    submitted_at = serializers.DateTimeField(allow_null=True)


class JudgmentFilters(ParticipantFilters):
    case = serializers.CharField(source="case_key", required=False)


class AnswerList(ListEndpoint):
    role = Role.ANALYST
    noun: str

    def get(self, request: Request, **address: str) -> Response:
        page = super().get(request)
        require_whole(self.study)
        if "cursor" not in request.query_params:
            log_activity(
                study=self.study, actor=self.user, text=f"Read {self.noun} through the API."
            )
        return page


@extend_schema(tags=["data"], summary="List a study's judgments")
class JudgmentList(AnswerList):
    """Needs an analyst, and is logged, as the export is. The export is far quicker for all rows."""

    serializer_class = JudgmentSerializer
    filter_serializer = JudgmentFilters
    noun = "judgments"

    def paginate_queryset(self, queryset: Any) -> Any:
        judgments: Any = super().paginate_queryset(queryset)
        scored = with_scores(self.study.protocol.instrument.questions)
        for judgment in judgments:
            judgment.answers = scored(judgment.answers)
        return judgments

    def get_queryset(self) -> QuerySet[Judgment]:
        case = self.filters.pop("case_key", None)
        participants = filter_participants(self.study, **self.filters).exclude(IS_REVOKED)
        judgments = Judgment.objects.filter(OF_THE_CASE, participant__in=participants)
        if case is not None:
            judgments = judgments.filter(case__in=self.study.case_set.cases.filter(key=case))
        return judgments.annotate(case_key=F("case__key")).prefetch_related("participant")


class ComparisonSerializer(serializers.Serializer[Comparison]):
    participant = serializers.CharField(source="participant.key")
    origin = serializers.ChoiceField(list(ORIGIN.options), source="participant.origin")
    condition = serializers.CharField(source="participant.condition", allow_blank=True)
    anchor = serializers.CharField(
        source="anchor_key", allow_null=True, help_text="Null in a pair."
    )
    left = serializers.CharField(source="left_key")
    right = serializers.CharField(source="right_key")
    chosen = serializers.SerializerMethodField(help_text="For a triplet: the chosen case’s id.")
    alike = serializers.CharField(
        source="answers.alike",
        allow_null=True,
        help_text="For a pair: yes, no or the scale’s point.",
    )
    odd = serializers.SerializerMethodField(help_text="For an odd one out: that case’s id.")
    selection = serializers.ChoiceField(list(SELECTIONS))
    showing = serializers.IntegerField()
    position = serializers.IntegerField(allow_null=True)
    seconds = serializers.FloatField(allow_null=True)
    submitted_at = serializers.DateTimeField(allow_null=True)

    def get_chosen(self, comparison: Comparison) -> str | None:
        return getattr(comparison, f"{comparison.answers.get(CHOSEN)}_key", None)

    def get_odd(self, comparison: Comparison) -> str | None:
        places = dict(zip(PLACES, ("anchor", *SIDES), strict=True))
        return getattr(comparison, f"{places.get(comparison.answers.get(ODD))}_key", None)


@extend_schema(tags=["data"], summary="List a study's pairs and triplets")
class ComparisonList(AnswerList):
    """Needs an analyst, and is logged, as the export is. The export is far quicker for all rows."""

    serializer_class = ComparisonSerializer
    filter_serializer = ParticipantFilters
    noun = "comparisons"

    def get_queryset(self) -> QuerySet[Comparison]:
        participants = filter_participants(self.study, **self.filters).exclude(IS_REVOKED)
        keys = {f"{place}_key": F(f"{place}__key") for place in ("anchor", *SIDES)}
        rows = Comparison.objects.filter(participant__in=participants)
        return rows.annotate(**keys).prefetch_related("participant")
