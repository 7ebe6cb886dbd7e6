"""A request for a job: as JSON, or as a form, which can hold files."""

from io import BytesIO
from typing import Any

from django import forms
from django.core.files import File
from django.http import QueryDict
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from analysis.jobs.kinds import KINDS, find_kind
from analysis.jobs.parameters import read_setting
from survey.api.fields import Fields, only_value
from survey.api.media import JSONParser

_SCALARS = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]


@extend_schema_field({"oneOf": [*_SCALARS, {"type": "array", "items": {"oneOf": _SCALARS}}]})
class ParameterField(serializers.Field[Any, Any, Any, Any]):
    """Holds a value to what a form could be sent. The kind's form then checks its meaning."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, File):
            return data
        for item in data if isinstance(data, list) else [data]:
            if isinstance(item, str):
                serializers.CharField(allow_blank=True).run_validation(item)
            elif not isinstance(item, int | float):
                raise serializers.ValidationError(
                    "Use text, a number, a boolean, a list of those, or one file."
                )
        return data


class LaunchSerializer(Fields):
    study = serializers.SlugField()
    kind = serializers.CharField(help_text=", ".join(KINDS))
    parameters = serializers.DictField(
        child=ParameterField(allow_null=True),
        required=False,
        help_text="Those that are left out take their defaults.",
    )

    @classmethod
    def advice(cls, known: list[str]) -> str:
        return "A job’s settings go inside “parameters”."


class LaunchFormSerializer(LaunchSerializer):
    """Any other field is a parameter too. Repeat it for a list."""

    set = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="`KEY=VALUE`: a parameter, as `likewise analyze` takes it.",
    )

    def get_fields(self) -> dict[str, Any]:
        files = {
            name: serializers.FileField(required=False, help_text=f"For {kind}. {field.help_text}")
            for kind in KINDS
            for name, field in find_kind(kind).form.base_fields.items()
            if isinstance(field, forms.FileField)
        }
        return super().get_fields() | files


def nested(form: QueryDict) -> dict[str, Any]:
    """What a form asks for, in the shape of a JSON request."""
    fields: dict[str, list[Any]] = {name: list(values) for name, values in form.lists()}
    body = {name: only_value(name, fields.pop(name)) for name in ("study", "kind") if name in form}
    whole = only_value("parameters", fields.pop("parameters", ["{}"]))
    parameters = JSONParser().parse(BytesIO(whole.encode()) if isinstance(whole, str) else whole)
    if isinstance(parameters, dict):
        parameters |= dict(read_setting(str(setting)) for setting in fields.pop("set", []))
        parameters |= {name: own if own[1:] else own[0] for name, own in fields.items()}
    return body | {"parameters": parameters}
