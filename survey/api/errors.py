"""Every error has one shape: {"code": ..., "messages": [...]}."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django
from django.http import Http404
from rest_framework import exceptions, serializers, status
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
UNKNOWN_FAULT = "Something went wrong. The server’s log has the cause."

logger = logging.getLogger(__name__)


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.ChoiceField(list(CODES.values()))
    messages = serializers.ListField(child=serializers.CharField(), help_text="For a person.")


def handle_exception(error: Exception, context: dict[str, Any]) -> Response:
    if isinstance(error, Refusal):
        return _response(status.HTTP_400_BAD_REQUEST, list(error.reasons))
    if isinstance(error, django.RequestDataTooBig | django.TooManyFieldsSent):
        return _response(status.HTTP_413_REQUEST_ENTITY_TOO_LARGE, ["This request is too large."])
    if isinstance(error, Http404):
        error = exceptions.NotFound("This does not exist, or is in a study that is not yours.")
    if (response := exception_handler(error, context)) is None:
        logger.error("An API request failed.", exc_info=error)
        message = disk.FULL if disk.note_failure(error) else UNKNOWN_FAULT
        return _response(status.HTTP_500_INTERNAL_SERVER_ERROR, [message])
    is_by_field = isinstance(error, exceptions.ValidationError)
    messages = list(_sentences(response.data if is_by_field else response.data["detail"]))
    response.data = {"code": CODES.get(response.status_code, "invalid"), "messages": messages}
    return response


def _response(code: int, messages: list[str]) -> Response:
    return Response({"code": CODES[code], "messages": messages}, status=code)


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
