"""The settings that a block or a recruiter keeps in an instrument, under a key of its own."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, create_model
from pydantic_core import PydanticKnownError

from survey.rules.questions import Question
from survey.rules.schema import Schema


class Section(Schema):
    # If not, a change to it alters no answer, and it stays out of snapshots and packages.
    bears_on_answers: ClassVar[bool] = True

    @property
    def questions(self) -> tuple[Question, ...]:
        """What it asks once. Their answers join the participant's background, wherever it goes."""
        return ()


SECTIONS: dict[str, type[Section]] = {}


def register(key: str, section: type[Section]) -> None:
    SECTIONS[key] = section


def read_sections(given: Mapping[str, Any]) -> dict[str, Section]:
    """Checked as the fields of one model, so that a fault names its section."""
    present = {key: settings for key, settings in given.items() if settings is not None}
    if not present:
        return {}
    fields: dict[str, Any] = {key: SECTIONS[key] for key in present}
    return dict(create_model("Sections", **fields).model_validate(present))


def _known(key: str) -> str:
    if key not in SECTIONS:
        raise PydanticKnownError("extra_forbidden")
    return key


SectionKey = Annotated[str, AfterValidator(_known)]
