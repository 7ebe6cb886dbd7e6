from django.urls import include, path

from survey.admin.imports import case_sets, cases, comparisons, demographics, judgments, vectors

study_patterns = [
    path("", judgments.upload, name="import"),
    path("done/", judgments.done, name="import-done"),
    path("undo/", judgments.undo, name="import-undo"),
    path("demographics/", demographics.upload, name="import-demographics"),
    path("demographics/<slug:token>/", demographics.review, name="import-demographics-review"),
    path("comparisons/", comparisons.upload, name="import-comparisons"),
    path("comparisons/<slug:token>/", comparisons.review, name="import-comparisons-review"),
    path("<slug:token>/", judgments.review, name="import-review"),
]
urlpatterns = [
    path("case-sets/", case_sets.case_sets, name="case-sets"),
    path("case-sets/upload/", cases.upload, name="case-set-upload"),
    path("case-sets/upload/<slug:token>/", cases.review, name="case-set-review"),
    path("case-sets/<slug:public_id>/", case_sets.case_set, name="case-set"),
    path("case-sets/<slug:public_id>/delete/", case_sets.delete, name="case-set-delete"),
    path("case-sets/<slug:public_id>/vectors/", vectors.upload, name="case-set-vectors"),
    path("pictures/<slug:public_id>/", case_sets.picture, name="case-set-picture"),
    path("import/", judgments.upload_new, name="import-new"),
    path("import/comparisons/", comparisons.upload_new, name="import-comparisons-new"),
    path(
        "import/comparisons/<slug:token>/",
        comparisons.review_new,
        name="import-comparisons-new-review",
    ),
    path("import/<slug:token>/", judgments.review_new, name="import-new-review"),
    path("studies/<slug:slug>/import/", include(study_patterns)),
]
