"""The manual's site. It holds nothing private, so it needs no sign-in."""

from typing import Any

from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from likewise.manual import pages
from likewise.manual.search import MAX_HITS, MAX_QUERY_LENGTH, search


@require_safe
def contents(request: HttpRequest) -> HttpResponseBase:
    """The list of pages or, given `q`, the sections that match it."""
    query = request.GET.get("q", "").strip()
    if not query:
        return _show(request, "contents", title="Manual")
    if len(query) > MAX_QUERY_LENGTH:
        return _show(request, "search", title="Search", query=query, status=400)
    found = search(query)
    return _show(request, "search", title="Search", query=query, found=found, max_hits=MAX_HITS)


@require_safe
def page(request: HttpRequest, name: str) -> HttpResponseBase:
    address, sources = reverse("manual:contents") + name, pages.sources()
    if f"{address}/" in sources:
        return redirect(f"{address}/")
    if not (source := sources.get(address)):
        raise Http404
    if not source.endswith(".md"):
        is_picture = source.startswith("docs/images/")
        return FileResponse(pages.path_of(source).open("rb"), as_attachment=not is_picture)
    shown = pages.read_page(source)
    outline = [section for section in shown.sections if section.level == 2]
    return _show(request, "page", title=shown.title, page=shown, outline=outline)


def _show(request: HttpRequest, name: str, status: int = 200, **context: Any) -> HttpResponseBase:
    context |= {"contents": pages.contents(), "max_query_length": MAX_QUERY_LENGTH}
    return render(request, f"manual/{name}.html", context, status=status)


app_name = "manual"
urlpatterns = [path("", contents, name="contents"), path("<path:name>", page, name="page")]
