"""Telling that an import is not wholly stored, or not wholly undone."""

from survey.models import Import, Study
from survey.rules.refusal import Refusal

# What an import is said to have added until it is whole. The second stops it from adding more.
STORING = "a file that is not wholly stored yet"
TAKING_BACK = "part of a file"


def is_unfinished(record: Import) -> bool:
    return not record.is_undone and record.gain in (STORING, TAKING_BACK)


def require_whole(study: Study) -> None:
    if study.has_partial_import:
        raise Refusal(
            "The study holds only part of an import, which is still being stored or undone. Let "
            "that finish or, if it was cut short, undo the import.",
            code="partial_import",
        )
