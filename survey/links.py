"""Recruiters without an API: an id comes in the link, and a finisher leaves by an address."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from django.utils.crypto import constant_time_compare
from pydantic import AfterValidator, Field

from survey.domain.fieldwork.traces import digest
from survey.models import Study
from survey.rules.checklist import Design, Item
from survey.rules.recruiters import RECRUITERS, Recruit, Recruiter, WayBack, register
from survey.rules.schema import Line
from survey.rules.sections import Section

SHORTEST_SECRET = 16  # characters
MOST_SINGLE_USE_LINKS = 2_000


def _parameter(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w.-]{0,63}", name, re.ASCII):
        raise ValueError("the id’s parameter must be a name alone, such as id or survey_code")
    return name


def _address(url: str) -> str:
    if url and not re.fullmatch(r"https?://[^\s/?#{}]+([/?#]\S*)?", url):
        raise ValueError("the return address must start with https:// and hold no space")
    if re.search(r"[{}]", url.replace("{id}", "")):
        raise ValueError("the return address can use {id}, and no other placeholder")
    return url


Address = Annotated[Line, AfterValidator(_address)]


class ByLink(Recruiter):
    """What these recruiters share. Their settings have a `return_url`, which may be empty."""

    unused_phrases = Recruiter.unused_phrases - {"follow_link", "withdraw_credit"}

    def can_resume(self, recruit: Recruit) -> bool:
        """Only a long id that looks random. A name with a year or a number in it does not."""
        own = recruit.recruiter_id
        return len(own) >= SHORTEST_SECRET and len(re.findall(r"[A-Za-z]\d", own)) >= 3

    @property
    def return_url(self) -> str:
        return str(self.settings.return_url)

    @property
    def credits_by_id(self) -> bool:
        return "{id}" in self.return_url

    def way_back(self, *, code: str, recruit: Recruit | None, has_finished: bool) -> WayBack:
        """The address may grant credit, so only a finisher is given it."""
        if not (has_finished and self.return_url) or (self.credits_by_id and recruit is None):
            return super().way_back(code=code, recruit=recruit, has_finished=has_finished)
        url = self.return_url.replace("{id}", quote(recruit.recruiter_id) if recruit else "")
        return WayBack(self.instrument.wording.follow_link, url)

    def check(self, design: Design) -> Iterator[Item]:
        texts = (self.instrument.consent, self.instrument.instructions, self.instrument.debrief)
        for other in RECRUITERS.values():
            if other.label != self.label and any(other.label in text for text in texts):
                text = (
                    f"The consent, instructions or debrief name {other.label}, which is not used."
                )
                yield Item("warning", "texts", text)
        yield from self.check_way_back()

    def check_way_back(self) -> Iterator[Item]:
        if self.return_url or self.instrument.codes.completed:
            yield Item("passed", "pay", "Those who finish get a way back or a completion code.")
        else:
            text = (
                "There is no return address or completion code, so only the credit list on the "
                "Pay tab will tell who finished."
            )
            yield Item("warning", "pay", text)


@register
class Sona(ByLink):
    name = "sona"
    label = "SONA"
    id_parameters = ("id",)
    link_hint = "Give SONA this as the study’s URL. It fills in each student’s survey code."
    phrases = {
        **ByLink.phrases,
        "bad_link": "This link does not carry your survey code. Open the study from SONA.",
        "follow_link": "Follow this link to get your credit.",
        "return_link": "Return to SONA",
    }

    class Settings(Section):
        return_url: Address = Field(
            default="",
            title="SONA’s completion URL",
            description="The one with webstudy_credit.aspx, just as SONA gives it. Likewise puts "
            "each student’s survey code in it.",
        )

    def link(self, study: Study, address: str) -> str:
        return f"{address}?id=%SURVEY_CODE%"

    @property
    def return_url(self) -> str:
        if not (given := super().return_url):
            return ""
        address, _, query = given.partition("#")[0].partition("?")
        kept = [pair for pair in parse_qsl(query) if pair[0] != "survey_code"]
        return f"{address}?{urlencode(kept)}&survey_code={{id}}"

    def check_way_back(self) -> Iterator[Item]:
        parts = urlsplit(self.return_url)
        has_keys = {"experiment_id", "credit_token"} <= dict(parse_qsl(parts.query)).keys()
        if not self.return_url:
            text = "There is no completion URL, so you must grant credit from the Pay tab’s list."
            yield Item("warning", "pay", text)
        elif has_keys and parts.path.lower().endswith("/webstudy_credit.aspx"):
            yield Item("passed", "pay", "Those who finish are sent to SONA for their credit.")
        else:
            text = (
                "That is not SONA’s completion URL, which holds webstudy_credit.aspx, an "
                "experiment_id and a credit_token."
            )
            yield Item("fault", "pay", text)


@register
class Connect(ByLink):
    name = "connect"
    label = "CloudResearch Connect"
    id_parameters = ("participantId", "projectId", "assignmentId")
    link_hint = "Give Connect this as the project’s link. It adds each participant’s ids."
    has_places = True
    phrases = {
        **ByLink.phrases,
        "bad_link": "This link does not carry your Connect ID. Open the study from Connect.",
        "submit_code": "Enter this code on Connect.",
        "return_link": "Return to Connect",
    }

    class Settings(Section):
        return_url: Address = Field(
            default="",
            title="Connect’s redirect address",
            description="It ends in /complete. Or leave it empty, and give a code below.",
        )

    def can_resume(self, recruit: Recruit) -> bool:
        """Other researchers know a participant's id, but not their assignment's."""
        return bool(recruit.submission_id)

    def check_way_back(self) -> Iterator[Item]:
        if self.return_url or self.instrument.codes.completed:
            yield from super().check_way_back()
        else:
            yield Item("fault", "pay", "Connect needs its redirect address or a completion code.")


@register
class Link(ByLink):
    name = "link"
    label = "Another site, which puts an id in the link"
    source = "a link with personal ids"
    link_title = "Link with an id"
    link_hint = "End it with each person’s id, or with the placeholder that your site fills in."

    class Settings(Section):
        id_parameter: Annotated[str, AfterValidator(_parameter)] = Field(
            default="id",
            title="Name of the id in the link",
            description="With “id”, a link ends in ?id=1234.",
        )
        return_url: Address = Field(
            default="",
            title="Return address",
            description="Where finishers are sent, with {id} for their id. It can be left empty.",
        )

    @property
    def id_parameters(self) -> tuple[str, ...]:
        return (self.settings.id_parameter,)

    def link(self, study: Study, address: str) -> str:
        return f"{address}?{self.settings.id_parameter}="


@register
class SingleUseLinks(ByLink):
    """An id is a link's number and a signature of it, so no list of links is stored."""

    name = "single_use"
    label = "Single-use links, for a class"
    source = "single-use links"
    link_title = "Single-use links"
    link_hint = "Give each person one, and note its number: the credit list names them by it."
    id_parameters = ("ticket",)
    return_url = ""
    phrases = {
        **ByLink.phrases,
        "bad_link": "This link is not valid. Check that you have the whole of it.",
    }
    unused_phrases = Recruiter.unused_phrases | {"keep_link", "return_link", "already_started"}

    class Settings(Section):
        count: int = Field(
            default=30,
            ge=1,
            le=MOST_SINGLE_USE_LINKS,
            title="Number of links",
            description="Raise it at any time. The earlier links stay as they are.",
        )

    def link(self, study: Study, address: str) -> str:
        numbers = range(1, self.settings.count + 1)
        return "\n".join(f"{address}?ticket={_ticket(study, number)}" for number in numbers)

    def can_resume(self, recruit: Recruit) -> bool:
        return True

    def signs_links(self, study: Study) -> bool:
        return True

    def is_signed(self, study: Study, recruit: Recruit, parameters: Mapping[str, str]) -> bool:
        given = recruit.recruiter_id.lower()
        number = given.partition("-")[0]
        is_issued = number.isdecimal() and 1 <= int(number) <= self.settings.count
        return is_issued and constant_time_compare(given, _ticket(study, int(number)))

    def check_way_back(self) -> Iterator[Item]:
        yield Item(
            "passed", "pay", "The Pay tab’s credit list will tell which links were finished."
        )


def _ticket(study: Study, number: int) -> str:
    return f"{number}-{digest(study, 'single-use link', str(number))[:SHORTEST_SECRET]}"
