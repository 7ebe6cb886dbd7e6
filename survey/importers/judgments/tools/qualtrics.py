"""Making a plain table of a Qualtrics export."""

import re
from dataclasses import replace
from zoneinfo import available_timezones

from survey.importers.judgments.tools.export import NOT_DATA, ToolExport
from survey.importers.reader import File, InputTable, Problems, fold

QUALTRICS = "Qualtrics"
# Qualtrics's own columns that nothing imports. Several would identify a person.
_UNWANTED = re.compile(
    r"status|recorded ?date|ip ?address|recipient.*|location.*|external.*reference"
    r"|distribution ?channel|response ?set|name|email ?address|q (recaptcha|relevantid|dupl).*"
)
_SURELY_UNWANTED = re.compile(r"location ?(lat|long|acc).*|recipient ?(first|last|e-?mail).*")
# The third header row says what a column is, whatever its header has been changed to.
_IMPORT_ID = re.compile(r"ImportId\W+?(\w+)")
_IN_LOOP = re.compile(r"(\d+)_QID")
_FIELDS = {"_recordId": "participant", "finished": "finished", "duration": "duration"}
_FIELDS |= {"startDate": "started_at", "endDate": "finished_at"}
_NOT_DATA_FLAGS = 1 | 2 | 8  # a numeric status sums these: preview, test and spam
_NOT_DATA = re.compile(r"preview|test|spam", re.IGNORECASE)
_DATA = {"", "ip address", "imported", "offline", "normal", "ex"}


def qualtrics(file: File) -> ToolExport | None:
    """Drop the further header rows, the rows that are not data, and the unwanted columns."""
    table = _with_current_names(file.table)
    marked = [
        place
        for place in range(min(2, len(table)))
        if any(re.match(r"\{\W*ImportId", cells[place]) for cells in table.columns.values())
    ]
    telling = table.find("StartDate", "ResponseId")
    if not (marked or telling):
        return None

    if marked:
        headers = marked[0] + 1
        details = {name: cells[marked[0]] for name, cells in table.columns.items()}
    else:
        # A row of labels, in whatever language, has words where a date or an id belongs.
        words = r"\D{4,}" if table.find("StartDate") else r"response ?id|\D+\bid|id\b\D+"
        first = table.columns[table.require("StartDate", "ResponseId")][0]
        headers, details = int(bool(re.fullmatch(words, first, re.IGNORECASE))), {}
    responses = table.where(place >= headers for place in range(len(table)))
    own = set() if headers or table.find("ResponseSet") else _researchers_own(table)
    status = None if table.find("Status") in own else table.find("Status")
    data = responses.keeping(_are_data(responses, status), NOT_DATA)
    wanted = {n: c for n, c in data.columns.items() if n in own or not _UNWANTED.fullmatch(fold(n))}
    zones = re.findall(r"timeZone\W+([\w/+-]+)", " ".join(details.values()))
    has_texts = headers > bool(marked)
    texts = {name: cells[0] for name, cells in table.columns.items() if has_texts and cells[0]}
    ids = {name: found[1] for name, text in details.items() if (found := _IMPORT_ID.search(text))}
    return ToolExport(
        replace(data, columns=wanted, texts={**table.texts, **texts}),
        QUALTRICS,
        {name: (_FIELDS[one],) for name, one in ids.items() if one in _FIELDS},
        paperwork=["UserLanguage"],
        time_zone=next(iter({*zones[:1]} & available_timezones()), "UTC" if "Z" in zones else ""),
        loop_rows={name: row[1] for name, one in ids.items() if (row := _IN_LOOP.match(one))},
        may_loop=not marked and bool(headers or all(map(table.find, ("StartDate", "ResponseId")))),
    )


def _with_current_names(table: InputTable) -> InputTable:
    """The oldest exports head their own columns V1 to V10, with the names in the second row."""
    if fold(table.columns.get("V1", [""])[0]) != "responseid":
        return table
    named = {
        cells[0] if re.fullmatch(r"V(\d|10)", name) else name: cells
        for name, cells in table.columns.items()
    }
    return replace(table, columns=named)


def _researchers_own(table: InputTable) -> set[str]:
    """A file that was reshaped keeps ResponseId, and its cases may have a name or a status."""
    own = {
        name
        for name in table.names
        if re.match("name|location|recipient", fold(name))
        and not _SURELY_UNWANTED.fullmatch(fold(name))
    }
    if (status := table.find("Status")) and not table.find("StartDate", "DistributionChannel"):
        cells = set(map(fold, table.columns[status])) - {""}
        if not any(cell in _DATA or cell[0].isdigit() or _NOT_DATA.search(cell) for cell in cells):
            own.add(status)
    return own


def _are_data(table: InputTable, column: str | None) -> list[bool]:
    channel = table.find("DistributionChannel")

    def is_data(status: str) -> bool:
        if number := re.fullmatch(r"([0-9]{1,3})([.,]0+)?", status):
            return not int(number[1]) & _NOT_DATA_FLAGS
        # Statuses are translated and channels are not, so a channel settles an unknown status.
        if _NOT_DATA.search(status) or fold(status) in _DATA or channel:
            return not _NOT_DATA.search(status)
        raise ValueError("is not a Qualtrics response type. Export with numeric values")

    problems = Problems()
    statuses = table.read(column, is_data, problems) if column else [True] * len(table)
    problems.refuse()
    channels = table.column(channel) if channel else [""] * len(table)
    return [
        bool(good) and not _NOT_DATA.fullmatch(way)
        for good, way in zip(statuses, channels, strict=True)
    ]
