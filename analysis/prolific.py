"""The errands that talk to Prolific, so that no request waits on it. Each is safe to run twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.urls import reverse
from django.utils.http import urlencode

from analysis.jobs.errands import Trip, send_errand
from analysis.models import Errand
from survey.models import Restoration, Role
from survey.prolific import linking, paying, reviewing, signed_links, syncing, tokens
from survey.prolific.client import Prolific
from survey.prolific.models import ProlificStudy, ProlificSubmission
from survey.rules.refusal import Refusal


def token(trip: Trip, offered: int) -> str:
    tokens.check_token(study=trip.study, offered=offered, user=trip.user)
    return "Prolific accepts the token."


def draft(trip: Trip, **fields: Any) -> str:
    with tokens.connect(trip.study) as api:
        linking.create_draft(study=trip.study, api=api, user=trip.user, **fields)
    return "The study is on Prolific."


def link(trip: Trip, remote_id: str) -> str:
    with tokens.connect(trip.study) as api:
        made = linking.link_study(study=trip.study, api=api, remote_id=remote_id, user=trip.user)
        return f"Linked. {syncing.sync(made, api)}"


def update(trip: Trip, address: str) -> str:
    with _linked(trip) as (linked, api):
        linking.update_draft(link=linked, api=api, user=trip.user, address=address)
    return "The draft has the design’s terms."


def signatures(trip: Trip) -> str:
    with _linked(trip) as (linked, api):
        signed_links.require_signatures(link=linked, api=api, user=trip.user)
    return "Newcomers now need a link that Prolific has signed."


def publish(
    trip: Trip, address: str, cost: int, remote_id: str, shown_at: str, state: str = "open"
) -> str:
    with _linked(trip) as (linked, api):
        is_restored = Restoration.objects.filter(at__gt=datetime.fromisoformat(shown_at)).exists()
        if is_restored or linked.remote_id != remote_id:
            raise Refusal("The confirmation to publish no longer stands. Give it again.")
        linking.publish(
            link=linked, api=api, user=trip.user, address=address, cost=cost, state=state
        )
    return "The study is published on Prolific."


def move(trip: Trip, state: str) -> str:
    """`state` only tells this errand from one for an earlier change, which may be under way."""
    with _linked(trip) as (linked, api):
        return syncing.sync(linked, api)


def sync(trip: Trip) -> str:
    with _linked(trip) as (linked, api):
        linking.store(linked, has_demographics=False)
        note = syncing.sync(linked, api)
        linking.read_price(linked, api)
    return note


def schedule(trip: Trip) -> None:
    syncing.sync_running_studies()


def pay(trip: Trip, batch: str, after: int = 0) -> str:
    """One that would outlast a worker's time limit hands the rest to another errand."""
    if (found := trip.study.batches.filter(public_id=batch).first()) is None:
        raise Refusal("This batch has been discarded.")
    with tokens.connect(trip.study) as api:
        try:
            return paying.pay_batch(
                batch=found,
                api=api,
                user=trip.user,
                on_progress=trip.report,
                after=after,
                seconds=settings.UNIT_TIME_LIMIT_SECONDS / 3,
            )
        except paying.OutOfTime as stop:
            _hand_over(trip, stop.remarks, batch=batch, after=stop.after)
            return "The rest of the batch is being paid."


def _hand_over(trip: Trip, remarks: list[str], **arguments: Any) -> None:
    """Queue the rest, and lead whoever is waiting on to it."""
    study, kind = trip.study, trip.errand.kind
    rest = send_errand(study=study, user=trip.user, role=Role.OWNER, kind=kind, **arguments)
    then = urlencode({"then": reverse("admin:pay", args=[study.slug])})
    onward = [f"{rest.get_absolute_url()}?{then}", [(messages.WARNING, one) for one in remarks]]
    Errand.objects.filter(pk=trip.errand.pk).update(onward=onward)


def ask_return(trip: Trip, submission: str, reason: str) -> str:
    with _linked(trip) as (linked, api):
        found = _submission(linked, submission)
        reviewing.request_return(submission=found, api=api, reason=reason, user=trip.user)
    return "Prolific has asked them to return their submission."


def reject(trip: Trip, submission: str, message: str, ground: str = "") -> str:
    with _linked(trip) as (linked, api):
        found = _submission(linked, submission)
        reviewing.reject(submission=found, api=api, ground=ground, message=message, user=trip.user)
    return "The submission is rejected."


@contextmanager
def _linked(trip: Trip) -> Iterator[tuple[ProlificStudy, Prolific]]:
    linked = linking.require_link(trip.study)
    with tokens.connect(trip.study) as api:
        yield linked, api


def _submission(linked: ProlificStudy, public_id: str) -> ProlificSubmission:
    if (found := linked.submissions.filter(public_id=public_id).first()) is None:
        raise Refusal("That submission is no longer kept here.")
    return found
