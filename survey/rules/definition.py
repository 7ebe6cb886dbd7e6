"""A whole study as one readable YAML file."""

from collections import Counter
from functools import cache, partial
from importlib import resources
from typing import IO, Any, Literal

import yaml
from pydantic import Field

from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal
from survey.rules.schema import Line, Name, Schema
from survey.rules.screening import ScreeningPolicy

MAX_CHARACTERS = 2_000_000
MAX_BYTES = 4 * MAX_CHARACTERS  # UTF-8 takes up to four for a character
MAX_NESTING = 12

_TEMPLATES = resources.files("survey") / "study_templates"


class StudyDefinition(Schema):
    format_version: Literal[1] = 1
    title: Name = Field(max_length=200)
    case_set: Line = ""
    quota: int | None = Field(default=None, ge=1, le=1_000_000)
    screening: ScreeningPolicy = ScreeningPolicy()
    # Files and the API call it the protocol, which is what it becomes once stored.
    instrument: Instrument = Field(default=Instrument(), alias="protocol")


_unreadable = partial(Refusal, code="unreadable", field="definition")


class _Loader(yaml.SafeLoader):
    """Reads every scalar but a null as text, so that `no` and `007` stay what was typed."""

    yaml_implicit_resolvers = {
        first: [entry for entry in entries if entry[0].endswith(":null")]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            ((repeated, _),) = Counter(key.value for key, _ in node.value).most_common(1)
            raise _unreadable(
                f"“{repeated}” is given twice, from line {node.start_mark.line + 1} on."
            )
        return mapping


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if "\x85" in value:  # YAML reads this back as a line break unless it is escaped
            style = '"'
        elif "\n" in value:
            style = "|"
        return super().represent_scalar(tag, value, style)


def read_definition(text: str) -> StudyDefinition:
    if len(text) > MAX_CHARACTERS:
        raise _unreadable(f"A study definition may have up to {MAX_CHARACTERS:,} characters.")
    try:
        _check_shape(text)
        data = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise _unreadable(f"The study definition is not valid YAML: {error}") from None
    if not isinstance(data, dict):
        raise _unreadable("This is not a study definition: it should have a title and a protocol.")
    if data.pop("format_version", "1") != "1":
        raise _unreadable("This definition's format_version needs a later release of Likewise.")
    return StudyDefinition.parse(data)


def write_definition(definition: StudyDefinition) -> str:
    """The definition's text, without the settings that are at their defaults."""
    data = {
        "format_version": definition.format_version,
        **definition.model_dump(mode="json", exclude_defaults=True),
    }
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def template_names() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _TEMPLATES.iterdir())


@cache
def read_template(name: str) -> StudyDefinition:
    if name not in template_names():
        raise Refusal(
            f"There is no template “{name}”. Choose from {', '.join(template_names())}.",
            code="unknown_template",
            field="template",
        )
    return read_definition((_TEMPLATES / f"{name}.yaml").read_text(encoding="utf-8"))


def _check_shape(text: str) -> None:
    """Refuse what could take unbounded time or memory to load."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            raise _unreadable(
                "A study definition cannot use YAML aliases; write the part out in full."
            )
        if getattr(event, "tag", None):
            raise _unreadable(
                "A study definition cannot use YAML tags. Quote text that starts with “!”."
            )
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise _unreadable(f"A study definition may be nested up to {MAX_NESTING} levels deep.")


def read_definition_file(file: IO[bytes]) -> StudyDefinition:
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise _unreadable(f"A study definition may have up to {MAX_CHARACTERS:,} characters.")
    try:
        return read_definition(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _unreadable("A study definition must be a text file saved as UTF-8.") from None
