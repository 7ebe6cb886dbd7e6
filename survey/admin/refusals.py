from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from survey.rules.refusal import Refusal


@contextmanager
def refusals_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Show a refusal raised inside the block as the form's errors."""
    try:
        yield
    except Refusal as refusal:
        for reason in refusal.reasons:
            form.add_error(field, reason)
