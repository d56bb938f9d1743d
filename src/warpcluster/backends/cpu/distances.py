"""Pairwise distances on the CPU."""

import numpy as np

from warpcluster.backends.cpu import distance_kernels as kernels
from warpcluster.backends.cpu import threads
from warpcluster.backends.cpu.jit import frozen
from warpcluster.backends.cpu.panels import panel_size, panel_width
from warpcluster.backends.cpu.simd import aligned, lanes_of
from warpcluster.backends.portable.distances import PortableDistances
from warpcluster.data.arrays import FLOAT64, Array, HostArray, Indices
from warpcluster.data.matrices import greatest_distance, rounding_room, samples_in


def packed(X: HostArray) -> HostArray:
    """Return vectors as panels. The spare lanes of the last repeat its first vector."""
    (n, d), width = X.shape, panel_width(X.dtype)
    # Packing writes whole squares of features, which may overhang the last panel.
    panels = aligned((n + -n % width) * d + lanes_of(X.dtype) * width, X.dtype)
    kernels.pack(frozen(X), np.empty(width, np.int64), panels)
    return panels


def new_tile(X: HostArray) -> HostArray:
    return aligned(kernels.TILE_ROWS * panel_width(X.dtype), X.dtype)


def pair_nanoseconds(X: HostArray) -> float:
    return (X.shape[1] + 12) * 0.2 / lanes_of(X.dtype)


class CpuDistances(PortableDistances):
    def vector_distances(self, A: Array, B: Array, metric: str) -> Array:
        out = np.empty((len(A), len(B)), A.dtype)
        self._fill(A, 0, len(A), B, metric, False, out.reshape(-1))
        return out

    def fill_condensed(self, X: Array, start: int, stop: int, metric: str, out: Array) -> None:
        self._fill(X, start, stop, X, metric, True, out)

    def _fill(
        self, A: Array, start: int, stop: int, B: Array, metric: str, condensed: bool, out: Array
    ) -> None:
        given = packed(B), len(B), kernels.METRIC_CODES[metric], condensed

        def task(rows: slice) -> None:
            first, last = start + rows.start, start + rows.stop
            kernels.distances(frozen(A), first, last, *given, new_tile(A), out)

        each = max(len(B), panel_width(A.dtype)) * (pair_nanoseconds(A) + 0.5) / (1 + condensed)
        stripes = threads.shares(stop - start, each, self.n_jobs, kernels.STRIPE)
        threads.run(task, stripes, self.n_jobs)

    def matrix_fault(self, matrix: Array) -> str | None:
        n, dtype, width = len(matrix), matrix.dtype, panel_width(matrix.dtype)
        if matrix.ndim == 2 and n >= width:
            sound, room = [], (*rounding_room(matrix), greatest_distance(matrix))

            def task(rows: slice) -> None:
                panel = aligned(panel_size(dtype, kernels.SQUARE_COLUMNS), dtype)
                given = *room, np.empty(width, np.int64), panel
                for top in range(rows.start, rows.stop, width):
                    sound.append(
                        kernels.is_plainly_sound(frozen(matrix), min(top, n - width), *given)
                    )

            threads.run(task, threads.shares(n, n / 4, self.n_jobs, width), self.n_jobs)
            if all(sound):
                return None
        return super().matrix_fault(matrix)

    def gather_distances(self, matrix: Array, rows: Indices, cols: Indices) -> Array:
        out = np.empty((len(rows), len(cols)), matrix.dtype)
        given = frozen(matrix.reshape(-1)), samples_in(matrix), matrix.ndim == 1
        threads.run(
            lambda some: kernels.gather(*given, rows[some], cols, out[some]),
            threads.shares(len(rows), 2 * len(cols), self.n_jobs, kernels.STRIPE),
            self.n_jobs,
        )
        return out

    def label_sums(self, block: Array, labels: Indices, k: int) -> Array:
        sums = np.zeros((k, block.shape[1]))
        threads.run(
            lambda cols: kernels.label_sums(frozen(block), cols.start, cols.stop, labels, sums),
            threads.shares(block.shape[1], 0.3 * labels.size, self.n_jobs, 512),
            self.n_jobs,
        )
        return sums

    def distance_sums(self, A: Array, B: Array, metric: str, labels: Indices, k: int) -> Array:
        out, width, code = np.empty((k, len(B))), panel_width(A.dtype), kernels.METRIC_CODES[metric]

        def task(cols: slice) -> None:
            count = cols.stop - cols.start
            sums = aligned(k * (count + -count % width), FLOAT64).reshape(-1, k, width)
            sums[:] = 0
            kernels.distance_sums(frozen(A), packed(B[cols]), code, labels, new_tile(A), sums)
            out[:, cols] = sums.swapaxes(0, 1).reshape(k, -1)[:, :count]

        tasks = threads.shares(len(B), len(A) * pair_nanoseconds(A), self.n_jobs, width)
        threads.run(task, tasks, self.n_jobs)
        return out
