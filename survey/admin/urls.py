from django.urls import include, path

from survey.rules.recruiters import RECRUITERS

urlpatterns = [
    path("", include("survey.admin.design.urls")),
    path("", include("survey.admin.fieldwork.urls")),
    path("studies/<slug:slug>/pay/", include("survey.admin.pay")),
    *(path("studies/<slug:slug>/", include(one.pages)) for one in RECRUITERS.values() if one.pages),
    path("", include("survey.admin.imports.urls")),
    path("", include("survey.admin.data")),
    path("", include("survey.admin.asking.urls")),
    path("errands/<slug:errand_id>/", include("survey.admin.errands")),
]
