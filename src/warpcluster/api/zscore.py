"""Standardising vectors and series."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpcluster.algorithms.zscore import Scaling, measure, standardize, standardize_each
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import Array, Origin
from warpcluster.data.checks import Extent, check_choice
from warpcluster.data.forms import count_axes, is_listed, unpack_like
from warpcluster.data.series import Series, offsets_of, pack
from warpcluster.data.vectors import check_vectors

PER = ("feature", "series")
#: Beyond this, the difference of two values can overflow.
_LARGEST = np.finfo(np.float64).max / 4


@dataclass(frozen=True)
class Unscaled:
    """Checked input. A table is held as one series, whose channels are its columns."""

    given: Any
    packed: Series
    extent: Extent
    is_table: bool

    @classmethod
    def read(cls, X: Any, is_table: bool) -> "Unscaled":
        if is_table:
            if isinstance(X, Series):
                raise ValueError("X must be a table of shape (n_samples, n_features), not series.")
            values, extent = check_vectors(X)
            packed = Series(values, offsets_of([values.shape[0]]), Origin.of(X))
        else:
            packed = pack(X)
            extent = packed.extent
        if extent.peak > _LARGEST:
            raise ValueError(
                f"Values as large as {extent.peak:.3g} overflow float64 when subtracted. "
                "Rescale the data."
            )
        return cls(X, packed, extent, is_table)

    def measure(self, X: Series) -> Scaling:
        """Return the scaling per feature of `X`, which is this data on some device."""
        return measure(X.values, self.extent.low, self.extent.high)

    def compute(self, placement: Placement, work: Callable[[Series], Any]) -> Any:
        """Return `work` of the data, done where `placement` says."""
        with placement.open(self.packed.values) as backend:
            return work(self.packed.with_values(backend.asarray(self.packed.values)))

    def rewrite(self, placement: Placement, work: Callable[[Series], Array]) -> Any:
        """Return the input with its values replaced by those that `work` returns."""
        values = self.compute(placement, work)
        if self.is_table:
            return self.packed.origin.restore(values)
        return unpack_like(self.given, self.packed.with_values(values))


def reads_as_table(X: Any, per: str) -> bool:
    return check_choice("per", per, PER) == "feature" and count_axes(X) <= 2


def zscore(
    X: Any,
    *,
    per: str = "feature",
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
) -> Any:
    """Scale to a mean of 0 and a standard deviation of 1.

    The deviation is the population's, and whatever is constant becomes zeros.

    Parameters
    ----------
    X : array of 1, 2 or 3 dimensions, or a list of series
        A 1-D array is one series. A 2-D array is a table for ``per="feature"``, and one series
        to a row for ``per="series"``; nested lists of equal lengths count as an array. A 3-D
        array, a list of arrays and the result of `as_series` are always series.
    per : {"feature", "series"}
        "feature" scales each column of a table, or each channel over all series together.
        "series" scales each channel of each series by itself, so that only its shape is left.
    device, backend, n_jobs
        Where to compute. Every backend runs the same array API code here, on one thread.

    Returns
    -------
    The scaled data, in the form, library and shapes of `X`, with its padding. Half and single
    precision give float32; all else gives float64.

    See Also
    --------
    ZScore : Remembers a scaling, to apply it to new data and to undo it.
    """
    placement, single = Placement(device, backend, n_jobs), count_axes(X) == 1
    data = Unscaled.read([X] if single else X, reads_as_table(X, per) and not single)
    if per == "series":
        scaled = data.rewrite(placement, lambda X: standardize_each(X).values)
    else:
        scaled = data.rewrite(placement, lambda X: standardize(X.values, data.measure(X)))
    scaled = scaled[0] if single else scaled
    if hasattr(X, "iloc") and not is_listed(X):  # pandas keeps its labels
        return type(X)(scaled, *X.axes)
    return scaled
