"""Telling a sheet's layout from what its columns hold, or saying why that cannot be done.

A plain table can have a date and a category too, so a long one has to show more than that: steps
at regular times, series that stand in one run each, or a column that is named as an id.
"""

from collections.abc import Sequence

import numpy as np

from warpcluster.data.arrays import HostArray
from warpcluster.io.cells import Kind
from warpcluster.io.roles import Roles
from warpcluster.io.step_names import find_step_names

#: A few repeated times are faults in a long table, to be reported; many mean it is not one.
_MOSTLY = 0.9
_SCRAMBLE = np.int64(0x2545F4914F6CDD1D)
_SERIES_GLANCED = 200


def guess_layout(roles: Roles) -> str:
    """Return the layout. If it is "long", `roles.id` is set."""
    sheet, options = roles.sheet, roles.options
    steps = find_step_names(roles)
    across = steps is not None and steps.kind != "numbers" and len(steps.columns) > 2
    if across and not roles.time:
        return "rows"
    if roles.id:
        repeats = 2 * len(roles.groups(roles.id)[1]) <= len(sheet)
        return "long" if repeats or roles.time or options.split else "table"
    if len(sheet.sources) > 1:
        _refuse_series_within_files(roles)
        return "files"
    time = roles.time or roles.likely_time
    if find_ids(roles, time):
        return "long"
    if options.split or options.latlon:
        return "files"
    if time and _orders_the_rows(roles, time):
        return "columns"
    if roles.time:
        raise ValueError(
            f"The times in {sheet.source} repeat. Name the column that tells the series apart "
            "with id=."
        )
    return "table"


def find_ids(roles: Roles, time: list[int]) -> bool:
    """Look for the columns that tell series apart in a long table, and set `roles.id`."""
    named = _repeating(roles, time)
    # Whole numbers just before the time, as in `store,item,date,sales`, may be ids as well.
    leading = [c for c in roles.free() if time and c < time[0] <= 3 and roles.guess(c) is None]
    leading = [c for c in leading if roles.is_whole(c) and _repeats(roles, c)]
    if time and (found := _best_ids(roles, sorted(named + leading), time)):
        roles.id = found
        return True
    if not named or _has_own_ids(roles):
        return False
    first = min(named, key=lambda column: roles.named(column) != "id")
    timed = bool(time) and (roles.numbers.kind(time[0]) is Kind.DATE or _is_clock(roles, time))
    if roles.options.split and time and _distinct(roles, [], time) == len(roles.sheet):
        return False
    if timed or roles.options.latlon or roles.named(first) == "id":
        columns = ", or layout='columns' if each column is a series" * timed
        raise ValueError(
            f"{roles.sheet.source} could be a plain table or a long one. Give "
            f"id={roles.sheet.title(first)!r} if that column names series, or layout='table' if "
            f"each row is a sample{columns}."
        )
    return False


def _repeats(roles: Roles, column: int) -> bool:
    return 1 < len(roles.codes(column)[1]) <= len(roles.sheet) / 2


def _names(roles: Roles, time: Sequence[int] = ()) -> list[int]:
    free = [c for c in (*roles.free(), *roles.truth) if roles.at_edge(c) and c not in time]
    return [column for column in free if roles.guess(column) in ("id", "text")]


def _repeating(roles: Roles, time: Sequence[int] = ()) -> list[int]:
    return [column for column in _names(roles, time) if _repeats(roles, column)]


def _has_own_ids(roles: Roles) -> bool:
    """Tell whether a column gives each row a name, which is more than its number."""
    return any(
        len(roles.codes(column)[1]) == len(roles.sheet) > 1
        for column in _names(roles)
        if roles.guess(column) == "text" or _is_named_id(roles, column)
    )


def _is_named_id(roles: Roles, column: int) -> bool:
    counts_rows = roles.sheet.names[column].lower() in ("index", "unnamed: 0")
    return roles.named(column) == "id" and not counts_rows


def _ticks(roles: Roles, time: Sequence[int]) -> HostArray | None:
    try:
        return roles.read_times(time).ticks
    except ValueError:
        # Unreadable times matter only if the layout turns out to need them.
        return None


def _is_clock(roles: Roles, time: Sequence[int]) -> bool:
    """Tell whether numbers are dates in disguise, such as 20240131 or Unix time."""
    return _ticks(roles, time) is not None and roles.read_times(time).local is not None


def _distinct(roles: Roles, ids: Sequence[int], time: Sequence[int]) -> int:
    """Count the distinct combinations of some columns' texts and the time, by their hashes."""
    ticks = _ticks(roles, time)
    parts = [roles.codes(column)[0] for column in (*ids, *(time if ticks is None else ()))]
    key = (
        np.zeros(len(roles.sheet), np.int64)
        if ticks is None
        else ticks.astype(np.result_type(ticks, np.int64)).view(np.int64)
    )
    for part in parts:
        key *= _SCRAMBLE
        key += part
    key.sort()
    return int(np.count_nonzero(key[1:] != key[:-1])) + 1


def _best_ids(roles: Roles, candidates: list[int], time: list[int]) -> list[int]:
    rows = len(roles.sheet)
    shared = bool(candidates) and _distinct(roles, [], time) < rows
    # Fewer columns are preferred to a perfect fit, which enough of any columns would give.
    sizes = range(2, min(len(candidates), 4) + 1) if shared else ()
    for choices in ([[c] for c in candidates[:8]], *([candidates[:size]] for size in sizes)):
        scores = [_distinct(roles, choice, time) if shared else rows for choice in choices]
        for score, choice in sorted(zip(scores, choices, strict=True), key=lambda fit: -fit[0]):
            if score >= _MOSTLY * rows and _are_series(roles, choice, time, shared):
                return choice
    return []


def _are_series(roles: Roles, ids: list[int], time: list[int], shared: bool) -> bool:
    codes, names = roles.groups(ids)
    if 2 * len(names) > len(codes):
        return False
    if roles.named(ids[0]) == "id" and not _has_own_ids(roles):
        return True
    in_runs = np.count_nonzero(codes[1:] != codes[:-1]) < len(names)
    if (ticks := _ticks(roles, time)) is None:
        return bool(in_runs) or (shared and _distinct(roles, [], time) <= len(codes) / 2)
    some = np.flatnonzero(codes < _SERIES_GLANCED)
    codes, ticks = codes[some], ticks[some]
    if in_runs and _go_one_way(np.diff(ticks)[codes[1:] == codes[:-1]]):
        return True
    order = np.lexsort((ticks, codes))
    gaps = np.diff(ticks[order])[np.diff(codes[order]) == 0]
    if not len(gaps):
        return False
    usual = np.quantile(gaps, 0.5, method="lower")
    # With no time shared, the categories of one series' steps would pass for series too.
    overlap = shared or np.count_nonzero(np.diff(codes[np.argsort(ticks)])) < len(names)
    return bool(overlap and np.mean(np.abs(gaps - usual) <= 0.15 * usual) >= 0.6)


def _go_one_way(gaps: HostArray) -> bool:
    return bool(len(gaps) and max(np.mean(gaps > 0), np.mean(gaps < 0)) >= _MOSTLY)


def _orders_the_rows(roles: Roles, time: list[int]) -> bool:
    """Tell whether the rows are steps, each at a time of its own."""
    if _distinct(roles, [], time) < _MOSTLY * len(roles.sheet):
        return False
    if roles.time:
        return True
    if _has_own_ids(roles):
        return False
    if all(roles.guess(column) in ("id", "empty") for column in range(min(time))):
        return True
    dated = roles.numbers.kind(time[0]) is Kind.DATE
    return dated and ((ticks := _ticks(roles, time)) is None or _go_one_way(np.diff(ticks)))


def _refuse_series_within_files(roles: Roles) -> None:
    sheet = roles.sheet
    files = np.repeat(np.arange(len(sheet.sources)), np.diff(sheet.offsets))
    for column in _repeating(roles):
        codes, names = roles.codes(column)
        home = np.empty(len(names), np.int64)
        home[codes] = files
        if len(names) > len(sheet.sources) and (home[codes] == files).all():
            raise ValueError(
                f"The files could be a series each, or hold several. Give "
                f"id={sheet.title(column)!r} if that column names series, or layout='files'."
            )
