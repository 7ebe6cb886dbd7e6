"""Admitting only those whose link Prolific has signed."""

from survey.domain.access import log_activity, require_role
from survey.models import Researcher, Role
from survey.prolific.client import Prolific
from survey.prolific.linking import read_balance, read_listing, store
from survey.prolific.models import ProlificStudy
from survey.rules.refusal import Refusal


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
