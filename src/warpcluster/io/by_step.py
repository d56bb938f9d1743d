"""Layouts with a step a row: long tables, a series a file, and a series a column."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.series import Series, offsets_of
from warpcluster.io.by_row import REASONS
from warpcluster.io.cells import Kind
from warpcluster.io.dataset import Dataset
from warpcluster.io.order import natural_order
from warpcluster.io.phrases import shown
from warpcluster.io.repair import Draft, unpadded
from warpcluster.io.roles import Roles
from warpcluster.io.times import Times

_AS_WRITTEN = slice(None)


def read_long(roles: Roles, layout: str, file_names: Sequence[str]) -> Draft:
    """Read a "long" table, whose id columns tell the series apart, or a series a file."""
    sheet, options = roles.sheet, roles.options
    if layout == "files":
        options.refuse("a series a file", "id")
        ids = list(file_names)
        owner = np.repeat(np.arange(len(ids)), np.diff(sheet.offsets))
    else:
        owner, ids = _sorted_ids(roles)
    when = _choose_time(roles, owner, layout)
    order = _order(roles, owner, ids, when)
    if order is _AS_WRITTEN:
        offsets = np.searchsorted(owner, np.arange(len(ids) + 1, dtype=owner.dtype))
    else:
        offsets = offsets_of(np.bincount(owner, minlength=len(ids)))

    def is_fixed(column: int) -> bool:
        """Tell whether a column describes each series, and does not move within one."""
        if len(ids) < 2 or len(owner) < 3 * len(ids) or not roles.numbers.is_clean(column):
            return False
        values = roles.numbers.values(column)
        head = values[:100] if order is _AS_WRITTEN else values[order[:100]]
        if (np.diff(head[: offsets[1]]) != 0).any():
            return False
        return bool(
            (values[order] == np.repeat(values[order][offsets[:-1]], np.diff(offsets))).all()
        )

    def why_not(column: int) -> str | None:
        if role := roles.guess(column):
            return REASONS[role]
        if when is not None and roles.copies_time(column, when):
            return "part of the time"
        if len(roles.free()) > 1 and roles.at_edge(column) and roles.is_counter(column, offsets):
            return "a count of the steps"
        return None

    reasons = {c: why_not(c) for c in roles.free()} if options.values is None else {}
    measured = [column for column, reason in reasons.items() if reason is None]
    fixed = [column for column in measured if roles.is_whole(column) and is_fixed(column)]
    if len(fixed) < len(measured) and not options.latlon:
        reasons |= dict.fromkeys(fixed, "the same all through each series")
    columns = roles.pick_values(reasons.get)
    series = Series(roles.matrix(columns, order), offsets)
    dataset = Dataset(series, ids, sheet.headings(columns), layout)
    if roles.truth:
        dataset.truth = roles.texts(roles.truth)[order]
    if (weights := roles.read_weights()) is not None:
        dataset.weights = weights[order]

    needs_times = options.missing == "interpolate" or options.split is not None

    def place(step: int, channel: int) -> str:
        return sheet.place(step if order is _AS_WRITTEN else order[step], columns[channel])

    return Draft(dataset, place, when and when.take(order) if needs_times else None, stepwise=True)


def read_columns(roles: Roles) -> Draft:
    sheet = roles.sheet
    roles.options.refuse("a series a column", "id", "truth", "weights", "latlon")
    owner = np.zeros(len(sheet), np.int64)
    # The names are the series' own here, so only the first columns are judged by their names.
    likely = [c for c in roles.likely_time if c < 3 or roles.numbers.kind(c) is Kind.DATE]
    roles.time = roles.time or likely
    when = roles.read_times(roles.time) if roles.time else None
    order = _order(roles, owner, None, when)

    def why_not(column: int) -> str | None:
        if column < 3 or roles.numbers.kind(column) is not Kind.NUMBER:
            role = roles.guess(column)
            if role and (role != "label" and (role != "id" or column == 0)):
                return REASONS[role]
        if column == 0 and roles.is_counter(0):
            return "a count of the steps"
        copies = when is not None and roles.at_edge(column) and roles.copies_time(column, when)
        return "part of the time" if copies else None

    columns = roles.pick_values(why_not)
    grid = np.array([roles.numbers.values(column)[order] for column in columns])
    ids = [sheet.names[column] for column in columns]
    offsets = np.arange(len(ids) + 1) * len(sheet)
    dataset = Dataset(Series(grid.reshape(-1, 1), offsets), ids, ["value"], "columns")
    if when is None:
        unpadded(dataset, grid[:, :, None])
    rows, series = np.arange(len(sheet))[order], dataset.data

    def place(step: int, channel: int) -> str:
        which, position = series.locate(step)
        return sheet.place(rows[position], columns[which])

    return Draft(dataset, place, when and when.take(np.tile(rows, len(ids))))


def _sorted_ids(roles: Roles) -> tuple[HostArray, list[str]]:
    """Number the series in the order of their ids, so that the order of rows changes nothing."""
    codes, names = roles.groups(roles.id)
    ranked = natural_order(names)
    if "" in names:
        blank = codes == names.index("")
        if len(names) > 2 and len(codes) - blank.sum() == len(names) - 1 and not blank[0]:
            raise ValueError(
                f"{roles.sheet.place(int(blank.argmax()), roles.id[0])}: no id. Every row needs "
                "its series' id, not only the first."
            )
        roles.notes.append(f"The {blank.sum():,} rows with a blank id are one series.")
    if (ranked[1:] > ranked[:-1]).all():
        return codes, names
    return np.argsort(ranked).astype(np.int32)[codes], [names[code] for code in ranked.tolist()]


def _choose_time(roles: Roles, owner: Indices, layout: str) -> Times | None:
    """Read the time that orders the steps. Ids given with no time keep the order of the file."""
    if roles.time:
        return roles.read_times(roles.time)
    if not (likely := roles.likely_time):
        roles.notes.append("Steps are in the order of the rows.")
        return None
    dated = (
        roles.numbers.kind(likely[0]) is Kind.DATE and ":" not in roles.sheet.cell(0, likely[0])[:3]
    )
    if isinstance(roles.options.split, str) or (
        roles.options.id is None and (dated or layout == "long")
    ):
        roles.time = likely
        return roles.read_times(likely)
    advice = f"time={','.join(roles.sheet.names[column] for column in likely)!r}"
    try:
        when = roles.read_times(likely)
    except ValueError:
        roles.notes.append(f"Steps are in the order of the rows; {advice} would sort them.")
        return None
    order = np.argsort(owner, kind="stable")
    if ((np.diff(when.ticks[order]) <= 0) & (np.diff(owner[order]) == 0)).any():
        roles.notes.append(
            f"Warning: steps are in the order of the rows, which is not that of "
            f"{roles.titles(likely)}; {advice} would sort them."
        )
        return None
    roles.time = likely
    return when


def _is_sorted(values: HostArray) -> bool:
    return not (values[1:] < values[:-1]).any()


def _by_series(owner: HostArray) -> Indices:
    # NumPy sorts keys of up to 16 bits by radix, in linear time.
    return np.argsort(owner.astype(np.min_scalar_type(owner.max())), kind="stable")


def _order(roles: Roles, owner: Indices, ids: list[str] | None, when: Times | None) -> Any:
    """Return the rows by series and then by time, or a whole slice if they are so already."""
    order: Any = _AS_WRITTEN
    if when is None:
        return order if _is_sorted(owner) else _by_series(owner)
    ticks = when.ticks
    if not _is_sorted(owner):
        # A glance at one series tells rows that are interleaved from rows that are shuffled.
        order = _by_series(owner) if _is_sorted(ticks[owner == owner[0]]) else None
    if order is not None:
        owners, times = owner[order], ticks[order]
        if not ((times[1:] <= times[:-1]) & (owners[1:] == owners[:-1])).any():
            return order
    order = np.argsort(ticks)
    order = order[_by_series(owner[order])]
    times = ticks[order]
    repeats = np.flatnonzero(times[1:] == times[:-1])
    repeats = repeats[owner[order[repeats]] == owner[order[repeats + 1]]]
    if len(repeats):
        step, sheet = int(repeats[0]), roles.sheet
        first, second = sorted(order[step : step + 2])
        time = " ".join(sheet.cell(second, column) for column in roles.time)
        guessed = roles.options.id is None and len(sheet.sources) == 1
        table = " If each row is a sample, give layout='table'." * guessed
        whose = "" if ids is None else f" in series {shown(ids[owner[first]])}"
        raise ValueError(
            f"{sheet.place(second)} repeats the time {shown(time)!r} of row {sheet.rows[first]}"
            f"{whose}. Remove one, tell the series apart with id=, or give "
            f"ignore={','.join(sheet.names[c] for c in roles.time)!r} and no time= to keep the "
            f"order of the rows.{table}"
        )
    return order
