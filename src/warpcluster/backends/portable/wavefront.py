"""DTW for a batch of pairs, one anti-diagonal at a time.

The cells of an anti-diagonal do not depend on each other, so each is a few whole-array operations
of shape (cells, pairs). Only the last two anti-diagonals are kept, and only inside the band.
"""

from typing import Any

import numpy as np

from warpcluster.backends.protocol.workspace import Workspace
from warpcluster.data.arrays import Array, Indices
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, ranges

_UP, _LEFT = 1, 2  # and 0 for a diagonal move


class Wavefront:
    def __init__(
        self,
        space: Workspace,
        a: Series,
        b: Series,
        rows: Indices,
        cols: Indices,
        options: DTWOptions,
    ) -> None:
        self._space, self._root, self._count = space, options.root, len(rows)
        self._n, self._m = a.lengths[rows], b.lengths[cols]
        height, width = int(self._n.max()), int(self._m.max())
        self._a = self._gather(a, rows, np.arange(height))
        self._b = self._gather(b, cols, np.arange(width)[::-1])
        low, high = options.band(self._n, self._m)
        ragged = options.window is not None and (np.ptp(low) or np.ptp(high))
        self._bands = (space.asarray(low), space.asarray(high)) if ragged else None
        # Anti-diagonal d holds the cells (i, d - i), for i from first[d] up to stop[d].
        d = np.arange(height + width - 1)
        self._first = np.maximum(np.maximum(0, d - width + 1), -((high.max() - d) // 2))
        self._stop = np.minimum(np.minimum(d, height - 1), (d - low.min()) // 2) + 1
        self._moves: list[Array] = []

    def _gather(self, X: Series, which: Indices, steps: Indices) -> list[Array]:
        """Return a (steps, pairs) array for each channel; a short series repeats its last step."""
        xp = self._space.xp
        index = X.offsets[which] + np.minimum(steps[:, None], X.lengths[which] - 1)
        values = xp.take(X.values, self._space.asarray(index.ravel()), axis=0)
        return [xp.reshape(values[:, c], index.shape, copy=True) for c in range(X.channels)]

    def _step_costs(self, d: int, first: int, stop: int) -> Array:
        xp = self._space.xp
        left = self._b[0].shape[0] - 1 - d + first
        total: Any = None
        for a, b in zip(self._a, self._b, strict=True):
            difference = a[first:stop, :] - b[left : left + stop - first, :]
            total = difference * difference if total is None else total + difference * difference
        if self._root:
            total = xp.sqrt(total)
        if self._bands is not None:
            offset = d - 2 * xp.arange(first, stop, device=self._space.device)[:, None]
            inside = (offset >= self._bands[0]) & (offset <= self._bands[1])
            total = xp.where(inside, total, xp.full_like(total, xp.inf))
        return total

    def costs(self, record: bool = False) -> Array:
        """Return the path costs. With `record`, keep each cell's move for `spans`."""
        space, xp, count = self._space, self._space.xp, self._count
        wall = xp.full((2, count), xp.inf, dtype=self._a[0].dtype, device=space.device)
        # Each anti-diagonal has two rows of infinity at both ends; `top` is the i of its first row.
        older, older_top = xp.zeros_like(wall), -1
        last, last_top = wall, -1
        ends = self._n + self._m - 2
        result, finishing = wall[0, :], set(ends.tolist())
        for d, (first, stop) in enumerate(
            zip(self._first.tolist(), self._stop.tolist(), strict=True)
        ):
            cells = wall[:0, :]
            if first < stop:
                diagonal = older[first - 1 - older_top : stop - 1 - older_top, :]
                up = last[first - 1 - last_top : stop - 1 - last_top, :]
                left = last[first - last_top : stop - last_top, :]
                above = xp.minimum(diagonal, up)
                cells = self._step_costs(d, first, stop) + xp.minimum(above, left)
                if record:
                    move = xp.astype(up < diagonal, xp.int8)
                    self._moves.append(xp.where(left < above, xp.full_like(move, _LEFT), move))
            if d in finishing:
                corner = np.where(ends == d, self._n - 1 - first, 0) * count + np.arange(count)
                found = xp.take(xp.reshape(cells, (-1,)), space.asarray(corner))
                result = xp.where(space.asarray(ends == d), found, result)
            older, older_top = last, last_top
            last, last_top = xp.concat([wall, cells, wall]), first - 2
        return result

    def spans(self) -> Array:
        """Backtrack every pair at once, and return the first and last column of each row."""
        space, xp, count = self._space, self._space.xp, self._count
        moves = xp.reshape(xp.concat(self._moves), (-1,))
        sizes = np.maximum(self._stop - self._first, 0)
        bases = space.asarray(np.cumsum(sizes) - sizes - self._first)
        pair = xp.arange(count, device=space.device)
        i, j = space.asarray(self._n - 1), space.asarray(self._m - 1)
        path_i, path_j = [i], [j]
        for _ in range(len(sizes) - 1):
            move = xp.take(moves, (xp.take(bases, i + j) + i) * count + pair)
            i = i - xp.astype((move != _LEFT) & (i > 0), i.dtype)
            j = j - xp.astype((move != _UP) & (j > 0), j.dtype)
            path_i.append(i)
            path_j.append(j)
        # Read forwards and pair after pair, the rows are sorted, so a search finds each one's ends.
        height = self._a[0].shape[0]
        keys = xp.reshape(xp.stack(path_i[::-1], axis=1) + pair[:, None] * height, (-1,))
        columns = xp.reshape(xp.stack(path_j[::-1], axis=1), (-1,))
        wanted = space.asarray(ranges(np.arange(count) * height, self._n))
        ends = xp.searchsorted(keys, wanted), xp.searchsorted(keys, wanted, side="right") - 1
        return xp.astype(xp.stack([xp.take(columns, end) for end in ends], axis=1), xp.int32)
