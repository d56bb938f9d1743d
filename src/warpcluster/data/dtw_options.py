"""The options that mean the same wherever DTW is used."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warpcluster.data import sphere
from warpcluster.data.arrays import Array, cast, namespace
from warpcluster.data.checks import check_choice, check_flag, check_integer, check_scale
from warpcluster.data.series import Series, check_channels

COSTS = ("sqeuclidean", "euclidean")
#: A radius wider than any series: what kernels take for no window.
NO_WINDOW = 1 << 30


def path_terms(longest: int, channels: int) -> int:
    """Return the most differences that a path between two series can sum."""
    return 2 * longest * channels


@dataclass(frozen=True)
class DTWOptions:
    window: int | None = None
    cost: str = "sqeuclidean"
    latlon: bool = False

    def __post_init__(self) -> None:
        if self.window is not None:
            check_integer("window", self.window, least=0)
        check_choice("cost", self.cost, COSTS)
        check_flag("latlon", self.latlon)

    @property
    def radius(self) -> int:
        return NO_WINDOW if self.window is None else min(int(self.window), NO_WINDOW)

    @property
    def root(self) -> bool:
        """Whether a step costs the square root of the squared differences."""
        return self.cost == "euclidean"

    def band(self, n: Any, m: Any) -> tuple[Any, Any]:
        """Return the least and greatest `j - i` of a cell, for lengths or host arrays of them."""
        low = np.maximum(-self.radius - np.maximum(0, n - m), 1 - n)
        return low, np.minimum(self.radius + np.maximum(0, m - n), m - 1)

    def cells(self, n: int, m: int) -> int:
        """Return about how many cells the band of a pair holds."""
        return min(n * m, min(n, m) * (2 * self.radius + 1 + abs(n - m)))

    def distances(self, costs: Array) -> Array:
        """Convert path costs to distances."""
        return costs if self.root else namespace(costs).sqrt(costs)

    def check(self, **inputs: Series) -> np.dtype[Any]:
        """Check that the named inputs can be compared, and return the precision to do it in."""
        (first_name, first), *others = inputs.items()
        extent, dtype, longest = first.extent, first.dtype, first.longest
        for name, X in others:
            check_channels(X.channels, name, first.channels, first_name)
            extent, longest = extent | X.extent, max(longest, X.longest)
            dtype = np.promote_types(dtype, X.dtype)
        if self.latlon:
            for name, X in inputs.items():
                sphere.check_degrees(X, name)
        check_scale(extent, dtype, path_terms(longest, first.channels))
        return dtype

    def encode(self, X: Series, dtype: np.dtype[Any]) -> Series:
        """Return `X` as the primitives read it: in `dtype`, and in space if it is in degrees."""
        return X.with_values(cast(sphere.to_points(X.values) if self.latlon else X.values, dtype))
