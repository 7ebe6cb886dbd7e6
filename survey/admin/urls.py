from django.urls import include, path

urlpatterns = [
    path("", include("survey.admin.design.urls")),
    path("", include("survey.admin.fieldwork.urls")),
    path("studies/<slug:slug>/pay/", include("survey.admin.pay")),
    path("studies/<slug:slug>/prolific/", include("survey.prolific.views")),
    path("", include("survey.admin.imports.urls")),
    path("", include("survey.admin.data")),
    path("errands/<slug:errand_id>/", include("survey.admin.errands")),
]
