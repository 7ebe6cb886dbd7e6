"""Taking part in a study, through the domain functions or as a cookie-less browser would."""

import secrets
from html.parser import HTMLParser

from survey.domain.taking_part.answering import record_page
from survey.domain.taking_part.enrolment import Recruit, enrol
from survey.domain.taking_part.pages import CHECK_KEY, case_on, current_page
from survey.models import Status


def take_part(study, pid=None, answer=None, fail_checks=0, stop_after=None):
    """A live participant. `answer(case)` gives answers to a case; the rest are first options."""
    recruit = Recruit(pid or secrets.token_hex(12), "study", secrets.token_hex(12))
    is_recruited = study.protocol.instrument.recruiter == "prolific"
    participant = enrol(study=study, recruit=recruit if is_recruited else None)
    while participant.status == Status.STARTED and participant.pages_done != stop_after:
        page = current_page(participant)
        answers = {question.key: _first_answer(question) for question in page.questions}
        if page.plan["kind"] == "case" and answer:
            answers |= answer(case_on(participant, page))
        if page.plan["kind"] == "check":
            asked, wanted = participant.protocol.instrument.attention_check(page.plan["check"])
            wrong = next(option for option in asked.options if option != wanted)
            answers[CHECK_KEY] = (wrong if participant.checks_failed < fail_checks else wanted).key
        record_page(participant=participant, position=page.number, answers=answers)
        participant.refresh_from_db(
            fields=[field.name for field in participant._meta.fields if not field.is_relation]
        )
    return participant


def _first_answer(question):
    if question.options:
        return next(option.key for option in question.options if not option.screens_out)
    return "text" if question.type == "text" else str(question.minimum or 0)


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
