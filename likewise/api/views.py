"""The addresses under /api/ that hold no data."""

from csp.constants import SELF
from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from survey.api.base import Endpoint


@require_safe
@csp_replace({"img-src": [SELF, "data:"]})  # Swagger UI's stylesheet embeds its icons
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html")


class UnknownAddress(Endpoint):
    """Answers in the API's own error shape, whatever the method."""

    schema = None  # type: ignore[assignment]

    def check_permissions(self, request: Request) -> None:
        if not request.user.is_authenticated:
            self.permission_denied(request)
        raise NotFound(
            "There is no such address. Those that are not files end in a slash, "
            "and /api/docs/ lists them all."
        )
