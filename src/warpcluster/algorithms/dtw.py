"""Matrices of DTW distances, computed in pieces that fit the budget and report progress."""

from collections.abc import Iterator

import numpy as np

from warpcluster.backends.limits import check_fits
from warpcluster.backends.pairs import PairList, Rectangle, Triangle, condensed_index
from warpcluster.backends.protocol import Backend
from warpcluster.data.arrays import Array, HostArray, beside, cast, to_host, working_dtype
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, ranges
from warpcluster.progress import Progress

_PIECE_PAIRS = 1 << 24
_LEAST_ROOM = 64
TOO_LARGE = "Pass out= a memory-mapped array, or take fewer series at a time."


def condensed_distances(
    backend: Backend, X: Series, options: DTWOptions, progress: bool | None = False
) -> Array:
    """Return the distances among encoded series, on the device, in SciPy's condensed order."""
    return DistanceMatrix(backend, X, None, options).compute(progress)


def cross_distances(
    backend: Backend, X: Series, Y: Series, options: DTWOptions, progress: bool | None = False
) -> Array:
    """Return the (n, m) distances between encoded series, on the device."""
    flat = DistanceMatrix(backend, X, Y, options).compute(progress)
    return backend.xp.reshape(flat, (len(X), len(Y)))


def load(backend: Backend, X: Series, options: DTWOptions, dtype: np.dtype) -> Series:
    """Return checked series on the device, as the primitives read them."""
    return options.encode(X.with_values(backend.asarray(X.values)), dtype)


def paired_distances(
    backend: Backend,
    X: Series,
    Y: Series,
    options: DTWOptions,
    dtype: np.dtype,
    progress: bool | None,
) -> Array:
    """Return the distance from each checked series of `X` to its counterpart in `Y`."""
    cells = options.cells(X.mean_length, Y.mean_length) * X.channels
    size = (X.mean_length + Y.mean_length) * X.channels * 8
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
    """Return the cells of the best path between two encoded series, and their distance."""
    only = np.zeros(1, np.int64)
    cost, spans = backend.dtw_spans(a, b, PairList(only, only), options)
    first, last = to_host(spans).astype(np.int64).T
    counts = last - first + 1
    path = np.stack([np.repeat(np.arange(len(first)), counts), ranges(first, counts)], axis=1)
    return path, float(options.distances(cost)[0])


class DistanceMatrix:
    """The distances from `X` to `Y`, or among `X` if `Y` is None, as one flat array.

    With `dtype`, the series are as the user gave them, and are loaded a piece at a time: a band
    of columns stays on the device while stripes of rows pass it. Without, they are loaded already.
    """

    def __init__(
        self,
        backend: Backend,
        X: Series,
        Y: Series | None,
        options: DTWOptions,
        dtype: np.dtype | None = None,
    ) -> None:
        self._backend, self._options, self._dtype = backend, options, dtype
        self._X, self._Y, self._condensed = X, X if Y is None else Y, Y is None
        self.count = (Triangle if Y is None else Rectangle)(len(X), len(self._Y)).count

    def compute(self, progress: bool | None, out: Array | None = None) -> Array:
        """Return the distances in `out`, which may be anywhere, or else on the device."""
        backend, dtype = self._backend, self._dtype or self._X.dtype
        if out is None:
            check_fits(backend, self.count * dtype.itemsize, f"{self.count:,} distances", TOO_LARGE)
            out = backend.xp.empty(
                self.count, dtype=getattr(backend.xp, dtype.name), device=backend.device
            )
        with Progress(progress, "DTW", self.count, "pair") as bar:
            # Columns, rows and results each get a share, and leave one for the primitive.
            room = backend.budget // 4
            while True:
                try:
                    for places, piece in self._pieces(room):
                        piece, done = cast(beside(piece, out), working_dtype(out)), 0
                        for start, count in places:
                            out[start : start + count] = piece[done : done + count]
                            done += count
                        bar.advance(done)
                    return out
                except MemoryError:
                    room = (
                        min(room, self._bytes(self._X) + self._bytes(self._Y) + 16 * self.count)
                        // 2
                    )
                    if room < _LEAST_ROOM:
                        raise

    def _load(self, X: Series) -> Series:
        return X if self._dtype is None else load(self._backend, X, self._options, self._dtype)

    @staticmethod
    def _bytes(X: Series) -> int:
        return int(X.offsets[-1]) * X.channels * 8

    def _pieces(self, room: int) -> Iterator[tuple[list[tuple[int, int]], Array]]:
        """Yield flat distances, and the start and length of each run of places that they fill."""
        X, Y, options, m = self._X, self._Y, self._options, len(self._Y)
        cells = options.cells(X.mean_length, Y.mean_length) * X.channels
        most = max(1, min(_PIECE_PAIRS, room // 16, self._backend.cells_per_call // cells))
        across = max(1, min(m, room * m // self._bytes(Y), room // 16))
        for left in range(0, m, across):
            right = min(left + across, m)
            band = self._load(Y[left:right])
            top, end = 0, right - 1 if self._condensed else len(X)
            while top < end:
                on_diagonal = self._condensed and top >= left
                width = right - top if on_diagonal else right - left
                down = max(1, min(most // width, room * len(X) // self._bytes(X)))
                bottom = min(top + down, left if self._condensed and not on_diagonal else end)
                if on_diagonal:
                    # The last series has no pairs of its own, but completes the triangle.
                    rows = band[top - left : bottom - left + (bottom == end)]
                    cols, pairs = band[top - left :], Triangle(len(rows), width)
                    costs = self._backend.dtw_costs(rows, cols, pairs, options)
                else:
                    rows = self._load(X[top:bottom])
                    costs = self._backend.dtw_costs(
                        rows, band, Rectangle(len(rows), width), options
                    )
                if across == m:
                    places = [(self._run(top, left, right)[0], costs.shape[0])]
                else:
                    places = [self._run(row, left, right) for row in range(top, bottom)]
                yield places, options.distances(costs)
                top = bottom

    def _run(self, row: int, left: int, right: int) -> tuple[int, int]:
        """Return where a row's distances to the columns from `left` to `right` go, and how many."""
        if not self._condensed:
            return row * len(self._Y) + left, right - left
        left = max(left, row + 1)
        return condensed_index(row, left, len(self._Y)), right - left
