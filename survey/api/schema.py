"""What the OpenAPI schema says of every endpoint."""

import re
from collections.abc import Iterable
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter

from survey.api.errors import ErrorSerializer


class EndpointSchema(AutoSchema):
    """Adds the endpoint's filters and the one error shape."""

    def get_override_parameters(self) -> list[Any]:
        filters = self.view.filter_serializer()  # type: ignore[attr-defined]
        return [filters] if self.method == "GET" and filters.fields else []

    def get_operation_id(self) -> str:
        """A name that client generators can use, also where the address has dots."""
        return re.sub(r"[._]+", "_", super().get_operation_id())

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            error = self.resolve_serializer(ErrorSerializer, "response").ref
            operation["responses"]["4XX"] = {
                "description": "The request was refused.",
                "content": {"application/json": {"schema": error}},
            }
        return operation


def path_choice(name: str, choices: Iterable[str]) -> OpenApiParameter:
    return OpenApiParameter(name, str, OpenApiParameter.PATH, enum=list(choices))


def file_responses(content_types: Iterable[str]) -> dict[tuple[int, str], Any]:
    return {(200, name.partition(";")[0]): OpenApiTypes.BINARY for name in content_types}
