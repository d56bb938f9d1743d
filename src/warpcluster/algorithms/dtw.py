"""DTW distances, computed in pieces that fit the budget and report progress."""

from typing import Any

import numpy as np

from warpcluster.backends.limits import check_fits
from warpcluster.backends.pairs import PairList, Rectangle, Triangle, condensed_index
from warpcluster.backends.protocol import Backend
from warpcluster.data.arrays import Array, HostArray, beside, cast, to_host, working_dtype
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, ranges
from warpcluster.progress import Progress

TOO_LARGE = "Pass out= a memory-mapped array, or take fewer series at a time."
_PIECE_PAIRS = 1 << 24


def load(backend: Backend, X: Series, options: DTWOptions, dtype: np.dtype[Any]) -> Series:
    """Return checked series on the device, as the primitives read them."""
    return options.encode(X.with_values(backend.asarray(X.values)), dtype)


def condensed_distances(
    backend: Backend, X: Series, options: DTWOptions, progress: bool | None = False
) -> Array:
    """Return the distances among loaded series, on the device, in SciPy's condensed order."""
    return DistanceMatrix(backend, X, None, options).compute(progress)


def cross_distances(
    backend: Backend, X: Series, Y: Series, options: DTWOptions, progress: bool | None = False
) -> Array:
    """Return the (n, m) distances between loaded series, on the device."""
    flat = DistanceMatrix(backend, X, Y, options).compute(progress)
    return backend.xp.reshape(flat, (len(X), len(Y)))


def paired_distances(
    backend: Backend,
    X: Series,
    Y: Series,
    options: DTWOptions,
    dtype: np.dtype[Any],
    progress: bool | None,
) -> Array:
    """Return the distance from each checked series of `X` to its counterpart in `Y`."""
    cells = options.cells(X.mean_length, Y.mean_length) * X.channels
    size = _bytes_each(X) + _bytes_each(Y)
    step, parts = max(64, min(backend.cells_per_call // cells, backend.budget // (4 * size))), []
    with Progress(progress, "DTW", len(X), "pair") as bar:
        for start in range(0, len(X), step):
            a, b = (load(backend, side[start : start + step], options, dtype) for side in (X, Y))
            each = np.arange(len(a))
            parts.append(options.distances(backend.dtw_costs(a, b, PairList(each, each), options)))
            bar.advance(len(a))
    return backend.xp.concat(parts)


def warping_path(
    backend: Backend, a: Series, b: Series, options: DTWOptions
) -> tuple[HostArray, float]:
    """Return the cells of the best path between two loaded series, and their distance."""
    only = np.zeros(1, np.int64)
    cost, spans = backend.dtw_spans(a, b, PairList(only, only), options)
    first, last = to_host(spans).astype(np.int64).T
    counts = last - first + 1
    path = np.stack([np.repeat(np.arange(len(first)), counts), ranges(first, counts)], axis=1)
    return path, float(options.distances(cost)[0])


def _bytes_each(X: Series) -> int:
    return (X.mean_length + 1) * X.channels * 8


class DistanceMatrix:
    """The distances from `X` to `Y`, or among `X` if `Y` is None, as one flat array.

    With `dtype`, the series are as the user gave them, and are loaded a piece at a time: a band
    of columns stays on the device while stripes of rows pass it. Without, they are loaded already.
    If memory runs out, the band or the stripe is halved and the work goes on.
    """

    def __init__(
        self,
        backend: Backend,
        X: Series,
        Y: Series | None,
        options: DTWOptions,
        dtype: np.dtype[Any] | None = None,
    ) -> None:
        self._backend, self._options, self._dtype = backend, options, dtype
        self._X, self._Y, self._condensed = X, X if Y is None else Y, Y is None
        self._count = (Triangle if Y is None else Rectangle)(len(X), len(self._Y)).count
        # Columns, rows and results each get a share, and leave one for the primitive.
        room = backend.budget // 4
        cells = options.cells(X.mean_length, self._Y.mean_length) * X.channels
        self._columns = max(1, min(len(self._Y), room // _bytes_each(self._Y)))
        self._rows = max(1, room // _bytes_each(X))
        self._pairs = min(_PIECE_PAIRS, room // 16, backend.cells_per_call // cells)
        self._out: Array = None

    def compute(self, progress: bool | None, out: Array | None = None) -> Array:
        """Return the distances in `out`, which may be anywhere, or else on the device."""
        xp, dtype = self._backend.xp, self._dtype or self._X.dtype
        if out is None:
            what = f"{self._count:,} distances"
            check_fits(self._backend, self._count * dtype.itemsize, what, TOO_LARGE)
        self._out = out
        with Progress(progress, "DTW", self._count, "pair") as bar:
            # Each job is some columns, and the first row that they still lack.
            jobs = [(0, len(self._Y), 0)]
            while jobs:
                left, right, top = jobs.pop()
                if right - left > self._columns:
                    jobs += [(left + self._columns, right, top), (left, left + self._columns, top)]
                elif (stopped := self._fill_band(left, right, top, bar)) is not None:
                    self._columns = (right - left + 1) // 2
                    jobs.append((left, right, stopped))
        if self._out is None:
            return xp.empty(0, dtype=getattr(xp, dtype.name), device=self._backend.device)
        return self._out

    def _fill_band(self, left: int, right: int, top: int, bar: Progress) -> int | None:
        """Fill some columns from row `top` on; if memory runs out, return the row to go on from."""
        end = right - 1 if self._condensed else len(self._X)
        try:
            band = self._load(self._Y[left:right])
            while top < end:
                width = right - max(left, top if self._condensed else 0)
                bottom = min(end, top + max(1, min(self._pairs // width, self._rows)))
                bottom = min(bottom, left) if self._condensed and top < left else bottom
                piece = self._options.distances(self._costs(band, left, top, bottom))
                self._write(piece, range(top, bottom), left, right)
                bar.advance(piece.shape[0])
                top = bottom
        except MemoryError:
            if right - left == 1 and min(self._rows, self._pairs) <= 1:
                raise
            self._rows = min(self._rows, len(self._X)) // 2
            self._pairs = min(self._pairs, self._count) // 2
            return top
        return None

    def _costs(self, band: Series, left: int, top: int, bottom: int) -> Array:
        if not self._condensed or top < left:
            rows = self._load(self._X[top:bottom])
            return self._backend.dtw_costs(
                rows, band, Rectangle(len(rows), len(band)), self._options
            )
        columns = band[top - left :]
        # The last series has no pairs of its own, but completes the triangle.
        rows = columns if bottom - top == len(columns) - 1 else columns[: bottom - top]
        return self._backend.dtw_costs(
            rows, columns, Triangle(len(rows), len(columns)), self._options
        )

    def _load(self, X: Series) -> Series:
        return X if self._dtype is None else load(self._backend, X, self._options, self._dtype)

    def _write(self, piece: Array, rows: range, left: int, right: int) -> None:
        if self._out is None:
            if piece.shape[0] == self._count:
                self._out = piece
                return
            self._out = self._backend.xp.empty(
                self._count, dtype=piece.dtype, device=self._backend.device
            )
        piece, done = cast(beside(piece, self._out), working_dtype(self._out)), 0
        if right - left == len(self._Y):
            runs = [(self._run(rows[0], left, right)[0], piece.shape[0])]
        else:
            runs = [self._run(row, left, right) for row in rows]
        for start, count in runs:
            self._out[start : start + count] = piece[done : done + count]
            done += count

    def _run(self, row: int, left: int, right: int) -> tuple[int, int]:
        """Return where a row's distances to the columns from `left` to `right` go, and how many."""
        if not self._condensed:
            return row * len(self._Y) + left, right - left
        left = max(left, row + 1)
        return condensed_index(row, left, len(self._Y)), right - left
