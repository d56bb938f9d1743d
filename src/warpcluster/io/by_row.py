"""Layouts with a sample a row: plain tables, series laid out across, and the UCR archive's."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from warpcluster.data.series import Series
from warpcluster.io.cells import Kind
from warpcluster.io.dataset import Dataset, Numbered
from warpcluster.io.phrases import listed
from warpcluster.io.repair import Draft, unpadded
from warpcluster.io.roles import Roles
from warpcluster.io.step_names import find_step_names, in_order

REASONS = {
    "id": "an id",
    "time": "a date or time",
    "label": "a label",
    "text": "text",
    "empty": "empty",
}


def read_rows(roles: Roles, layout: str, file_names: Sequence[str]) -> Draft:
    """Read a "table" as vectors; read "rows" and "ucr" as series."""
    sheet, options = roles.sheet, roles.options
    options.refuse("a sample a row", "time", "latlon")
    steps = find_step_names(roles) if layout == "rows" else None
    run = set(steps.columns if steps else ())
    if layout == "ucr":
        roles.truth = [0]
    elif not roles.id:
        roles.id = _row_names(roles, run)

    def why_not(column: int) -> str | None:
        if steps:
            return None if column in run else "not one of the steps"
        if layout != "ucr" and sheet.header is None and _is_bare_label(roles, column):
            return REASONS["label"]
        if layout == "ucr" or (layout == "rows" and sheet.header is None and column > 0):
            return "text" if roles.numbers.kind(column) is Kind.TEXT else None
        role = roles.guess(column)
        if role is None and roles.at_edge(column) and len(sheet.columns) > 1:
            return "a count of the rows" if roles.is_counter(column) else None
        return REASONS.get(role or "")

    columns = roles.pick_values(why_not)
    when = None
    if steps and run.issuperset(columns):
        columns, when = in_order(roles, steps, columns)
    _note_doubts(roles, columns)
    grid = roles.matrix(columns)
    names = sheet.headings(columns)
    dataset = Dataset(grid, _ids(roles, file_names), names, layout, _truth(roles, layout))
    dataset.weights = roles.read_weights()
    if layout == "table":
        return Draft(dataset, lambda row, feature: sheet.place(row, columns[feature]))
    dataset.columns = ["value"]
    if steps and steps.dated:
        dataset.data = Series(grid.reshape(-1, 1), np.arange(len(grid) + 1) * len(columns))
    else:
        unpadded(dataset, grid[:, :, None])
    series: Series = dataset.data
    if when is not None:
        when = when.take(
            np.arange(len(series.values)) - np.repeat(series.offsets[:-1], series.lengths)
        )

    def place(step: int, channel: int) -> str:
        row, position = series.locate(step)
        return sheet.place(row, columns[position])

    return Draft(dataset, place, when)


def _row_names(roles: Roles, run: set[int]) -> list[int]:
    """Return the first column that names the rows, preferring one that repeats no name."""
    rows = len(roles.sheet)
    candidates = [
        column
        for column in roles.free()
        if roles.at_edge(column) and column not in run and len(roles.sheet.columns) > 1
        if roles.guess(column) in ("id", "text")
        or (column == 0 and (roles.is_counter(0) or roles.numbers.kind(0) is Kind.DATE or run))
    ]
    candidates = [c for c in candidates if roles.named(c) == "id" or not _are_amounts(roles, c)]
    best = max(candidates, key=lambda column: len(roles.codes(column)[1]), default=None)
    return [] if best is None or len(roles.codes(best)[1]) < 0.75 * rows else [best]


def _are_amounts(roles: Roles, column: int) -> bool:
    """Tell whether a column's text is like 767K and 1.5 kg, which name nothing."""
    return all(
        re.fullmatch(r"\W?[\d.,]+ ?[A-Za-z]{1,3}", text) for text in roles.codes(column)[1][:99]
    )


def _ids(roles: Roles, file_names: Sequence[str]) -> Sequence[str]:
    sheet = roles.sheet
    if roles.id:
        ids = roles.texts(roles.id).tolist()
        if len(roles.groups(roles.id)[1]) < len(ids):
            repeated = [name for name, times in Counter(ids).items() if times > 1]
            roles.notes.append(f"Some rows share an id: {listed(repeated)}")
        return list(ids)
    if len(sheet) == len(sheet.sources) > 1:
        return list(file_names)
    roles.notes.append("The ids number the rows of data from 1.")
    if len(sheet.sources) == 1:
        return Numbered(range(1, len(sheet) + 1))
    sizes = np.diff(sheet.offsets).tolist()
    return [f"{name}:{i + 1}" for name, n in zip(file_names, sizes, strict=True) for i in range(n)]


def _truth(roles: Roles, layout: str) -> list[str] | None:
    if not roles.truth:
        return None
    if layout == "ucr" and roles.numbers.is_clean(0):
        return [f"{label:g}" for label in roles.numbers.values(0)]
    return list(roles.texts(roles.truth))


def _classes(roles: Roles, column: int) -> int | None:
    """Return how many whole numbers a column has, if they are few enough to be labels."""
    if not roles.is_whole(column):
        return None
    distinct = len(np.unique(roles.numbers.values(column)[:100_000]))
    return distinct if 1 < distinct <= min(60, len(roles.sheet) / 2) else None


def _is_bare_label(roles: Roles, column: int) -> bool:
    """Tell whether the first or last of many unnamed columns has classes beside measurements."""
    width = len(roles.sheet.columns)
    if width < 5 or column not in (0, width - 1) or _classes(roles, column) is None:
        return False
    inner = range(1, 4) if column == 0 else range(width - 4, width - 1)
    filled = not np.isnan(roles.numbers.values(column)).any()
    return filled and not any(map(roles.is_whole, inner))


def _note_doubts(roles: Roles, columns: list[int]) -> None:
    """Point out a first or last column of whole numbers that may be an id or a label."""
    if roles.options.values is not None or len(columns) < 3 or len(roles.sheet) < 10:
        return
    for column, neighbour in ((columns[0], columns[1]), (columns[-1], columns[-2])):
        name, classes = roles.sheet.names[column], _classes(roles, column)
        if classes and classes <= 20 and _classes(roles, neighbour) is None:
            look = f"only {classes} whole numbers. If it is a label, give truth={name!r}"
        elif roles.is_whole(column) and (np.diff(roles.numbers.values(column)) > 0).all():
            look = f"rising whole numbers. If it names the rows, give id={name!r}"
        else:
            continue
        roles.notes.append(f"Column {roles.sheet.title(column)} is used, but holds {look}.")
