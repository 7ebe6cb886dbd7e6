"""Telling that an import is not wholly stored."""

from survey.models import Import, Study
from survey.rules.refusal import Refusal

# What an import is said to have added until it is whole. The second stops it from adding more.
STORING = "a file that is not wholly stored yet"
TAKING_BACK = "part of a file"


def is_unfinished(record: Import) -> bool:
    return not record.is_undone and record.gain in (STORING, TAKING_BACK)


def require_whole(study: Study) -> None:
    if any(map(is_unfinished, study.imports.all())):
        raise Refusal(
            "An import into this study is still being stored. Let it finish or, if it was cut "
            "short, undo it."
        )
