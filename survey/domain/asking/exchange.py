"""One conversation under way: its next request, what a reply means, and when to try again."""

import json
from collections.abc import Callable, Sequence
from random import uniform

from django.conf import settings

from survey.domain.asking.client import Reply
from survey.domain.asking.conversations import Answered, Conversation, request_body
from survey.models import ModelRequest, Participant
from survey.rules.asking import Asking
from survey.rules.prompts import read_reply, with_pictures
from survey.rules.records import Record

Outcome = ModelRequest.Outcome

BUSY = (429, 503, 529)
MOST_FAILURES = 5  # of one request, not counting the times that the server was busy
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 15.0
MORE_ROOM = 4  # times the tokens, for a second try at a reply that was cut short


class Exchange:
    def __init__(
        self,
        conversation: Conversation,
        asking: Asking,
        participant: Participant,
        earlier: Sequence[str],
    ) -> None:
        """It takes up after the `earlier` replies, which were answers."""
        self.conversation, self.participant, self._asking = conversation, participant, asking
        self.pages: list[list[Record]] | None = None  # once it is over
        self.is_given_up = False
        self._dialogue, self._turn = conversation.hold(asking), 0
        self._go_on(None)
        for reply in earlier:
            self._go_on(self._read(reply))

    @property
    def seconds(self) -> float:
        """A slow server gets longer with each try."""
        return settings.MODEL_TIMEOUT_SECONDS * 2**self._failures

    @property
    def pause(self) -> float:
        """Before the next request. It varies, so that those who wait do not return together."""
        if not (tries := self._failures + self._times_busy):
            return 0
        return min(FIRST_PAUSE * 2 ** min(tries - 1, 10), LONGEST_PAUSE) * uniform(1, 1.5)

    def payload(self, read_picture: Callable[[str], bytes]) -> bytes:
        messages = with_pictures(self._prompt.messages, read_picture)
        return json.dumps({**self._body, "messages": messages}).encode()

    def take(self, reply: Reply) -> ModelRequest:
        """Move on from this reply, and give the row that records it."""
        request = ModelRequest(
            participant=self.participant,
            conversation=self.conversation.digest,
            turn=self._turn,
            shown=self.conversation.shown,
            body=json.dumps(self._body, ensure_ascii=False),
            reply=reply.content,
            response=reply.response,
            status=reply.status,
            replied_as=reply.model,
            tokens=reply.tokens,
            seconds=reply.seconds,
        )
        request.outcome, request.reason = self._judge(reply)
        request.is_last = self.pages is not None
        return request

    def _judge(self, reply: Reply) -> tuple[Outcome, str]:
        """A model that gave no answer is not asked until it does, which would choose its views."""
        if reply.status in BUSY:
            self._times_busy += 1
            return Outcome.BUSY, reply.fault
        if reply.fault:
            self._failures += 1
            is_our_fault = 400 <= (reply.status or 0) < 500 and reply.status != 408
            self.is_given_up = is_our_fault or self._failures >= MOST_FAILURES
            return Outcome.ERROR, reply.fault
        if reply.is_refusal:
            self._go_on(None)
            return Outcome.REFUSED, "The model, or its server’s filter, refused."
        if reply.is_cut:
            room = self._body["max_tokens"]
            if room > self._asking.max_tokens:
                self._go_on(None)
            else:
                self._body["max_tokens"] *= MORE_ROOM
            return Outcome.CUT, f"The reply reached its limit of {room:,} tokens."
        try:
            answered = self._read(reply.content)
        except ValueError as error:
            self._go_on(None)
            return Outcome.INVALID, str(error)
        self._go_on(answered)
        return Outcome.ANSWERED, ""

    def _read(self, reply: str) -> Answered:
        wording = self.conversation.protocol.instrument.wording
        return Answered(reply, read_reply(reply, self._prompt.questions, wording))

    def _go_on(self, got: Answered | None) -> None:
        self._failures = self._times_busy = 0
        try:
            self._prompt = self._dialogue.send(got)
        except StopIteration as end:
            self.pages = end.value
            return
        self._turn += 1
        self._body = request_body(self._prompt, self._asking, self.conversation.protocol)
