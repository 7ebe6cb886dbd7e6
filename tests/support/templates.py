"""Open studies from the templates, and walking through their pages."""

import csv
import io

from survey.domain.design.lifecycle import open_study
from survey.domain.design.starting import start_study
from survey.domain.design.studies import template_definition
from survey.exports.exporting import export_table
from survey.models import Study
from tests.support.participants import read_form, resumed

UNDERSTOOD = {"meaning": "charged", "best": "honest"}
RACE = {"name": "race", "levels": ["Black", "white"]}


def from_template(name, owner, case_set=None, slug="trial", is_open=True, **changes):
    """`changes` replace parts of the instrument."""
    template = template_definition(name)
    definition = template.changed(
        screening={"exclude_flags": []}, instrument=template.instrument.changed(**changes)
    )
    study, _ = start_study(
        slug=slug, definition=definition, case_set=case_set, owner=owner, fit=False
    )
    if is_open:
        open_study(study=study, user=owner)
    return Study.objects.get(pk=study.pk)


def short_advice_study(owner, case_set, **changes):
    """Two cases each, in one condition, with nothing before them but the instructions."""
    bare = {"cases_each": 2, "practice": {}, "comprehension_questions": [], "attention_checks": []}
    return from_template("advice", owner, case_set, **{**bare, "conditions": [], **changes})


def current_page(participant):
    enrolment, progress = resumed(participant)
    return enrolment.page_after(progress)


def send(client, participant, **answers):
    """Answer the page that they are on, and return the next one's HTML."""
    form = read_form(client.get(participant.resume_path).text).hidden
    return client.post(participant.resume_path, form | answers, follow=True).text


def exported(study, user, table="judgments"):
    study = Study.objects.get(pk=study.pk)
    content = b"".join(export_table(study=study, table=table, user=user).content)
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


NAMES = {
    ("White", "Man"): ["Greg", "Brad", "Todd", "Neil"],
    ("White", "Woman"): ["Emily", "Anne", "Jill", "Meredith"],
    ("Black", "Man"): ["Jamal", "Darnell", "Tyrone", "Rasheed"],
    ("Black", "Woman"): ["Lakisha", "Aisha", "Ebony", "Tanisha"],
}


def audit(draws="profile", names=NAMES):
    """A `factorial` in which only a name tells race and sex."""
    lists = [{"levels": levels, "texts": texts} for levels, texts in names.items()]
    return {
        "draws": draws,
        "attributes": [
            {"name": "race", "levels": ["White", "Black"], "protected": True},
            {"name": "sex", "levels": ["Man", "Woman"], "protected": True},
        ],
        "wordings": [{"name": "name", "attributes": ["race", "sex"], "lists": lists}],
    }


CHOSEN = {
    "key": "chosen",
    "text": "Who should be seen first?",
    "type": "yes_no",
    "role": "decision",
    "options": [{"key": "yes", "label": "Chosen"}, {"key": "no", "label": "Not chosen"}],
}
WHY = {
    "key": "why",
    "text": "Is that because they are {age}?",
    "type": "yes_no",
    "options": [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}],
    "show_if": {"question": "chosen", "answers": ["yes"]},
}
WHY_NOT = {
    "key": "why_not",
    "text": "Why nobody?",
    "type": "text",
    "show_if": {"question": "chosen", "answers": ["no"]},
}
# For the conjoint template, with a case set: a choice among three real cases, or none.
AMONG_THREE = {
    "factorial": None,
    "choice": {"among": 3, "neither": True},
    "vignette": "{sex}, {age}, {priors_count}",
    "sample": {"method": "random", "size": 12},
    "cases_each": 6,
    "questions": [CHOSEN, WHY, WHY_NOT],
    "attention_checks": [],
}
