from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from likewise.health import healthz, page_not_found, server_error

handler404 = page_not_found
handler500 = server_error
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("healthz", healthz),
    path("s/", include("survey.participant.urls")),
    path("admin/", admin.site.urls),
    path("manual/", include("likewise.manual.views")),
    path("api/", include("likewise.api.urls")),
]
