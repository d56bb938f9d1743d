"""Packing series once, for several calls."""

from typing import Any

from warpcluster.backends.select import Placement
from warpcluster.data.series import Series, pack


def as_series(X: Any, *, device: str | None = None) -> Series:
    """Check and pack a data set once; the result is accepted wherever series are.

    Parameters
    ----------
    X : array of shape (n, length) or (n, length, channels), or a list of n series
        Each series in a list has shape (length,) or (length, channels). Trailing steps that are
        NaN in every channel are padding. An array may be shared, not copied: do not change it
        while the result is in use.
    device : {"cpu", "cuda", "cuda:N", "auto"}, optional
        Where to keep the values. Results still come back in the library of `X`.

    Returns
    -------
    Series
        It has `len`, indexing, `lengths` and `channels`.
    """
    packed = pack(X)
    if device is None:
        return packed
    work = float(packed.values.shape[0]) ** 2 * packed.channels
    with Placement(device).open(packed.values, work) as backend:
        return packed.with_values(backend.asarray(packed.values))
