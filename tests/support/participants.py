"""Taking part in a study, through the domain functions or as a cookie-less browser would."""

import secrets
from html.parser import HTMLParser

from survey.blocks.cases.pages import CHECK_KEY, CasePage, CheckPage
from survey.domain.taking_part.answering import is_given_up, record_page, resume
from survey.domain.taking_part.enrolment import enrol
from survey.models import Status
from survey.rules.questions import parts_of
from survey.rules.recruiters import Recruit

IDS = {"PROLIFIC_PID": "5f" * 12, "STUDY_ID": "6a" * 12, "SESSION_ID": "7b" * 12}
SCREENER = {
    "key": "adult",
    "text": "Are you 18 or older?",
    "type": "yes_no",
    "options": [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No", "screens_out": True}],
}


def consent(client, ids=IDS, **posted):
    """Open the study's link, and send the form that it shows."""
    served = read_form(client.get("/s/trial/", ids).text).hidden
    return client.post("/s/trial/", served | posted, query_params=ids)


def take_part(study, pid=None, answer=None, fail_checks=0, stop_after=None):
    """A live participant. `answer(case)` gives answers to a case; the rest are first options."""
    recruit = Recruit(pid or secrets.token_hex(12), "study", secrets.token_hex(12))
    is_recruited = study.protocol.instrument.recruiter != "anonymous"
    participant = enrol(study=study, recruit=recruit if is_recruited else None)
    return carry_on(participant, answer, fail_checks, stop_after)


def carry_on(participant, answer=None, fail_checks=0, stop_after=None):
    enrolment, progress = resumed(participant)
    while progress.status == Status.STARTED and progress.pages_done != stop_after:
        assert not is_given_up(enrolment, progress), "no page of theirs would ever be stored"
        page = enrolment.page_after(progress)
        answers = {part.key: _first_answer(part) for part in parts_of(page.questions)}
        for question in page.questions:
            answers |= _first_in_list(question)
        if isinstance(page, CasePage) and answer:
            answers |= answer(page.case)
        if isinstance(page, CheckPage):
            others = (one.key for one in page.questions[0].options if one != page.wanted)
            is_failed = progress.checks_failed < fail_checks
            answers[CHECK_KEY] = next(others, "0") if is_failed else page.wanted.key
        record_page(enrolment=enrolment, progress=progress, position=page.position, answers=answers)
        _, progress = resumed(participant)
    participant.refresh_from_db(
        fields=[field.name for field in participant._meta.fields if not field.is_relation]
    )
    return participant


def resumed(participant):
    """Their enrolment and progress, as a request would find them."""
    return resume(slug=participant.study.slug, token=participant.token)


def _first_answer(question):
    if question.options:
        return next(option.key for option in question.options if not option.screens_out)
    return "text" if question.type == "text" else str(question.minimum or 0)


def _first_in_list(question):
    """The parts of these cannot all have the same answer."""
    if question.type == "ranking":
        return {part.key: str(place) for place, part in enumerate(question.parts, 1)}
    if question.type == "several":
        return {part.key: "" if place else "1" for place, part in enumerate(question.parts)}
    return {}


class _Form(HTMLParser):
    def __init__(self):
        super().__init__()
        self.hidden, self.first_options, self.checked = {}, {}, {}

    def handle_starttag(self, tag, attributes):
        field = dict(attributes)
        if tag == "input" and field["type"] == "hidden":
            self.hidden[field["name"]] = field["value"]
        if tag == "input" and field["type"] == "radio":
            self.first_options.setdefault(field["name"], field["value"])
            if "checked" in field:
                self.checked[field["name"]] = field["value"]


def read_form(html):
    """The `hidden` fields, `first_options` and `checked` options of a participant's page."""
    form = _Form()
    form.feed(html)
    return form


def filled_in(html):
    form = read_form(html)
    return {**form.hidden, **form.first_options}
