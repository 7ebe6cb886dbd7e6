from collections.abc import Callable
from typing import Any

from csp.utils import build_policy
from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import is_valid_path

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


def participant_pages(get_response: Handler) -> Handler:
    """Serve these at once. They use no session, cookie or sign-in, and the middleware for those
    would take a quarter of an answer's time. A wrong address or a large body goes the usual way.
    """
    headers = {"Content-Security-Policy": build_policy(), "X-Frame-Options": "DENY"}

    @convert_exception_to_response
    def serve(request: HttpRequest) -> Any:
        request.get_host()  # which refuses a host that is not allowed
        match: Any = request.resolver_match
        return match.func(request, **match.kwargs)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        match = request.path_info.startswith("/s/") and is_valid_path(request.path_info)
        if not match or _size(request) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return get_response(request)
        request.resolver_match = match
        response: Any = serve(request)
        for name, value in {**headers, "Content-Length": len(response.content)}.items():
            response[name] = value
        return response

    return middleware


def body_limit(get_response: Handler) -> Handler:
    """Refuse a large request unread. Django's own limit leaves out uploaded files."""
    form_limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def middleware(request: HttpRequest) -> HttpResponseBase:
        size = _size(request)
        limit = form_limit + MAX_BYTES if size > form_limit and _may_upload(request) else form_limit
        if size <= limit:
            return get_response(request)
        if request.path.startswith("/api/"):
            message = f"A request may have up to {limit:,} bytes."
            return JsonResponse({"code": "too_large", "messages": [message]}, status=413)
        context = {"title": "That is too large", "file_megabytes": MAX_BYTES // 1_000_000}
        return render(request, "admin/too_large.html", context, status=413)

    return middleware


def _may_upload(request: HttpRequest) -> bool:
    if request.path.startswith("/api/v1/"):  # which checks the token before it reads the body
        return request.content_type == "multipart/form-data"
    return request.user.is_staff


def _size(request: HttpRequest) -> int:
    length = request.META.get("CONTENT_LENGTH", "")
    return int(length) if length.isdecimal() else 0
