from django.urls import include, path

urlpatterns = [
    path("", include("survey.admin.design.urls")),
    path("", include("survey.admin.fieldwork.urls")),
    path("", include("survey.admin.pay.urls")),
    path("", include("survey.admin.imports.urls")),
    path("", include("survey.admin.exports.urls")),
]
