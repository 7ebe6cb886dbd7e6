"""Answering for work that may take long: 202 and an address to follow, then the outcome there."""

from pathlib import PurePath
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.base import Endpoint
from survey.api.cases import CaseSetSerializer
from survey.api.errors import DoubtSerializer, refusal_response, server_error
from survey.api.schema import file_responses
from survey.domain.access import case_sets_of
from survey.domain.errands import collect, file_of, find_errand
from survey.domain.imports.from_options import Outcome
from survey.domain.imports.requested import import_as_requested
from survey.domain.imports.undoing import undo_large_import
from survey.exports.writers import FORMATS
from survey.models import Import
from work.models import Errand
from work.workers import any_worker_alive

NO_WORKER = "No worker is running, so this waits until one starts."
FOLLOWED = (import_as_requested.name, undo_large_import.name)  # besides those that make a file
FILE_TYPES = [FORMATS["xlsx"].content_type, "text/html", "application/zip"]


class AcceptedSerializer(serializers.Serializer[Any]):
    url = serializers.URLField(help_text="Read this until it answers otherwise than 202.")
    state = serializers.ChoiceField(["queued", "running"])
    progress = serializers.FloatField(help_text="From 0 to 1.")
    note = serializers.CharField(allow_blank=True, help_text="What holds it up, if anything.")


class ImportSerializer(serializers.Serializer[Any]):
    study = serializers.CharField()
    note = serializers.CharField(help_text="What was stored, or in a dry run would be.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="Assumed or skipped.")
    doubts = DoubtSerializer(many=True, help_text="Left-out columns that seem to hold answers.")
    tallies = serializers.DictField(
        child=serializers.DictField(child=serializers.IntegerField()),
        required=False,
        help_text="In a dry run: for each question, how often each answer was given.",
    )


class ImportRecordSerializer(serializers.Serializer[Import]):
    id = serializers.IntegerField(source="pk")
    gain = serializers.CharField(help_text="What it added, in words.")
    state = serializers.ChoiceField(
        ["stored", "partial", "undone"], help_text="Partial while it is being stored or undone."
    )
    created_at = serializers.DateTimeField()


class NewCaseSetSerializer(CaseSetSerializer):
    note = serializers.CharField(required=False, help_text="What was stored.")
    notes = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="What was assumed or skipped."
    )


def answer_for(errand: Errand, request: Request, success: int = 200) -> HttpResponseBase:
    if not errand.is_finished:
        return _accepted(errand, request)
    if errand.makes_file:
        collect(errand)
    if errand.state == Errand.State.FAILED:
        refusal = errand.result.get("refusal")
        return refusal_response(refusal) if refusal else server_error(errand.note)
    if errand.makes_file:
        file = file_of(errand)
        if format := FORMATS.get(PurePath(errand.filename).suffix[1:]):
            file["Content-Type"] = format.content_type
        return file
    if errand.kind == undo_large_import.name:
        record = errand.subject.imports.get(pk=errand.arguments["record"])
        return Response(ImportRecordSerializer(record).data)
    return _imported(Outcome(**errand.result["imported"]), request, success)


def _accepted(errand: Errand, request: Request) -> Response:
    address = request.build_absolute_uri(reverse("api:request", args=[errand.public_id]))
    is_running = errand.state == Errand.State.RUNNING
    body = {
        "url": address,
        "state": "running" if is_running else "queued",
        "progress": errand.progress,
        "note": "" if is_running or any_worker_alive() else NO_WORKER,
    }
    headers = {"Location": address, "Retry-After": "1"}
    return Response(body, status.HTTP_202_ACCEPTED, headers=headers)


def _imported(outcome: Outcome, request: Request, success: int) -> Response:
    body: dict[str, Any]
    if outcome.case_set:
        visible = case_sets_of(request.user)  # type: ignore[arg-type]
        body = dict(CaseSetSerializer(get_object_or_404(visible, public_id=outcome.case_set)).data)
        address = reverse("api:case-set", args=[outcome.case_set])
    else:
        body = {"study": outcome.study, "doubts": [doubt.plain() for doubt in outcome.left_out]}
        address = reverse("api:study", args=[outcome.study])
    if outcome.overview:
        body["tallies"] = {one.question: dict(one.counts) for one in outcome.overview.tallies}
    response = Response(body | {"note": outcome.note, "notes": outcome.notes}, success)
    if success == status.HTTP_201_CREATED:
        response["Location"] = request.build_absolute_uri(address)
    return response


@extend_schema(
    tags=["requests"],
    summary="Follow a request that was answered with 202",
    responses={
        (200, "application/json"): PolymorphicProxySerializer(
            "Outcome", [ImportSerializer, NewCaseSetSerializer, ImportRecordSerializer], None
        ),
        **file_responses(FILE_TYPES),
        202: AcceptedSerializer,
    },
)
class RequestDetail(Endpoint):
    """Answers 202 until the work ends. Then, for an hour, it gives the file, outcome or refusal."""

    def get(self, request: Request, id: str) -> HttpResponseBase:
        errand = find_errand(self.user, id)
        if not (errand and (errand.makes_file or errand.kind in FOLLOWED)):
            raise NotFound("You made no such request, or it ended over an hour ago.")
        return answer_for(errand, request)
