"""From PyArrow's columns to NumPy's arrays, on every core if there is enough to convert."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa

from warpcluster.backends.host import usable_cores
from warpcluster.data.arrays import HostArray

#: Threads are given about this many cells at a time.
PIECE = 1 << 17


def in_threads[T](work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    if len(items) < 4:
        return list(map(work, items))
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(work, items))


def by_pieces[T](work: Callable[[slice], T], total: int) -> list[T]:
    return in_threads(work, [slice(at, min(at + PIECE, total)) for at in range(0, total, PIECE)])


def cast(cells: Any, to: Any, prepare: Callable[[Any], Any] | None = None) -> HostArray:
    """Parse text as floats or as timestamps. A cell that is neither raises `ArrowInvalid`."""

    def convert(rows: slice) -> HostArray:
        part = cells[rows] if prepare is None else prepare(cells[rows])
        return part.cast(to).to_numpy()

    if len(cells) < 1000:
        return convert(slice(None))
    # A failing cast is slow, so a long column is tried in small first.
    out = np.empty(len(cells), convert(slice(100)).dtype)

    def fill(rows: slice) -> None:
        out[rows] = convert(rows)

    by_pieces(fill, len(cells))
    return out


def is_utf8(data: Any) -> bool:
    """Check a large buffer without making a copy of it."""
    codes = np.frombuffer(data, np.uint8)
    if max(in_threads(np.max, np.array_split(codes, 8))) < 128:
        return True
    bounds = pa.py_buffer(np.array([0, len(data)], np.int64))
    text = pa.Array.from_buffers(pa.large_string(), 1, [None, bounds, pa.py_buffer(data)])
    try:
        text.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
