"""Dates and times, with their zones."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pandas as pd

from survey.importers.reader import is_missing

_NUMERIC = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)(?!\d),?(.*)")
_SPELT_OUT = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d.*|(?=.*[a-z]{3})(?=.*\b\d{4}\b).*", re.IGNORECASE)


class TimeReader:
    """Gives a cell's moment. One without an offset is in `zone`, or else in UTC."""

    def __init__(self, cells: Iterable[str], *, zone: str, date_order: str) -> None:
        self._zone = ZoneInfo(zone) if zone else None
        self._date_order = date_order or _proven_order(cells)
        self.assumed_utc = False

    def __call__(self, cell: str) -> datetime | None:
        if is_missing(cell):
            return None
        if numeric := _NUMERIC.fullmatch(cell):
            cell = self._year_first(*numeric.groups())
        try:
            moment = _parse(cell)
            if moment.tzinfo is None:
                self.assumed_utc |= self._zone is None
                moment = moment.replace(tzinfo=self._zone or UTC)
            return moment.astimezone(UTC)
        except (ValueError, OverflowError):
            raise ValueError("is not a date and time such as 2024-05-22 14:30") from None

    def _year_first(self, first: str, separator: str, second: str, year: str, time: str) -> str:
        order = self._date_order or ("dmy" if separator == "." else "")
        if not order and int(first) != int(second):
            raise ValueError("could start with the day or the month. Choose the order of dates")
        day, month = (first, second) if order == "dmy" else (second, first)
        return f"{year.rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2}{time}"


def _parse(text: str) -> datetime:
    if not _SPELT_OUT.fullmatch(text):
        raise ValueError(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if re.match(r"\d{4}-(1[3-9]|[2-9]\d)", text):  # pandas would swap the day and the month
            raise
        return pd.Timestamp(text).to_pydatetime(warn=False)


def _proven_order(cells: Iterable[str]) -> str:
    """The order shown by any date with a day over 12."""
    for numeric in filter(None, map(_NUMERIC.fullmatch, cells)):
        if int(numeric[1]) > 12 or int(numeric[3]) > 12:
            return "dmy" if int(numeric[1]) > 12 else "mdy"
    return ""
