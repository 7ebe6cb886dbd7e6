from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from survey.models import Study


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Answer 200 when a participant could be served: the database is up and migrated."""
    try:
        Study.objects.exists()
    except Error:
        return HttpResponse("database unavailable\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")
