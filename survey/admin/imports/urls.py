from django.urls import include, path

from survey.admin.imports import (
    case_sets,
    case_upload,
    comparisons,
    demographics,
    judgment_review,
    judgment_upload,
)

study_patterns = [
    path("", judgment_upload.upload, name="import"),
    path("done/", judgment_upload.done, name="import-done"),
    path("undo/", judgment_upload.undo, name="import-undo"),
    path("demographics/", demographics.upload, name="import-demographics"),
    path("demographics/<slug:token>/", demographics.review, name="import-demographics-review"),
    path("comparisons/", comparisons.upload, name="import-comparisons"),
    path("comparisons/<slug:token>/", comparisons.review, name="import-comparisons-review"),
    path("<slug:token>/", judgment_review.review, name="import-review"),
]
urlpatterns = [
    path("case-sets/", case_sets.case_sets, name="case-sets"),
    path("case-sets/upload/", case_upload.upload, name="case-set-upload"),
    path("case-sets/upload/<slug:token>/", case_upload.review, name="case-set-review"),
    path("case-sets/<slug:public_id>/", case_sets.case_set, name="case-set"),
    path("case-sets/<slug:public_id>/delete/", case_sets.delete, name="case-set-delete"),
    path("import/", judgment_upload.upload_new, name="import-new"),
    path("import/comparisons/", comparisons.upload_new, name="import-comparisons-new"),
    path(
        "import/comparisons/<slug:token>/",
        comparisons.review_new,
        name="import-comparisons-new-review",
    ),
    path("import/<slug:token>/", judgment_review.review_new, name="import-new-review"),
    path("studies/<slug:slug>/import/", include(study_patterns)),
]
