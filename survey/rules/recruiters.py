"""Where participants come from: who they are, what their link is, how they leave and are paid."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator
from pydantic_core import PydanticKnownError

from survey.rules import sections
from survey.rules.wording import Wording

if TYPE_CHECKING:
    from survey.models import Researcher, Study
    from survey.rules.checklist import Design, Item
    from survey.rules.instrument import Instrument

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


@dataclass(frozen=True)
class Recruit:
    """The ids that the recruiter puts in the link."""

    recruiter_id: str
    study_id: str = ""
    submission_id: str = ""

    @classmethod
    def from_link(cls, *ids: str) -> Self | None:
        """None without a real participant id. An unreplaced placeholder counts as missing.

        Some tools add a query of their own to the link's end, which is no part of an id.
        """
        given = (text.partition("?")[0].strip() for text in ids)
        real = [text if _ID.fullmatch(text) else "" for text in given]
        return cls(*real) if any(real[:1]) else None


class WayBack(NamedTuple):
    """What an ending asks someone to do, and the address that its button leads to."""

    step: str = ""
    url: str = ""


class Recruiter:
    """A source of participants, as one version of a study uses it.

    A subclass gives `name`, `label` and `id_parameters`. All else has a default that suits a
    recruiter with no API, whose people an owner pays from a list.
    """

    name: ClassVar[str]  # in definitions
    label: ClassVar[str]
    has_ids: ClassVar[bool] = True
    # They stand in the definition under `name`. Give each a default, and `check` what is missing.
    Settings: ClassVar[type[sections.Section] | None] = None

    def __init__(self, instrument: Instrument) -> None:
        self.instrument = instrument

    @property
    def settings(self) -> Any:
        return self.Settings and (self.instrument.section(self.Settings) or self.Settings())

    # Who is this?

    @property
    def id_parameters(self) -> tuple[str, ...]:
        """The link's names for the person's id and, if it has them, the study's and attempt's."""
        raise NotImplementedError

    def identify(self, parameters: Mapping[str, str]) -> Recruit | None:
        return Recruit.from_link(*(parameters.get(name, "") for name in self.id_parameters))

    def can_resume(self, recruit: Recruit) -> bool:
        """Whether these ids are hard enough to guess that they may open someone's pages again."""
        return True

    def signs_links(self, study: Study) -> bool:
        return False

    def is_signed(self, study: Study, recruit: Recruit, parameters: Mapping[str, str]) -> bool:
        """Where links are signed, only one that passes this admits a newcomer."""
        return False

    # What is the link?

    def link(self, study: Study, address: str) -> str:
        """The study's address, with any placeholders. If people have one each, a line for each."""
        return address

    @property
    def link_title(self) -> str:
        return f"For {self.label}"

    @property
    def link_hint(self) -> str:
        return f"Give {self.label} this link."

    @property
    def consent_notice(self) -> str:
        return ""

    # How does it end?

    needs_codes: ClassVar[bool] = False  # if so, a new study is given random ones
    home_url: ClassVar[str] = ""  # for those who cannot go on, and have nothing to hand in
    # These replace the standard phrases of `Wording` that a study has not reworded.
    phrases: ClassVar[Mapping[str, str]] = {
        "bad_link": "This link does not carry your ID. Open the study from where you found it.",
        "already_started": "This ID has already been used, and can take part only once. If that "
        "was you, open your personal link, or ask the researchers to send it again.",
        "submit_code": "Enter this code where you found the study.",
        "return_link": "Return to where you found the study",
        "withheld": "The researchers have withheld your pay. To ask why, write to them.",
    }
    unused_phrases: ClassVar[frozenset[str]] = frozenset(
        {"if_returned", "was_returned", "return_submission", "return_by_code"}
        | {"follow_link", "withdraw_credit"}
    )

    @property
    def credits_by_id(self) -> bool:
        """Whether the way back needs their id, which withdrawing may erase."""
        return False

    def way_back(self, *, code: str, recruit: Recruit | None, has_finished: bool) -> WayBack:
        """`code` is the ending's completion code, if it has one."""
        return WayBack(step=self.instrument.wording.submit_code if code else "")

    @classmethod
    def standard_wording(cls) -> Wording:
        return Wording().model_copy(update=cls.phrases)

    @property
    def reworded(self) -> dict[str, str]:
        """The phrases that are the study's own."""
        standard = dict(self.standard_wording())
        return {name: own for name, own in self.instrument.wording if own != standard[name]}

    # How is it paid?

    batch_size: ClassVar[int | None] = None  # the most people that it pays at once
    hourly_floor: ClassVar[Mapping[str, int]] = {}  # in minor units, by currency

    def expect_fees(self, study: Study) -> None:
        """Before a batch is made, add to the ledger whatever else the recruiter will pay."""

    def follow_payments(self, study: Study) -> None:
        """Once a batch is paid, bring the ledger into line with the recruiter's record."""

    # What do researchers see?

    has_places: ClassVar[bool] = False  # whether the number of participants is set there
    hints: ClassVar[Mapping[str, str]] = {}  # added to the help of the builder's fields, by name
    # Its own versions of the pages "design", "pay", "batch", "paid", "account" and "doubts", which
    # extend the general ones. Also a "notice" of how the study stands, and advice on the "link".
    templates: ClassVar[Mapping[str, str]] = {}
    # A module with `urlpatterns`, and `CONTEXTS`: by page, a function that adds to its context.
    pages: ClassVar[str] = ""
    tab: ClassVar[str] = ""  # the name of the route to a tab of its own

    @property
    def source(self) -> str:
        """It follows “recruited through”."""
        return self.label

    def check(self, design: Design) -> Iterable[Item]:
        """Its lines of the checklist."""
        return ()

    # For a recruiter with an API, which keeps a study of its own in step with ours.

    def is_linked(self, study: Study) -> bool:
        """If so, batches are paid through it, and its record tells who has been paid."""
        return False

    def is_returned(self, study: Study, submission_id: str) -> bool:
        """Whether this attempt was given up there, so that no work on it could be paid."""
        return False

    def places_returned(self, study: Study) -> int:
        """How many finishers it has replaced, who then hold no place in the quota."""
        return 0

    def follow_state(self, study: Study, user: Researcher) -> None:
        """The study was opened, paused or closed in this transaction."""

    def is_recruiting(self, study: Study) -> bool:
        """Whether it may still send people, so that the study cannot be deleted."""
        return False

    def is_behind(self, study: Study) -> bool:
        """Whether it has yet to hear of the study's state."""
        return False

    def erase_ids(self, study: Study) -> None:
        """Delete whatever it keeps here that holds ids, or would bring them back."""

    @classmethod
    def cancel_calls(cls) -> None:
        """The database was restored, so what it still means to do may have been done."""


RECRUITERS: dict[str, type[Recruiter]] = {}
SomeRecruiter = TypeVar("SomeRecruiter", bound=type[Recruiter])


def register(recruiter: SomeRecruiter) -> SomeRecruiter:
    RECRUITERS[recruiter.name] = recruiter
    if recruiter.Settings:
        # They may hold a secret, such as a token in the way back, which no package may carry.
        recruiter.Settings.bears_on_answers = False
        sections.register(recruiter.name, recruiter.Settings)
    return recruiter


def recruiter_of(instrument: Instrument) -> Recruiter:
    return RECRUITERS[instrument.recruiter](instrument)


def _known(name: str) -> str:
    if name not in RECRUITERS:
        raise PydanticKnownError("literal_error", {"expected": ", ".join(RECRUITERS)})
    return name


RecruiterName = Annotated[str, AfterValidator(_known)]


@register
class AnonymousLink(Recruiter):
    name = "anonymous"
    label = "An anonymous link"
    source = "an open link"
    has_ids = False
    id_parameters = ()
    link_title = "Anonymous link"
    link_hint = "Anyone with this link can take part while the study is open."
    phrases = {}
    unused_phrases = Recruiter.unused_phrases.union(Recruiter.phrases, {"keep_link"})

    def way_back(self, *, code: str, recruit: Recruit | None, has_finished: bool) -> WayBack:
        return WayBack()


def is_local(link: str) -> bool:
    """Whether only this computer can follow it."""
    return urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")
