"""Asking directly who is alike: triplets ("which is more like that one?") and pairs."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from survey.rules.columns import Value
from survey.rules.schema import Name, Schema, added, require_distinct

MAX_COMPARISONS_EACH = 5_000
CHOSEN, ALIKE = "chosen", "alike"  # the key of a triplet's answer, and of a pair's
SIDES = ("left", "right")
# Of three cases, one may be called the odd one out. They are kept as an anchor, a left and a right.
ODD, PLACES = "odd", ("first", "second", "third")
Selection = Literal["random", "shared", "adaptive", "imported", "copied"]
SELECTIONS: dict[str, str] = {
    "random": "Drawn at random for this participant",
    "shared": "Drawn at random once, and put to everyone",
    "adaptive": "Chosen from the answers so far",
    "imported": "Not known: it came from a file",
    "copied": "Put to a language model because participants get it",
}


class Comparisons(Schema):
    """How many of each a participant gets. `shared` of them are the same for everyone.

    `repeats` and `checks` come on top, for each of the two kinds that is asked.
    """

    triplets: int = Field(default=0, ge=0, le=MAX_COMPARISONS_EACH)
    pairs: int = Field(default=0, ge=0, le=MAX_COMPARISONS_EACH)
    odd_ones: Annotated[int, Field(ge=0, le=MAX_COMPARISONS_EACH)] = added(0)  # only imported
    triplet_question: Name = "Which of the two is more like the reference case?"
    pair_question: Name = "Should these two be treated alike?"
    # From least alike to most. Without it, the answer is yes or no.
    pair_scale: tuple[Name, ...] = Field(default=(), max_length=101)
    shared: int = Field(default=0, ge=0)
    repeats: int = Field(default=0, ge=0)
    checks: int = Field(default=0, ge=0, le=100)
    adaptive: bool = False
    random_share: float = Field(default=0.25, ge=0.05, le=1)  # of an adaptive study's triplets
    come_first: bool = False  # before the ratings

    @model_validator(mode="after")
    def _counts_agree(self) -> Self:
        if not (self.triplets or self.pairs or self.odd_ones):
            raise ValueError("comparisons need a number of triplets or of pairs")
        if len(self.pair_scale) == 1:
            raise ValueError("a scale of likeness needs two points or more")
        require_distinct("label", (label.casefold() for label in self.pair_scale))
        if self.adaptive and not self.triplets:
            raise ValueError("only triplets can be chosen adaptively, and there are none")
        fewest = min(filter(None, (self.random_triplets, self.pairs)), default=0)
        if max(self.shared, self.repeats) > fewest:
            raise ValueError(
                "shared and repeated questions are taken from the random ones, "
                f"so there can be at most {fewest} of each"
            )
        return self

    @property
    def random_triplets(self) -> int:
        if not self.adaptive:
            return self.triplets
        return max(1, round(self.random_share * self.triplets))

    @property
    def cases_a_page(self) -> int:
        """At most."""
        return 3 if self.triplets else 2

    @property
    def pages(self) -> int:
        """With the repeats, but not the attention checks."""
        return sum(count + self.repeats for count in (self.triplets, self.pairs) if count)

    @property
    def likeness(self) -> dict[str, float]:
        """Each answer that a pair can get, from 0 for the least alike to 1 for the most."""
        if not (last := max(len(self.pair_scale) - 1, 0)):
            return {"no": 0, "yes": 1}
        return {str(point + 1): point / last for point in range(last + 1)}


class Compared(NamedTuple):
    """One comparison that is not stored yet. A pair has no anchor.

    A triplet's answer is one of `SIDES`, a pair's is a key of `Comparisons.likeness`, and an odd
    one out is one of `PLACES`.
    """

    anchor: str | None
    left: str
    right: str
    answer: str
    selection: Selection = "imported"
    showing: int = 1
    position: int | None = None
    seconds: float | None = None
    submitted_at: datetime | None = None
    shown: Mapping[str, Value] | None = None

    @property
    def question(self) -> str:
        """The key under which its answer is stored."""
        if self.anchor is None:
            return ALIKE
        return ODD if self.answer in PLACES else CHOSEN

    @property
    def answers(self) -> Mapping[str, str]:
        return {self.question: self.answer}

    @property
    def cases(self) -> tuple[str, ...]:
        sides = self.left, self.right
        return sides if self.anchor is None else (self.anchor, *sides)

    @property
    def named(self) -> str | None:
        """The case that was chosen, or called odd."""
        cases = {"left": self.left, "right": self.right}
        cases |= zip(PLACES, (self.anchor or "", self.left, self.right), strict=True)
        return cases.get(self.answer)
