"""What a researcher chooses when a language model is asked."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from survey.rules.columns import Column
from survey.rules.display import columns_of
from survey.rules.instrument import Instrument
from survey.rules.schema import Markdown, Name, Schema

MAX_DRAWS = 50
MOST_CHANGED = 200  # of a condition's pages, those that are asked again with something changed

# Commands take lists of names with commas between.
ModelName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f,]+$")
]


class Asking(Schema):
    """The command's options and the admin's form are made from these fields."""

    model: ModelName = Field(title="Model", description="As its server names it.")
    cases: Literal["sample", "all"] = Field(
        default="sample", title="Cases", description="The study’s sample, or its whole case set."
    )
    change: tuple[Name, ...] = Field(
        default=(),
        title="Ask again with only this changed",
        description=f"A protected attribute, for the audit. Up to {MOST_CHANGED} cases are asked "
        "again with it changed, and once more with nothing changed.",
    )
    persona: Markdown = Field(
        default="", title="Persona", description="Words that open every prompt."
    )
    name: ModelName | None = Field(
        default=None,
        title="Name",
        description="What results call it, if not the model’s own name. Each persona needs one.",
    )
    draws: int = Field(
        default=1, ge=1, le=MAX_DRAWS, title="Draws", description="Answers in each order."
    )
    pages: int = Field(
        default=500,
        ge=1,
        title="Drawn pages",
        description="The most profiles, choices, pairs and triplets to ask in each condition.",
    )
    without_pictures: bool = Field(
        default=False,
        title="Leave the pictures out",
        description="For a model that takes only text.",
    )
    temperature: float = Field(
        default=1, ge=0, le=2, title="Temperature", description="At 0, answers vary least."
    )
    max_tokens: int = Field(
        default=400,
        ge=1,
        le=100_000,
        title="Tokens in a reply",
        description="The most. A model that reasons first needs thousands.",
    )
    at_once: int = Field(
        default=16, ge=1, le=64, title="Requests at once", description="The most in flight."
    )
    max_requests: int | None = Field(
        default=None,
        ge=1,
        title="Cap on requests",
        description="Second tries count. By default, twice what is planned and 200 more.",
    )

    @property
    def rater(self) -> str:
        return self.name or self.model

    def differs_as_a_rater(self, other: "Asking") -> list[str]:
        """The settings that make its answers another rater's."""
        names = ("model", "persona", "temperature", "without_pictures")
        return [name for name in names if getattr(self, name) != getattr(other, name)]


def asks_each_case(instrument: Instrument) -> bool:
    """Whether real cases are judged one at a time, so that all of a case set could be."""
    return bool(instrument.questions) and not (instrument.has_tasks or instrument.draws_profiles)


def draws_pages(instrument: Instrument) -> bool:
    return bool(instrument.factorial or instrument.has_tasks or instrument.comparisons)


def changeable_columns(instrument: Instrument, columns: Sequence[Column]) -> list[Column]:
    """The protected attributes that a page about one case tells."""
    if instrument.has_tasks or not instrument.questions:
        return []
    shown = instrument.columns_ever_shown
    return [
        column
        for column in columns_of(instrument, columns)
        if column.protected and column.name in shown and not column.is_hidden
        if column.type in ("number", "category")
    ]
