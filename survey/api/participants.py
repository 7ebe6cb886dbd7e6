from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from survey.api.base import ListEndpoint
from survey.api.fields import Filters
from survey.domain.fieldwork.screening import exclusions
from survey.exports.exporting import choose_participants
from survey.exports.fields import ORIGIN
from survey.models import Participant, Status, Study


class ParticipantSerializer(serializers.Serializer[Participant]):
    participant = serializers.CharField(source="key")
    origin = serializers.ChoiceField(list(ORIGIN.options))
    condition = serializers.CharField(allow_blank=True)
    status = serializers.ChoiceField(Status.values)
    included = serializers.SerializerMethodField()
    exclusion_reasons = serializers.SerializerMethodField()
    minutes = serializers.FloatField(allow_null=True)
    checks_failed = serializers.IntegerField()
    cases_judged = serializers.IntegerField()
    started_at = serializers.DateTimeField(allow_null=True)
    finished_at = serializers.DateTimeField(allow_null=True)

    def get_included(self, participant: Participant) -> bool:
        return not self.get_exclusion_reasons(participant)

    def get_exclusion_reasons(self, participant: Participant) -> list[str]:
        policy = self.context["view"].study.policy
        return [exclusion.reason for exclusion in exclusions(participant, policy)]


class SelectionFilters(Filters):
    """The arguments of `choose_participants`."""

    included = serializers.BooleanField(
        source="is_included", required=False, help_text="Whether analyses use the participant."
    )
    condition = serializers.CharField(required=False, help_text="A condition's key.")


class ParticipantFilters(SelectionFilters):
    participant = serializers.CharField(source="key", required=False)
    origin = serializers.ChoiceField(list(ORIGIN.options), required=False)
    status = serializers.ChoiceField(Status.values, required=False)


def filter_participants(
    study: Study, *, is_included: bool | None = None, condition: str = "", **columns: str
) -> QuerySet[Participant]:
    chosen = choose_participants(study=study, is_included=is_included, condition=condition)
    return chosen.filter(**columns)


@extend_schema(tags=["data"], summary="List a study's participants")
class ParticipantList(ListEndpoint):
    """Everyone but previews. Background answers and demographics are in the export."""

    serializer_class = ParticipantSerializer
    filter_serializer = ParticipantFilters

    def get_queryset(self) -> QuerySet[Participant]:
        return filter_participants(self.study, **self.filters)
