"""Making a plain table of what a survey tool exports. Columns keep the file's own names."""

from survey.importers.judgments.choices import Choices
from survey.importers.judgments.tools.conjoint import by_profile
from survey.importers.judgments.tools.export import ToolExport
from survey.importers.judgments.tools.forms import limesurvey, mturk
from survey.importers.judgments.tools.logs import gorilla, jspsych, otree
from survey.importers.judgments.tools.qualtrics import qualtrics
from survey.importers.reader import File

__all__ = ["ToolExport", "unwrap"]


def unwrap(file: File, choices: Choices) -> ToolExport:
    """Each tool's function gives None for another's file. Rounds and tasks become rows."""
    exports = (tool(file) for tool in (limesurvey, mturk, otree, gorilla, jspsych, qualtrics))
    export = next(filter(None, exports), ToolExport(file.table)).unpacking()
    if choices.pattern or choices.layout == "wide":
        return export
    return by_profile(export.by_round(), choices)
