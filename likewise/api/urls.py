from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView

from likewise.api.views import UnknownAddress, reference

app_name = "api"
urlpatterns = [
    path("v1/", include("survey.api.urls")),
    path("v1/", include("analysis.api.urls")),
    path("schema/", SpectacularAPIView.as_view(authentication_classes=[]), name="schema"),
    path("docs/", reference, name="docs"),
    re_path("", UnknownAddress.as_view()),
]
