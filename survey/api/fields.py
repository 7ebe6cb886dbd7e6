"""What a request may hold. The fields that a command also takes are made from its options."""

from collections.abc import Sequence
from typing import Any

from django.http import QueryDict
from rest_framework import serializers

from survey.rules.options import Option
from survey.rules.refusal import Refusal

LONGEST_VALUE = 50_000  # a value may list a file's columns


class Fields(serializers.Serializer[Any]):
    """Refuses a misspelt or repeated field, since ignoring it would change what is done."""

    noun = "field"
    options: Sequence[Option] = ()

    @classmethod
    def read(cls, given: Any, also: Sequence[str] = ()) -> dict[str, Any]:
        """The checked values of a query, a form or a JSON object. It may `also` have these."""
        fields = cls().get_fields()
        known = [*fields, *also]
        if isinstance(given, QueryDict):
            lists = [name for name in fields if isinstance(fields[name], serializers.ListField)]
            given = {
                name: values if name in lists else only_value(name, values)
                for name, values in given.lists()
            }
        if isinstance(given, dict) and (unknown := sorted(given.keys() - known)):
            why = f"There is no {cls.noun} “{unknown[0]}”. {cls.advice(known)}"
            raise Refusal(why, field=unknown[0])
        checked = cls(data=given)
        checked.is_valid(raise_exception=True)
        return dict(checked.validated_data)

    @classmethod
    def advice(cls, known: list[str]) -> str:
        return f"Choose from {', '.join(known)}." if known else "This address takes none."

    def get_fields(self) -> dict[str, Any]:
        return {option.name: _field_for(option) for option in self.options} | super().get_fields()


class Filters(Fields):
    """An endpoint's query parameters. This one has none."""

    noun = "query parameter"


def only_value(name: str, values: Sequence[Any]) -> Any:
    if len(values) > 1:
        raise serializers.ValidationError({name: "Give this once."})
    return values[0]


def _field_for(option: Option) -> serializers.Field[Any, Any, Any, Any]:
    about: dict[str, Any] = {"help_text": option.help}
    if option.kind == "text" and option.takes:
        about["help_text"] = f"`{option.takes}`: {option.help}"
    if not option.is_required:
        about["default"] = option.default
    if option.repeats:
        return serializers.ListField(child=_value_field(option), **about)
    return _value_field(option, **about)


def _value_field(option: Option, **about: Any) -> serializers.Field[Any, Any, Any, Any]:
    if option.kind == "switch":
        return serializers.BooleanField(**about)
    if option.kind == "file":
        return serializers.FileField(allow_null=not option.is_required, **about)
    about["allow_blank"] = not option.is_required
    if option.choices:
        return serializers.ChoiceField(list(option.choices), **about)
    return serializers.CharField(max_length=LONGEST_VALUE, trim_whitespace=False, **about)
