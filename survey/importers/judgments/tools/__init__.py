"""Making a plain table of what a survey tool exports. Columns keep the file's own names."""

from survey.importers.judgments.tools.export import Export
from survey.importers.judgments.tools.forms import limesurvey, mturk
from survey.importers.judgments.tools.logs import gorilla, jspsych, otree
from survey.importers.judgments.tools.qualtrics import qualtrics
from survey.importers.reader import File

__all__ = ["Export", "unwrap"]


def unwrap(file: File, *, keep_wide: bool = False) -> Export:
    """Each tool's function gives None for another's file. `keep_wide` leaves rounds as columns."""
    for tool in (limesurvey, mturk, otree, gorilla, jspsych, qualtrics):
        if export := tool(file):
            return export if keep_wide else export.by_round()
    return Export(file.table)
