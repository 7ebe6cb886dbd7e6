"""The errand that clears away what is no longer wanted."""

from datetime import timedelta

from survey.domain.fieldwork.purging import purge_if_quiet
from survey.domain.imports.pending import discard_stale_uploads
from work import errands
from work.models import Errand


@errands.register("tidying", "Tidying", every=timedelta(minutes=10))
def tidy(errand: Errand) -> None:
    discard_stale_uploads()
    purge_if_quiet()
