"""Columns of numbers, however their decimals and thousands are marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warpcluster.data.arrays import HostArray
from warpcluster.io.casts import PIECE, cast, in_threads
from warpcluster.io.cells import (
    COORDINATES,
    CURRENCY,
    GAP_MARKS,
    UNIT,
    Kind,
    commonest,
    kind_of,
    role_of,
)
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import shown
from warpcluster.io.sheet import Cells, Sheet, is_text

_SAMPLE_CELLS = 60
_HUNDREDS = r"^-?[1-9]\d\d$"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{thousands}\d\d)*{thousands}\d{{3}}|(?:{thousands}\d{{3}})+)"
    whole = rf"(?:\d+|{grouped}|\d{{1,3}}(?:[ ']\d{{3}})+)"
    return rf"(?i)^[-+]?(?:(?:{whole}(?:{decimal}\d*)?|{decimal}\d+)(?:e[-+]?\d+)?|inf(?:inity)?)$"


#: What is a number, for each decimal mark. "1,234" and "1.234" are numbers under both.
_NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


@dataclass(frozen=True)
class _Parsed:
    kind: Kind
    values: HostArray | None = None
    #: Why the column cannot be used as numbers, if it cannot.
    fault: str | None = None


class Numbers:
    """Reads a sheet's columns as numbers, each once. A gap is NaN."""

    def __init__(self, sheet: Sheet, options: ReadOptions):
        self._sheet, self._decimal, self._gap_marks = sheet, options.decimal, options.gap_marks
        self._parsed: dict[int, _Parsed] = {}

    def read_ahead(self, columns: Sequence[int]) -> None:
        """Share out the columns of a wide sheet among threads; a long one shares out its rows."""
        if 1000 <= len(self._sheet) < 4 * PIECE and len(columns) * len(self._sheet) > 4 * PIECE:
            self._get(columns[0])
            in_threads(self._get, columns)

    def kind(self, column: int) -> Kind:
        return self._get(column).kind

    def is_clean(self, column: int) -> bool:
        return self._get(column).values is not None and self._get(column).fault is None

    def values(self, column: int) -> HostArray:
        """Return a column as floats, or raise an error that names its first bad cell."""
        parsed = self._get(column)
        if parsed.values is None and is_text(self._sheet.columns[column]):
            parsed = self._parse_any(column)
        if parsed.values is None or parsed.fault:
            fault = f"Column {self._sheet.title(column)!r} holds {parsed.kind.value}, not numbers."
            raise ValueError(parsed.fault or fault)
        return parsed.values

    def _get(self, column: int) -> _Parsed:
        if column not in self._parsed:
            parsed = self._parse(column)
            if parsed.values is not None and parsed.fault is None:
                parsed = self._with_gaps(parsed.values)
            self._parsed[column] = parsed
        return self._parsed[column]

    def _with_gaps(self, values: HostArray) -> _Parsed:
        for mark in self._gap_marks:
            if re.fullmatch(r"-?\d+\.?\d*", mark):
                values = np.where(values == float(mark), np.nan, values)
        empty = values[0] != values[0] and np.isnan(values).all()
        return _Parsed(Kind.EMPTY if empty else Kind.NUMBER, values)

    def _parse(self, column: int) -> _Parsed:
        cells = self._sheet.columns[column]
        if pa.types.is_timestamp(cells.type):
            return _Parsed(Kind.DATE)
        if not is_text(cells):
            narrow = cells.type == pa.float32()
            return _Parsed(Kind.NUMBER, cells.to_numpy().astype(np.float32 if narrow else float))
        if (values := self._plain(cells)) is not None:
            return _Parsed(Kind.NUMBER, values)
        if role_of(self._sheet.names[column]) in COORDINATES:
            cells = pc.replace_substring_regex(cells, r"^\s*([\d.,]+)°?\s*[NE]\s*$", r"\1")
            cells = pc.replace_substring_regex(cells, r"^\s*([\d.,]+)°?\s*[SW]\s*$", r"-\1")
            self._sheet.columns[column] = cells
        kind = commonest([kind_of(cell) for cell in self._sample(cells)])
        if kind in (Kind.TEXT, Kind.DATE):
            return _Parsed(kind)
        cells = self._without_gaps(cells)
        if (values := self._plain(cells)) is not None:
            return _Parsed(Kind.NUMBER, values)
        return self._parse_any(column)

    def _sample(self, cells: Cells) -> list[str]:
        cells = cells.drop_null() if cells.null_count else cells
        picks = np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE_CELLS)).astype(int)
        texts = [cells[pick].as_py() for pick in picks.tolist()]
        return [text for text in texts if text.strip() not in self._gap_marks]

    def _plain(self, cells: Cells) -> HostArray | None:
        """Convert cells that need no more than a cast; None if any needs a closer look."""
        mark = self._likely_mark
        if mark != "." and any(map(_has_points, cells.chunks)):
            return None
        swap = partial(pc.replace_substring, pattern=",", replacement=".") if mark == "," else None
        try:
            return cast(cells, pa.float64(), swap)
        except pa.ArrowInvalid:
            return None

    def _without_gaps(self, cells: Cells) -> Cells:
        cells = pc.utf8_trim_whitespace(cells)
        marks = pa.array([*GAP_MARKS, *(mark.lower() for mark in self._gap_marks)])
        return pc.if_else(pc.is_in(pc.ascii_lower(cells), marks), None, cells)

    def _tidied(self, cells: Cells) -> Cells:
        """Return cells with nothing left but a sign, digits and marks."""
        cells = self._without_gaps(cells)
        if not pc.all(pc.string_is_ascii(cells)).as_py():
            cells = pc.utf8_normalize(cells, "NFKC")
            cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
            cells = pc.replace_substring(cells, "\N{RIGHT SINGLE QUOTATION MARK}", "'")
        # Only the first unit is taken off, so that a column of mixed units is an error.
        sample = self._sample(cells)
        units = (re.search(rf"{CURRENCY} ?(?=-?\d)|(?<=\d){UNIT}(?=\)?$)", s) for s in sample)
        if unit := next(filter(None, units), None):
            if unit[0].strip().isalpha() and 2 * sum(unit[0] in s for s in sample) < len(sample):
                return cells
            cells = pc.replace_substring(cells, unit[0], "", max_replacements=1)
        if pc.any(pc.or_(pc.ends_with(cells, ")"), pc.ends_with(cells, "-"))).as_py():
            cells = pc.replace_substring_regex(cells, r"^(?:\((.*)\)|(.*)-)$", r"-\1\2")
        return cells

    def _parse_any(self, column: int) -> _Parsed:
        cells = self._tidied(self._sheet.columns[column])
        point, comma = _matches(cells)
        filled = cells.is_valid().to_numpy()
        either = point & comma & _where(cells, "[.,]")
        mark = self._decimal
        if mark is not None:
            point, comma = point & (mark == "."), comma & (mark == ",")
        bad = filled & ~(point | comma)
        if bad.any():
            row = int(bad.argmax())
            return _Parsed(
                Kind.NUMBER if bad.sum() <= filled.sum() / 2 else Kind.TEXT,
                np.empty(0),
                f"{self._quote(row, column)} is not a number. If it marks a gap, give it to na=; "
                "to leave the column out, give that to ignore=.",
            )
        if mark is None and either.any():
            mark = _only(_marks(point, comma)) or self._unmarked(cells, either)
            if mark is None:
                return _Parsed(
                    Kind.NUMBER,
                    np.empty(0),
                    f"{self._quote(int(either.argmax()), column)} has either decimals or "
                    "thousands. Give the decimal mark: decimal='.' or decimal=','.",
                )
        as_comma = comma & (~point | (mark == ","))
        if as_comma.any():
            swapped = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
            cells = pc.if_else(pa.array(as_comma), swapped, cells)
        for separator in ", '":
            cells = pc.replace_substring(cells, separator, "")
        return _Parsed(Kind.NUMBER, cells.cast(pa.float64()).to_numpy())

    def _quote(self, row: int, column: int) -> str:
        return f"{self._sheet.place(row, column)}: {shown(self._sheet.cell(row, column))!r}"

    def _unmarked(self, cells: Cells, either: HostArray) -> str | None:
        """Decide between decimals and thousands for a column whose own cells do not."""
        marks, has_hundreds = self._evidence
        if marks:
            return _only(marks)
        separators = self._sheet.separators
        if separators - {",", " "} and self._grouping is not None:
            return "." if self._grouping == "," else ","
        if ";" in separators:
            return None
        if (either & _where(cells, ",")).any():
            # Among whole numbers, and quoted in a comma-separated file, a comma groups thousands.
            return "." if separators == {","} and has_hundreds else None
        return None if has_hundreds and separators - {",", " "} else "."

    def _text(self, columns: slice, rows: int | None) -> Cells:
        texts = [cells.slice(0, rows) for cells in self._sheet.columns[columns] if is_text(cells)]
        return pa.chunked_array([chunk for cells in texts for chunk in cells.chunks], pa.string())

    @cached_property
    def _evidence(self) -> tuple[set[str], bool]:
        """The decimal marks that some cell can only have, and whether any cell is like "987"."""
        cells = pc.utf8_trim_whitespace(self._text(slice(None), None))
        return _marks(*_matches(cells)), bool(_where(cells, _HUNDREDS).any())

    @cached_property
    def _grouping(self) -> str | None:
        """The mark of thousands, if a column has "1,204" among whole numbers such as "987"."""
        for column in range(min(len(self._sheet.columns), _SAMPLE_CELLS)):
            cells = pc.utf8_trim_whitespace(self._text(slice(column, column + 1), None))
            if _where(cells, _HUNDREDS).sum() >= 3:
                for mark in ",.":
                    if _where(cells, rf"^-?[1-9]\d*[{mark}]\d{{3}}$").any():
                        return mark
        return None

    @cached_property
    def _likely_mark(self) -> str | None:
        """The decimal mark, if the first cells leave no doubt of it."""
        if self._decimal is not None:
            return self._decimal
        cells = pc.utf8_trim_whitespace(self._text(slice(_SAMPLE_CELLS), 200))
        marks = _marks(*_matches(cells))
        if len(self._sheet.separators) > 1:
            return None
        return _only(marks) if marks else "." if self._sheet.separators <= {",", " "} else None


def _has_points(chunk: Cells) -> bool:
    """Search a chunk's bytes all at once. A slice may count points that lie outside it."""
    text = chunk.buffers()[2]
    return text is not None and bool((np.frombuffer(text, np.uint8) == ord(".")).any())


def _where(cells: Cells, pattern: str) -> HostArray:
    return pc.fill_null(pc.match_substring_regex(cells, pattern), False).to_numpy()


def _matches(cells: Cells) -> tuple[HostArray, HostArray]:
    return _where(cells, _NUMBER["."]), _where(cells, _NUMBER[","])


def _marks(point: HostArray, comma: HostArray) -> set[str]:
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _only(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None
