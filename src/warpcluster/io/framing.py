"""Finding the table among the rows of a file: its header, and what stands above and below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, zip_longest
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warpcluster.data.arrays import HostArray, Indices
from warpcluster.io.casts import by_pieces
from warpcluster.io.cells import Kind, commonest, kind_of, role_of
from warpcluster.io.limits import MOST_COLUMNS, check_count
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import count, listed, shown
from warpcluster.io.sheet import Cells, Sheet

#: The header is looked for in this many rows, and in this many columns of each.
HEAD_ROWS, HEAD_COLUMNS = 100, 60

_TYPED = (Kind.NUMBER, Kind.DATE)
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|mean|average|合計|総計", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|\D*[23]?")


@dataclass
class Frame:
    header: list[str] | None
    #: How many rows come before the data.
    start: int
    above: list[str] = field(default_factory=list)
    doubtful: bool = False


class _Head:
    """The first rows of a file, and what kind of cell each column holds further down."""

    def __init__(self, rows: Sequence[Sequence[str]], skip: int):
        self.cells = {
            number: [cell.strip() for cell in row[:HEAD_COLUMNS]]
            for number, row in enumerate(rows)
            if number >= skip and "".join(row).strip()
        }
        self.comments = [n for n, row in self.cells.items() if row[0][:2] in ("#", "# ")]
        rest = [row for n, row in self.cells.items() if n not in self.comments]
        rest = rest[len(rest) // 2 :][-12:]
        sample = [[kind_of(cell) for cell in row] for row in rest]
        self.body = [row for row, kinds in zip(rest, sample, strict=True) if Kind.NUMBER in kinds]
        sample = [kinds for kinds in sample if Kind.NUMBER in kinds]
        self.kinds = [commonest(cells) for cells in zip_longest(*sample, fillvalue=Kind.EMPTY)]
        # One row with a cell too many does not widen the table.
        del self.kinds[median_low(map(len, sample or [[]])) :]
        self.typed = [column for column, kind in enumerate(self.kinds) if kind in _TYPED]
        self.width = len(self.kinds) - self.kinds.count(Kind.EMPTY)

    def is_narrow(self, row: Sequence[str]) -> bool:
        filled = sum(map(bool, row))
        return filled < self.width and (filled <= 2 or filled <= self.width / 2)

    def is_full(self, row: Sequence[str]) -> bool:
        """Tell whether a row spans the table. A header may leave its first cell blank."""
        return not self.is_narrow(row) or (len(row) == len(self.kinds) > 1 and all(row[1:]))

    def _typed_cells(self, row: Sequence[str]) -> list[tuple[Kind, Kind]]:
        return [(self.kinds[c], kind_of(row[c])) for c in self.typed if c < len(row)]

    def is_heading(self, row: Sequence[str]) -> bool:
        """Tell whether a row has names where the rows below have numbers or dates."""
        if not self.is_full(row):
            return False
        cells = self._typed_cells(row)
        if (Kind.DATE, Kind.TEXT) in cells:
            return True
        names = sum(found not in (Kind.EMPTY, Kind.NUMBER, wanted) for wanted, found in cells)
        return names > len(cells) / 2 or not self.typed

    def is_data(self, row: Sequence[str]) -> bool:
        cells = self._typed_cells(row)
        if self.is_narrow(row) and any(found is Kind.TEXT for _, found in cells):
            return False
        return not self.is_narrow(row) or any(wanted is found for wanted, found in cells)

    def is_units(self, row: Sequence[str]) -> bool:
        """Tell whether a row under the header gives units, such as `,s,[m/s],-`."""
        cells = [(kind, cell) for kind, cell in zip(self.kinds, row, strict=False) if cell]
        return (
            all(_UNIT.fullmatch(cell) and kind_of(cell) not in _TYPED for _, cell in cells)
            and all(kind in _TYPED or cell[0] in "([-" for kind, cell in cells)
            and any(kind_of(cell) is Kind.TEXT or cell == "-" for _, cell in cells)
            and len(self.typed) > 1
        )

    def _numbers(self, row: Sequence[str]) -> list[float]:
        cells = [row[c] for c in self.typed if c < len(row)]
        return [float(c) for c in cells if re.fullmatch(r"-?(?=\.?[0-9])[0-9]{0,15}\.?[0-9]*", c)]

    def numbers_are_names(self, row: Sequence[str]) -> bool | None:
        """Tell whether a first row of numbers, such as years, is a header; None if in doubt."""
        below = [self._numbers(other) for other in self.body[-4:] if other is not row]
        # A blank corner stands over row names, and those are no fractions.
        firsts = [other[0] for other in self.body if other is not row]
        corner = not row[0] and bool(firsts) and all(firsts)
        corner &= self.kinds[:1] != [Kind.NUMBER] or all(first.isdecimal() for first in firsts)
        numbers = self._numbers(row)
        if role_of(row[0]) in ("id", "time") and len(row[0]) > 1 and below:
            return True
        if not below:
            return len(numbers) > 2 and _are_years(numbers) and _is_steady(numbers)
        if not numbers or not _is_monotonic(numbers):
            return corner and self.kinds[0] is not Kind.NUMBER
        if corner:
            return True if len(numbers) > 1 or numbers == [0] else None
        if len(numbers) < 2:
            return False
        if _are_years(numbers) and not any(_are_years(other) for other in below):
            return True
        if not _is_steady(numbers):
            return None if len(numbers) >= 8 and not any(map(_is_monotonic, below)) else False
        if any(_is_steady(other) for other in below if len(other) > 2):
            return False
        if len(numbers) >= 5:
            fractions = any(not x.is_integer() for other in below for x in other)
            return True if fractions and all(x.is_integer() for x in numbers) else None
        return None if list(row) == [str(n) for n in range(len(row))] else False


def _is_monotonic(numbers: Sequence[float]) -> bool:
    steps = [b - a for a, b in pairwise(numbers)]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)


def _is_steady(numbers: Sequence[float]) -> bool:
    return len({round(b - a, 6) for a, b in pairwise(numbers)}) == 1


def _are_years(numbers: Sequence[float]) -> bool:
    return bool(numbers) and all(x.is_integer() and 1700 <= x <= 2200 for x in numbers)


def find_frame(rows: Sequence[Sequence[str]], options: ReadOptions) -> Frame:
    """Find the header and the first row of data among the first rows of a file."""
    head = _Head(rows, options.skip)
    numbers = [n for n in head.cells if n not in head.comments]
    if not numbers:
        return Frame(None, len(rows))
    if options.header is False:
        return Frame(None, numbers[0])
    headings: list[int] = []
    first_full = numbers[0]
    for number in numbers:
        row = head.cells[number]
        if head.is_heading(row):
            # Titles are set off from the header by a blank row, or by narrow ones.
            headings = [*headings, number] if number - 1 in headings else [number]
        elif head.is_full(row):
            first_full = number
            break
    verdict: bool | None = True
    if headings:
        at = max(headings, key=lambda n: len(set(filter(None, head.cells[n]))))
    else:
        at = first_full
        verdict = options.header or head.numbers_are_names(head.cells[at])
    if verdict:
        start = at + 1
        while start in head.cells and start <= at + 2 and head.is_units(head.cells[start]):
            start += 1
        frame = Frame([cell.strip() for cell in rows[at]], start)
    else:
        at = next((n for n in numbers if n == first_full or head.is_data(head.cells[n])), at)
        frame = Frame(_commented_header(rows, head, at), at, doubtful=verdict is None)
    skipped = [n for n in numbers if n < frame.start and n != at]
    frame.above = [", ".join(filter(None, head.cells[n])) for n in skipped]
    return frame


def _commented_header(rows: Sequence[Sequence[str]], head: _Head, start: int) -> list[str] | None:
    """Return the names in a line such as `# x y`, which is how NumPy writes a header."""
    if start - 1 not in head.comments:
        return None
    names = [name for cell in rows[start - 1] if (name := cell.lstrip("#").strip())]
    return names if len(names) == len(rows[start]) > 1 else None


def build_sheet(frame: Frame, columns: list[Cells], source: str) -> Sheet:
    """Make a sheet from the rows after `frame.start`, less the empty rows and any footer."""
    check_count(len(columns), MOST_COLUMNS, "columns", source)
    total = len(columns[0]) if columns else 0
    empty = _empty_rows(columns, total)
    filled = np.delete(np.arange(total), empty) if len(empty) else np.arange(total)
    notes = []
    if frame.above:
        notes.append(
            f"Skipped {count(len(frame.above), 'row')} above the data in {source}: "
            f"{shown(frame.above[0])}"
        )
    while len(filled) > 1 and (text := _footer(columns, filled)):
        notes.append(f"Skipped row {frame.start + filled[-1] + 1} of {source}: {shown(text)}")
        filled = filled[:-1]
    if not len(filled):
        under = f" under its header ({listed(frame.header)})" if frame.header else ""
        raise ValueError(f"{source} has no rows of numbers{under}.")
    if len(columns) == 1:
        # With one column, an empty row is the only way to write a gap.
        filled = np.arange(filled[0], filled[-1] + 1)
    if inside := int(filled[-1] + 1 - filled[0]) - len(filled):
        notes.append(f"Skipped {count(inside, 'empty row')} in {source}.")
        columns = [cells.take(filled) for cells in columns]
    elif len(filled) < total:
        columns = [cells.slice(filled[0], len(filled)) for cells in columns]
    rows = np.add(filled, frame.start + 1, out=filled)
    sheet = Sheet(frame.header, columns, rows, [source], np.array([0, len(rows)]), notes=notes)
    if frame.doubtful:
        sheet.doubtful_row = listed([sheet.cell(0, c) for c in range(min(len(columns), 6))])
    _fit_header(sheet)
    return sheet


def _empty_rows(columns: list[Cells], total: int) -> Indices:
    rows = None
    for cells in columns if total else ():
        cells = cells if rows is None else cells.take(rows)
        blank = np.concatenate(by_pieces(partial(_blank, cells), len(cells)))
        rows = np.flatnonzero(blank) if rows is None else rows[blank]
        if not len(rows):
            break
    return np.arange(total) if rows is None else rows


def _blank(cells: Cells, rows: slice) -> HostArray:
    return pc.fill_null(pc.ascii_is_space(cells[rows]), True).to_numpy()


def _footer(columns: list[Cells], rows: Indices) -> str | None:
    """Return the text of a last row that holds totals or a remark, and is no data."""
    row = int(rows[-1])
    text = (columns[0][row].as_py() or "").strip()
    if kind_of(text) is not Kind.TEXT:
        return None
    if _SUMMARY.fullmatch(text):
        labels = columns[0].take(rows[-5:]).to_pylist()
        summaries = sum(bool(_SUMMARY.fullmatch((label or "").strip())) for label in labels)
        data = rows[: len(rows) - summaries]
        figures = [cells for cells in columns[1:9] if kind_of(cells[row].as_py()) is Kind.NUMBER]
        agree = sum(_sums_up(cells[row].as_py(), cells.take(data)) for cells in figures)
        return text if len(data) and 2 * agree >= len(figures) else None
    is_remark = text.startswith(("#", "```", "*")) or re.search(r": |(\w+ ){3}", text)
    alone = is_remark and not any((cells[row].as_py() or "").strip() for cells in columns[1:])
    return text if alone else None


def _sums_up(figure: str, cells: Cells) -> bool:
    """Tell whether a figure is the sum or the mean of some cells, with either decimal mark."""
    texts = pa.chunked_array([[figure], *cells.chunks], pa.string())
    for mark in ".,":
        bare = pc.replace_substring_regex(texts, rf"[^-0-9{mark}]", "")
        bare = pc.replace_substring(bare, ",", ".")
        valid = pc.match_substring_regex(bare, r"^-?\d+(\.\d+)?$")
        values = pc.if_else(valid, bare, None).cast(pa.float64()).to_numpy()
        found, values = values[0], values[1:][~np.isnan(values[1:])]
        if len(values) and np.isclose([values.sum(), values.mean()], found, 0.01, 0.05).any():
            return True
    return False


def _fit_header(sheet: Sheet) -> None:
    """Drop the columns that only a trailing separator made, and check the rest have a name."""
    header, columns = sheet.header, sheet.columns
    named = max((c + 1 for c, name in enumerate(header or ()) if name), default=1)
    while len(columns) > named and len(_empty_rows(columns[-1:], len(sheet))) == len(sheet):
        columns.pop()
    if header is None:
        return
    del header[len(columns) :]
    if len(columns) > len(header):
        empty = _empty_rows(columns[len(header) :], len(sheet))
        row = int(np.setdiff1d(np.arange(len(sheet)), empty)[0])
        raise ValueError(
            f"{sheet.place(row)} has more cells than the header, which has {len(header)} "
            f"({listed(header, 6)}). Quote any cell that holds the separator; if that is not the "
            "header, give skip= the number of rows above the table."
        )
