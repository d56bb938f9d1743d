"""From samples as they were read to samples fit to cluster: gaps, splitting and short series."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.checks import Extent
from warpcluster.data.series import Series, offsets_of
from warpcluster.io.dataset import Dataset
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import count, listed, shown
from warpcluster.io.times import DAY, Times


@dataclass
class Draft:
    """A data set that may still have gaps. Its `truth` and `weights` may be one a step."""

    dataset: Dataset
    #: Names the place in a file of `values[step, channel]`.
    place: Callable[[int, int], str]
    times: Times | None = None
    stepwise: bool = False


def finish(draft: Draft, options: ReadOptions) -> Dataset:
    if not draft.dataset.is_series:
        options.refuse(
            "a table's rows, unless they are series (layout='rows')", "split", "min_length"
        )
        return _finish_table(draft, options)
    dataset = draft.dataset
    series: Series = dataset.data
    gaps = None if math.isfinite(series.extent.peak) else _gaps(draft, series.values, options)
    if gaps is not None and options.missing == "interpolate":
        series = series.with_values(_interpolated(series, gaps, draft.times, options.latlon))
    elif gaps is None and options.split is None and options.min_length is None:
        return _tagged(draft, dataset, series.offsets, np.arange(len(series)))
    ids, offsets, parents = _pieces(draft, options.split)
    dataset = replace(dataset, data=Series(series.values, offsets), ids=ids)
    dataset = _tagged(draft, dataset, offsets, parents)
    if gaps is not None:
        # After interpolation, all that is left is channels with no value to go by.
        whole = ~np.isnan(series.values).any(axis=1)
        dataset.data = Series(series.values[whole], offsets_of(whole)[offsets])
    return _long_enough(dataset, options.min_length)


def _gaps(draft: Draft, values: HostArray, options: ReadOptions) -> HostArray:
    """Return which values are missing, if that is allowed, and note how many."""
    dataset = draft.dataset

    def first(where: HostArray) -> str:
        step, channel = map(int, np.unravel_index(where.argmax(), where.shape))
        if not dataset.is_series:
            return draft.place(step, channel)
        name = shown(dataset.ids[dataset.data.locate(step)[0]])
        return f"{draft.place(step, channel)} (series {name})"

    if (infinite := np.isinf(values)).any():
        raise ValueError(f"{first(infinite)}: the value is infinite.")
    gaps = np.isnan(values)
    share = f"{gaps.sum():,} of {gaps.size:,} values ({_percent(gaps.mean())})"
    rows: Any = gaps.any(axis=1)
    if options.missing is None:
        remedy = (
            "missing='interpolate' or missing='drop'" if dataset.is_series else "missing='drop'"
        )
        raise ValueError(f"{first(gaps)}: no value. Gaps are {share}; give {remedy}.")
    if dataset.is_series:
        touched = np.count_nonzero(np.diff(offsets_of(rows)[dataset.data.offsets]))
        share += f", in {count(int(touched), 'series')}"
    dropped = count(int(rows.sum()), "step" if dataset.is_series else "row")
    done = f"dropped {dropped} ({_percent(rows.mean())})"
    dataset.notes.append(f"Gaps: {share}; {done if options.missing == 'drop' else 'interpolated'}.")
    return gaps


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share >= 1e-4 else "under 0.01%"


def _finish_table(draft: Draft, options: ReadOptions) -> Dataset:
    dataset = draft.dataset
    if options.missing == "interpolate":
        raise ValueError(
            "missing='interpolate' is for series. Give missing='drop', or layout='rows' if each "
            "row is a series."
        )
    if math.isfinite(Extent.of(dataset.data).peak):
        return dataset
    broken: Any = _gaps(draft, dataset.data, options).any(axis=1)
    if broken.all():
        raise ValueError("Every row has a gap; leave out the emptiest columns with ignore=.")
    return _without(dataset, broken, "with gaps")


def _interpolated(series: Series, gaps: HostArray, times: Times | None, latlon: bool) -> HostArray:
    """Fill gaps linearly in time within each series, and hold its first and last values."""
    values, total = np.array(series.values), len(gaps)
    ticks = np.arange(total) if times is None else times.ticks
    for channel in np.flatnonzero(gaps.any(axis=0)):
        column, holes = values[:, channel], np.flatnonzero(gaps[:, channel])
        known = np.concatenate([[-1], np.flatnonzero(~gaps[:, channel]), [total]])
        next_known = np.searchsorted(known, holes)
        before, after = known[next_known - 1], known[next_known]
        owner = np.searchsorted(series.offsets, holes, side="right") - 1
        has_before, has_after = before >= series.offsets[owner], after < series.offsets[owner + 1]
        before = np.where(has_before, before, np.where(has_after, after, holes))
        after = np.where(has_after, after, before)
        span = ticks[after] - ticks[before]
        along = (ticks[holes] - ticks[before]) / np.where(span == 0, 1, span)
        change = column[after] - column[before]
        if latlon and channel == 1:
            change = (change + 180) % 360 - 180  # the short way round the globe
        column[holes] = column[before] + along * change
    return values


def _pieces(draft: Draft, split: str | int | None) -> tuple[Sequence[str], Indices, Indices]:
    """Return the ids and offsets of the pieces, and the series that each was cut from."""
    dataset = draft.dataset
    series: Series = dataset.data
    if split is None:
        return dataset.ids, series.offsets, np.arange(len(series))
    owner = np.repeat(np.arange(len(series)), series.lengths)
    if not isinstance(split, str):
        period = (np.arange(len(owner)) - series.offsets[owner]) // split + 1
    elif draft.times is None or draft.times.local is None:
        raise ValueError(f"split={split!r} needs a column of dates; name it with time=.")
    else:
        period = draft.times.local() // DAY
        if split == "week":
            period -= (period + 3) % 7  # back to Monday; day 0 was a Thursday
    starts = np.flatnonzero(np.append(True, (np.diff(period) != 0) | (np.diff(owner) != 0)))
    names = period[starts].astype("datetime64[D]" if isinstance(split, str) else int).astype(str)
    parents = owner[starts]
    ids = names.tolist()
    if len(series) > 1:
        ids = [f"{dataset.ids[parent]} {name}" for parent, name in zip(parents, ids, strict=True)]
    size = f"a {split}" if isinstance(split, str) else f"{count(split, 'step')}"
    dataset.notes.append(f"Cut {count(len(series), 'series')} into {len(ids):,}, of {size} each.")
    return ids, np.append(starts, len(owner)), parents


def _tagged(draft: Draft, dataset: Dataset, offsets: Indices, parents: Indices) -> Dataset:
    """Give each piece one known label and one weight."""

    def each(tags: Any, option: str) -> Any:
        if not draft.stepwise:
            return np.asarray(tags, dtype=None if option == "weights" else object)[parents]
        own = tags[offsets[:-1]]
        differs = np.repeat(own, np.diff(offsets)) != tags
        if differs.any():
            step = int(differs.argmax())
            name = shown(dataset.ids[dataset.data.locate(step)[0]])
            row = draft.place(step, 0).rpartition(", column ")[0]
            raise ValueError(f"{row}: the {option}= column changes within series {name}.")
        return own

    if dataset.truth is not None:
        dataset.truth = each(dataset.truth, "truth").tolist()
    if dataset.weights is not None:
        dataset.weights = each(dataset.weights, "weights")
    return dataset


def _long_enough(dataset: Dataset, min_length: int | None) -> Dataset:
    lengths = dataset.data.lengths
    short = lengths < (min_length or 1)
    if not short.any():
        return dataset
    if min_length is None:
        raise ValueError(
            f"Series {shown(dataset.ids[int(short.argmax())])} has no step with a value in every "
            "channel. Give min_length=1 to leave out such series, or choose channels with values=."
        )
    if short.all():
        raise ValueError(
            f"min_length={min_length} leaves no series; the longest has {lengths.max()} steps."
        )
    return _without(dataset, short, f"shorter than {count(min_length, 'step')}")


def _without(dataset: Dataset, unwanted: HostArray, why: str) -> Dataset:
    keep = np.flatnonzero(~unwanted)
    names = [dataset.ids[i] for i in np.flatnonzero(unwanted).tolist()]
    what = count(len(names), "series" if dataset.is_series else "row")
    dataset.notes.append(f"Left out {what} {why}: {listed(names, 30)}")
    return replace(
        dataset,
        data=dataset.data[keep],
        ids=[dataset.ids[i] for i in keep.tolist()],
        truth=None if dataset.truth is None else [dataset.truth[i] for i in keep.tolist()],
        weights=None if dataset.weights is None else dataset.weights[keep],
    )


def unpadded(dataset: Dataset, grid: HostArray) -> Callable[[int], tuple[int, int]]:
    """Set `dataset.data` from an array (n, length, channels) whose last empty steps are padding.

    Returns the function from a step to its series and position.
    """
    n, length, channels = grid.shape
    values = grid.reshape(n * length, channels)
    dataset.data = Series(values, np.arange(n + 1, dtype=np.int64) * length)
    if np.isnan(grid[:, -1]).all(axis=1).any():
        filled: Any = ~np.isnan(grid).all(axis=2)
        # A series with no value at all keeps one step, so that it is reported as a gap.
        lengths = np.where(filled.any(axis=1), length - filled[:, ::-1].argmax(axis=1), 1)
        dataset.data = Series(grid[np.arange(length) < lengths[:, None]], offsets_of(lengths))
        padded = count(int((lengths < length).sum()), "series")
        dataset.notes.append(f"Empty steps at the end of {padded} are taken as padding.")
    return dataset.data.locate
