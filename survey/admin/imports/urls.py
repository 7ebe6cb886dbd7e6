from django.urls import path

from survey.admin.imports import case_sets, case_upload

urlpatterns = [
    path("case-sets/", case_sets.case_sets, name="case-sets"),
    path("case-sets/upload/", case_upload.upload, name="case-set-upload"),
    path("case-sets/upload/<slug:token>/", case_upload.review, name="case-set-review"),
    path("case-sets/<slug:public_id>/", case_sets.case_set, name="case-set"),
    path("case-sets/<slug:public_id>/delete/", case_sets.delete, name="case-set-delete"),
]
