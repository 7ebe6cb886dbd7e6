"""Dates and times, with their zones."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.reader import BadCell, is_missing, quoted

_NUMERIC = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)(?!\d),?(.*)")
_SPELT_OUT = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d.*|(?=.*[a-z]{3})(?=.*\b\d{4}\b).*", re.IGNORECASE)
# JavaScript and Google Forms write GMT+2 for two hours east. To dateutil, as in POSIX, it is west.
_BEFORE_OFFSET = re.compile(r"\b(GMT|UTC) ?(?=[-+]\d)|(?<=\d{4}) \([^)]*\)$")
# Hours east of UTC. Names that several zones share, such as CST and IST, need a chosen zone.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "BST": 1} | {
    "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11
}  # fmt: skip
# Seconds since 1970, from 2001 on. Three more digits make them milliseconds, and six microseconds.
_UNIX = re.compile(r"([1-3]\d{9})((?:\d{3}){0,3})(?:[.,](\d+))?", re.ASCII)
# A spreadsheet's days, from 1982 to 2063, where a cell has lost its format.
_SERIAL, _DAY_ZERO = re.compile(r"[3-5]\d{4}([.,]\d+)?", re.ASCII), datetime(1899, 12, 30)  # noqa: DTZ001
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d(?:\.\d+)?)", re.ASCII)


def is_time(cell: str) -> bool:
    """Whether it is written like a date and time."""
    is_spelt = _SPELT_OUT.fullmatch(cell[:100]) and re.search(r"\d:\d\d|^\d{4}\W", cell[:100])
    return bool(is_spelt or _NUMERIC.fullmatch(cell) or _UNIX.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell))


def clock_seconds(cell: str) -> float:
    """Of a span of time such as 0:12:30."""
    hours, minutes, seconds = map(float, cell.split(":"))
    return 3600 * hours + 60 * minutes + seconds


class UnknownZone(Exception):
    pass


class TimeReader:
    """Gives a cell's moment. One without an offset is in `zone`, or else in UTC."""

    def __init__(self, cells: Iterable[str], *, zone: str, date_order: str) -> None:
        self._zone = ZoneInfo(zone) if zone else None
        self._date_order = date_order or _proven_order(cells)
        self.assumed_utc = False

    def __call__(self, cell: str) -> datetime | None:
        if is_missing(cell):
            return None
        if unix := _UNIX.fullmatch(cell):
            fraction = timedelta(seconds=float(f"0.{unix[2]}{unix[3] or 0}"))
            return datetime.fromtimestamp(int(unix[1]), UTC) + fraction
        if numeric := _NUMERIC.fullmatch(cell):
            cell = self._year_first(*numeric.groups())
        try:
            moment = self._parse(cell)
            if moment.tzinfo is None:
                self.assumed_utc |= self._zone is None
                moment = moment.replace(tzinfo=self._zone or UTC)
            return moment.astimezone(UTC)
        except UnknownZone as name:
            why = f"is in {name}, which may be several zones. Choose the time zone"
            raise BadCell(why, code="unknown_zone", field="time_zone") from None
        except (ValueError, OverflowError):
            raise ValueError("is not a date and time such as 2024-05-22 14:30") from None

    def _year_first(self, first: str, separator: str, second: str, year: str, time: str) -> str:
        order = self._date_order or ("dmy" if separator == "." else "")
        if not order and int(first) != int(second):
            date = quoted(separator.join([first, second, year]))
            ways = [Way("The day", "dates", ["dmy"]), Way("The month", "dates", ["mdy"])]
            question = f"Does {date} start with the day or the month?"
            raise Undecided(Doubt("date_order", question, ways))
        day, month = (first, second) if order == "dmy" else (second, first)
        return f"{year.rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2}{time}"

    def _parse(self, text: str) -> datetime:
        if _SERIAL.fullmatch(text):
            return _DAY_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        if not _SPELT_OUT.fullmatch(text):
            raise ValueError(text)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            if re.match(r"\d{4}\W(1[3-9]|[2-9]\d)", text):  # the day and month would be swapped
                raise
        new_year = datetime(2000, 1, 1)  # noqa: DTZ001
        return parser.parse(_BEFORE_OFFSET.sub("", text), default=new_year, tzinfos=self._named)

    def _named(self, name: str | None, offset: int | None) -> tzinfo | int | None:
        if offset is not None or name is None:
            return offset
        for month in (1, 7) if self._zone else ():
            if (then := datetime(2024, month, 1, tzinfo=self._zone)).tzname() == name:
                return timezone(then.utcoffset() or timedelta())
        if name not in _ZONES:
            raise UnknownZone(name)
        return _ZONES[name] * 3600


def _proven_order(cells: Iterable[str]) -> str:
    """The order shown by any date with a day over 12."""
    for numeric in filter(None, map(_NUMERIC.fullmatch, cells)):
        if int(numeric[1]) > 12 or int(numeric[3]) > 12:
            return "dmy" if int(numeric[1]) > 12 else "mdy"
    return ""
