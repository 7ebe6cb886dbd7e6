"""Form fields made from a model of settings, so that a plug-in needs no form of its own."""

from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django import forms
from django.utils.text import capfirst

from survey.admin.design.editing import LinesField, TextField
from survey.rules.schema import Markdown, Schema

_MARKDOWN = list(get_args(Markdown)[1:])
FIELDS: dict[type, type[forms.Field]] = {
    bool: forms.BooleanField,
    int: forms.IntegerField,
    float: forms.FloatField,
    str: forms.CharField,
}


def settings_fields(
    model: type[Schema], names: Iterable[str] | None = None
) -> dict[str, forms.Field]:
    """A setting's `title` is its label, and its `description` the help. The model checks them."""
    fields: dict[str, forms.Field] = {}
    for name in model.model_fields if names is None else names:
        setting = model.model_fields[name]
        held, label = _held(setting.annotation), setting.title or capfirst(name.replace("_", " "))
        about: dict[str, Any] = {"label": label, "help_text": setting.description or ""}
        if get_origin(held) is tuple:
            fields[name] = LinesField(rows=5, **about)
        elif setting.metadata == _MARKDOWN:
            fields[name] = TextField(rows=8, **about)
        elif get_origin(held) is Literal:
            choices = [(value, capfirst(value)) for value in get_args(held)]
            fields[name] = forms.ChoiceField(choices=choices, **about)
        else:
            fields[name] = FIELDS[held](required=False, **about)
    return fields


def filled_in(cleaned: Mapping[str, Any]) -> dict[str, Any]:
    """Without the fields that were left empty, whose settings then keep their defaults."""
    return {name: value for name, value in cleaned.items() if value not in (None, "")}


def _held(annotation: Any) -> Any:
    """Its type, without any constraints or None."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return _held(next(one for one in get_args(annotation) if one is not NoneType))
    return annotation
