"""Prolific as a recruiter. Every process imports this, so it must load no library of numbers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple

from survey.domain.errands import send_errand
from survey.domain.pay.ledger import due_entries
from survey.models import Researcher, Study
from survey.prolific import checklist, returns, rewards, rules, signatures
from survey.prolific.models import ProlificStudy, link_of
from survey.rules.checklist import Design, Item
from survey.rules.recruiters import Recruit, Recruiter, WayBack, register
from survey.rules.refusal import Refusal
from work.errands import find_kind


@register
class ProlificRecruiter(Recruiter):
    name = "prolific"
    label = "Prolific"
    id_parameters = rules.LINK_PARAMETERS
    link_hint = "Give Prolific this link, and the completion codes under Design."

    needs_codes = True
    home_url = rules.SUBMISSIONS_URL
    phrases = {}  # the standard ones are Prolific's
    unused_phrases = frozenset({"keep_link", "follow_link", "withdraw_credit"})

    batch_size = rules.MOST_PAID_AT_ONCE
    hourly_floor = rules.HOURLY_FLOOR

    has_places = True
    hints = {
        "quota": "For Prolific, leave it empty and set the places there.",
        "screen_out": "Set Prolific’s screen-out code to pay the same.",
        "completed": "Give Prolific the same codes.",
        "no_consent": "On Prolific, let it request a return.",
    }
    templates = {
        "design": "survey/prolific/design.html",
        "pay": "survey/prolific/pay.html",
        "batch": "survey/prolific/batch.html",
        "paid": "survey/prolific/paid.html",
        "account": "survey/prolific/account.html",
        "doubts": "survey/prolific/doubts.html",
        "notice": "survey/prolific/_standing.html",
        "link": "survey/prolific/_link.html",
    }
    pages = "survey.prolific.pages"
    tab = "prolific"

    def signs_links(self, study: Study) -> bool:
        return hasattr(study, "prolific") and study.prolific.requires_signature

    def is_signed(self, study: Study, recruit: Recruit, parameters: Mapping[str, str]) -> bool:
        """By the stored keys. Anyone's study could lead here, so the token must name ours."""
        link, claimed = study.prolific, dict(zip(self.id_parameters, astuple(recruit), strict=True))
        # A representative sample's people come from studies of its own, with other ids.
        if recruit.study_id != link.remote_id:
            claimed["workspace_id"] = link.workspace
        token, address = parameters.get("prolific_token", ""), link.listing.external_study_url
        return signatures.is_signed(token, keys=link.keys, address=address, parameters=claimed)

    def link(self, study: Study, address: str) -> str:
        return f"{address}?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in self.id_parameters)

    @property
    def consent_notice(self) -> str:
        return self.instrument.wording.if_returned

    def way_back(self, *, code: str, recruit: Recruit | None, has_finished: bool) -> WayBack:
        wording = self.instrument.wording
        if not code:
            return WayBack(wording.return_submission, rules.SUBMISSIONS_URL)
        step = wording.submit_code
        if code == self.instrument.codes.no_consent:
            step = wording.exact_or_own("return_by_code", "submit_code")
        return WayBack(step, rules.RETURN_URL + code)

    def expect_fees(self, study: Study) -> None:
        if link := link_of(study):
            rewards.expect_rewards(link, due_entries(study))

    def follow_payments(self, study: Study) -> None:
        if link := link_of(study):
            rewards.follow_submissions(link)

    def check(self, design: Design) -> Iterator[Item]:
        for check in checklist.CHECKS:
            yield from check(design)

    def is_linked(self, study: Study) -> bool:
        return ProlificStudy.objects.filter(study=study).exists()

    def is_returned(self, study: Study, submission_id: str) -> bool:
        return returns.is_returned(study, submission_id)

    def places_returned(self, study: Study) -> int:
        return returns.places_returned(study)

    def follow_state(self, study: Study, user: Researcher) -> None:
        links = ProlificStudy.objects.filter(study=study)
        if study.state == Study.State.OPEN:  # which publishes nothing
            links = links.exclude(content__status="unpublished")
        if links.update(is_move_due=True):
            with suppress(Refusal):  # the next sync tells Prolific in any case
                send_errand(find_kind("prolific_move"), study=study, user=user, state=study.state)

    def is_recruiting(self, study: Study) -> bool:
        return (link := link_of(study)) is not None and link.listing.can_recruit

    def is_behind(self, study: Study) -> bool:
        return ProlificStudy.objects.filter(study=study, is_move_due=True).exists()

    def erase_ids(self, study: Study) -> None:
        ProlificStudy.objects.filter(study=study).delete()

    @classmethod
    def cancel_calls(cls) -> None:
        ProlificStudy.objects.filter(is_move_due=True).update(is_move_due=False)
