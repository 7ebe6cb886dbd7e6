"""A judged case's nearest cases under a learned metric and Euclidean distance, or an embedding."""

import io
import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from analysis.dashboards.layout import Link
from analysis.dashboards.vignettes import describe_cases
from analysis.jobs.results import Result
from analysis.kinds.shared.files import FEATURES_FILE, metric_content, metric_files

EXPLORER = Link("Explore the cases", page="explorer", leads=True)
NEIGHBOURS = 5
SUGGESTIONS = 1_000


def features_file(cases: Iterable[str], **arrays: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, format_version=1, cases=np.array([*cases], dtype=str), **arrays)
    return buffer.getvalue()


def explorer(request: HttpRequest, result: Result) -> HttpResponse:
    files, whose = metric_files(result), request.GET.get("participant") or None
    if FEATURES_FILE not in result.file_names or whose not in (None, *files):
        raise Http404
    with np.load(io.BytesIO(result.file(FEATURES_FILE))) as stored:
        keys, points = stored["cases"].tolist(), stored["features" if files else "embedding"]
        plain = stored.get("components", points)
    spaces = {"the embedding": points}
    if files:
        components = np.array(json.loads(metric_content(result, whose))["components"])
        spaces = {"the learned metric": points @ components.T, "Euclidean distance": plain}
    key = request.GET.get("case", "").strip() or keys[0]
    context: dict[str, Any] = {
        "title": "Case explorer",
        "tab": "analyses",
        "job": result.job,
        "key": key,
        "suggestions": keys[:SUGGESTIONS],
        "participants": [row for row in result.tables["participants"] if row.get("file")],
        "whose": whose,
        "file": files.get(whose),
    }
    if key in keys:
        index = keys.index(key)
        lists = {title: nearest(placed, index) for title, placed in spaces.items()}
        listings = Counter(row for found in lists.values() for row in found)
        cards = _cards(result, {row: keys[row] for row in (index, *listings)})
        context["chosen"] = cards[index]
        context["lists"] = {
            title: [
                {**cards[row], "distance": distance, "in_both": listings[row] > 1}
                for row, distance in found.items()
            ]
            for title, found in lists.items()
        }
    return TemplateResponse(request, "analysis/explorer/page.html", context)


def nearest(points: np.ndarray, index: int) -> dict[int, float]:
    """The rows nearest to one, nearest first, with their distances."""
    distances = np.linalg.norm(points - points[index], axis=1)
    order = np.argsort(distances, kind="stable")
    return {int(row): float(distances[row]) for row in order[order != index][:NEIGHBOURS]}


def _cards(result: Result, keys: dict[int, str]) -> dict[int, dict[str, Any]]:
    described = describe_cases(result.job, list(keys.values()), result.parameters["features"])
    return {row: {**result.tables["map"][row], **described[key]} for row, key in keys.items()}
