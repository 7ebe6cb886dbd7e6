"""Every error has one shape: {"code": ..., "messages": [...]}, with any field and doubts."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from survey import disk
from survey.rules.refusal import Refusal

CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    413: "too_large",
    415: "unsupported_media_type",
    500: "server_error",
}
TOO_LARGE = (django.RequestDataTooBig, django.TooManyFieldsSent, django.TooManyFilesSent)
UNKNOWN_FAULT = "Something went wrong. The server’s log has the cause."

logger = logging.getLogger(__name__)


class WaySerializer(serializers.Serializer[Any]):
    words = serializers.CharField(help_text="The answer, for a person.")
    field = serializers.CharField()
    values = serializers.ListField(child=serializers.CharField(), help_text="To add to the field.")
    is_example = serializers.BooleanField(help_text="If so, give your own values in this form.")


class DoubtSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    question = serializers.CharField()
    field = serializers.CharField(help_text="That of its first answer.")
    ways = WaySerializer(many=True, help_text="The answers, each of which settles it.")


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(
        help_text=f"One of {', '.join(CODES.values())}; or, with 400, a more exact one."
    )
    messages = serializers.ListField(child=serializers.CharField(), help_text="For a person.")
    field = serializers.CharField(required=False, help_text="The one that would settle it.")
    doubts = DoubtSerializer(many=True, required=False, help_text="What a file leaves open.")


def handle_exception(error: Exception, context: dict[str, Any]) -> Response:
    if isinstance(error, exceptions.ValidationError):
        error = _as_refusal(error.detail)
    if isinstance(error, TOO_LARGE):
        error = Refusal("This request is too large, or has too many parts.", code="too_large")
    if isinstance(error, Refusal):
        return refusal_response(error.plain())
    if isinstance(error, Http404):
        error = exceptions.NotFound("This does not exist, or is in a study that is not yours.")
    if (response := exception_handler(error, context)) is None:
        logger.error("An API request failed.", exc_info=error)
        return server_error(disk.FULL if disk.note_failure(error) else UNKNOWN_FAULT)
    messages = [str(response.data["detail"])]
    response.data = {"code": CODES.get(response.status_code, "invalid"), "messages": messages}
    return response


def refusal_response(refusal: dict[str, Any]) -> Response:
    return Response(refusal, status=413 if refusal["code"] == CODES[413] else 400)


def server_error(message: str) -> Response:
    return Response({"code": CODES[500], "messages": [message]}, status=500)


def _as_refusal(detail: Any) -> Refusal:
    names = detail if isinstance(detail, dict) else ()
    named = (name for name in names if name != api_settings.NON_FIELD_ERRORS_KEY)
    return Refusal(*_sentences(detail), field=next(named, ""))


def _sentences(detail: Any, place: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            is_general = name == api_settings.NON_FIELD_ERRORS_KEY
            yield from _sentences(inner, place if is_general else f"{place}{name}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, place)
    else:
        yield f"{place}{detail}"
