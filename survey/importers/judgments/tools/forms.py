"""Exports with a row for each form that was filled in: LimeSurvey's, and MTurk's batch results."""

import re
from collections import defaultdict
from dataclasses import replace

from survey.importers.judgments.tools.export import ToolExport
from survey.importers.reader import File, fold

# Each of LimeSurvey's own columns: as a code, in full, and the field that it holds.
_LIMESURVEY = (
    ("id", "Response ID", "participant"),
    ("submitdate", "Date submitted", "finished_at"),
    ("startdate", "Date started", "started_at"),
    ("interviewtime", "Total time", "duration"),
)
_HIDDEN_DATE = "1980-01-01"  # what an anonymised survey gives every finisher
_MTURK = {
    "SubmitTime": ("submitted_at", "finished_at"),
    "WorkTimeInSeconds": ("seconds", "duration"),
}


def limesurvey(file: File) -> ToolExport | None:
    table = file.table
    submitted = table.find("submitdate", "Date submitted")
    if not submitted or not (
        table.find("lastpage", "Last page", "startlanguage") or any("[" in n for n in table.names)
    ):
        return None
    aliases = {name: (key,) for *names, key in _LIMESURVEY if (name := table.find(*names))}
    dates = table.columns[submitted]
    if any(_HIDDEN_DATE in date for date in dates):
        del aliases[submitted]
    finished = ("no" if date in ("", "N", "NA") else "yes" for date in dates)
    return ToolExport(table, "LimeSurvey", aliases).adding("finished", finished)


def mturk(file: File) -> ToolExport | None:
    table = file.table
    rounds: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.names:
        if numbered := re.fullmatch(r"((?:Input|Answer)\.\D+?)[-_.]?(\d+)", name, re.IGNORECASE):
            rounds[numbered[2]][numbered[1]] = name
    # A HIT of several cases numbers each case's columns. One of several questions looks alike.
    rounds = {n: own for n, own in rounds.items() if any(map(_names_case, own))}
    names = [*table.names, *(name for own in rounds.values() for name in own)]
    answers = [name for name in names if name.lower().startswith("answer.")]
    if not (answers and table.find("WorkerId")):
        return None
    own = {name: (name.partition(".")[2],) for name in names if "." in name}
    timing = {table.find(name) or name: fields for name, fields in _MTURK.items()}
    paperwork = [name for name in table.names if name not in own]
    export = ToolExport(table, "MTurk", own | timing, answers, paperwork)
    if rounds:  # whose time is the whole HIT's
        export = replace(export, rounds=rounds, aliases=own)
    if status := table.find("AssignmentStatus"):
        is_kept = (fold(cell) != "rejected" for cell in table.columns[status])
        export = export.keeping(is_kept, "that were rejected on MTurk")
    return export


def _names_case(name: str) -> bool:
    return bool(re.fullmatch(r"input\.(case|defendant)( id)?", fold(name)))
