"""A table's cells as they were written, before any of them is taken for a number or a date."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.series import offsets_of
from warpcluster.io.casts import PIECE, by_pieces
from warpcluster.io.cells import folded
from warpcluster.io.options import Selection
from warpcluster.io.phrases import listed

#: One column, as a PyArrow chunked array: strings, unless the file's format has types.
type Cells = Any

_ROWS_AT_ONCE = 50_000


@dataclass
class Sheet:
    """The rows of one or more files, under one header."""

    #: "" for a column with no name; None for a file with no header.
    header: list[str] | None
    columns: list[Cells]
    #: Each row's number in its file, from 1, as a spreadsheet shows it.
    rows: Indices
    sources: list[str]
    #: Where each source's rows start, and their total.
    offsets: Indices
    separators: set[str] = field(default_factory=set)
    #: How the bytes were read, such as "utf-8, separated by commas".
    formats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: A first row that was read as data but could as well be a header.
    doubtful_row: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def source(self) -> str:
        more = len(self.sources) - 1
        return self.sources[0] + (f" (and {more:,} more)" if more else "")

    @cached_property
    def names(self) -> list[str]:
        """Each column's name or, if it has none, its position from 1."""
        header = self.header or [""] * len(self.columns)
        return [name or str(position) for position, name in enumerate(header, 1)]

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column, name in enumerate(self.header or ()):
            found.setdefault(folded(name), []).append(column)
        return found

    def title(self, column: int) -> str:
        """Return a column's name for a message."""
        return self.header[column] if self.is_named(column) and self.header else f"#{column + 1}"

    def headings(self, columns: Sequence[int]) -> list[str]:
        """Return names for some columns that cannot be taken for data when they are written."""
        return [self.names[c] if self.is_named(c) else f"column_{c + 1}" for c in columns]

    def is_named(self, column: int) -> bool:
        return self.header is not None and bool(self.header[column])

    def has(self, name: str) -> bool:
        return folded(name) in self._by_name

    def place(self, row: int, column: int | None = None) -> str:
        source = self.sources[int(np.searchsorted(self.offsets, row, side="right")) - 1]
        place = f"{source}, row {self.rows[row]}"
        return place if column is None else f"{place}, column {self.title(column)!r}"

    def cell(self, row: int, column: int) -> str:
        value = self.columns[column][int(row)].as_py()
        return "" if value is None else str(value).strip()

    def select(self, selection: Selection, option: str) -> list[int]:
        """Return the columns that an option names."""
        if selection is None:
            return []
        items = [selection] if isinstance(selection, str | int) else selection
        columns = [column for item in items for column in self._find(str(item), option)]
        if repeated := [column for column, times in Counter(columns).items() if times > 1]:
            raise ValueError(f"{option}= names column {self.title(repeated[0])!r} twice.")
        return columns

    def _find(self, name: str, option: str) -> list[int]:
        found = self._by_name.get(folded(name), [])
        if len(found) > 1:
            found = [column for column in found if self.names[column] == name.strip()] or found
        if len(found) > 1:
            raise ValueError(
                f"{self.source} has {len(found)} columns named {name!r}; give {option}= the "
                f"position of one: {listed([str(column + 1) for column in found])}."
            )
        if found:
            return found
        position = re.fullmatch(r"#?([0-9]{1,9})", name.strip())
        if position and 1 <= int(position[1]) <= len(self.columns):
            return [int(position[1]) - 1]
        if "," in name:
            return [column for part in name.split(",") for column in self._find(part, option)]
        if name.count(":") == 1:
            first, last = name.split(":")
            start = self._find(first, option)[0] if first else 0
            stop = self._find(last, option)[0] if last else len(self.columns) - 1
            return list(range(min(start, stop), max(start, stop) + 1))
        columns = listed(self.names, 30) + ("" if self.header else ", as it has no header")
        raise ValueError(
            f"{self.source} has no column {name!r}, for {option}=. Its columns are {columns}."
        )

    def codes(self, column: int) -> tuple[HostArray, list[str]]:
        """Return a column's distinct texts, and which of them each row has."""
        cells = self.columns[column]
        if not is_text(cells):
            cells = cells.cast(pa.string())
        # Each thread numbers the texts of its own piece, and then the pieces' texts are numbered.
        pieces = by_pieces(lambda rows: _encoded(cells[rows]), len(cells))
        distinct = _encoded(pa.chunked_array([piece.dictionary for piece in pieces]))
        index: dict[str, int] = {}
        merged = [
            index.setdefault(unicodedata.normalize("NFC", (text or "").strip()), len(index))
            for text in distinct.dictionary.to_pylist()
        ]
        numbers = np.array(merged, np.int32)[distinct.indices.to_numpy()]
        starts = offsets_of([len(piece.dictionary) for piece in pieces])
        codes = np.empty(len(cells), np.int32)

        def fill(rows: slice) -> None:
            piece = rows.start // PIECE
            codes[rows] = numbers[starts[piece] :].take(pieces[piece].indices.to_numpy())

        by_pieces(fill, len(cells))
        return codes, list(index)


def _encoded(cells: Cells) -> Any:
    return pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def text_columns(rows: Any) -> list[Cells]:
    """Turn an iterator over rows of strings, of any lengths, into columns."""
    columns: list[list[Any]] = []
    done = 0
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        pieces = list(zip_longest(*batch, fillvalue=""))
        columns += [[pa.nulls(done, pa.string())] for _ in range(len(pieces) - len(columns))]
        pieces += [("",) * len(batch)] * (len(columns) - len(pieces))
        for chunks, piece in zip(columns, pieces, strict=True):
            chunks.append(pa.array([cell or None for cell in piece], pa.string()))
        done += len(batch)
    return [pa.chunked_array(chunks) for chunks in columns]


def stack(sheets: Sequence[Sheet], *, ragged: bool) -> Sheet:
    """Put sheets one under another, matching their columns by name.

    A column that only some of them have is an error when it is used, unless they are `ragged`:
    rows of series, which end where they end.
    """
    first = sheets[0]
    if len(sheets) == 1:
        return first
    slots: dict[tuple[str, int], int] = {}
    header: list[str] = []
    placed: dict[Any, list[int]] = {}
    for sheet in sheets:
        _check_alike(sheet, first, ragged)
        if (key := _shape(sheet)) not in placed:
            seen: Counter[str] = Counter()
            placed[key] = []
            for name in sheet.header or [""] * len(sheet.columns):
                seen[folded(name)] += 1
                slot = slots.setdefault((folded(name), seen[folded(name)]), len(slots))
                header += [name] * (slot == len(header))
                placed[key].append(slot)
    parts: list[list[Cells]] = [[] for _ in slots]
    for sheet in sheets:
        own = dict(zip(placed[_shape(sheet)], sheet.columns, strict=True))
        for slot, part in enumerate(parts):
            part.append(own[slot] if slot in own else pa.nulls(len(sheet), pa.string()))
    notes = [note for sheet in sheets for note in sheet.notes]
    return Sheet(
        None if first.header is None else header,
        [_joined(part) for part in parts],
        np.concatenate([sheet.rows for sheet in sheets]),
        [sheet.source for sheet in sheets],
        offsets_of([len(sheet) for sheet in sheets]),
        set().union(*(sheet.separators for sheet in sheets)),
        list(dict.fromkeys(form for sheet in sheets for form in sheet.formats)),
        notes if len(notes) <= 4 else [*notes[:3], f"... and {len(notes) - 3:,} more such notes."],
        first.doubtful_row if all(sheet.doubtful_row for sheet in sheets) else None,
    )


def _shape(sheet: Sheet) -> Any:
    return len(sheet.columns) if sheet.header is None else tuple(sheet.header)


def _check_alike(sheet: Sheet, first: Sheet, ragged: bool) -> None:
    if (sheet.header is None) != (first.header is None):
        named, bare = (first, sheet) if sheet.header is None else (sheet, first)
        raise ValueError(
            f"{named.source} has a header ({listed(named.names)}), but {bare.source} has none."
        )
    if sheet.header is None and not ragged and len(sheet.columns) != len(first.columns):
        raise ValueError(
            f"{sheet.source} has {len(sheet.columns)} column(s), but {first.source} has "
            f"{len(first.columns)}."
        )


def _joined(parts: list[Cells]) -> Cells:
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.string()) for part in parts]
    chunks = [chunk for part in parts for chunk in getattr(part, "chunks", [part])]
    whole = pa.chunked_array(chunks)
    # Every later step pays for each chunk, and a small file makes a small one.
    return pa.chunked_array([pa.concat_arrays(chunks)]) if whole.nbytes < 1 << 30 else whole
