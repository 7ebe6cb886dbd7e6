"""What asking a model would send. Planning writes nothing, and gives the same plan each time."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from random import Random
from statistics import mode
from typing import Any

from django.conf import settings
from django.db.models import Count

from survey.domain.asking.changes import Changer
from survey.domain.asking.conversations import Answered, Conversation, request_body, text_to_read
from survey.domain.design.readiness import case_values
from survey.domain.taking_part.blocks import ModelAssignment, blocks_of
from survey.models import Judgment, ModelRequest, Protocol
from survey.rules.asking import MOST_CHANGED, Asking, asks_each_case, changeable_columns
from survey.rules.columns import as_text
from survey.rules.prompts import PICTURE
from survey.rules.prose import counted, listed
from survey.rules.questions import parts_of
from survey.rules.refusal import Refusal
from survey.rules.slots import digest_of

SPARE_REQUESTS = 200
MEASURED = 30  # conversations, for the estimate of tokens
BYTES_A_TOKEN = 4
TOKENS_A_PICTURE = 1_000
TOKENS_AN_ANSWER = 12


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    asking: Asking
    conversations: int
    to_hold: Sequence[Conversation]  # those that have not been held

    @cached_property
    def requests(self) -> int:
        return sum(one.most_requests for one in self.to_hold)

    @property
    def cap(self) -> int:
        wanted = self.asking.max_requests or 2 * self.requests + SPARE_REQUESTS
        return min(wanted, settings.MODEL_MAX_REQUESTS)

    @cached_property
    def tokens(self) -> int:
        """Sent and replied, to two figures. Each model counts them its own way."""
        measured = Random(0).sample(self.to_hold, min(MEASURED, len(self.to_hold)))
        sizes = [_tokens(body) for one in measured for body in self._bodies(one)]
        return int(float(f"{self.requests * sum(sizes) / max(len(sizes), 1):.2g}"))

    @property
    def examples(self) -> dict[str, dict[str, Any]]:
        """The first request of each kind of page in each condition, by a heading."""
        firsts = dict[str, Conversation]()
        for one in self.to_hold:
            arm = self.protocol.instrument.condition(one.condition)
            heading = one.slots[0]["kind"].capitalize()
            firsts.setdefault(f"{heading}, in “{arm.label}”" if arm else heading, one)
        return {heading: next(self._bodies(one)) for heading, one in firsts.items()}

    def summary(self, destination: str) -> list[str]:
        """What someone must be told before they agree."""
        if not self.to_hold:
            return [
                f"“{self.asking.rater}” has been asked all of this, so there is nothing to send."
            ]
        is_exact = all(len(one.slots) == 1 == one.most_requests for one in self.to_hold)
        count = counted(self.requests, "request")
        lines = [
            f"This sends {count if is_exact else f'up to {count}'}, of about {self.tokens:,} "
            f"tokens in all, to the model “{self.asking.model}”.",
            f"The study’s instructions and the cases, as participants see them, go to "
            f"{destination}.",
            f"With any second tries, it stops at {counted(self.cap, 'request')}.",
        ]
        if held := self.conversations - len(self.to_hold):
            lines.append(f"It leaves out {counted(held, 'page')} that it was asked before.")
        return lines

    def _bodies(self, conversation: Conversation) -> Iterator[dict[str, Any]]:
        """Its requests, were it to answer nothing."""
        dialogue, got = conversation.hold(self.asking), None
        while True:
            try:
                yield request_body(dialogue.send(got), self.asking, self.protocol)
            except StopIteration:
                return
            got = Answered("{}", {})


def as_people_saw_it(protocol: Protocol) -> Protocol:
    """Imported choices had several cases on a page, which their study's design does not say."""
    if protocol.instrument.has_tasks or not protocol.study.has_tasks:
        return protocol
    tasks = Judgment.objects.filter(participant__study=protocol.study_id, task__isnull=False)
    sizes = tasks.values("participant", "task").annotate(size=Count("pk")).order_by()
    among = mode([one["size"] for one in sizes[:1_000]] or [1])
    if among == 1:
        return protocol
    seen = copy(protocol)
    seen.instrument = protocol.instrument.changed(choice={"among": among})
    return seen


def make_plan(protocol: Protocol, asking: Asking) -> Plan:
    protocol = as_people_saw_it(protocol)
    _require_suitable(protocol, asking)
    requests = ModelRequest.objects.filter(
        participant__study=protocol.study_id, participant__model_runs__name=asking.rater
    )
    held = set(requests.filter(is_last=True).values_list("conversation", flat=True))
    most = settings.MODEL_MAX_REQUESTS
    planned = list(islice(_conversations(protocol, asking), len(held) + most + 1))
    if not planned:
        raise Refusal("The study asks nothing about its cases yet.", code="nothing_to_ask")
    plan = Plan(protocol, asking, len(planned), [one for one in planned if one.digest not in held])
    if plan.requests > most:
        raise Refusal(
            f"That would take more than {most:,} requests, which is this installation’s cap. "
            "Ask about fewer cases or draws, or raise LIKEWISE_MODEL_MAX_REQUESTS.",
            code="too_many_requests",
        )
    return plan


def _require_suitable(protocol: Protocol, asking: Asking) -> None:
    instrument = protocol.instrument
    if asking.cases == "all" and not asks_each_case(instrument):
        why = "This study does not judge real cases one at a time, so it has only its sample."
        raise Refusal(why, code="invalid", field="cases")
    names = [one.name for one in changeable_columns(instrument, protocol.case_set.columns)]
    if unknown := [name for name in asking.change if name not in names]:
        why = f"“{unknown[0]}” is no protected attribute that a page about one case shows."
        others = f"You can change {listed(names)}." if names else "This study has none."
        raise Refusal(f"{why} {others}", code="invalid", field="change")


def _conversations(protocol: Protocol, asking: Asking) -> Iterator[Conversation]:
    """Both orders go together and the conditions take turns, so any first part is balanced."""
    changers = _changers(protocol, asking)
    cases = _shuffled(protocol.case_keys)
    if asking.cases == "all":
        cases += _shuffled({*protocol.case_set.cases.values_list("key", flat=True)} - {*cases})
    arms = (ModelAssignment(protocol, arm, cases, asking.pages) for arm in protocol.instrument.arms)
    in_turn = chain.from_iterable(zip_longest(*(_as_designed(arm, asking) for arm in arms)))
    altered = Counter[str]()
    for first in filter(None, in_turn):
        orders = list(filter(None, [first, first.reversed()]))
        for draw in range(1, asking.draws + 1):
            yield from (replace(one, draw=draw) for one in orders)
        if altered[first.condition] < MOST_CHANGED and (changed := [*_changed(first, changers)]):
            altered[first.condition] += 1
            yield from changed
            if asking.draws == 1:
                yield replace(first, draw=2)


def _as_designed(assignment: ModelAssignment, asking: Asking) -> Iterator[Conversation]:
    protocol, briefing = assignment.protocol, tuple[str, ...]()
    for block in blocks_of(protocol.instrument):
        for slots in block.plan_for_model(assignment):
            one = Conversation(protocol, assignment.condition, briefing, slots)
            if any(parts_of(page.questions) for page in one.pages):
                yield one
            else:
                briefing += tuple(text_to_read(page, asking) for page in one.pages)


def _changers(protocol: Protocol, asking: Asking) -> list[Changer]:
    if not asking.change:
        return []
    instrument, case_set = protocol.instrument, protocol.case_set
    cases = case_values(case_set, protocol.case_keys)
    columns = changeable_columns(instrument, case_set.columns)
    return [
        Changer(one, cases, instrument.factorial) for one in columns if one.name in asking.change
    ]


def _changed(first: Conversation, changers: Sequence[Changer]) -> Iterator[Conversation]:
    conveyed = first.protocol.instrument.columns_conveyed(first.condition) if changers else ()
    for changer in (one for one in changers if one.name in conveyed):
        random = Random(f"{first.digest} {changer.name}")
        if changed := changer(first.pages[0].changeable(), random):
            slots = [{**slot, "changed": changed} for slot in first.slots]
            yield replace(first, slots=slots, change=(changer.name, as_text(changed[changer.name])))


def _shuffled(keys: Sequence[str] | set[str]) -> list[str]:
    return sorted(keys, key=digest_of)


def _tokens(body: dict[str, Any]) -> float:
    text = json.dumps(body["messages"], ensure_ascii=False)
    answers = len(body["response_format"]["json_schema"]["schema"]["properties"])
    pictures = text.count(f'"url": "{PICTURE}')
    size = len(text.encode()) / BYTES_A_TOKEN
    return size + TOKENS_A_PICTURE * pictures + TOKENS_AN_ANSWER * answers
