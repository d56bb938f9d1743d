"""What each column of a sheet is for: ids, time, labels or values."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warpcluster.data.arrays import HostArray, Indices
from warpcluster.io import times
from warpcluster.io.casts import by_pieces
from warpcluster.io.cells import COORDINATES, Kind, folded, role_of
from warpcluster.io.numbers import Numbers
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import listed
from warpcluster.io.sheet import Sheet, is_text

#: In a wide table, ids and labels stand among this many columns at either side.
_EDGE = 25
#: The first rows are enough to tell whole numbers from measurements.
_GLANCE = 2000
_DATE_PARTS = ("year", "month", "day", "hour", "minute")


class Roles:
    """The columns that the options name, and what the rest look like."""

    def __init__(self, sheet: Sheet, options: ReadOptions):
        self.sheet, self.options = sheet, options
        self.numbers = Numbers(sheet, options)
        self.id = sheet.select(options.id, "id")
        self.time = sheet.select(options.time, "time")
        self.values = sheet.select(options.values, "values")
        self.ignore = sheet.select(options.ignore, "ignore")
        self.truth = sheet.select(options.truth, "truth")
        self.weights = sheet.select(options.weights, "weights")
        self.notes: list[str] = []
        self._codes: dict[int, tuple[HostArray, list[str]]] = {}
        self._times: dict[tuple[int, ...], times.Times] = {}
        for option in ("truth", "weights"):
            if len(getattr(self, option)) > 1:
                raise ValueError(f"{option}= takes one column.")
        self.values = [column for column in self.values if column not in self.ignore]
        for option in ("id", "time", "truth"):
            if both := set(getattr(self, option)) & set(self.values):
                name = sheet.title(both.pop())
                raise ValueError(f"Column {name!r} is given to both {option}= and values=.")
        self.numbers.read_ahead(self.values or self.free())

    def free(self) -> list[int]:
        """Return the columns that have no role yet."""
        taken = {*self.id, *self.time, *self.values, *self.ignore, *self.truth, *self.weights}
        return [column for column in range(len(self.sheet.columns)) if column not in taken]

    def codes(self, column: int) -> tuple[HostArray, list[str]]:
        if column not in self._codes:
            self._codes[column] = self.sheet.codes(column)
        return self._codes[column]

    def at_edge(self, column: int) -> bool:
        return min(column, len(self.sheet.columns) - 1 - column) < _EDGE

    def titles(self, columns: Sequence[int]) -> str:
        return listed([self.sheet.title(column) for column in columns])

    def named(self, column: int) -> str | None:
        return role_of(self.sheet.names[column]) if self.sheet.is_named(column) else None

    def is_whole(self, column: int) -> bool:
        if not self.numbers.is_clean(column):
            return False
        values = self.numbers.values(column)[:_GLANCE]
        return not (np.floor(values) < values).any()

    def is_counter(self, column: int, offsets: Indices | None = None) -> bool:
        """Tell whether a column counts the rows of the sheet, or of each series in it."""
        if len(self.sheet) < 3 or self.named(column) in COORDINATES or not self.is_whole(column):
            return False
        values = self.numbers.values(column)
        skips = np.flatnonzero(np.diff(values[:_GLANCE]) != 1) + 1
        bounds = self.sheet.offsets if offsets is None else offsets
        counts = bool(np.isin(skips, bounds).all()) and 3 * len(skips) < min(len(values), _GLANCE)
        return counts and (len(values) >= 20 or (column == 0 and values[0] in (0, 1)))

    def guess(self, column: int) -> str | None:
        """Return what a column is if it is not a measurement: id, time, label, text or empty."""
        kind = self.numbers.kind(column)
        if kind is not Kind.NUMBER:
            return {Kind.EMPTY: "empty", Kind.DATE: "time", Kind.TEXT: "text"}[kind]
        if not self.at_edge(column) or len(self.sheet.columns) == 1:
            return None
        role, unnamed = self.named(column), self.sheet.header and not self.sheet.header[column]
        if not self.numbers.is_clean(column):
            return role if role in ("id", "time", "label") else None
        glance, whole = self.numbers.values(column)[:_GLANCE], self.is_whole(column)
        rises = np.diff(glance)
        if role == "time":
            # T is also a temperature.
            named_t = folded(self.sheet.names[column]) == "t"
            return role if whole or not named_t or 3 * (rises <= 0).sum() < len(glance) else None
        if role in ("id", "label") and whole:
            return role
        steady = len(rises) >= 20 and np.mean(np.isclose(rises, rises[0], 1e-3, 0)) > 0.9
        if role in COORDINATES:
            return None
        if column == 0 and steady and rises[0] > 0 and (not whole or glance[0] >= 1e9):
            return "time"
        if unnamed and (column == 0 or (whole and len(rises) > 1 and (rises > 0).all())):
            return "id"
        if whole and self._holds_codes(column, glance):
            return "id"
        return "time" if whole and self._holds_years(column) else None

    def _holds_codes(self, column: int, glance: HostArray) -> bool:
        """Tell whether whole numbers have leading zeros, or are long and all of one length."""
        cells = self.sheet.columns[column].slice(0, _GLANCE)
        if is_text(cells) and pc.any(pc.match_substring_regex(cells, r"^0\d+$")).as_py():
            return True
        least, most = glance.min(), glance.max()
        one_length = 1e9 <= least <= most < 1e20 and len(f"{least:.0f}") == len(f"{most:.0f}")
        return bool(one_length) and len(np.unique(glance)) == len(glance) >= 20

    def _holds_years(self, column: int) -> bool:
        def within(other: int) -> bool:
            values = self.numbers.values(other)
            return bool(values.min() >= 1900 and values.max() <= 2050)

        neighbours = [c for c in (column - 1, column + 1) if 0 <= c < len(self.sheet.columns)]
        alike = any(self.numbers.is_clean(c) and within(c) for c in neighbours)
        return bool(neighbours) and within(column) and not alike

    @cached_property
    def likely_time(self) -> list[int]:
        """The columns that hold the time, by their look and their names."""
        found = [c for c in self.free() if self.at_edge(c) and self.guess(c) == "time"]
        dates = [c for c in found if self.numbers.kind(c) is Kind.DATE]
        clocks = [c for c in dates if self.sheet.cell(0, c)[:3].count(":")]
        days = [c for c in dates if c not in clocks]
        if days:
            day = next((c for c in days if ":" in self.sheet.cell(0, c)), None)
            if day is not None:
                return [day]
            day = next((c for c in days if self.named(c) == "time"), days[0])
            hours = [c for c in found if folded(self.sheet.names[c]) == "hour"]
            years = [c for c in found if folded(self.sheet.names[c]) == "year"]
            if self.sheet.cell(0, day).isalpha():
                return [*years[:1], day]
            return [day, *(clocks or hours)[:1]]
        by_name = {folded(self.sheet.names[c]): c for c in found}
        parts = [
            by_name[n] for n in ("year", "quarter", "month", "week", "day", "hour") if n in by_name
        ]
        return clocks[:1] or (parts if len(parts) > 1 else found[:1])

    def read_times(self, columns: Sequence[int]) -> times.Times:
        try:
            if (key := tuple(columns)) not in self._times:
                self._times[key] = self._read_times(columns)
            return self._times[key]
        except times.BadTime as error:
            raise ValueError(f"{self.sheet.place(error.row, columns[0])}: {error}") from None

    def _read_times(self, columns: Sequence[int]) -> times.Times:
        numeric = [self.numbers.kind(column) is Kind.NUMBER for column in columns]
        if numeric == [True]:
            return self._read_numeric_times(columns[0])
        if all(numeric) and not (len(columns) > 2 and self._holds_years(columns[0])):
            parts = [times.from_numbers(self.numbers.values(column)).ticks for column in columns]
            return times.Times(
                np.unique(np.stack(parts, 1), axis=0, return_inverse=True)[1].ravel()
            )
        if numeric == [False, True]:
            days, hours = (self._read_times([column]) for column in columns)
            ticks = days.ticks + np.round(hours.ticks * (times.DAY // 24)).astype(np.int64)
            return times.Times(ticks, lambda: ticks)
        cells = [self.sheet.columns[column] for column in columns]
        if len(cells) > 1:
            texts = [pc.replace_substring(c.cast(pa.string()), " 00:00:00", "") for c in cells]
            cells = [pc.binary_join_element_wise(*texts, " ")]
        return times.from_cells(cells[0], self.options.date_order)

    def _read_numeric_times(self, column: int) -> times.Times:
        cells, values = self.sheet.columns[column], self.numbers.values(column)
        if is_text(cells) and 1700 < values[0] < 2200 and not self.is_whole(column):
            # In 2020.9, 2020.10, ... the digits after the point are a month.
            months = pc.match_substring_regex(cells, r"^\s*\d{4}\.(0?[1-9]|1[0-2])\s*$")
            if (
                pc.all(months).as_py()
                and pc.any(pc.match_substring_regex(cells, r"\.\d\d")).as_py()
            ):
                return times.from_cells(cells, None)
        if 1e17 <= values[0] < 4e18 and not cells.null_count:
            # A float has too few digits for Unix time in nanoseconds.
            with suppress(pa.ArrowInvalid):
                ticks = cells.cast(pa.int64()).to_numpy()
                return times.Times(ticks, lambda: ticks // 1000)
        return times.from_numbers(values)

    def copies_time(self, column: int, when: times.Times) -> bool:
        """Tell whether a column is the year, month, day, hour or minute of the time."""
        if when.local is None or not self.is_whole(column) or len(self.sheet) < 10:
            return False
        values = self.numbers.values(column)
        if not (0 <= values[0] < 60 or 1700 <= values[0] <= 2200):
            return False
        rows = np.linspace(0, len(values) - 1, _GLANCE).astype(int)
        stamps = pa.array(when.local()[rows], pa.timestamp("us"))
        parts = (getattr(pc, part)(stamps).to_numpy() for part in _DATE_PARTS)
        return any(np.array_equal(part, values[rows]) and part.any() for part in parts)

    def groups(self, columns: Sequence[int]) -> tuple[HostArray, list[str]]:
        """Return the distinct ids that some columns spell together, and each row's."""
        codes, names = self.codes(columns[0])
        for column in columns[1:]:
            more, texts = self.codes(column)
            pairs, codes = np.unique(codes * np.int64(len(texts)) + more, return_inverse=True)
            firsts, seconds = np.divmod(pairs, len(texts))
            for joint in "/|\t":
                joined = [
                    f"{names[a]}{joint}{texts[b]}" for a, b in zip(firsts, seconds, strict=True)
                ]
                if len(set(joined)) == len(joined):
                    break
            names = joined
        return codes, names

    def texts(self, columns: Sequence[int]) -> HostArray:
        codes, names = self.groups(columns)
        return np.array(names, dtype=object)[codes]

    def pick_values(self, why_not: Callable[[int], str | None]) -> list[int]:
        """Return the columns to cluster on, and note what became of every column."""
        sheet = self.sheet
        left_out: dict[str, list[int]] = {"as asked": self.ignore}
        if self.options.values is None:
            reasons = {column: why_not(column) for column in self.free()}
            self.values = [column for column, reason in reasons.items() if reason is None]
            for column, reason in reasons.items():
                if reason is not None:
                    left_out.setdefault(reason, []).append(column)
        if self.options.latlon:
            self._pick_coordinates()
        unexplained = set(self.free()).difference(*left_out.values())
        left_out["not asked for"] = sorted(unexplained)
        told = "; ".join(
            f"{self.titles(found)} ({why})" for why, found in left_out.items() if found
        )
        if not self.values:
            raise ValueError(
                f"{sheet.source} has no column of measurements; it has {told or 'no others'}. "
                "Name some with values=, or check sep=."
            )
        used = {"Ids": self.id, "Time": self.time, "Values": self.values}
        used |= {"Known labels": self.truth, "Weights": self.weights}
        self.notes.append(". ".join(f"{k}: {self.titles(v)}" for k, v in used.items() if v) + ".")
        if told:
            self.notes.append(f"Left out: {told}.")
        return self.values

    def _pick_coordinates(self) -> None:
        named = [[c for c in self.values if self.named(c) == n] for n in COORDINATES]
        fits = self.options.values is None or len(self.values) == 2
        if fits and all(len(columns) == 1 for columns in named):
            self.values = [columns[0] for columns in named]
        elif self.values and len(self.values) != 2:
            raise ValueError(
                f"latlon=True needs a latitude and a longitude, but the values are "
                f"{self.titles(self.values)}. Name the two with values=."
            )

    def matrix(self, columns: Sequence[int], rows: Any = slice(None)) -> HostArray:
        """Return the numbers of some columns, in shape (rows, columns)."""
        parts = [self.numbers.values(column) for column in columns]
        if len(parts) >= 8:
            return np.ascontiguousarray(np.array(parts).T[rows])
        out = np.empty((len(self.sheet), len(parts)), np.result_type(*parts))

        def fill(some: slice) -> None:
            for channel, part in enumerate(parts):
                out[some, channel] = part[some if isinstance(rows, slice) else rows[some]]

        by_pieces(fill, len(out))
        return out

    def read_weights(self) -> HostArray | None:
        if not self.weights:
            return None
        weights = self.numbers.values(self.weights[0])
        if (bad := ~((weights >= 0) & (weights < math.inf))).any():
            place = self.sheet.place(int(bad.argmax()), self.weights[0])
            raise ValueError(f"{place}: a weight must be a number of at least 0.")
        return weights

    def as_names(self) -> dict[str, list[str]]:
        """Return the roles by the columns' names, for reading other files the same way."""
        roles = {"id": self.id, "time": self.time, "values": self.values}
        return {
            role: [self.sheet.names[column] for column in columns]
            for role, columns in roles.items()
            if columns and all(map(self.sheet.is_named, columns))
        }
