"""What every command starts from: the data as it was read, and as it is to be measured."""

from argparse import Namespace
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

import warpcluster as wc
from warpcluster.backends.select import Placement
from warpcluster.cli.flags import DBA_FLAGS, DTW_FLAGS, PLACEMENT_FLAGS, given, refuse
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.matrices import looks_like_distances
from warpcluster.data.metrics import Metric
from warpcluster.data.series import Series
from warpcluster.io.dataset import Dataset
from warpcluster.io.distances import read_distances
from warpcluster.io.options import ReadOptions
from warpcluster.io.read import read

READ_FLAGS = tuple(field.name for field in fields(ReadOptions))


def read_input(args: Namespace) -> Dataset:
    options, metric = ReadOptions(**given(args, *READ_FLAGS)), getattr(args, "metric", None)
    if metric not in (None, "dtw"):
        refuse(args, f"is for DTW, and does not apply to --metric {metric}", *DTW_FLAGS, *DBA_FLAGS)
    if metric == "precomputed":
        refuse(args, "does not apply to --metric precomputed", "zscore")
        return read_distances(args.files, options)
    return read(args.files, options, series=True if metric == "dtw" else None)


@dataclass
class Job:
    """Series go to DTW as they are. For any other metric, each is laid out as one vector."""

    args: Namespace
    dataset: Dataset
    metric: Metric
    #: A fitted `ZScore`, or None.
    scaler: Any = None

    @classmethod
    def of(cls, args: Namespace, dataset: Dataset) -> "Job":
        name = args.metric or ("dtw" if dataset.is_series else "euclidean")
        if name != "dtw":
            reason = (
                "is for DTW, but the input is a plain table; --metric dtw makes its rows series"
            )
            refuse(args, reason, *DTW_FLAGS, *DBA_FLAGS)
        if args.metric is None and not dataset.is_series and looks_like_distances(dataset.data):
            raise ValueError(
                "The table is square and symmetric, so it looks like distances. Give --metric "
                "precomputed to kmedoids or linkage, or --metric euclidean if its rows are vectors."
            )
        if args.latlon:
            refuse(args, "does not go with --latlon, which needs degrees", "zscore")
        job = cls(args, dataset, Metric(name, DTWOptions(**given(args, *DTW_FLAGS))))
        if args.zscore:
            where = given(args, "device", "backend", "n_jobs")
            return replace(job, scaler=wc.ZScore(per=args.zscore, **where).fit(job.unscaled))
        return job

    @property
    def by_dtw(self) -> bool:
        return self.metric.name == "dtw"

    @property
    def seed(self) -> int:
        return int(getattr(self.args, "seed", None) or 0)

    @property
    def placement(self) -> Placement:
        return Placement(**given(self.args, *PLACEMENT_FLAGS))

    @property
    def computing(self) -> dict[str, Any]:
        return given(self.args, *PLACEMENT_FLAGS, "progress")

    @property
    def keywords(self) -> dict[str, Any]:
        """The options of any call that measures distances, apart from its metric."""
        return (vars(self.metric.dtw) if self.by_dtw else {}) | self.computing

    @cached_property
    def unscaled(self) -> Any:
        """The samples as the scaler takes them."""
        data = self.dataset.data
        if self.by_dtw or not isinstance(data, Series):
            return data
        if (least := data.lengths.min()) != data.longest:
            raise ValueError(
                f"--metric {self.metric.name} needs series of one length, but these have {least} "
                f"to {data.longest} steps. Use --metric dtw, or --layout table for a sample a row."
            )
        # Channels are scaled each by itself, so they stay apart until then.
        return data if data.channels > 1 else self._flat(data)

    @cached_property
    def X(self) -> Any:
        """The samples as they are clustered."""
        return self.scale(self.unscaled)

    def scale(self, samples: Any) -> Any:
        """Treat samples in the form of `unscaled` as the data was."""
        return self._flat(samples if self.scaler is None else self.scaler.transform(samples))

    def _flat(self, samples: Any) -> Any:
        if self.by_dtw or not isinstance(samples, Series):
            return samples
        return samples.values.reshape(len(samples), -1)

    @property
    def keeps_units(self) -> bool:
        """Whether a mean of scaled samples can be put back in the units of the input."""
        return self.metric.name != "cosine" and (
            self.scaler is None or self.scaler.per == "feature"
        )

    def shaped(self, samples: Any) -> Any:
        """Return samples in the form of `X` as series again, if the input was series."""
        if not self.dataset.is_series or isinstance(samples, Series):
            return samples
        if self.by_dtw:
            return Series.join(list(samples))
        channels = self.dataset.data.channels
        offsets = np.arange(len(samples) + 1) * (samples.shape[1] // channels)
        return Series(samples.reshape(-1, channels), offsets)

    def in_units(self, centers: Any) -> Any:
        """Return a model's centres in the form of the input and, if they have them, its units."""
        if self.scaler is None or not self.keeps_units:
            return self.shaped(centers)
        as_scaled = self.shaped(centers) if isinstance(self.unscaled, Series) else centers
        return self.shaped(self.scaler.inverse_transform(as_scaled))
