"""The study on Prolific: drafting or linking it, publishing it, and pausing or stopping it."""

import re
from contextlib import suppress

from django.conf import settings
from django.db import transaction

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.design.lifecycle import open_study
from survey.domain.design.readiness import require_ready
from survey.domain.design.studies import definition_of
from survey.domain.fieldwork.traces import digest
from survey.models import Researcher, Role, Study, Transfer
from survey.models.ledger import IS_UNKNOWN
from survey.prolific.client import Prolific, ProlificError
from survey.prolific.models import ProlificStudy, link_of
from survey.prolific.replies import ID, Listing
from survey.prolific.terms import Difference, differences, terms_of
from survey.rules.money import format_money
from survey.rules.recruiters import is_local
from survey.rules.refusal import Refusal

# By the state here, then the status there. None publishes, or starts what was not paused.
_MOVES: dict[str, dict[str, str]] = {
    Study.State.OPEN: {"paused": "START"},
    Study.State.PAUSED: {"active": "PAUSE", "scheduled": "CANCEL_PUBLISH"},
    Study.State.CLOSED: {"active": "STOP", "paused": "STOP", "scheduled": "CANCEL_PUBLISH"},
}


def require_link(study: Study) -> ProlificStudy:
    if (link := link_of(study)) is None:
        raise Refusal("The study is not linked to one on Prolific. Link it first.")
    return link


def store(link: ProlificStudy, **fields: object) -> None:
    """Write only these, since others work on the link too, and may have removed it."""
    vars(link).update(fields)
    ProlificStudy.objects.filter(pk=link.pk).update(**fields)


def read_study_id(typed: str) -> str:
    """The id by itself, or from the address of the study's page."""
    if found := re.fullmatch(rf"(?:https://\S+/studies/)?({ID})(?:[/?#]\S*)?", typed.strip()):
        return found[1]
    raise Refusal("That is not a study’s id, which follows /studies/ in its address on Prolific.")


def link_study(
    *, study: Study, api: Prolific, remote_id: str, user: Researcher, uses_environment: bool = False
) -> ProlificStudy:
    require_role(study=study, user=user, role=Role.OWNER)
    listing = api.study(remote_id)
    with transaction.atomic():
        lock_study(study.pk)
        if ProlificStudy.objects.filter(remote_id=listing.id).exclude(study=study).exists():
            raise Refusal("Another study here is linked to that one on Prolific.")
        if (old := link_of(study)) and old.remote_id != listing.id:
            unlink_study(study=study, user=user)
        link, is_new = ProlificStudy.objects.update_or_create(
            study=study,
            remote_id=listing.id,
            defaults={"content": listing.model_dump(), "uses_environment": uses_environment},
        )
        if is_new:
            log_activity(study=study, actor=user, text=f"Linked Prolific’s study {listing.id}.")
    with suppress(ProlificError):  # the link stands without a price
        read_price(link, api)
    return link


@transaction.atomic
def unlink_study(*, study: Study, user: Researcher) -> None:
    """Forget the link and its submissions. Nothing changes on Prolific, or in the ledger."""
    require_role(study=lock_study(study.pk), user=user, role=Role.OWNER)
    link = require_link(study)
    if Transfer.objects.filter(IS_UNKNOWN, batch__study=study).exists():
        raise Refusal("A payment is unknown, and only the linked study can settle it. Sync first.")
    study.batches.filter(paid_at=None).update(confirmed_at=None)
    log_activity(study=study, actor=user, text=f"Unlinked Prolific’s study {link}.")
    link.delete()


def create_draft(
    *,
    study: Study,
    api: Prolific,
    user: Researcher,
    address: str,
    project: str,
    name: str,
    description: str,
    places: int,
    screen_outs: int = 0,
) -> ProlificStudy:
    """Or link the one that an earlier attempt made, if its reply was lost."""
    require_role(study=study, user=user, role=Role.OWNER)
    if link := link_of(study):
        return link
    require_draftable(study)
    own_name = f"Likewise {study.slug} {digest(study, 'draft', '')[:8]}"
    ours = (one for one in api.studies(project) if one.internal_name == own_name)
    listing = next((one for one in ours if one.is_draft or one.can_recruit), None)
    listing = listing or api.create_study(
        terms_of(study.protocol.instrument, address=address, screen_outs=screen_outs)
        | {"name": name, "internal_name": own_name, "description": description}
        | {"project": project, "total_available_places": places}
    )
    return link_study(study=study, api=api, remote_id=listing.id, user=user)


def require_draftable(study: Study) -> None:
    if study.protocol.instrument.recruiter != "prolific":
        raise Refusal("The study does not use Prolific. Choose it under Recruitment and pay.")
    require_ready(
        definition=definition_of(study),
        case_set=study.case_set,
        otherwise="The study is not ready for Prolific.",
    )


def update_draft(*, link: ProlificStudy, api: Prolific, user: Researcher, address: str) -> None:
    """Give the draft the design's terms. What was set only on Prolific, such as filters, stays."""
    study = link.study
    require_role(study=study, user=user, role=Role.OWNER)
    require_draftable(study)
    if not (listing := read_listing(link, api)).is_draft:
        raise Refusal("The study has been published, so Prolific no longer lets its terms change.")
    places = study.quota or listing.total_available_places
    slots = listing.screen_outs.slots if listing.screen_outs else places
    terms = terms_of(study.protocol.instrument, address=address, screen_outs=slots)
    api.update_study(link.remote_id, terms | {"total_available_places": places})
    log_activity(study=study, actor=user, text="Updated the draft on Prolific.")
    read_listing(link, api)
    read_price(link, api)


def read_listing(link: ProlificStudy, api: Prolific) -> Listing:
    listing = api.study(link.remote_id)
    store(link, content=listing.model_dump())
    return listing


def read_price(link: ProlificStudy, api: Prolific) -> None:
    store(link, cost=None)
    read_balance(link, api)
    cost = api.cost(link.remote_id)
    store(link, cost=cost.total, currency=cost.rewards.rewards.currency or link.currency)


def read_balance(link: ProlificStudy, api: Prolific) -> None:
    """It stays unknown if this account may not see it."""
    store(link, balance=None)
    try:
        store(link, workspace=link.workspace or _workspace_of(link.listing, api))
        if link.workspace:
            found = api.balance(link.workspace)
            store(link, currency=found.currency_code, balance=found.available_balance)
    except ProlificError as error:
        if error.status not in (403, 404):
            raise


def _workspace_of(listing: Listing, api: Prolific) -> str:
    if len(workspaces := api.workspaces()) == 1:
        return workspaces[0].id
    return listing.project and api.project(listing.project).workspace


def require_funds(link: ProlificStudy, needed: int) -> None:
    if link.balance is not None and link.balance < needed:
        raise Refusal(
            f"That needs {money(link, needed)} with fees, and the workspace on Prolific has "
            f"{money(link, link.balance)}. Add money there, then try again."
        )


def money(link: ProlificStudy, amount: int) -> str:
    return format_money(amount, link.currency or link.study.protocol.instrument.pay.currency)


def differences_of(link: ProlificStudy, address: str) -> list[Difference]:
    study, listing = link.study, link.listing
    terms = {"address": address, "currency": link.currency}
    found = [*differences(study.protocol.instrument, listing, quota=study.quota, **terms)]
    if link.requires_signature and not listing.is_external_study_url_secure:
        found.append(Difference("Signed links", "required", "not sent"))
    return found


def serious_differences(link: ProlificStudy, address: str) -> list[str]:
    return [one.what.lower() for one in differences_of(link, address) if one.is_serious]


def require_publishable(link: ProlificStudy, address: str) -> None:
    if faults := serious_differences(link, address):
        raise Refusal(f"Nothing was published, since the draft differs in: {', '.join(faults)}.")
    # A stand-in for Prolific on this computer can reach the study, and spends nothing.
    if is_local(address) and not is_local(settings.PROLIFIC_URL):
        raise Refusal(
            "Nothing was published, since the study’s address works on this computer only. "
            "Run Likewise on a server, and set LIKEWISE_URL."
        )


def publish(
    *, link: ProlificStudy, api: Prolific, user: Researcher, address: str, cost: int, state: str
) -> None:
    """Spend the `cost` that the owner was shown, and no other. The study was then in `state`."""
    require_role(study=link.study, user=user, role=Role.OWNER)
    if not read_listing(link, api).is_draft:
        return
    read_price(link, api)
    require_publishable(link, address)
    if link.cost != cost:
        now = money(link, link.cost or 0)
        raise Refusal(f"Nothing was published, since the cost is now {now}. Look it over again.")
    require_funds(link, cost)
    study = Study.objects.get(pk=link.study_id)
    if study.state not in (state, Study.State.OPEN):
        raise Refusal(f"Nothing was published, since the study has just been {study.state} here.")
    open_study(study=study, user=user)  # first, since people arrive at once
    text = f"Asked Prolific to publish the study, for {money(link, cost)}."
    log_activity(study=study, actor=user, text=text)
    try:
        api.move_study(link.remote_id, "PUBLISH")
    except ProlificError as error:
        if not error.did_nothing:
            raise Refusal(f"{error} The study may have been published: sync to see.") from None
        # Another owner's request may have come first.
        if state != Study.State.OPEN and _is_still_draft(link, api):
            Study.objects.filter(pk=study.pk, state=Study.State.OPEN).update(state=state)
            log_activity(study=study, actor=None, text="Prolific refused, so it is not open here.")
        raise
    finally:
        # It may have been paused or closed meanwhile, when there was nothing to stop.
        ProlificStudy.objects.filter(pk=link.pk).exclude(study__state=Study.State.OPEN).update(
            is_move_due=True
        )
    read_listing(link, api)


def _is_still_draft(link: ProlificStudy, api: Prolific) -> bool:
    with suppress(ProlificError):
        read_listing(link, api)
    return link.listing.is_draft


def resume(*, link: ProlificStudy, user: Researcher) -> None:
    """Have the next sync start a study that is paused on Prolific and open here."""
    require_role(study=link.study, user=user, role=Role.OWNER)
    if link.study.state != Study.State.OPEN:
        raise Refusal("The study is not open here. Opening it resumes it on Prolific too.")
    store(link, is_move_due=True)
    log_activity(study=link.study, actor=user, text="Asked Prolific to resume the study.")


def follow_state(link: ProlificStudy, api: Prolific) -> None:
    """Pause, stop or resume the study on Prolific, to match its state here."""
    state = Study.objects.get(pk=link.study_id).state
    status = read_listing(link, api).status
    if action := _MOVES.get(state, {}).get(status):
        api.move_study(link.remote_id, action)
        read_listing(link, api)
    with transaction.atomic():
        store(link, is_move_due=lock_study(link.study_id).state != state or status == "publishing")


def require_signatures(*, link: ProlificStudy, api: Prolific, user: Researcher) -> None:
    """Admit only newcomers whose link Prolific has signed, once it is sure to sign them."""
    require_role(study=link.study, user=user, role=Role.OWNER)
    if (listing := read_listing(link, api)).is_draft and not listing.is_external_study_url_secure:
        api.update_study(link.remote_id, {"is_external_study_url_secure": True})
        listing = read_listing(link, api)
    if not (listing.is_external_study_url_secure and (keys := api.signing_keys())):
        raise Refusal(
            "Prolific does not sign this study’s links. Only some workspaces can, and it must be "
            "chosen before the study is published."
        )
    read_balance(link, api)  # for the workspace, which a signed link names
    store(link, requires_signature=True, keys=keys)
    log_activity(study=link.study, actor=user, text="Required signed links.")


def accept_unsigned(*, link: ProlificStudy, user: Researcher) -> None:
    require_role(study=link.study, user=user, role=Role.OWNER)
    store(link, requires_signature=False)
    log_activity(study=link.study, actor=user, text="Stopped requiring signed links.")
