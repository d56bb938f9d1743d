"""Pairwise distances on a GPU."""

from warpcluster.backends.clusters import members_by_label
from warpcluster.backends.cuda.launch import WARP, blocks_for, kernel
from warpcluster.backends.cuda.workspace import CupyWorkspace
from warpcluster.data.arrays import Array, Indices
from warpcluster.data.matrices import samples_in

#: As in distances.cuh: the threads along a side of a block, and the distances along its tile.
SIDE, TILE = 16, 64
_ROWS_PER_WARP = 512


class CudaDistances(CupyWorkspace):
    block_values = 1 << 27

    def vector_distances(self, A: Array, B: Array, metric: str) -> Array:
        out = self.xp.empty((A.shape[0], B.shape[0]), dtype=A.dtype)
        _fill(A, 0, A.shape[0], B, metric, False, out)
        return out

    def fill_condensed(self, X: Array, start: int, stop: int, metric: str, out: Array) -> None:
        _fill(X, start, stop, X, metric, True, out)

    def gather_distances(self, matrix: Array, rows: Indices, cols: Indices) -> Array:
        out = self.xp.empty((len(rows), len(cols)), dtype=matrix.dtype)
        kernel("distances", "gather", matrix.dtype)(
            blocks_for(len(rows), SIDE) * blocks_for(len(cols), SIDE),
            SIDE * SIDE,
            *(matrix, samples_in(matrix), matrix.ndim == 1),
            *(self.asarray(rows), len(rows), self.asarray(cols), len(cols), out),
        )
        return out

    def label_sums(self, block: Array, labels: Indices, k: int) -> Array:
        sums = self.xp.empty((k, block.shape[1]), dtype=self.xp.float64)
        members, offsets = map(self.asarray, members_by_label(labels, k))
        kernel("distances", "label_sums", block.dtype)(
            k * blocks_for(block.shape[1], WARP),
            WARP * min(WARP, blocks_for(block.shape[0], _ROWS_PER_WARP)),
            *(block, block.shape[1], members, offsets, sums),
        )
        return sums


def _fill(
    A: Array, start: int, stop: int, B: Array, metric: str, condensed: bool, out: Array
) -> None:
    kernel("distances", "pair_distances", A.dtype)(
        blocks_for(stop - start, TILE) * blocks_for(B.shape[0], TILE),
        SIDE * SIDE,
        *(
            A,
            start,
            stop,
            B,
            *B.shape,
            metric == "manhattan",
            metric == "euclidean",
            condensed,
            out,
        ),
    )
