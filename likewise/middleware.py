from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render

from survey.importers.reader import MAX_BYTES

Handler = Callable[[HttpRequest], HttpResponseBase]


def client_address(get_response: Handler) -> Handler:
    """Behind proxies, make REMOTE_ADDR the visitor's, so that throttles tell people apart."""
    if not settings.TRUSTED_PROXIES:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        # Each proxy appends the address that it saw. Any before those came from the visitor.
        hops = request.META.get("HTTP_X_FORWARDED_FOR", "").replace(",", " ").split()
        if len(hops) >= settings.TRUSTED_PROXIES:
            request.META["REMOTE_ADDR"] = hops[-settings.TRUSTED_PROXIES]
        return get_response(request)

    return middleware


def body_limit(get_response: Handler) -> Handler:
    """Refuse a large request unread. Django's own limit leaves out uploaded files."""
    form_limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def middleware(request: HttpRequest) -> HttpResponseBase:
        length = request.META.get("CONTENT_LENGTH", "")
        size = int(length) if length.isdecimal() else 0
        if size <= form_limit or (request.user.is_staff and size <= form_limit + MAX_BYTES):
            return get_response(request)
        if request.path.startswith("/api/"):
            message = f"A request may have up to {form_limit:,} bytes."
            return JsonResponse({"code": "too_large", "messages": [message]}, status=413)
        context = {"title": "That is too large", "file_megabytes": MAX_BYTES // 1_000_000}
        return render(request, "admin/too_large.html", context, status=413)

    return middleware
