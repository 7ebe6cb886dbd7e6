"""What every endpoint shares: tokens, roles, filters and paging."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.generics import GenericAPIView
from rest_framework.mixins import ListModelMixin
from rest_framework.parsers import BaseParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from survey.api.fields import Filters
from survey.api.media import IgnoreAccept, JSONParser, JSONRenderer
from survey.api.paging import OldestFirst
from survey.api.schema import EndpointSchema
from survey.domain.access import require_role, studies_of
from survey.models import Researcher, Role, Study


class Endpoint(GenericAPIView[Any]):
    content_negotiation_class = IgnoreAccept
    parser_classes: Sequence[type[BaseParser]] = [JSONParser]
    renderer_classes = [JSONRenderer]
    metadata_class = None
    pagination_class = OldestFirst
    schema = EndpointSchema()

    filter_serializer: type[Filters] = Filters
    role = Role.VIEWER

    @property
    def user(self) -> Researcher:
        return cast(Researcher, self.request.user)

    @property
    def is_read_only(self) -> bool:
        return self.request.auth.grant.read_only  # type: ignore[union-attr]

    @cached_property
    def study(self) -> Study:
        """The study in the address."""
        return self.find_study(self.kwargs["slug"], self.role)

    def find_study(self, slug: str, role: Role) -> Study:
        study = get_object_or_404(studies_of(self.user), slug=slug)
        require_role(study=study, user=self.user, role=role)
        return study

    def perform_authentication(self, request: Request) -> None:
        header = request.headers.get("Authorization", "")
        if not (header.isascii() and header.isprintable()):  # knox would raise on decoding it
            raise AuthenticationFailed("Invalid token.")
        super().perform_authentication(request)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if request.method not in SAFE_METHODS and self.is_read_only:
            raise PermissionDenied("This token is read-only.")

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        paging = ["cursor", "page_size"] if isinstance(self, ListEndpoint) else []
        self.filters = self.filter_serializer.read(request.query_params, also=paging)

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        add_never_cache_headers(response)
        return super().finalize_response(request, response, *args, **kwargs)


class ListEndpoint(ListModelMixin, Endpoint):
    def get(self, request: Request, **address: str) -> Response:
        return self.list(request)
