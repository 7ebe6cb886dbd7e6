"""Carrying out a run: several requests at a time, with each reply stored before the next goes."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from django.db import transaction
from django.utils import timezone

from survey.domain.access import lock_study
from survey.domain.asking.client import Client, Reply
from survey.domain.asking.exchange import Exchange, Outcome
from survey.domain.asking.planning import Plan, make_plan
from survey.domain.asking.recording import Recorder
from survey.domain.asking.servers import server_of
from survey.domain.design.pictures import pictures_of, read_picture
from survey.domain.taking_part.blocks import prepare_slots
from survey.models import ModelRequest, ModelRun, Status
from survey.rules.prose import counted
from survey.rules.refusal import Refusal
from work.leases import failing_on_error, kept_alive, still_held

LOOK_EVERY = 0.5  # seconds, for a cancellation
CHECK_EVERY = 2.0  # seconds, that whoever asked may still use the server
PATIENCE = 300  # seconds for which a server may do nothing but say that it is busy
MOST_GIVEN_UP = 10  # in a row
PICTURE_SIDE = 768  # pixels, about as participants see one
# These would meet every other request too.
ADVICE = {
    401: "Check the key.",
    402: "Check the account’s credit.",
    403: "Check the key, and that it may use this model.",
    404: "Check the model’s name, and that the address ends in /v1.",
    405: "Check that the address ends in /v1.",
    **dict.fromkeys((301, 302, 307, 308), "Give the address that it redirects to."),
}


def carry_out(run: ModelRun, on_progress: Callable[[int, int], object] | None = None) -> None:
    """Take a claimed run to its end. Its row then says how that went."""
    with failing_on_error(run, _stop), kept_alive(run):
        server = server_of(run)
        recorder = Recorder(run)
        # Erasing any of them stops the run, and starting it again brings them back.
        plan = make_plan(next(iter(recorder.participants.values())).protocol, run.asking)
        with transaction.atomic():
            lock_study(run.study_id)
            prepare_slots([slot for one in plan.to_hold for slot in one.slots], plan.protocol)
        with Client(server.url, server.key()) as client:
            _Sender(run, plan, recorder, client).send_all(on_progress or (lambda *_: None))


def _stop(run: ModelRun, note: str) -> None:
    still_held(run).update(state=ModelRun.State.FAILED, note=note)


class _Sender:
    def __init__(self, run: ModelRun, plan: Plan, recorder: Recorder, client: Client) -> None:
        self.run, self.plan, self.recorder, self.client = run, plan, recorder, client
        self.waiting, self.done = deque(plan.to_hold), plan.conversations - len(plan.to_hold)
        self.prepared = deque[Exchange]()
        self.resting: dict[Exchange, float] = {}  # until when. Each keeps its place meanwhile
        self.flying: dict[Future[Reply], Exchange] = {}
        self.obstacle = ""  # once there is one, what is in flight is stored and no more is sent
        self.paused_until = self.replied_at = self.checked_at = time.monotonic()
        self.has_replied, self.given_up, self.given_up_in_a_row = False, list[str](), 0

        self.pictures = pictures_of(plan.protocol.case_set)
        self.earlier = defaultdict[str, list[str]](list)
        own = ModelRequest.objects.filter(participant__in=recorder.participants.values())
        answered = own.filter(outcome=Outcome.ANSWERED, is_last=False).order_by("turn")
        for conversation, reply in answered.values_list("conversation", "reply"):
            self.earlier[conversation].append(reply)

    def send_all(self, on_progress: Callable[[int, int], object]) -> None:
        replied: list[tuple[Exchange, ModelRequest]] = []
        while True:
            starting = self._next()
            self._store(replied, len(starting))
            on_progress(self.done, self.plan.conversations)
            for exchange in starting:
                payload = exchange.payload(self._picture)
                self.flying[self.client.send(payload, seconds=exchange.seconds)] = exchange
            if not self.flying and (self.obstacle or not self.resting):
                return self._end()
            self._prepare()
            replied = [self._take(future) for future in self._wait()]

    def _picture(self, name: str) -> bytes:
        if name not in self.pictures:
            why = f"The study shows “{name}”, which is none of its case set’s pictures."
            raise Refusal(f"{why} Leave the pictures out to go on.")
        return read_picture(self.pictures[name], PICTURE_SIDE)

    def _begin(self) -> Exchange:
        conversation = self.waiting.popleft()
        participant = self.recorder.participants[conversation.condition]
        earlier = self.earlier.get(conversation.digest, ())
        return Exchange(conversation, self.plan.asking, participant, earlier)

    def _prepare(self) -> None:
        """Write the next prompts while no reply is there, so that a free place is filled soon."""
        while self.waiting and len(self.prepared) < len(self.flying):
            if any(future.done() for future in self.flying):
                return
            self.prepared.append(self._begin())

    def _next(self) -> list[Exchange]:
        now, places = time.monotonic(), self.plan.asking.at_once
        while (self.prepared or self.waiting) and len(self.flying) + len(self.resting) < places:
            self.resting[self.prepared.popleft() if self.prepared else self._begin()] = now
        if now > self.checked_at + CHECK_EVERY:
            self.checked_at = now
            try:
                server_of(self.run)
            except Refusal as refusal:
                self.obstacle = str(refusal)
        if self.obstacle or now < self.paused_until:
            return []
        room = self.run.cap - self.run.sent
        if self.resting and room <= 0:
            self.obstacle = f"It reached its cap of {counted(self.run.cap, 'request')}."
        ready = [exchange for exchange, until in self.resting.items() if until <= now][:room]
        for exchange in ready:
            del self.resting[exchange]
        return ready

    def _wait(self) -> set[Future[Reply]]:
        now = time.monotonic()
        wakes = (max(until, self.paused_until) - now for until in self.resting.values())
        seconds = LOOK_EVERY if self.obstacle else max(min([LOOK_EVERY, *wakes]), 0)
        if not self.flying:
            time.sleep(seconds)
        return wait(self.flying, seconds, FIRST_COMPLETED).done

    def _take(self, future: Future[Reply]) -> tuple[Exchange, ModelRequest]:
        exchange, reply, now = self.flying.pop(future), future.result(), time.monotonic()
        request = exchange.take(reply)
        if exchange.is_given_up:
            self.given_up.append(reply.fault)
            self.given_up_in_a_row += 1
        elif exchange.pages is None:
            self.resting[exchange] = now + exchange.pause
        if not reply.fault:
            self.has_replied, self.replied_at, self.given_up_in_a_row = True, now, 0
        elif reply.retry_after:
            self.paused_until = max(self.paused_until, now + reply.retry_after)
        self.obstacle = self.obstacle or self._obstacle(reply, request)
        return exchange, request

    def _obstacle(self, reply: Reply, request: ModelRequest) -> str:
        if reply.status in ADVICE:
            return f"{ADVICE[reply.status]} {reply.fault}"
        if reply.is_unreachable and not self.has_replied:
            return f"Nothing answers at {self.run.url}. {reply.fault}"
        soonest = max(self.paused_until, time.monotonic())
        if request.outcome == Outcome.BUSY and soonest - self.replied_at > PATIENCE:
            return f"The server stays busy. {reply.fault}"
        if self.given_up_in_a_row >= MOST_GIVEN_UP:
            return f"{MOST_GIVEN_UP} requests in a row have failed. {self._explained(reply.fault)}"
        return ""

    def _explained(self, fault: str) -> str:
        if self.pictures and not (self.has_replied or self.plan.asking.without_pictures):
            return f"If the model takes only text, leave the pictures out. {fault}"
        return fault

    @transaction.atomic
    def _store(self, replied: list[tuple[Exchange, ModelRequest]], starting: int) -> None:
        """With the count of those that are about to go, so that the cap holds through a kill."""
        ended = [(one.conversation, one.pages) for one, _ in replied if one.pages is not None]
        self.run.sent += starting
        self.done += len(ended)
        counts = {"conversations": self.plan.conversations, "conversations_done": self.done}
        if not still_held(self.run).update(sent=self.run.sent, **counts):
            raise Refusal("It was cancelled, or another has taken it over.")
        ModelRequest.objects.bulk_create(request for _, request in replied)
        self.recorder.store(self.plan.protocol, ended)

    @transaction.atomic
    def _end(self) -> None:
        if self.obstacle:
            _stop(self.run, self.obstacle)
        elif self.given_up:
            failed = counted(len(self.given_up), "request")
            _stop(self.run, f"{failed} failed. {self._explained(self.given_up[-1])}")
        elif still_held(self.run).update(state=ModelRun.State.DONE):
            self.run.participants.update(status=Status.FINISHED, finished_at=timezone.now())
