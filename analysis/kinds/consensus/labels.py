"""The answers as a file to train on, with each case's whole text and other values."""

from collections.abc import Callable
from functools import partial

from analysis.jobs.results import Result
from survey.exports.writers import FORMATS

LABEL_FORMATS = ("csv", "jsonl")


def label_files(result: Result) -> dict[str, Callable[[], bytes]]:
    return {f"labels.{format}": partial(_labels, result, format) for format in LABEL_FORMATS}


def _labels(result: Result, format: str) -> bytes:
    job, rows = result.job, result.tables["cases"]
    answers = [name for name in rows[0] if name not in ("case", "text")]
    mark = {"includes_simulated": True} if job.is_simulated else {}
    visible = [column.name for column in job.case_set.columns if not column.is_hidden]
    values = dict(job.case_set.cases.values_list("key", "values"))

    def heading(name: str) -> str:
        """The answers keep their names, whatever a case's columns are called."""
        if name not in ("case", *answers, *mark):
            return name
        while name in visible:
            name = f"case_{name}"
        return name

    cells = (
        [
            row["case"],
            *map(values[row["case"]].get, visible),
            *map(row.get, answers),
            *mark.values(),
        ]
        for row in rows
    )
    return b"".join(FORMATS[format].write(["case", *map(heading, visible), *answers, *mark], cells))
