"""The transformer that standardises vectors and series."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from warpcluster.algorithms import zscore
from warpcluster.api.zscore import Unscaled, reads_as_table
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import Array, beside
from warpcluster.data.forms import count_axes
from warpcluster.data.series import Series, check_channels


class ZScore(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale to a mean of 0 and a standard deviation of 1, and remember how.

    `fit` reads its input as `zscore` does, and later input is read the same way: as a table after
    a table, and as series after series. So to scale the rows of a 2-D array as series of one
    channel with ``per="feature"``, rather than each time step as a column, fit on `as_series(X)`.

    Parameters
    ----------
    per : {"feature", "series"}
        "feature" scales each column of a table, or each channel over all series together.
        "series" scales each channel of each series by itself: it has no scaling to remember, and
        cannot be inverted.
    device, backend, n_jobs
        Where to compute. Every backend runs the same array API code here, on one thread.

    Attributes
    ----------
    mean_, scale_ : array of shape (n_features,) or (channels,), or None for ``per="series"``
        The mean and the population's deviation, in float64. A constant has a scale of 1.
    mean_residual_ : array like `mean_`, or None
        What rounding took from `mean_`; it keeps data with a huge offset exact.
    n_channels_ : int, or None after a table
    n_features_in_ : int
        After a 2-D array. Later input is held to it only for ``per="feature"``.
    feature_names_in_ : ndarray of str
        The same, after a DataFrame.
    """

    def __init__(
        self,
        *,
        per: str = "feature",
        device: str | None = None,
        backend: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.per = per
        self.device = device
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Measure `X`, a table or a set of series. `y` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Measure `X`, and return it scaled."""
        return self._rewrite(self._fit(X), zscore.standardize)

    def transform(self, X: Any) -> Any:
        """Return `X` scaled, in its own form. A DataFrame gives an array, as in scikit-learn."""
        return self._rewrite(self._read(X, check_names=True), zscore.standardize)

    def inverse_transform(self, X: Any) -> Any:
        """Return scaled data, such as a model's `cluster_centers_`, in the original units."""
        data = self._read(X, check_names=False)
        if self.mean_ is None:
            raise ValueError(
                "per='series' cannot be inverted: every series had its own mean and deviation."
            )
        return self._rewrite(data, zscore.unstandardize)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the names of the columns, which scaling leaves as they are."""
        check_is_fitted(self)
        if not hasattr(self, "n_features_in_"):
            raise ValueError("ZScore was fitted on series, which have no columns to name.")
        return super().get_feature_names_out(input_features)

    @property
    def _placement(self) -> Placement:
        return Placement(self.device, self.backend, self.n_jobs)

    def _fit(self, X: Any) -> Unscaled:
        placement, data = self._placement, Unscaled.read(X, reads_as_table(X, self.per))
        scaling = [None] * 3
        if self.per == "feature":
            measured = data.compute(placement, data.measure)
            scaling = [data.packed.origin.restore(vector) for vector in measured]
        for stale in "n_features_in_", "feature_names_in_":
            self.__dict__.pop(stale, None)
        if count_axes(X) == 2:
            validate_data(self, X, skip_check_array=True)
        self.mean_, self.mean_residual_, self.scale_ = scaling
        self.n_channels_ = None if data.is_table else data.packed.channels
        return data

    def _read(self, X: Any, check_names: bool) -> Unscaled:
        check_is_fitted(self)
        data = Unscaled.read(X, is_table=self.n_channels_ is None)
        if data.is_table and check_names:
            validate_data(self, X, reset=False, skip_check_array=True)
        expected = self.n_channels_ or self.n_features_in_
        check_channels(data.packed.channels, "X", expected, "the data that ZScore was fitted on")
        return data

    def _rewrite(self, data: Unscaled, apply: Callable[[Array, zscore.Scaling], Array]) -> Any:
        def work(X: Series) -> Array:
            if self.mean_ is None:
                return zscore.standardize_each(X).values
            vectors = self.mean_, self.mean_residual_, self.scale_
            return apply(X.values, zscore.Scaling(*(beside(v, X.values) for v in vectors)))

        return data.rewrite(self._placement, work)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.three_d_array = True
        return tags
