"""Writing CSV, in UTF-8, such that a spreadsheet runs none of it as a formula."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warpcluster.data.slicing import slices
from warpcluster.io.dataset import Numbered

_CELLS_AT_ONCE = 1 << 18


def as_text(texts: Sequence[str]) -> Any:
    """Put an apostrophe before any text that a spreadsheet would take for a formula."""
    return pc.replace_substring_regex(
        pa.array(texts, pa.string()), r"^('*(?:\s*[=+@-]|[\t\r]))", r"'\1"
    )


def _quoted(texts: Sequence[str]) -> Any:
    cells = as_text(texts)
    # Semicolons and tabs are quoted too: some spreadsheets split at them, and start a new cell.
    needs_quotes = pc.match_substring_regex(cells, r'[",;\t\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, cells)


def _cells(column: Any, rows: slice) -> Any:
    if isinstance(column, Numbered):
        numbers = column.numbers[rows]
        return pa.array(np.arange(numbers.start, numbers.stop)).cast(pa.string())
    part = column[rows]
    if not isinstance(part, np.ndarray) or part.dtype == object:
        return _quoted(part)
    cells = pc.fill_null(pa.array(part.ravel(), from_pandas=True).cast(pa.string()), "")
    if part.ndim == 1:
        return cells
    offsets = np.arange(len(part) + 1, dtype=np.int32) * part.shape[1]
    return pc.binary_join(pa.ListArray.from_arrays(offsets, cells), ",")


def write_header(file: BinaryIO, names: Sequence[str]) -> None:
    file.write(",".join(_quoted(names).to_pylist()).encode() + b"\n")


def write_rows(file: BinaryIO, *columns: Any) -> None:
    """Each column is texts, or numbers of shape (n,) or (n, several). NaN is left blank."""
    width = sum(c.shape[1] if getattr(c, "ndim", 1) == 2 else 1 for c in columns)
    for rows in slices(len(columns[0]), _CELLS_AT_ONCE // width):
        lines = pc.binary_join_element_wise(*(_cells(column, rows) for column in columns), ",")
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        rest = memoryview(text[0].as_buffer().to_pybytes() + b"\n")
        while rest:  # unbuffered standard output may take only a part
            rest = rest[file.write(rest) :]


def write_table(file: BinaryIO, names: Sequence[str], *columns: Any) -> None:
    write_header(file, names)
    write_rows(file, *columns)
