"""Telling a sheet's layout from what its columns hold, or saying why that cannot be done."""

from collections.abc import Sequence

import numpy as np

from warpcluster.io.cells import Kind
from warpcluster.io.roles import Roles
from warpcluster.io.step_names import find_step_names

#: A few repeated times are faults in a long table, to be reported; many mean it is not one.
_MOSTLY = 0.9
_SCRAMBLE = np.int64(0x2545F4914F6CDD1D)


def guess_layout(roles: Roles) -> str:
    """Return the layout. If it is "long", `roles.id` is set."""
    sheet, options = roles.sheet, roles.options
    steps = find_step_names(roles)
    across = "rows" if steps and steps.kind != "numbers" else "table"
    if steps and steps.dated and len(steps.columns) > 2 and not roles.time:
        return "rows"
    if across == "rows" and not (roles.id or roles.time or roles.likely_time):
        return "rows"
    if roles.id:
        repeats = 2 * len(roles.groups(roles.id)[1]) <= len(sheet)
        if repeats or roles.time or options.split:
            return "long"
        return across
    if len(sheet.sources) > 1:
        return "files"
    if _looks_like_ucr(roles):
        return "ucr"
    time = roles.time or roles.likely_time
    if find_ids(roles, time):
        return "long"
    if options.split or options.latlon:
        return "files"
    if time and _distinct(roles, [], time) >= _MOSTLY * len(sheet) and not _row_names(roles):
        first = next(c for c in range(len(sheet.columns)) if roles.guess(c) not in ("id", "empty"))
        if roles.time or first in time or roles.numbers.kind(time[0]) is Kind.DATE:
            return "columns"
    if roles.time:
        raise ValueError(
            f"The times in {sheet.source} repeat. Name the column that tells the series apart "
            "with id=."
        )
    return across


def _distinct(roles: Roles, ids: Sequence[int], time: Sequence[int] = ()) -> int:
    """Count the distinct combinations of some columns' texts and the time, by their hashes."""
    parts = [roles.codes(column)[0] for column in ids]
    try:
        parts += [roles.read_times(time).ticks.astype(np.float64).view(np.int64)] if time else []
    except ValueError:
        # Unreadable times matter only if the layout turns out to need them.
        parts += [roles.codes(column)[0] for column in time]
    key = parts[0].astype(np.int64)
    for part in parts[1:]:
        key *= _SCRAMBLE
        key += part
    key.sort()
    return int(np.count_nonzero(key[1:] != key[:-1])) + 1


def _row_names(roles: Roles) -> list[int]:
    """Return the first column of text, if it gives each row a name of its own."""
    texts = [c for c in roles.free() if roles.at_edge(c) and roles.guess(c) == "text"]
    return [c for c in texts[:1] if len(roles.codes(c)[1]) == len(roles.sheet) > 1]


def find_ids(roles: Roles, time: list[int]) -> bool:
    """Look for the columns that tell series apart in a long table, and set `roles.id`."""
    sheet = roles.sheet
    free = [c for c in (*roles.free(), *roles.truth) if roles.at_edge(c) and c not in time]
    candidates = [c for c in free if roles.guess(c) in ("id", "text") or _leads(roles, c, time)]
    candidates = [c for c in candidates if 1 < len(roles.codes(c)[1]) <= len(sheet) / 2]
    candidates.sort(key=lambda column: roles.named(column) != "id")
    if not candidates or _row_names(roles):
        return False
    first = candidates[0]
    question = (
        f"{sheet.source} could be a plain table or a long one. Give id={sheet.title(first)!r} if "
        "that column names series, or layout='table' if each row is a sample"
    )
    if not time:
        has_own_ids = any(roles.guess(c) == "id" and c not in candidates for c in free)
        if roles.options.latlon or (roles.named(first) == "id" and not has_own_ids):
            raise ValueError(f"{question}.")
        return False
    dated = roles.numbers.kind(time[0]) is Kind.DATE
    if _distinct(roles, [], time) == len(sheet):
        # Then any column would do, so it has to look the part: an id, or in one run a series.
        for column in candidates:
            codes, names = roles.codes(column)
            if roles.named(column) == "id" or np.count_nonzero(np.diff(codes)) < len(names):
                roles.id = [column]
                return True
        if dated and not roles.options.split:
            raise ValueError(f"{question}, or layout='columns' if each column is a series.")
        return False
    choices = [[column] for column in sorted(candidates[:8])]
    choices += [candidates[:size] for size in range(2, min(len(candidates), 4) + 1)]
    scores = [_distinct(roles, choice, time) for choice in choices]
    # Fewer columns are preferred to a perfect fit, which enough of any columns would give.
    for size in range(1, 5):
        fits = [(s, c) for s, c in zip(scores, choices, strict=True) if len(c) == size]
        score, best = max(fits, key=lambda fit: fit[0], default=(0, []))
        if score >= _MOSTLY * len(sheet) and 2 * len(roles.groups(best)[1]) <= len(sheet):
            roles.id = best
            return True
    if dated:
        raise ValueError(f"{question}.")
    return False


def _leads(roles: Roles, column: int, time: list[int]) -> bool:
    """Whole numbers to the left of the time, as in `store,date,sales`, may well be ids."""
    return (
        bool(time) and column < time[0] and roles.guess(column) is None and roles.is_whole(column)
    )


def _looks_like_ucr(roles: Roles) -> bool:
    sheet = roles.sheet
    if sheet.header is not None or len(sheet.columns) < 10 or roles.options.values is not None:
        return False
    if not roles.is_whole(0) or any(roles.is_whole(c) for c in (1, 2, 3)):
        return False
    return 1 < len(np.unique(roles.numbers.values(0))) <= len(sheet) / 2
