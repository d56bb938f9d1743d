"""Columns of dates and times, as numbers that can be sorted and interpolated over."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warpcluster.data.arrays import HostArray, Indices
from warpcluster.io.casts import cast
from warpcluster.io.cells import MONTH, WEEKDAY
from warpcluster.io.phrases import shown
from warpcluster.io.sheet import Cells

DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1)
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?"
_CLOCK = (
    r"(?i)^(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    rf" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>{_ZONE})?$"
)
#: Formats of a date whose separators have become spaces, each with its order if that is in doubt.
_FORMATS = {
    **dict.fromkeys(("%Y %m %d", "%Y %m %d %H", "%Y %m %d %H %M", "%Y %m", "%m %Y")),
    **dict.fromkeys(("%b %d %Y", "%d %b %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y", "%Y %b")),
    **dict.fromkeys(("%b %y", "%b", "%G w %V %u", "%Y%m%d")),
    **{"%d %m %Y": "dmy", "%m %d %Y": "mdy"},
    **{"%d %m %y": "dmy", "%m %d %y": "mdy", "%y %m %d": "ymd"},
}
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass(frozen=True)
class Times:
    """`ticks` order the times: microseconds since 1970 in UTC, or numbers as they were written."""

    ticks: HostArray
    #: Returns microseconds on the clock that the times were written in; None if they are not dates.
    local: Callable[[], Indices] | None = None

    def take(self, rows: Any) -> "Times":
        local = self.local
        return Times(self.ticks[rows], None if local is None else lambda: local()[rows])


class BadTime(ValueError):
    """A cell cannot be read as a time. The caller knows the cell's place, and names it."""

    def __init__(self, row: int, reason: str):
        super().__init__(reason)
        self.row = row


def _dated(ticks: Indices) -> Times:
    return Times(ticks, lambda: ticks)


def _ticks(stamps: Cells) -> Indices:
    return stamps.cast(pa.timestamp("us", stamps.type.tz), safe=False).cast(pa.int64()).to_numpy()


def from_numbers(values: HostArray) -> Times:
    """Read numbers as times: they are dates if all are like 20240131, or like Unix time."""
    if not np.isfinite(values).all():
        raise BadTime(int(np.isfinite(values).argmin()), "the time is missing.")
    form = _COMPACT.get(len(str(int(values[0]))))
    if form and "18" <= str(values.min())[:2] <= str(values.max())[:2] <= "21":
        distinct, inverse = np.unique(values, return_inverse=True)
        texts = [f"{value:.0f}" if value.is_integer() else "" for value in distinct.tolist()]
        dates = _read_all(texts, form) if len(set(map(len, texts))) == 1 else []
        if len(dates) == len(texts):
            return _dated(np.array(dates)[inverse])
    unit = 1e6 if values[0] < 1e11 else 1e3
    if 1e14 <= values[0] * unit < 4e15:
        return Times(values, lambda: (values * unit).astype(np.int64))
    return Times(values)


def from_cells(cells: Cells, date_order: str | None) -> Times:
    """Read a column of timestamps, or of dates and times in any one spelling."""
    if cells.null_count:
        raise BadTime(int(cells.is_null().to_numpy().argmax()), "the time is missing.")
    if pa.types.is_timestamp(cells.type):
        return Times(_ticks(cells), lambda: _ticks(pc.local_timestamp(cells)))
    for zone in (None, "UTC"):
        try:
            ticks = cast(cells, pa.timestamp("us", zone)).view(np.int64)
        except pa.ArrowInvalid:
            continue
        return Times(ticks, cache(partial(_on_own_clocks, cells, ticks))) if zone else _dated(ticks)
    ticks, local = _from_spelt(cells, date_order)
    return Times(ticks, None if local is None else lambda: local)


def _on_own_clocks(cells: Cells, ticks: Indices) -> Indices:
    in_utc = pc.all(pc.or_(pc.ends_with(cells, "Z"), pc.ends_with(cells, "+00:00"))).as_py()
    return ticks if in_utc else _from_spelt(cells, "ymd")[1]


def _by_distinct(cells: Cells, read: Callable[[Cells], tuple[Any, ...]]) -> list[Any]:
    """Apply `read` to each distinct cell only once."""
    encoded = pc.dictionary_encode(cells)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    indices = encoded.indices.to_numpy()
    try:
        return [None if part is None else part[indices] for part in read(encoded.dictionary)]
    except BadTime as error:
        raise BadTime(int((indices == error.row).argmax()), str(error)) from None


def _from_spelt(cells: Cells, date_order: str | None) -> list[Any]:
    def read(texts: Cells) -> tuple[Indices, Indices | None]:
        texts = pc.utf8_trim_whitespace(texts)
        dates = pc.replace_substring_regex(texts, r"[T,\s]*\d\d?:\d\d.*", "", max_replacements=1)
        clocks = pc.replace_substring_regex(texts, r"^[^:]*?(\d\d?:.*)?$", r"\1")
        clock, zone = _by_distinct(clocks, _read_clocks)
        if not pc.max(pc.binary_length(dates)).as_py():
            return clock - zone, None
        local = _by_distinct(dates, lambda d: (_read_dates(d.to_pylist(), date_order),))[0] + clock
        return local - zone, local

    return _by_distinct(cells, read)


def _read_clocks(clocks: Cells) -> tuple[Indices, Indices]:
    """Return the time of day and the zone's offset, in microseconds."""
    parts = pc.extract_regex(pc.if_else(pc.equal(clocks, ""), "0:00", clocks), _CLOCK)
    if parts.null_count:
        bad = pc.index(parts.is_null(), True).as_py()
        raise BadTime(bad, f"{shown(clocks[bad].as_py())!r} is not a time of day.")

    def number(name: str) -> HostArray:
        digits = pc.utf8_lpad(pc.replace_substring(parts.field(name), ",", "."), 1, "0")
        return digits.cast(pa.float64()).to_numpy()

    half = np.array([text[:1].lower() for text in parts.field("half").to_pylist()])
    hour = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "p"))
    seconds = hour * 3600 + number("minute") * 60 + number("second")
    (zone,) = _by_distinct(
        parts.field("zone"), lambda zones: (np.array([_offset(z) for z in zones.to_pylist()]),)
    )
    return np.round(seconds * 1e6).astype(np.int64), zone


def _offset(zone: str) -> int:
    match = re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)
    minutes = int(match[2]) * 60 + int(match[3] or 0) if match else 0
    return minutes * 60_000_000 * (-1 if "-" in zone else 1)


def _simplified(date: str) -> str:
    """Return "Fri, December 31st, 2021" as "dec 31 2021"."""
    date = re.sub(rf"^{WEEKDAY}|(?<=\d)(st|nd|rd|th)\b", "", date.lower())
    date = re.sub(MONTH, lambda month: f" {month[0][:3]} ", date)
    if quarter := re.fullmatch(r"(\d{4})?\W*q([1-4])\W*(\d{4})?", date):
        return f"{quarter[1] or quarter[3]} {3 * int(quarter[2]) - 2}"
    date = re.sub(r"^(\d{4})\W*w(\d\d?)$", r"\1 w \2 1", date)
    return " ".join(re.sub(r"[-/.,年月日]|(?<=\d)m(?=\d)", " ", date).split())


def _read_all(texts: list[str], form: str) -> list[int]:
    """Read dates in one format, up to the first that does not have it."""
    ticks = []
    for text in texts:
        if "%b" in form:
            # `strptime` would expect the month names of the user's locale.
            if (text.split()[form.split().index("%b") :] or [""])[0] not in _MONTHS:
                break
            text = re.sub("[a-z]{3}", lambda month: str(_MONTHS.index(month[0]) + 1), text, count=1)
        try:
            date = datetime.strptime(text, form.replace("%b", "%m"))
        except ValueError:
            break
        if "%y" in form and date.year >= 2050:
            date = date.replace(year=date.year - 100)
        ticks.append(round((date - _EPOCH).total_seconds()) * 1_000_000)
    return ticks


def _read_dates(dates: list[str], date_order: str | None) -> Indices:
    dotted = all(re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d+", date) for date in dates)
    texts = [_simplified(date) for date in dates]
    readings = {
        form: _read_all(texts, form)
        for form, order in _FORMATS.items()
        if order is None
        or order == date_order
        or (date_order is None and (order, dotted) != ("mdy", True))
        if form != "%Y%m%d" or re.fullmatch(r"\d{8}", texts[0])
    }
    whole = {form: ticks for form, ticks in readings.items() if len(ticks) == len(dates)}
    if not whole:
        row = max(map(len, readings.values()))
        like = f" spelt like {dates[0]!r}" if row else ""
        reason = f"{shown(dates[row])!r} is not a date{like}."
        raise BadTime(row, reason if dates[row] else "the date is missing.")
    if "%y %m %d" in whole and len(whole) > 1:
        # Days that are taken for years scatter the dates over decades.
        spans = {form: max(ticks) - min(ticks) for form, ticks in whole.items()}
        if spans["%y %m %d"] > min(spans.values()):
            del whole["%y %m %d"]
    first, *others = whole.values()
    for other in others:
        if other != first:
            row = next(i for i, (a, b) in enumerate(zip(first, other, strict=True)) if a != b)
            one, two = (np.datetime64(ticks[row] // DAY, "D") for ticks in (first, other))
            orders = " or ".join(f"date_order={_FORMATS[form]!r}" for form in whole)
            raise BadTime(
                row,
                f"{dates[row]!r} could be {one} or {two}, and no other date tells the day from "
                f"the month. Give {orders}.",
            )
    return np.array(first, np.int64)
