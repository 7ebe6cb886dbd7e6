"""Finishing the step of an import that release 1.1 queued. It stored the form that was posted."""

from django.http import QueryDict

from survey.admin.imports import cases, comparisons, demographics, judgments
from survey.domain.imports.pending import Pending
from survey.domain.imports.reviewing import (
    Imported,
    Review,
    abandon_later,
    review_upload,
    work_on_upload,
)
from survey.domain.imports.storing import Callbacks
from survey.models import Study
from work import errands
from work.models import Errand

PAGES = {one.PAGE.kind: one.PAGE for one in (cases, comparisons, demographics, judgments)}


@errands.register("importing", "Your upload", on_failure=abandon_later)
def finish_step(
    errand: Errand, study: Study | None = None, *, purpose: str, posted: str, **others: str
) -> str:
    page, data = PAGES[purpose.split()[0]], QueryDict(posted, mutable=True)
    if "date_order" in data:
        data.setlist("dates", data.getlist("date_order"))
    if "header" in data:
        data["header"] = "yes" if data["header"] == "True" else "no"
    if data and page is demographics.PAGE:
        data["confirm"] = ""

    def step(pending: Pending, callbacks: Callbacks) -> Review | Imported:
        review = review_upload(pending)
        if data and isinstance(review, Review) and not review.is_dead_end:
            form = page.form(data, review=review)
            if form.is_valid():
                return review_upload(pending, confirm=form.save(pending), callbacks=callbacks)
        return review

    return work_on_upload(errand, page.kind, step)
