from django.urls import include, path

from survey.admin.design import (
    advice,
    attributes,
    conditions,
    definition,
    overview,
    questions,
    vignette,
)
from survey.admin.design.attention_checks import attention_checks
from survey.admin.design.blocks import edit_block
from survey.admin.design.cases import cases
from survey.admin.design.institution import institution
from survey.admin.design.live_preview import live_preview
from survey.admin.design.new_study import new_study
from survey.admin.design.pay_terms import pay_terms
from survey.admin.design.team import team
from survey.admin.design.texts import texts
from survey.admin.design.versions import version
from survey.admin.design.wording import wording

design = [
    path("", overview.design, name="design"),
    path("state/", overview.move, name="design-state"),
    path("preview/", overview.preview, name="design-preview"),
    path("delete/", overview.delete, name="design-delete"),
    path("texts/", texts, name="design-texts"),
    path("institution/", institution, name="design-institution"),
    path("cases/", cases, name="design-cases"),
    path("attributes/", attributes.attributes, name="design-attributes"),
    path("attributes/forbidden/", attributes.forbidden, name="design-forbidden"),
    path("attributes/wordings/", attributes.wordings, name="design-wordings"),
    path("advice/", advice.advice, name="design-advice"),
    path("practice/", advice.practice, name="design-practice"),
    path("vignette/", vignette.vignette, name="design-vignette"),
    path("vignette/phrasing/<int:place>/", vignette.phrasing, name="design-phrasing"),
    path("live-preview/", live_preview, name="design-live-preview"),
    path("questions/", questions.questions, name="design-questions"),
    path("new-question/<group>/<type_>/", questions.add_question, name="design-question-new"),
    path("questions/<key>/", questions.edit_question, name="design-question"),
    path("questions/<key>/arrange/", questions.arrange_question, name="design-question-arrange"),
    path("attention-checks/", attention_checks, name="design-checks"),
    path("conditions/", conditions.conditions, name="design-conditions"),
    path("new-condition/", conditions.edit_condition, name="design-condition-new"),
    path("conditions/<key>/", conditions.edit_condition, name="design-condition"),
    path("conditions/<key>/remove/", conditions.remove_condition, name="design-condition-remove"),
    path("pay/", pay_terms, name="design-pay"),
    path("wording/", wording, name="design-wording"),
    path("upload/", definition.upload_definition, name="design-upload"),
    path("versions/<int:version>/", version, name="design-version"),
    path("versions/<int:version>.yaml", definition.download_definition, name="design-download"),
    path("<slug:key>/", edit_block, name="design-block"),
]

urlpatterns = [
    path("new-study/", new_study, name="study-new"),
    path("studies/<slug:slug>/design/", include(design)),
    path("studies/<slug:slug>/team/", team, name="team"),
]
