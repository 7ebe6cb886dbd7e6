from django.urls import include, path

from survey.api.cases import CaseList, CaseSetDetail
from survey.api.exports import ExportFile
from survey.api.following import RequestDetail
from survey.api.imports import CaseSetList, Imports, ImportUndo, Vectors
from survey.api.judgments import ComparisonList, JudgmentList
from survey.api.participants import ParticipantList
from survey.api.studies import StudyDetail, StudyList

study_patterns = [
    path("", StudyDetail.as_view(), name="study"),
    path("cases/", CaseList.as_view(), name="cases"),
    path("participants/", ParticipantList.as_view(), name="participants"),
    path("judgments/", JudgmentList.as_view(), name="judgments"),
    path("comparisons/", ComparisonList.as_view(), name="comparisons"),
    path("imports/", Imports.as_view(), name="imports"),
    path("imports/<int:number>/undo/", ImportUndo.as_view(), name="import-undo"),
    path("exports/<slug:table>.<slug:extension>", ExportFile.as_view(), name="export"),
]
urlpatterns = [
    path("studies/", StudyList.as_view(), name="studies"),
    path("studies/<slug:slug>/", include(study_patterns)),
    path("case-sets/", CaseSetList.as_view(), name="case-sets"),
    path("case-sets/<slug:id>/", CaseSetDetail.as_view(), name="case-set"),
    path("case-sets/<slug:id>/vectors/", Vectors.as_view(), name="vectors"),
    path("requests/<slug:id>/", RequestDetail.as_view(), name="request"),
]
