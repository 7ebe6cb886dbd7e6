"""The base of every structure that researchers write and Likewise stores as JSON."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from survey.rules.faults import describe_fault
from survey.rules.refusal import Refusal

# PostgreSQL cannot store a NUL character.
_STORABLE = r"^[^\x00]*$"
_KEY_WORDS, _KEY_LENGTH = 4, 30

Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]
Line = Annotated[str, StringConstraints(pattern=_STORABLE, max_length=1_000)]
Name = Annotated[Line, StringConstraints(min_length=1)]
Markdown = Annotated[str, StringConstraints(pattern=_STORABLE, max_length=50_000)]


class Schema(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        serialize_by_alias=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @classmethod
    def parse(cls, data: Any, is_edit: bool = False) -> Self:
        """Check `data`, refusing it with every fault and where it lies."""
        try:
            return cls.model_validate(data, by_name=is_edit)
        except ValidationError as error:
            faults = error.errors()
            # A list whose only item is faulty is also called too short, which would mislead.
            within = {fault["loc"][:n] for fault in faults for n in range(len(fault["loc"]))}
            faults = [
                one for one in faults if one["type"] != "too_short" or one["loc"] not in within
            ]
            if is_edit:  # the place is in no file, and a rule's own sentence needs none
                faults = [
                    one | {"loc": ()} if one["type"] == "value_error" else one for one in faults
                ]
            reasons = (describe_fault(one, _settings_at(cls, one["loc"][:-1])) for one in faults)
            raise Refusal(*reasons, code="invalid") from None

    @classmethod
    def settings(cls) -> dict[str, Any]:
        """The names that a file can give here, and their types."""
        return {field.alias or name: field.annotation for name, field in cls.model_fields.items()}

    def as_dict(self) -> dict[str, Any]:
        """Unlike `dict(self)`, without any cached properties."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return fields | (self.model_extra or {})

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def changed(self, **changes: Any) -> Self:
        """A checked copy with some fields replaced."""
        return self.parse(self.as_dict() | changes, is_edit=True)


def added(default: Any, **about: Any) -> Any:
    """A field that release 1.0 lacked. Left out at its default, it changes no snapshot's hash."""
    return Field(default, exclude_if=lambda value: value == default, **about)


def require_distinct(what: str, names: Iterable[str]) -> None:
    for name, uses in Counter(names).items():
        if uses > 1:
            raise ValueError(f"the {what} “{name}” is used twice")


def suggest_key(text: str, *, taken: Collection[str], otherwise: str) -> str:
    """A free key from the first words of `text`, or from `otherwise` if they are not Latin."""
    return _free_name(text, r"[a-z][a-z0-9]*", taken, otherwise)


def suggest_code(label: str, *, taken: Collection[str], otherwise: str) -> str:
    """The same for an option, whose code keeps the numbers of a label such as “18–24”."""
    return _free_name(label.replace("–", " "), r"[a-z0-9]+", taken, otherwise)


def _free_name(text: str, word: str, taken: Collection[str], otherwise: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    stem = "_".join(re.findall(word, plain)[:_KEY_WORDS])[:_KEY_LENGTH] or otherwise
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(key for key in candidates if key not in taken)


def _settings_at(model: type[Schema], place: Sequence[str | int]) -> list[str]:
    """The names that the part at this place can hold."""
    settings = model.settings()
    for depth, step in enumerate(place):
        if step in settings:
            inner = next(_models_in(settings[str(step)]), None)
            return _settings_at(inner, place[depth + 1 :]) if inner else []
    return list(settings)


def _models_in(annotation: Any) -> Iterator[type[Schema]]:
    if isinstance(annotation, type) and issubclass(annotation, Schema):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
