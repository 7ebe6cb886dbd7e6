"""Noticing that someone saved the same fields while an editor was open.

Each editor carries a digest of what each of its fields held when it was drawn.
"""

import hashlib
import json
from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict

SEEN = "_seen"
ROWS = "_rows"


def stored_digests(form: forms.Form, rows: forms.BaseFormSet | None) -> dict[str, str]:
    """Of what is saved now, whatever was posted."""
    digests = {field.name: _digest(_stored(field)) for field in form}
    return digests if rows is None else digests | {ROWS: _rows_digest(unbound(rows))}


def merge_newer(
    form: forms.Form, rows: forms.BaseFormSet | None, posted: QueryDict
) -> tuple[list[str], list[str]]:
    """Put newer values into `posted`, wherever this researcher left a field alone.

    Returns the names of those, and of the fields that both changed. Either may hold `ROWS`.
    """
    seen: Any = None
    with suppress(ValueError):
        seen = json.loads(posted.get(SEEN, ""))
    taken, contested = list[str](), list[str]()
    if not isinstance(seen, dict):
        return [], []
    for name, stored in stored_digests(form, rows).items():
        typed = _rows_digest(rows) if name == ROWS else _digest(form[name].value())
        if stored in (seen.get(name, stored), typed):
            continue
        (taken if typed == seen[name] else contested).append(name)
        if typed == seen[name] and name != ROWS:
            posted.setlist(name, _as_posted(_stored(form[name])))
    return taken, contested


def unbound(rows: forms.BaseFormSet) -> forms.BaseFormSet:
    return type(rows)(prefix=rows.prefix, initial=rows.initial, form_kwargs=rows.form_kwargs)


def saved_text(field: forms.BoundField) -> str:
    return "; ".join(_as_posted(_stored(field)))


def _stored(field: forms.BoundField) -> Any:
    return field.field.prepare_value(field.initial)


def _as_posted(value: Any) -> list[str]:
    if isinstance(value, bool):
        return ["on"] if value else []
    values = value if isinstance(value, list | tuple) else [value]
    return [text for one in values if one is not None and (text := str(one).replace("\r\n", "\n"))]


def _digest(value: Any) -> str:
    text = json.dumps([one.strip() for one in _as_posted(value) if one.strip()])
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _rows_digest(rows: forms.BaseFormSet | None) -> str:
    cells = ([field.value() for field in row] for row in rows or ())
    return _digest([_digest(list(map(_digest, row))) for row in cells if any(map(_as_posted, row))])
