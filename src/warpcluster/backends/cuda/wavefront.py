"""How `dtw_wavefront.cu` is laid over a patch of pairs: its variant, lanes and memory."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np

from warpcluster.backends.cuda.launch import WARP, Kernel, blocks_for, kernel

#: With up to this many channels, a lane keeps its columns of the series in registers.
REGISTER_CHANNELS = 3
_THREADS = 128
_BLOCKS_OF_WARPS = (64, 128, 256)
#: Loading a tile's columns takes about as long as this many steps.
_TILE_STEPS = 3


class Mode(IntEnum):
    FULL = 0
    BANDED = 1
    RECORDED = 2


@dataclass(frozen=True)
class Layout:
    """`lanes` threads take a pair, each with `columns` columns and `rows` rows a step."""

    mode: Mode
    columns: int
    rows: int
    lanes: int
    #: The most tiles that a pair has, and the most steps that a tile takes.
    tiles: int
    steps: int
    #: The size of the ring that holds the column between two tiles, in steps' worth of rows.
    slabs: int

    @property
    def team_size(self) -> int:
        return max(self.lanes, WARP)

    @property
    def team_pairs(self) -> int:
        return self.team_size // self.lanes

    @property
    def threads(self) -> int:
        return self.lanes if self.lanes > WARP else _THREADS

    @property
    def team_words(self) -> int:
        """The 64-bit words of moves that a team records."""
        return self.tiles * self.steps * self.team_size


@dataclass(frozen=True)
class Job:
    """Pairs of at most `height` x `width` cells, in bands of at most `band` (None for no band)."""

    dtype: np.dtype[Any]
    channels: int
    root: bool
    record: bool
    height: int
    width: int
    band: int | None

    def layout(self, lanes: int) -> Layout:
        masked = self.band is not None or lanes > WARP  # FULL has no relay between warps
        mode = Mode.RECORDED if self.record else Mode.BANDED if masked else Mode.FULL
        columns, rows = self._registers()
        span = lanes * columns
        depth = self.height if self.band is None else min(self.height, span + self.band + rows)
        tiles, slabs = blocks_for(self.width, span), blocks_for(depth, rows)
        ring = min(slabs + 1, blocks_for(self.height, rows))
        ring = 1 << (ring - 1).bit_length() if tiles > 1 else 0
        return Layout(mode, columns, rows, lanes, tiles, slabs + lanes - 1, ring)

    def kernel(self, layout: Layout) -> Kernel:
        channels = self.channels if self.channels <= REGISTER_CHANNELS else 0
        variant = self.dtype, channels, self.root, int(layout.mode), layout.columns, layout.rows
        return kernel("dtw_wavefront", "dtw_wavefront", *variant)

    def _registers(self) -> tuple[int, int]:
        """Return the most columns and rows that fit in a lane, and whose moves fit in a word."""
        single = self.dtype == np.float32
        if self.channels > REGISTER_CHANNELS:
            return 8, 4
        if self.channels == 1:
            return (32 if single and not self.record else 16), 2
        return (16 if single and not self.root else 8), 2


@lru_cache(maxsize=1024)
def best_layout(job: Job, pairs: int, busy_warps: int) -> Layout:
    """Pick the lanes that finish `pairs` soonest on a GPU that `busy_warps` warps keep busy.

    Few lanes waste the fewest steps in filling the wavefront, and follow a band most closely.
    Many lanes pay when the pairs alone cannot fill the GPU.
    """

    def time(layout: Layout) -> float:
        warps = blocks_for(pairs, layout.team_pairs) * layout.team_size // WARP
        edge_traffic = 0.5 / layout.lanes if layout.tiles > 1 else 0
        barriers = 0.6 if layout.lanes > WARP else 0
        steps = layout.tiles * (layout.steps + _TILE_STEPS)
        return steps * (1 + edge_traffic + barriers) * max(1, warps / busy_warps)

    return min(map(job.layout, (*range(1, WARP + 1), *_BLOCKS_OF_WARPS)), key=time)
