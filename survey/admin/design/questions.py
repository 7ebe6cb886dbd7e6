"""The list of a study's questions, and the pages that change it."""

from typing import NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import study_view
from survey.admin.design.editing import edit, save
from survey.admin.design.question_form import QuestionForm
from survey.domain.design.studies import definition_of
from survey.models import Role, Study
from survey.rules.editing import moved_up, put_question
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.scales import USUAL_SCALES

WITH_OPTIONS = {"scale": "Scale", "yes_no": "Yes or no", "choice": "Choice"}
ALL_TYPES = {**WITH_OPTIONS, "number": "Number", "probability": "Probability", "text": "Text"}


class Group(NamedTuple):
    title: str
    hint: str
    types: dict[str, str]


# By the instrument's field, in the order that participants meet them.
GROUPS = {
    "screening_questions": Group(
        "Screening questions", "Asked first. Some answers end the study.", WITH_OPTIONS
    ),
    "questions_before": Group("Before the cases", "About the participant.", ALL_TYPES),
    "comprehension_questions": Group(
        "Comprehension questions", "About the instructions, with two tries.", WITH_OPTIONS
    ),
    "questions": Group("About each case", "Asked under every case.", ALL_TYPES),
    "questions_after": Group("After the cases", "About the participant.", ALL_TYPES),
}


def grouped_questions(instrument: Instrument) -> list[tuple[str, Group, tuple[Question, ...]]]:
    return [(name, group, getattr(instrument, name)) for name, group in GROUPS.items()]


@study_view(Role.OWNER)
def questions(request: HttpRequest, study: Study) -> HttpResponse:
    groups = grouped_questions(study.protocol.instrument)
    context = {"title": "Questions", "tab": "design", "groups": groups}
    return TemplateResponse(request, "survey/design/questions.html", context)


@study_view(Role.OWNER)
def add_question(request: HttpRequest, study: Study, group: str, type_: str) -> HttpResponse:
    if group not in GROUPS or type_ not in GROUPS[group].types:
        raise Http404
    return _edit(request, QuestionForm(request, study, group, type_, None))


@study_view(Role.OWNER)
def edit_question(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    group, question = _find(study, key)
    return _edit(request, QuestionForm(request, study, group, question.type, question))


@study_view(Role.OWNER)
@require_POST
def arrange_question(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    group, _ = _find(study, key)
    instrument = study.protocol.instrument
    if "remove" in request.POST:
        instrument = put_question(instrument, group, None, key)
    else:
        instrument = instrument.changed(**{group: moved_up(getattr(instrument, group), key)})
    save(request, study, definition_of(study).changed(instrument=instrument))
    return redirect("admin:design-questions", study.slug)


def _find(study: Study, key: str) -> tuple[str, Question]:
    for name, _, members in grouped_questions(study.protocol.instrument):
        for question in members:
            if question.key == key:
                return name, question
    raise Http404


def _edit(request: HttpRequest, form: QuestionForm) -> HttpResponse:
    return edit(
        request,
        form,
        title=f"{GROUPS[form.group].title}: {ALL_TYPES.get(form.type, form.type).lower()}",
        template="question.html",
        back="admin:design-questions",
        usual_scales=USUAL_SCALES if form.type == "scale" and not form.old else (),
    )
