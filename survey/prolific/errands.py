"""The errands that talk to Prolific, so that no request waits on it. Each is safe to run twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings

from survey.domain.errands import send_errand
from survey.models import Restoration, Study
from survey.prolific import linking, paying, reviewing, syncing, tokens
from survey.prolific.client import Prolific
from survey.prolific.models import ProlificStudy, ProlificSubmission
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand


@errands.register("prolific_token", "Checking the token")
def token(errand: Errand, study: Study, offered: int) -> str:
    tokens.check_token(study=study, offered=offered, user=errand.user)
    return "Prolific accepts the token."


@errands.register("prolific_draft", "Creating the draft on Prolific")
def draft(errand: Errand, study: Study, **fields: Any) -> str:
    with tokens.connect(study) as api:
        linking.create_draft(study=study, api=api, user=errand.user, **fields)
    return "The study is on Prolific."


@errands.register("prolific_link", "Linking the study")
def link(errand: Errand, study: Study, remote_id: str) -> str:
    with tokens.connect(study) as api:
        made = linking.link_study(study=study, api=api, remote_id=remote_id, user=errand.user)
        return f"Linked. {syncing.sync(made, api)}"


@errands.register("prolific_update", "Updating the draft on Prolific")
def update(errand: Errand, study: Study, address: str) -> str:
    with _linked(study) as (linked, api):
        linking.update_draft(link=linked, api=api, user=errand.user, address=address)
    return "The draft has the design’s terms."


@errands.register("prolific_signatures", "Requiring signed links")
def signatures(errand: Errand, study: Study) -> str:
    with _linked(study) as (linked, api):
        linking.require_signatures(link=linked, api=api, user=errand.user)
    return "Newcomers now need a link that Prolific has signed."


@errands.register("prolific_publish", "Publishing on Prolific")
def publish(
    errand: Errand,
    study: Study,
    address: str,
    cost: int,
    remote_id: str,
    shown_at: str,
    state: str = "open",
) -> str:
    with _linked(study) as (linked, api):
        is_restored = Restoration.objects.filter(at__gt=datetime.fromisoformat(shown_at)).exists()
        if is_restored or linked.remote_id != remote_id:
            raise Refusal("The confirmation to publish no longer stands. Give it again.")
        linking.publish(
            link=linked, api=api, user=errand.user, address=address, cost=cost, state=state
        )
    return "The study is published on Prolific."


@errands.register("prolific_move", "Telling Prolific")
def move(errand: Errand, study: Study, state: str) -> str:
    """`state` only tells this errand from one for an earlier change, which may be under way."""
    with _linked(study) as (linked, api):
        return syncing.sync(linked, api)


@errands.register("prolific_sync", "Syncing with Prolific")
def sync(errand: Errand, study: Study) -> str:
    with _linked(study) as (linked, api):
        linking.store(linked, has_demographics=False)
        note = syncing.sync(linked, api)
        linking.read_price(linked, api)
    return note


@errands.register("syncing", "Syncing", every=timedelta(minutes=2))
def schedule(errand: Errand) -> None:
    syncing.sync_running_studies()


@errands.register("prolific_pay", "Paying through Prolific")
def pay(errand: Errand, study: Study, batch: str, after: int = 0) -> str:
    """One that would outlast a worker's time limit hands the rest to another errand."""
    if (found := study.batches.filter(public_id=batch).first()) is None:
        raise Refusal("This batch has been discarded.")
    with tokens.connect(study) as api:
        try:
            return paying.pay_batch(
                batch=found,
                api=api,
                user=errand.user,
                on_progress=errand.report,
                after=after,
                seconds=settings.UNIT_TIME_LIMIT_SECONDS / 3,
            )
        except paying.OutOfTime as stop:
            rest = send_errand(pay, study=study, user=errand.user, batch=batch, after=stop.after)
            errands.store_result(errand, next=rest.public_id)
            return "\n".join(stop.remarks)


@errands.register("prolific_ask_return", "Asking for a return")
def ask_return(errand: Errand, study: Study, submission: str, reason: str) -> str:
    with _linked(study) as (linked, api):
        found = _submission(linked, submission)
        reviewing.request_return(submission=found, api=api, reason=reason, user=errand.user)
    return "Prolific has asked them to return their submission."


@errands.register("prolific_reject", "Rejecting a submission")
def reject(errand: Errand, study: Study, submission: str, message: str, ground: str = "") -> str:
    with _linked(study) as (linked, api):
        found = _submission(linked, submission)
        reviewing.reject(
            submission=found, api=api, ground=ground, message=message, user=errand.user
        )
    return "The submission is rejected."


@contextmanager
def _linked(study: Study) -> Iterator[tuple[ProlificStudy, Prolific]]:
    linked = linking.require_link(study)
    with tokens.connect(study) as api:
        yield linked, api


def _submission(linked: ProlificStudy, public_id: str) -> ProlificSubmission:
    if (found := linked.submissions.filter(public_id=public_id).first()) is None:
        raise Refusal("That submission is no longer kept here.")
    return found
